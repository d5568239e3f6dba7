//! Who is to see which entity: the game's settings for peers and groups, teams, and views.
//!
//! Nothing here visits every entity or every pair of peer and entity. Each change lists the slots
//! that it may affect with the peer or group concerned, and only those are decided again.

mod decisions;
mod groups;
mod settings;
mod space;
mod views;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sendtable_schema::Visibility;

use self::space::Space;
pub(crate) use self::views::{Closeness, ViewScratch};
use self::views::{Surroundings, Views};
use super::Common;
use super::disposal::Disposal;
use super::kinds::{KindTraits, Point};
use super::store::{Store, StoredEntity};
use crate::replication::bitset::WorkSet;
use crate::replication::sparse::{Pages, ones};
use crate::replication::{EntitySlot, GroupId, PeerSlot, ViewId, ViewOrigin};
use crate::workers::Threads;

/// Who a view is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watcher {
    Peer(PeerSlot),
    Group(GroupId),
}

/// What a seat and a group have in common.
#[derive(Default)]
struct Outlook {
    views: Views,
    /// The slots to decide again when this tick ends.
    touched: Vec<EntitySlot>,
}

/// All that the game has said about one player. It can outlast that player's connection.
#[derive(Default)]
pub(crate) struct Seat {
    outlook: Outlook,
    groups: BTreeSet<GroupId>,
    /// The slots that are hidden from it, and those that are shown.
    settings: Pages<[u64; 2]>,
    priorities: HashMap<EntitySlot, f32>,
    /// The slots whose priority for it has changed in this tick.
    pub reprioritised: Vec<EntitySlot>,
    owned: BTreeSet<EntitySlot>,
}

impl Seat {
    fn setting(&self, slot: EntitySlot) -> Option<bool> {
        let [is_hidden, is_shown] =
            self.settings.get(slot.index() / 64)?.map(|bits| bits >> (slot.0 % 64) & 1 == 1);
        (is_hidden || is_shown).then_some(is_shown)
    }

    fn set(&mut self, slot: EntitySlot, setting: Option<bool>) {
        if setting != self.setting(slot) {
            let (page, bit) = (self.settings.make(slot.index() / 64), 1 << (slot.0 % 64));
            *page = page.map(|bits| bits & !bit);
            setting.into_iter().for_each(|is_shown| page[usize::from(is_shown)] |= bit);
            if *page == [0; 2] {
                self.settings.remove(slot.index() / 64);
            }
            self.outlook.touched.push(slot);
        }
    }

    /// The game's factor for an entity's priority.
    #[inline]
    pub fn priority(&self, slot: EntitySlot) -> Option<f32> {
        if self.priorities.is_empty() { None } else { self.priorities.get(&slot).copied() }
    }

    fn is_on_team(&self, entity: &StoredEntity) -> bool {
        entity.team.is_some_and(|team| self.groups.contains(&team))
    }
}

#[derive(Default)]
struct Group {
    outlook: Outlook,
    members: BTreeSet<PeerSlot>,
    /// Those that have it as their team, or have a setting for it.
    entities: BTreeSet<EntitySlot>,
}

#[derive(Default)]
pub(crate) struct Interest {
    /// By [`PeerSlot`].
    seats: Vec<Option<Seat>>,
    groups: BTreeMap<GroupId, Group>,
    watchers: BTreeMap<ViewId, Watcher>,
    /// How many groups and views there have been.
    group_count: u64,
    view_count: u64,
    /// The roots that are visible to those nearby, as of the last ended tick.
    space: Space,
    /// Those that have left it in this tick for good. What views say of their slots is out of date.
    vacated: WorkSet<EntitySlot>,
    slot_count: usize,
    /// The roots that are visible to all, as of the last ended tick.
    pub public: WorkSet<EntitySlot>,
    /// The slots that every peer decides again when this tick ends.
    pub revealed: WorkSet<EntitySlot>,
    /// Those whose priority the game has set, and those for which it did in this tick.
    pub prioritised: WorkSet<EntitySlot>,
    pub reprioritised: WorkSet<EntitySlot>,
}

