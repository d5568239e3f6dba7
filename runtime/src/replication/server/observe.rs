//! Tells a server's recordings about each tick.

use std::sync::Arc;

use super::ServerWorld;
use crate::EntityId;
use crate::replication::{Change, Dialect, Taps, Viewer};

#[derive(Default)]
pub(super) struct Witnesses {
    /// Those that know the world as of the last ended tick, when it had this level.
    current: Taps,
    level: u64,
    /// Those that have come since.
    new: Taps,
}

impl ServerWorld {
    pub fn today(&self) -> Arc<Dialect> {
        Arc::clone(&self.common.today)
    }

    /// Has `taps` hear of the whole world when this tick ends, and of its changes from then on.
    pub fn tap(&mut self, mut taps: Taps) {
        taps.advance(self.tick(), self.tick_rate());
        self.witnesses.new.append(&mut taps);
    }

    #[inline]
    pub fn tell_message(&mut self, message: &[u8]) {
        let (tick, tick_rate) = (self.tick(), self.tick_rate());
        for taps in [&mut self.witnesses.current, &mut self.witnesses.new] {
            if !taps.is_empty() {
                taps.advance(tick, tick_rate);
                taps.change(Change::Message(message));
            }
        }
    }

    /// Comes before the tick's changes are forgotten.
    pub(super) fn tell_tick(&mut self) {
        if self.witnesses.current.is_empty() && self.witnesses.new.is_empty() {
            return;
        }
        let Witnesses { mut current, level, mut new } = std::mem::take(&mut self.witnesses);
        let (mut copy, common) = (std::mem::take(&mut self.words), &self.common);
        if level != common.tables.level().number {
            new.append(&mut current);
        }
        if !current.is_empty() {
            current.advance(self.tick(), self.tick_rate());
            for (table, changes) in common.table_changes.iter().enumerate() {
                let indices = changes.added.iter().chain(changes.written.iter());
                let entries = indices.filter_map(|index| common.tables.change(table, index as u32));
                entries.for_each(|entry| current.change(entry));
            }
            common.store.changed.iter().for_each(|slot| current.change(self.slot(slot, &mut copy)));
        }
        if !new.is_empty() {
            new.advance(self.tick(), self.tick_rate());
            common.tables.describe(&mut |change| new.change(change));
            new.change(Change::Loaded);
            (0..common.store.end()).for_each(|slot| new.change(self.slot(slot, &mut copy)));
            new.change(Change::Synced);
            current.append(&mut new);
        }
        self.witnesses = Witnesses { current, level: common.tables.level().number, new };
        self.words = copy;
    }

    fn slot<'a>(&self, slot: usize, copy: &'a mut Vec<u64>) -> Change<'a> {
        let Some((generation, live)) = self.common.store.at(slot) else {
            return Change::Removed { slot: slot as u32, is_hidden: false };
        };
        let shape = &self.common.today.shapes[live.kind];
        shape.copy_for(Viewer::Witness, &live.state, copy);
        shape.teleports.set(copy, live.teleports.into());
        let id = EntityId::new(slot as u32, generation);
        Change::State { id, kind: live.kind, tick: self.tick(), copy }
    }
}
