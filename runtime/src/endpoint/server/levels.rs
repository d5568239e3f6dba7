//! A server's ticks and levels.

use super::{PeerId, ServerEndpoint};
use crate::replication::{Level, LevelError};
use crate::{Tick, Time};

impl ServerEndpoint {
    /// The tick that the game is working on.
    pub fn tick(&self) -> Tick {
        Tick(self.world.tick())
    }

    /// Ticks a second.
    pub fn tick_rate(&self) -> u32 {
        self.world.tick_rate()
    }

    /// Ends the game's tick, and lets peers have its entities and table entries.
    pub fn end_tick(&mut self, now: Time) {
        let now = self.clock.read(now);
        self.now = self.now.max(now);
        self.world.end_tick(now);
        self.slots.wake_all();
        #[cfg(feature = "parallel")]
        {
            self.batch.is_due = self.world.thread_count() > 1;
        }
    }

    /// The present level.
    pub fn level(&self) -> &Level {
        self.world.tables().level()
    }

    /// Despawns every entity, empties the tables that are not kept, and begins the next level.
    pub fn change_level(&mut self, name: &str) -> Result<(), LevelError> {
        self.start_level(Level { number: self.level().number + 1, name: name.to_owned() })
    }

    /// Whether a peer has had every entity that it could see when it became ready for this level.
    pub fn is_synced(&self, peer: PeerId) -> bool {
        self.slot(peer).is_ok_and(|peer| self.world.is_synced(peer))
    }
}
