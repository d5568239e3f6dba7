//! Replication's settings in the two configs.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::{ClientConfig, ServerConfig};

impl ServerConfig {
    /// How many times a second the game calls [`end_tick`](crate::Server::end_tick), from 1 to
    /// 1,000. The default is 60. Clients run their clocks at this rate.
    pub fn tick_rate(mut self, ticks_per_second: u32) -> Self {
        self.replication.tick_rate = ticks_per_second;
        self
    }

    /// How long replaced entity states are kept, from 1 to 240 ticks. The default is 64.
    ///
    /// This is the furthest that [`rewind`](crate::Server::rewind) goes back, and a peer whose acks
    /// are later than this gets whole states. Each kept state costs its encoded size, rounded up
    /// to eight bytes, and 16 more, for each version in use. In a protocol with an input, each peer
    /// also costs eight bytes for every entity update sent during this time.
    pub fn history_ticks(mut self, ticks: u32) -> Self {
        self.replication.history_ticks = ticks;
        self
    }

    /// How many inputs a peer can catch up on in one tick after a gap, from 1 to 64. The default
    /// is 16. However they are bunched, a peer never gets more inputs than ticks have passed.
    pub fn input_burst(mut self, inputs: u32) -> Self {
        self.replication.input_burst = inputs;
        self
    }

    /// How many of a peer's inputs may be left waiting to bridge its next late packet, from 0 to
    /// 32. The default is 3.
    ///
    /// After a loss, inputs arrive in a bunch, and a player who took all its steps at once would
    /// stutter on everyone's screen. So a tick gets more than one only while more than this many
    /// wait. Each costs a tick of delay and of [history](Self::history_ticks), until it has gone
    /// unneeded for five to ten seconds. A steady link buffers nothing.
    pub fn input_buffer(mut self, inputs: u32) -> Self {
        self.replication.input_buffer = inputs;
        self
    }
}

impl ClientConfig {
    /// Whether the client asks for a level's entities as soon as it hears of the level. The default
    /// is `true`. A game that loads a map first turns it off and calls
    /// [`ready`](crate::Client::ready).
    pub fn auto_ready(mut self, is_automatic: bool) -> Self {
        self.replication.auto_ready = is_automatic;
        self
    }

    /// The bounds within which the interpolation delay follows jitter and loss. The default is
    /// zero to 400 ms. Equal bounds fix it.
    pub fn interpolation_delay(mut self, bounds: RangeInclusive<Duration>) -> Self {
        (self.replication.least_delay, self.replication.most_delay) = bounds.into_inner();
        self
    }

    /// The most memory that entities, their recent states, tables and unread events may fill. The
    /// default is 256 MiB, and spare capacity can double it. A server that sends more is
    /// disconnected; one whose events go unread is made to wait from an eighth of this.
    pub fn max_state_bytes(mut self, bytes: usize) -> Self {
        self.replication.max_state_bytes = bytes;
        self
    }
}
