//! A client's level, tables and clock.

use super::{ClientEndpoint, Phase};
use crate::endpoint::TableReader;
use crate::replication::{Frame, Level};
use crate::{Tick, Time};

impl ClientEndpoint {
    /// The server's level, once it has been announced and its tables have arrived.
    pub fn level(&self) -> Option<&Level> {
        self.world.level()
    }

    /// Asks for the entities of the present level.
    pub fn ready(&mut self) {
        self.world.ready();
    }

    /// Whether every entity has arrived that the client could see when it became ready.
    pub fn is_synced(&self) -> bool {
        self.world.is_synced()
    }

    /// The tables, for reading.
    pub fn tables(&self) -> TableReader<'_> {
        TableReader(self.world.tables())
    }

    /// Whether the session's version has the server send its ticks. One without state does not.
    pub(crate) fn has_clock(&self) -> bool {
        self.world.has_clock()
    }

    /// The server's ticks a second, once a level has been announced.
    pub fn tick_rate(&self) -> Option<u32> {
        self.world.tick_rate()
    }

    /// The newest tick that the client has heard from.
    pub fn newest_tick(&self) -> Option<Tick> {
        self.world.newest_tick().map(Tick)
    }

    /// An estimate of the server's time in ticks at `now`.
    pub fn server_time(&self, now: Time) -> Option<f64> {
        self.world.server_time(self.clock.read(now))
    }

    /// Moves the display time on. Only a client with an open connection is asked for inputs.
    pub fn begin_frame(&mut self, now: Time) -> Frame {
        if matches!(self.phase, Phase::Playback(_)) {
            return Frame { display_time: self.world.shown_time(), ..Frame::default() };
        }
        let frame = self.world.advance(self.clock.read(now)).unwrap_or_default();
        if self.is_connected() { frame } else { Frame { ticks_due: 0, ..frame } }
    }
}
