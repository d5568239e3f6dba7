//! What happens to a world, told in order to whoever records or relays it.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::Tables;
use crate::EntityId;

/// One step from a world to the next. Kinds, tables and bytes are all of one version.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change<'a> {
    /// Removes every entity, and empties the tables that are not kept.
    Level {
        number: u64,
        name: &'a str,
    },
    /// The level's first copy of the tables is complete.
    Loaded,
    /// So is its first copy of the entities.
    Synced,
    Entry {
        table: usize,
        index: u32,
        tick: u64,
        text: &'a str,
        data: &'a [u8],
    },
    /// An entity as of `tick`, in its shape's layout.
    State {
        id: EntityId,
        kind: usize,
        tick: u64,
        copy: &'a [u64],
    },
    /// A slot is empty now. A hidden entity lives on out of sight.
    Removed {
        slot: u32,
        is_hidden: bool,
    },
    /// An encoded message from the server.
    Message(&'a [u8]),
}

impl Tables {
    /// The change that makes an entry what it is.
    pub fn change(&self, table: usize, index: u32) -> Option<Change<'_>> {
        let row = self.get(table, index)?;
        Some(Change::Entry { table, index, tick: row.tick, text: &row.text, data: &row.data })
    }

    /// Tells the level and every entry.
    pub fn describe(&self, tell: &mut dyn FnMut(Change<'_>)) {
        tell(Change::Level { number: self.level().number, name: &self.level().name });
        for table in 0..self.count() {
            self.rows(table)
                .filter_map(|(index, _)| self.change(table, index))
                .for_each(&mut *tell);
        }
    }
}

/// Takes in one session.
pub(crate) trait Sink: Send {
    /// The changes that follow belong to `tick`, or to a later one that has already been named.
    fn advance(&mut self, tick: u64, tick_rate: u32);
    /// The server has been silent for long enough to be at `tick`, unless it has stalled. What
    /// follows may still belong to an earlier one.
    fn wait(&mut self, tick: u64);
    fn change(&mut self, change: Change<'_>);
    /// Nothing follows.
    fn end(&mut self);
}

/// The sinks of one world. A sink that its owner has dropped is skipped.
#[derive(Default)]
pub(crate) struct Taps(Vec<Weak<Mutex<dyn Sink>>>);

impl Taps {
    pub fn of(sink: &Arc<Mutex<impl Sink + 'static>>) -> Self {
        let sink = Arc::downgrade(sink);
        Self(vec![sink])
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes over all of `other`'s sinks.
    pub fn append(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    pub fn advance(&mut self, tick: u64, tick_rate: u32) {
        self.each(|sink| sink.advance(tick, tick_rate));
    }

    pub fn wait(&mut self, tick: u64) {
        self.each(|sink| sink.wait(tick));
    }

    #[inline]
    pub fn change(&mut self, change: Change<'_>) {
        if !self.is_empty() {
            self.each(|sink| sink.change(change));
        }
    }

    pub fn end(&mut self) {
        self.each(|sink| sink.end());
        self.0.clear();
    }

    fn each(&mut self, mut call: impl FnMut(&mut dyn Sink)) {
        self.0.retain(|sink| {
            let Some(sink) = sink.upgrade() else { return false };
            call(&mut *sink.lock().unwrap_or_else(PoisonError::into_inner));
            true
        });
    }
}
