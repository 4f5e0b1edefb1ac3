//! Every command but a run.

mod checkup;
pub mod config;
pub mod doctor;
pub mod interactive;
pub mod models;
pub mod scripted_model;
pub mod sessions;
