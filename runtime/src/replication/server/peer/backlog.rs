//! The order in which one peer's entities go while they do not all fit.
//!
//! The most urgent has the greatest product of priority and waiting time. Among equal priorities
//! that order never changes, so each has a queue of its own and nothing is ever sorted again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::replication::EntitySlot;

/// Classes share the link equally in bits, so that a flood of one cannot freeze the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordClass {
    Removal,
    Spawn,
    Update,
}

/// Where a due slot belongs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rank {
    pub class: RecordClass,
    /// Positive.
    pub priority: f32,
    pub waiting_from: u64,
}

impl Rank {
    /// Priorities within an eighth of each other count as equal.
    fn level(self) -> u16 {
        (self.priority.to_bits() >> 20) as u16
    }
}

#[derive(Debug, Default)]
struct ClassQueue {
    /// By [`Rank::level`], the slots with the ticks from which they wait. None is empty. They may
    /// list slots that have since been sent, or that belong elsewhere by now.
    levels: BTreeMap<u16, BinaryHeap<Reverse<(u64, EntitySlot)>>>,
    /// How many more bits it has had than the class that was served last had then.
    lead_bits: usize,
}

impl ClassQueue {
    fn most_urgent(&self, tick: u64) -> Option<(u16, u64, EntitySlot)> {
        let heads = self.levels.iter().filter_map(|(&level, queue)| {
            queue.peek().map(|&Reverse((waiting_from, slot))| (level, waiting_from, slot))
        });
        heads.max_by_key(|&(level, waiting_from, slot)| {
            let waited = ((tick - waiting_from) as f32).max(0.5);
            // Positive floats sort as their bits do.
            ((f32::from_bits(u32::from(level) << 20) * waited).to_bits(), Reverse(slot))
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    /// By [`RecordClass`].
    classes: [ClassQueue; 3],
    /// The position in `classes` of the one whose slot was given last.
    serving: usize,
    /// Whether it knows of every due slot. It is kept up only while the link is crowded.
    is_active: bool,
    /// The slots that have become due, or more urgent, since it was last asked.
    unfiled: Vec<EntitySlot>,
    /// How many are in the queues.
    filed: usize,
}

impl Backlog {
    pub fn is_active(&self) -> bool {
        self.is_active
    }

    pub(super) fn start(&mut self, due: Vec<EntitySlot>) {
        (self.is_active, self.unfiled) = (true, due);
    }

    /// Forgets the order if it is not needed, or if most of it is out of date.
    pub(super) fn review(&mut self, is_needed: bool, due_len: usize) {
        if self.is_active && (!is_needed || self.filed + self.unfiled.len() > 3 * due_len + 64) {
            self.classes.iter_mut().for_each(|class| class.levels.clear());
            (self.is_active, self.unfiled, self.filed) = (false, Vec::new(), 0);
        }
    }

    #[inline]
    pub(super) fn add(&mut self, slots: impl IntoIterator<Item = EntitySlot>) {
        if self.is_active {
            self.unfiled.extend(slots);
        }
    }

    /// The most urgent due slot of the class that has had least. `rank` is `None` for one that is
    /// not due.
    pub(super) fn next(
        &mut self,
        tick: u64,
        rank: impl Fn(EntitySlot) -> Option<Rank>,
    ) -> Option<EntitySlot> {
        loop {
            for (slot, rank) in self.unfiled.drain(..).filter_map(|slot| Some((slot, rank(slot)?)))
            {
                let queue =
                    self.classes[rank.class as usize].levels.entry(rank.level()).or_default();
                queue.push(Reverse((rank.waiting_from, slot)));
                self.filed += 1;
            }
            let waiting =
                self.classes.iter_mut().enumerate().filter(|(_, it)| !it.levels.is_empty());
            let (position, class) = waiting.min_by_key(|(_, class)| class.lead_bits)?;
            let (level, waiting_from, slot) = class.most_urgent(tick)?;
            let found =
                rank(slot).map(|rank| (rank.class as usize, rank.level(), rank.waiting_from));
            if found == Some((position, level, waiting_from)) {
                self.serving = position;
                return Some(slot);
            }
            let queue = class.levels.get_mut(&level)?;
            queue.pop();
            if queue.is_empty() {
                class.levels.remove(&level);
            }
            self.filed -= 1;
            self.unfiled.extend(found.map(|_| slot));
        }
    }

    /// Charges the class of the slot that [`Self::next`] gave last.
    pub fn charge(&mut self, bits: usize) {
        let served = self.classes[self.serving].lead_bits;
        for class in &mut self.classes {
            class.lead_bits = class.lead_bits.saturating_sub(served);
        }
        self.classes[self.serving].lead_bits = bits;
    }
}
