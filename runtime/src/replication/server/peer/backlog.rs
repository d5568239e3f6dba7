//! The order in which one peer's entities go while they do not all fit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::replication::EntitySlot;
use crate::replication::bitset::WorkSet;

/// Classes share the link equally in bits, so that a flood of one cannot freeze the others.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RecordClass {
    Removal,
    Spawn,
    Update,
}

#[derive(Debug, Default)]
struct ClassQueue {
    /// By urgency. It may list slots that have since been sent.
    slots: BinaryHeap<(u32, Reverse<EntitySlot>)>,
    /// How many more bits it has had than the class that was served last had then.
    lead_bits: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    /// By [`RecordClass`].
    classes: [ClassQueue; 3],
    /// The position in `classes` of the one whose slot was given last.
    serving: usize,
}

impl Backlog {
    /// Forgets the order, which the next call of [`Self::next`] works out afresh.
    pub fn clear(&mut self) {
        self.classes.iter_mut().for_each(|class| class.slots.clear());
    }

    /// The most urgent due slot of the class that has had least. `rank` gives a slot's class, and
    /// its urgency as a positive number.
    pub fn next(
        &mut self,
        due: &WorkSet<EntitySlot>,
        rank: impl Fn(EntitySlot) -> (RecordClass, f32),
    ) -> Option<EntitySlot> {
        for ClassQueue { slots, .. } in &mut self.classes {
            while slots.peek().is_some_and(|(_, slot)| !due.contains(slot.0)) {
                slots.pop();
            }
        }
        if self.classes.iter().all(|class| class.slots.is_empty()) {
            let mut lists =
                self.classes.each_mut().map(|class| std::mem::take(&mut class.slots).into_vec());
            for slot in due.iter() {
                let (class, urgency) = rank(slot);
                // Positive floats sort as their bits do.
                lists[class as usize].push((urgency.to_bits(), Reverse(slot)));
            }
            self.classes.iter_mut().zip(lists).for_each(|(class, list)| class.slots = list.into());
        }
        let waiting = self.classes.iter().enumerate().filter(|(_, class)| !class.slots.is_empty());
        let (position, class) = waiting.min_by_key(|(_, class)| class.lead_bits)?;
        self.serving = position;
        class.slots.peek().map(|(_, slot)| slot.0)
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
