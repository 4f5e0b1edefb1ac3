//! Finding the agent, giving it an environment and a terminal, and ending it.

pub mod agent_home;
pub mod environment;
pub mod executable;
pub mod home;
mod inspect;
pub mod launcher;
pub mod probe;
pub mod pty;
