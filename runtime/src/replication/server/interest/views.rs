//! The views of one peer or group, and the entities that are in them.

use std::collections::BTreeMap;

use super::space::{Space, squared_distance};
use crate::replication::bitset::WorkSet;
use crate::replication::server::kinds::Point;
use crate::replication::sparse::Pages;
use crate::replication::{EntitySlot, ViewId, ViewOrigin};

/// How close an entity is to the nearest view's origin, as a share of that view's radius.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Closeness {
    Far = 1,
    /// Within 0.8.
    Middle,
    /// Within 0.5, or seen for another reason than distance.
    #[default]
    Near,
}

impl Closeness {
    fn of(number: u8) -> Option<Self> {
        [None, Some(Self::Far), Some(Self::Middle), Some(Self::Near)][usize::from(number & 3)]
    }

    /// Of how many changes in a row one is sent. Its priority is divided by the same.
    #[inline]
    pub fn interval(self) -> u8 {
        8 >> self as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct View {
    pub origin: ViewOrigin,
    pub radius: f32,
}

impl View {
    /// For each [`Closeness`], the squared distance within which an entity keeps it, and then the
    /// one within which it gains it.
    fn limits(self, hysteresis: f32) -> [f32; 6] {
        [1.0 + hysteresis, 1.0, 0.85, 0.8, 0.55, 0.5].map(|share| (share * self.radius).powi(2))
    }
}

/// What one thread needs while it updates views. Between two updates all its marks are zero.
#[derive(Default)]
pub(crate) struct ViewScratch {
    /// By slot, how many of [`View::limits`] it is within.
    marks: Vec<u8>,
    marked: Vec<EntitySlot>,
}

/// The world as views see it at the end of a tick.
pub(super) struct Surroundings<'a, F> {
    pub space: &'a Space,
    /// The slots whose entities have gone. Another that is there now has yet to come into sight.
    pub vacated: &'a WorkSet<EntitySlot>,
    /// No entity has this slot or a higher one.
    pub slot_count: usize,
    pub has_changed: bool,
    pub hysteresis: f32,
    /// Where an origin is now. The outer `None` says that its entity is gone.
    pub locate: F,
}

#[derive(Default)]
pub(crate) struct Views {
    /// Each with its centre when the last tick ended.
    views: BTreeMap<ViewId, (View, Option<Point>)>,
    has_changed: bool,
    /// The views whose entities went in the last tick.
    pub(super) expired: Vec<ViewId>,
    /// The entities in sight: as a list for updating, and for looking up as two bits each.
    listed: Vec<(EntitySlot, u8)>,
    by_slot: Pages<[u64; 2]>,
}

impl Views {
    pub fn set(&mut self, id: ViewId, view: View) {
        let old = self.views.entry(id).or_insert((view, None));
        self.has_changed |= std::mem::replace(&mut old.0, view).radius != view.radius;
    }

    pub fn remove(&mut self, id: ViewId) {
        self.has_changed |= self.views.remove(&id).is_some();
    }

    pub fn ids(&self) -> impl Iterator<Item = ViewId> {
        self.views.keys().copied()
    }

    /// As of the last ended tick.
    #[inline]
    pub fn closeness(&self, slot: EntitySlot) -> Option<Closeness> {
        let bits = self.by_slot.get(slot.index() / 64)?.map(|it| (it >> (slot.0 % 64)) as u8 & 1);
        Closeness::of(bits[0] | bits[1] << 1)
    }

    pub fn entities(&self) -> impl Iterator<Item = EntitySlot> {
        self.listed.iter().map(|&(slot, _)| slot)
    }

    /// Whether an entity that appeared at `point` would be in sight.
    pub fn reach(&self, point: Point, locate: impl Fn(ViewOrigin) -> Option<Point>) -> bool {
        self.views.values().any(|(view, _)| {
            locate(view.origin).is_some_and(|it| squared_distance(it, point) <= view.radius.powi(2))
        })
    }

    /// Adds the entities whose closeness has changed to `changed`.
    pub(super) fn update(
        &mut self,
        world: &Surroundings<'_, impl Fn(ViewOrigin) -> Option<Option<Point>>>,
        scratch: &mut ViewScratch,
        changed: &mut Vec<EntitySlot>,
    ) {
        let mut has_changed = std::mem::take(&mut self.has_changed) || world.has_changed;
        self.views.retain(|&id, (view, centre)| {
            let now = (world.locate)(view.origin);
            has_changed |= std::mem::replace(centre, now.flatten()) != *centre;
            self.expired.extend(now.is_none().then_some(id));
            now.is_some()
        });
        if !has_changed || self.views.is_empty() && self.listed.is_empty() {
            return;
        }
        let marked = self.mark(world.space, world.slot_count, world.hysteresis, scratch);
        let Self { listed, by_slot, .. } = self;
        let mut note = |slot: EntitySlot, closeness: u8| {
            let (page, bit) = (by_slot.make(slot.index() / 64), slot.0 % 64);
            *page = [0, 1].map(|at| page[at] & !(1 << bit) | u64::from(closeness >> at & 1) << bit);
            if *page == [0; 2] {
                by_slot.remove(slot.index() / 64);
            }
            changed.push(slot);
        };
        listed.retain_mut(|(slot, closeness)| {
            let mark = std::mem::take(&mut scratch.marks[slot.index()]);
            let kept = if world.vacated.contains(*slot) { 0 } else { *closeness };
            let new = kept.max(mark / 2).min(mark.div_ceil(2));
            if std::mem::replace(closeness, new) != new {
                note(*slot, new);
            }
            new > 0
        });
        for &slot in &scratch.marked[..marked] {
            let closeness = std::mem::take(&mut scratch.marks[slot.index()]) / 2;
            if closeness > 0 {
                listed.push((slot, closeness));
                note(slot, closeness);
            }
        }
    }

    /// Marks the entities around every view, and returns how many those are.
    fn mark(
        &self,
        space: &Space,
        slot_count: usize,
        hysteresis: f32,
        scratch: &mut ViewScratch,
    ) -> usize {
        let ViewScratch { marks, marked } = scratch;
        marks.resize(marks.len().max(slot_count), 0);
        let mut count = 0;
        for &(view, centre) in self.views.values() {
            let (Some(centre), limits) = (centre, view.limits(hysteresis)) else { continue };
            space.search(centre, view.radius * (1.001 + hysteresis), &mut |entities| {
                marked.resize(marked.len().max(count + entities.len()), EntitySlot(0));
                // Which side of a limit an entity is on cannot be predicted, so nothing branches on it.
                for entity in entities {
                    let distance = squared_distance(centre, entity.point);
                    let mark: u8 = limits.iter().map(|&limit| u8::from(distance <= limit)).sum();
                    let best = &mut marks[entity.slot.index()];
                    marked[count] = entity.slot;
                    count += usize::from((*best == 0) & (mark > 0));
                    *best = mark.max(*best);
                }
            });
        }
        count
    }
}
