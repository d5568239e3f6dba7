//! A server's `App` and a client's, joined in this process and run on a manual clock.

mod entities;
mod errors;
mod families;
mod game;
mod inputs;
mod messages;
mod sessions;
