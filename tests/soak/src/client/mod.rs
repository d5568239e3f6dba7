//! Clients of three versions. Each version compiles `session.rs` for its own generated types, and
//! the guard compiles it once more against a released runtime.

#![expect(clippy::duplicate_mod)]

use std::net::SocketAddr;

use sendtable::Endpoint;

use crate::ledger::Picture;
use crate::witness::{Context, Role};

/// The transfer that each client is sent at the start of a level.
pub static MAP: [u8; 6000] = {
    let (mut map, mut at) = ([0; 6000], 0);
    while at < map.len() {
        map[at] = (at % 251) as u8;
        at += 1;
    }
    map
};

/// The private key of both servers.
pub const SERVER_KEY: [u8; 32] = [7; 32];

/// A client and its game, whatever its version and release.
pub trait Player: Endpoint {
    /// Starts a session, or resumes the last.
    fn connect(&mut self, server: SocketAddr, context: &mut Context<'_>);
    /// Says goodbye.
    fn leave(&mut self);
    /// Plays and checks one frame. Returns why the session ended, if it just did.
    fn frame(&mut self, context: &mut Context<'_>) -> Option<String>;
    /// The server whose whole level it has.
    fn synced_with(&self) -> Option<SocketAddr>;
    /// The tick that it displays.
    fn display_time(&self) -> f64;
    /// What it holds. Panics if anything is still under way.
    fn picture(&self) -> Picture;
}

/// Makes a client that is not connected yet.
pub type NewPlayer = fn(Role) -> Box<dyn Player>;

pub mod v1;
pub mod v2;
pub(crate) mod v3;
