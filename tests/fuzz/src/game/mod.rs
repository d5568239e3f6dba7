//! Games that keep using a server or a client in every way, whatever its peer sends.

mod broadcast;
mod cast;
mod guest;
mod host;
mod viewer;

use sendtable::{Endpoint, Time};

pub use broadcast::Broadcast;
pub use cast::{Cast, SKIRMISH, V1, V3, WIDE};
pub use guest::{Guest, MAX_STATE_BYTES};
pub use host::Host;
pub use viewer::Viewer;

pub trait Game {
    fn endpoint(&mut self) -> &mut dyn Endpoint;

    /// Polls the events, reads the state and plays one tick.
    fn tick(&mut self, now: Time);

    /// Does one of the things that a game does now and then. Those below [`GENTLE_ACTIONS`] keep
    /// the session open.
    fn act(&mut self, action: u8, argument: u8);

    /// Whether the client has all of the level.
    fn is_synced(&self) -> bool;

    /// Checks what can be checked only at the end.
    fn finish(&mut self) {}
}

pub const GENTLE_ACTIONS: u8 = 10;
const ACTIONS: u8 = 13;
