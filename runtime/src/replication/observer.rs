//! What happens to a world, told in order to whoever records or relays it.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::{EntitySlot, EntryKey, GroupId, Tables, WireKind, WireTable};
use crate::EntityId;

/// One step from a world to the next. Kinds, tables and bytes are all of one version.
#[derive(Clone, Copy, Debug)]
pub(crate) enum WorldChange<'a> {
    /// Removes every entity, and empties the tables that are not kept.
    Level {
        number: u64,
        name: &'a str,
    },
    /// The level's first snapshot of every table is complete.
    Loaded,
    /// So is its first snapshot of the entities.
    Synced,
    Entry {
        table: WireTable,
        index: u32,
        tick: u64,
        text: &'a str,
        data: &'a [u8],
    },
    /// An entity as of `tick`, in its class's layout.
    State {
        id: EntityId,
        kind: WireKind,
        tick: u64,
        state: &'a [u64],
        blending: Blending,
    },
    /// A slot is empty now. A hidden entity lives on out of sight.
    Removed {
        slot: EntitySlot,
        is_hidden: bool,
    },
    /// An encoded message from the server.
    Message(&'a [u8]),
    /// Which groups see a slot's entity from now on, or with no slot get the next message.
    Exposure {
        slot: Option<EntitySlot>,
        exposure: &'a Exposure,
    },
}

/// Which of a server's groups see an entity or get a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exposure {
    pub is_public: bool,
    /// The groups for which the opposite holds, ascending.
    pub exceptions: Vec<GroupId>,
    /// An entity's team. A message that has one was sent to that group alone.
    pub team: Option<GroupId>,
}

impl Exposure {
    /// That of whatever has no other.
    pub const PUBLIC: &Self = &Self { is_public: true, exceptions: Vec::new(), team: None };

    pub fn includes(&self, group: GroupId) -> bool {
        self.is_public != self.exceptions.contains(&group)
    }
}

/// How the display gets to a state, beyond what the state's own flag cells say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Blending {
    pub glide_ticks: u8,
    /// Whether there were teleports since the state before, even if the two count them alike.
    pub is_teleport: bool,
    /// The root of the family with which it is displayed.
    pub family: Option<EntitySlot>,
}

impl Tables {
    /// The change that makes an entry what it is.
    pub fn change(&self, key: EntryKey) -> Option<WorldChange<'_>> {
        let (row, table, index) = (self.get(key)?, key.table.untranslated(), key.index);
        Some(WorldChange::Entry { table, index, tick: row.tick, text: &row.text, data: &row.data })
    }

    /// Tells the level and every entry.
    pub fn describe(&self, notify: &mut dyn FnMut(WorldChange<'_>)) {
        notify(WorldChange::Level { number: self.level().number, name: &self.level().name });
        for table in self.ids() {
            self.rows(table)
                .filter_map(|(index, _)| self.change(table.key(index)))
                .for_each(&mut *notify);
        }
    }
}

/// Takes in one session.
pub(crate) trait Observer: Send {
    /// The changes that follow belong to `tick`, or to a later one that has already been named.
    fn advance(&mut self, tick: u64, tick_rate: u32);
    /// The server has been silent for long enough to be at `tick`, unless it has stalled. What
    /// follows may still belong to an earlier one.
    fn wait(&mut self, tick: u64);
    fn change(&mut self, change: WorldChange<'_>);
    /// Nothing follows.
    fn end(&mut self);
}

/// The observers of one world. One that its owner has dropped is skipped.
#[derive(Default)]
pub(crate) struct Observers(Vec<Weak<Mutex<dyn Observer>>>);

impl Observers {
    pub fn of(observer: &Arc<Mutex<impl Observer + 'static>>) -> Self {
        let observer = Arc::downgrade(observer);
        Self(vec![observer])
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes over all of `other`'s observers.
    pub fn append(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    pub fn advance(&mut self, tick: u64, tick_rate: u32) {
        self.each(|observer| observer.advance(tick, tick_rate));
    }

    pub fn wait(&mut self, tick: u64) {
        self.each(|observer| observer.wait(tick));
    }

    #[inline]
    pub fn change(&mut self, change: WorldChange<'_>) {
        if !self.is_empty() {
            self.each(|observer| observer.change(change));
        }
    }

    pub fn end(&mut self) {
        self.each(|observer| observer.end());
        self.0.clear();
    }

    fn each(&mut self, mut call: impl FnMut(&mut dyn Observer)) {
        self.0.retain(|observer| {
            let Some(observer) = observer.upgrade() else { return false };
            call(&mut *observer.lock().unwrap_or_else(PoisonError::into_inner));
            true
        });
    }
}
