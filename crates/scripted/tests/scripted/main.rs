mod client;
mod directives;
mod home;
mod rules;
mod server;
mod wire;