impl Interest {
    #[inline]
    pub fn seat(&self, peer: PeerSlot) -> Option<&Seat> {
        self.seats.get(peer.index())?.as_ref()
    }

    fn seat_mut(&mut self, peer: PeerSlot) -> Option<&mut Seat> {
        self.seats.get_mut(peer.index())?.as_mut()
    }

    fn outlook_mut(&mut self, watcher: Watcher) -> Option<&mut Outlook> {
        match watcher {
            Watcher::Peer(peer) => Some(&mut self.seat_mut(peer)?.outlook),
            Watcher::Group(group) => Some(&mut self.groups.get_mut(&group)?.outlook),
        }
    }

    fn groups_of<'a>(&'a self, seat: &'a Seat) -> impl Iterator<Item = &'a Group> {
        seat.groups.iter().filter_map(|group| self.groups.get(group))
    }

    fn outlooks_of<'a>(&'a self, seat: &'a Seat) -> impl Iterator<Item = &'a Outlook> {
        std::iter::once(&seat.outlook).chain(self.groups_of(seat).map(|group| &group.outlook))
    }

    /// The slots that this tick has touched for one peer or its groups. Some may come twice.
    pub fn touched_for<'a>(&'a self, seat: &'a Seat) -> impl Iterator<Item = EntitySlot> {
        self.outlooks_of(seat).flat_map(|outlook| &outlook.touched).copied()
    }

    /// Every slot that a peer may see and that is not public, and those that it should get first.
    pub fn candidates_for<'a>(&'a self, seat: &'a Seat) -> impl Iterator<Item = EntitySlot> {
        let shown = seat.settings.iter().flat_map(|(page, [_, shown])| {
            ones(*shown).map(move |place| EntitySlot::at(64 * page + place))
        });
        let listed = self.groups_of(seat).flat_map(|group| &group.entities);
        let listed = listed.chain(&seat.owned).chain(seat.priorities.keys()).copied();
        let nearby = self.outlooks_of(seat).flat_map(|outlook| outlook.views.entities());
        shown.chain(listed).chain(nearby).chain(self.prioritised.iter())
    }

    /// The slots that this tick has touched for any group.
    pub fn touched_for_groups(&self) -> impl Iterator<Item = EntitySlot> {
        self.groups.values().flat_map(|group| &group.outlook.touched).copied()
    }

    pub fn has_had_groups(&self) -> bool {
        self.group_count > 0
    }

    pub fn forget_changes(&mut self) {
        for seat in self.seats.iter_mut().flatten() {
            clear(&mut seat.outlook.touched);
            clear(&mut seat.reprioritised);
        }
        self.groups.values_mut().for_each(|group| clear(&mut group.outlook.touched));
        self.revealed.clear();
        self.vacated.clear();
        self.reprioritised.clear();
    }

    /// Forgets entities and views. Seats and groups stay.
    pub fn leave_level(&mut self, disposal: &mut Disposal) {
        for seat in self.seats.iter_mut().flatten() {
            let groups = std::mem::take(&mut seat.groups);
            let old = std::mem::replace(seat, Seat { groups, ..Seat::default() });
            disposal.add(old.owned.into_iter(), 1);
        }
        for group in self.groups.values_mut() {
            group.outlook = Outlook::default();
            disposal.add(std::mem::take(&mut group.entities).into_iter(), 1);
        }
        disposal.add(std::mem::take(&mut self.space).into_parts(), 1);
        self.watchers.clear();
        self.public.clear();
        self.prioritised.clear();
        self.forget_changes();
    }

    /// Notes where the tick's entities are, and tells those who may newly see one.
    fn take_changes(&mut self, store: &Store, kinds: &[KindTraits]) -> bool {
        let mut has_moved = !self.vacated.is_empty();
        for slot in store.touched.iter() {
            let entity = store.entity(slot);
            let root = entity.filter(|entity| entity.parent.is_none());
            if root.is_some_and(|root| root.visibility == Visibility::All) {
                self.public.insert(slot);
                self.revealed.insert(slot);
            } else {
                self.public.remove(slot);
                let owner = entity.and_then(|it| it.owner).map(Watcher::Peer);
                for watcher in
                    owner.into_iter().chain(entity.and_then(|it| it.team).map(Watcher::Group))
                {
                    self.outlook_mut(watcher).into_iter().for_each(|it| it.touched.push(slot));
                }
            }
            self.slot_count = self.slot_count.max(slot.index() + 1);
            // A slot that has a new entity at the old one's place would otherwise be no news.
            if root.is_some_and(|root| root.visibility == Visibility::Nearby)
                && (self.vacated.contains(slot) || self.space.point(slot).is_some())
            {
                self.revealed.insert(slot);
            }
            has_moved |= self.space.set(slot, nearby_point(entity, kinds));
        }
        if kinds.iter().any(|kind| kind.position.is_some()) {
            for slot in store.changed.iter() {
                has_moved |= self.space.set(slot, nearby_point(store.entity(slot), kinds));
            }
        }
        has_moved
    }
}

