//! The plain values that replication hands to a game.

use std::time::Duration;

use crate::{EntityId, Id};

/// An epoch of entities and tables, such as one map.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// Zero at first, and one more after each change.
    pub number: u64,
    /// What the server called it. Empty at first.
    pub name: String,
}

/// Where a [view](crate::Server::create_view) looks out from. An entity's id converts to it, and
/// so do `[f32; 2]` and `[f32; 3]`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ViewOrigin {
    /// Wherever an entity's `position` field is, or that of its family's root.
    Entity(EntityId),
    /// A fixed place. In two dimensions the third coordinate is zero.
    Point([f32; 3]),
}

impl From<EntityId> for ViewOrigin {
    fn from(id: EntityId) -> Self {
        Self::Entity(id)
    }
}

impl<E> From<Id<E>> for ViewOrigin {
    fn from(id: Id<E>) -> Self {
        Self::Entity(id.untyped())
    }
}

impl From<[f32; 2]> for ViewOrigin {
    fn from([x, y]: [f32; 2]) -> Self {
        Self::Point([x, y, 0.0])
    }
}

impl From<[f32; 3]> for ViewOrigin {
    fn from(point: [f32; 3]) -> Self {
        Self::Point(point)
    }
}

/// One of a client's inputs, as the server gets it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PeerInput<I> {
    /// The input.
    pub input: I,
    /// What [`Client::send_input`](crate::Client::send_input) returned for it: 1, 2, 3 and so on.
    pub number: u64,
    /// How many inputs directly before this one will never be handed over. A client can skip any
    /// number of them, so limit whatever is done for each.
    pub missed: u64,
    /// The time in ticks that the client claims it was displaying, limited to the server's history.
    pub display_time: f64,
}

/// What a client displays in one frame, and how many inputs it sends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// How many inputs to send now in order to keep the server's pace. At most 16.
    pub ticks_due: u32,
    /// The time in ticks that [`Client::interpolated`](crate::Client::interpolated) now shows. It
    /// never decreases during a connection.
    pub display_time: f64,
    /// Whether the display has run past the newest snapshot, so that entities stand still or are
    /// extrapolated.
    pub is_starved: bool,
    /// How far the time has come from the last input that was due to the next, from 0 to 1.
    pub tick_fraction: f32,
}

/// When a client's entities appear and disappear, and when it hears of their changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timeline {
    /// As soon as a packet says so, which is a little before the display gets there.
    #[default]
    Arrival,
    /// When the display reaches the tick in which it happened.
    Display,
}

/// Names an entity that a client expects one of its inputs to spawn.
///
/// [`Client::predict_spawn`](crate::Client::predict_spawn) gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct SpawnGuess {
    /// The number of the input.
    pub input: u64,
    /// How many guesses for the same input came before it.
    pub index: u32,
}

/// An entity's newest state from the server, with the inputs that it does not reflect yet.
///
/// Stepping `state` through `inputs` gives the prediction, already reconciled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction<E, I> {
    /// The confirmed state.
    pub state: E,
    /// The number of the last input that the server had taken by then, or zero.
    pub confirmed: u64,
    /// The later inputs as the server will see them, oldest first. At most the last 256.
    pub inputs: Vec<I>,
}

/// What blending a prediction needs to know of the present frame.
#[derive(Clone, Copy, Debug)]
pub struct PredictionFrame {
    /// How far the time has come from the last input to the next.
    pub tick_fraction: f32,
    /// The time in ticks on the clock that asks for inputs. It runs on while none are sent.
    pub time: f64,
    /// How many ticks a correction is eased out over.
    pub easing_ticks: f64,
    /// Differs after a teleport, a change of owner and a return into sight.
    pub continuity: u64,
}

/// What replication has done for one peer of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerStateStats {
    /// The bits sent for entities: ids, baseline references, masks and values.
    pub entity_bits: u64,
    /// The bytes sent for tables.
    pub table_bytes: u64,
    /// The entities whose changes are waiting for room. If this stays high, lower some priorities
    /// or the peer's snapshot rate.
    pub waiting_entities: usize,
    /// The inputs that have arrived and are not handed over yet.
    pub waiting_inputs: usize,
    /// The inputs that were lost, invalid or sent too fast.
    pub missed_inputs: u64,
}

/// What replication has done on a client's connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStateStats {
    /// The bits received for entities: ids, baseline references, masks and values.
    pub entity_bits: u64,
    /// The bytes received for tables.
    pub table_bytes: u64,
    /// The packets that were treated as lost, because they came too late for their baselines or
    /// the game had too many events unread.
    pub skipped_sections: u64,
    /// How far the display aims to run behind arriving snapshots.
    pub interpolation_delay: Duration,
    /// The calls of [`Client::begin_frame`](crate::Client::begin_frame) with a running clock.
    pub frames: u64,
    /// Those of them that were starved.
    pub starved_frames: u64,
    /// The memory that counts against [`max_state_bytes`](crate::ClientConfig::max_state_bytes).
    pub memory_bytes: usize,
}
