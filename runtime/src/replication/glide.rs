//! By how many ticks each of an entity's states is displayed late, so that the entity can take that
//! long over each change.

use super::format::MAX_HISTORY_TICKS;

/// The most ticks by which an entity is displayed late so that it glides.
pub(crate) const MAX_GLIDE_TICKS: u8 = 128;

/// The last change of an entity's glide, as a client is told of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Glide {
    /// For the states of tick `from` and later.
    pub ticks: u8,
    pub from: u64,
    pub earlier_ticks: u8,
}

/// The glide of every state in an entity's history. A state keeps the glide that it was published
/// with, since a longer one would take back what is already on screen.
#[derive(Clone, Debug, Default)]
pub(crate) struct GlideHistory {
    /// Sorted by `from`.
    changes: Vec<Glide>,
}

impl GlideHistory {
    /// That of an entity which has never glided.
    pub const NONE: &Self = &Self { changes: Vec::new() };

    /// Gives each state the longer of its glides here and by `others`, which are in order.
    pub fn at_least(&self, others: impl Iterator<Item = Glide>) -> Self {
        let others = Self { changes: others.collect() };
        if self.changes.is_empty() {
            return others;
        }
        let longer = |tick| self.ticks_at(tick).max(others.ticks_at(tick));
        let change = |&Glide { from, .. }| Glide {
            ticks: longer(from),
            from,
            earlier_ticks: longer(from - 1),
        };
        let mut changes = Vec::from_iter(self.changes.iter().chain(&others.changes).map(change));
        changes.sort_unstable_by_key(|change| change.from);
        Self { changes }
    }

    pub fn last(&self) -> Glide {
        self.changes.last().copied().unwrap_or_default()
    }

    #[inline]
    pub fn ticks_at(&self, state_tick: u64) -> u8 {
        let Some(first) = self.changes.first() else { return 0 };
        let change = self.changes.iter().rev().find(|change| change.from <= state_tick);
        change.map_or(first.earlier_ticks, |change| change.ticks)
    }

    /// The tick at which the display has arrived at a state. Where the glide was shortened, a later
    /// state can be reached before an earlier one, which is then skipped.
    #[inline]
    pub fn reached(&self, state_tick: u64) -> u64 {
        state_tick + u64::from(self.ticks_at(state_tick))
    }

    pub fn longest(&self) -> u64 {
        let ticks = self.changes.iter().map(|change| change.ticks.max(change.earlier_ticks));
        ticks.max().unwrap_or(0).into()
    }

    /// The change that gives the states from `tick` on this glide, unless they have it already.
    pub fn change_to(&self, ticks: u8, tick: u64) -> Option<Glide> {
        let earlier_ticks = self.last().ticks;
        (ticks != earlier_ticks).then_some(Glide { ticks, from: tick, earlier_ticks })
    }

    /// Takes a change, in any order. `oldest` is the tick of the oldest state that is kept, if any is.
    pub fn insert(&mut self, mut change: Glide, oldest: Option<u64>) {
        // A client can miss a change, and then holds no state that `earlier_ticks` is meant for.
        if let Some(oldest) = oldest.filter(|&oldest| oldest < change.from)
            && self.changes.first().is_none_or(|first| change.from <= first.from)
        {
            change.earlier_ticks = self.ticks_at(oldest);
        }
        match self.changes.binary_search_by_key(&change.from, |known| known.from) {
            Ok(index) => self.changes[index] = change,
            Err(index) => self.changes.insert(index, change),
        }
        let begun = self.changes.partition_point(|known| Some(known.from) <= oldest);
        let excess = self.changes.len().saturating_sub(MAX_HISTORY_TICKS as usize);
        self.changes.drain(..begun.saturating_sub(1).max(excess));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.changes[..])
    }
}