/// Empties a list, and gives back the memory of a burst.
fn clear(list: &mut Vec<EntitySlot>) {
    list.clear();
    list.shrink_to(256);
}

fn point(entity: &StoredEntity, kinds: &[KindTraits]) -> Option<Point> {
    kinds[entity.kind.index()].position.as_ref()?.read(&entity.state)
}

/// Where an entity is, if views decide who sees it.
fn nearby_point(entity: Option<&StoredEntity>, kinds: &[KindTraits]) -> Option<Point> {
    point(entity.filter(|it| it.parent.is_none() && it.visibility == Visibility::Nearby)?, kinds)
}

/// The outer `None` says that the origin's entity is gone. A family looks out from its root.
fn locate(origin: ViewOrigin, store: &Store, kinds: &[KindTraits]) -> Option<Option<Point>> {
    match origin {
        ViewOrigin::Point(point) => Some(Some(point)),
        ViewOrigin::Entity(id) => {
            let entity = store.get(id)?;
            Some(point(entity.family.and_then(|root| store.entity(root)).unwrap_or(entity), kinds))
        }
    }
}

impl Common {
    /// Brings every view up to the tick that is ending. `store.changed` must still have all changes.
    pub(super) fn update_views<'a>(
        &mut self,
        threads: &Threads,
        scratches: impl Iterator<Item = &'a mut ViewScratch>,
    ) {
        let Self { interest, store, kinds, .. } = self;
        let has_changed = interest.take_changes(store, kinds);
        if interest.view_count == 0 {
            return;
        }
        let Interest { seats, groups, space, watchers, vacated, slot_count, .. } = interest;
        let world = Surroundings {
            space,
            vacated,
            slot_count: *slot_count,
            has_changed,
            hysteresis: self.settings.view_hysteresis,
            locate: |origin| locate(origin, store, kinds),
        };
        threads.for_each(scratches, outlooks(seats, groups), |scratch, outlook| {
            outlook.views.update(&world, scratch, &mut outlook.touched);
        });
        vacated.clear();
        let expired = outlooks(seats, groups).flat_map(|outlook| outlook.views.expired.drain(..));
        expired.for_each(|view| _ = watchers.remove(&view));
    }
}

fn outlooks<'a>(
    seats: &'a mut [Option<Seat>],
    groups: &'a mut BTreeMap<GroupId, Group>,
) -> impl DoubleEndedIterator<Item = &'a mut Outlook> {
    let seats = seats.iter_mut().filter_map(|seat| Some(&mut seat.as_mut()?.outlook));
    seats.chain(groups.values_mut().map(|group| &mut group.outlook))
}
