//! The game's calls about one entity's owner, visibility and priority, and about views and seats.

use sendtable_schema::Visibility;

use super::views::View;
use super::{Seat, Watcher};
use crate::EntityId;
use crate::replication::server::ServerWorld;
use crate::replication::{EntityError, EntitySlot, PeerSlot, ViewId, ViewOrigin};

/// Priorities stay within these, so that every entity's turn comes.
const PRIORITIES: (f32, f32) = (1e-3, 1e3);

impl ServerWorld {
    /// Gives a peer a seat, unless one was held for it.
    pub(in crate::replication::server) fn add_seat(&mut self, peer: PeerSlot) {
        let seats = &mut self.common.interest.seats;
        seats.resize_with(seats.len().max(peer.index() + 1), || None);
        seats[peer.index()].get_or_insert_with(Seat::default);
    }

    /// Forgets all that the game has said about a peer that has left.
    pub fn remove_seat(&mut self, peer: PeerSlot) {
        let (interest, store) = (&mut self.common.interest, &mut self.common.store);
        let Some(seat) = interest.seats.get_mut(peer.index()).and_then(Option::take) else {
            return;
        };
        for group in &seat.groups {
            interest.groups.get_mut(group).into_iter().for_each(|it| _ = it.members.remove(&peer));
        }
        seat.outlook.views.ids().for_each(|view| _ = interest.watchers.remove(&view));
        for slot in seat.owned {
            store.entity_mut(slot).into_iter().for_each(|entity| entity.owner = None);
            store.touch(slot);
        }
    }

    /// Has what a returning peer owns published for it again.
    pub(in crate::replication::server) fn touch_owned(&mut self, peer: PeerSlot) {
        let owned = self.common.interest.seat(peer).into_iter().flat_map(|seat| &seat.owned);
        owned.for_each(|&slot| self.common.store.touch(slot));
    }

    /// Forgets what seats and groups know of an entity that is about to be removed.
    pub(in crate::replication::server) fn forget_entity(&mut self, slot: EntitySlot) {
        let interest = &mut self.common.interest;
        let Some(entity) = self.common.store.entity(slot) else { return };
        if let Some(seat) = entity.owner.and_then(|owner| interest.seat_mut(owner)) {
            seat.owned.remove(&slot);
        }
        for group in entity.group_settings.iter().map(|&(group, _)| group).chain(entity.team) {
            interest
                .groups
                .get_mut(&group)
                .into_iter()
                .for_each(|it| _ = it.entities.remove(&slot));
        }
        for seat in interest.seats.iter_mut().flatten().take_while(|_| entity.overridden) {
            seat.set(slot, None);
            seat.priorities.remove(&slot);
        }
        interest.prioritised.remove(slot);
        if interest.space.set(slot, None) {
            interest.vacated.insert(slot);
        }
    }

    pub fn owner(&self, id: EntityId) -> Option<PeerSlot> {
        self.common.store.get(id)?.owner
    }

    pub fn set_owner(&mut self, id: EntityId, owner: Option<PeerSlot>) -> Result<(), EntityError> {
        owner.map(|peer| self.seat_mut(peer)).transpose()?;
        let (old, slot) =
            (std::mem::replace(&mut self.entity_mut(id)?.owner, owner), EntitySlot::of(id));
        if old != owner {
            old.map(|peer| self.seat_mut(peer).map(|seat| seat.owned.remove(&slot))).transpose()?;
            owner
                .map(|peer| self.seat_mut(peer).map(|seat| seat.owned.insert(slot)))
                .transpose()?;
            self.common.store.touch(slot);
        }
        Ok(())
    }

    /// Sets who sees an entity's family, of the peers for which nothing else is set.
    pub fn set_visibility(
        &mut self,
        id: EntityId,
        visibility: Visibility,
    ) -> Result<(), EntityError> {
        let root = self.root(id)?;
        if visibility == Visibility::Nearby {
            self.check_position(root)?;
        }
        if std::mem::replace(&mut self.entity_mut(root)?.visibility, visibility) != visibility {
            let (store, slot) = (&mut self.common.store, EntitySlot::of(root));
            for position in 0..store.relatives(&slot).len() {
                store.touched.insert(store.relatives(&slot)[position]);
            }
        }
        Ok(())
    }

    pub fn set_visible(
        &mut self,
        id: EntityId,
        peer: PeerSlot,
        is_visible: Option<bool>,
    ) -> Result<(), EntityError> {
        let root = self.root(id)?;
        self.entity_mut(root)?.overridden = true;
        self.seat_mut(peer).map(|seat| seat.set(EntitySlot::of(root), is_visible))
    }

    pub fn is_visible(&self, id: EntityId, peer: PeerSlot) -> bool {
        self.common.store.get(id).is_some() && self.common.is_visible(EntitySlot::of(id), peer)
    }

    /// Sets an entity's priority, or with a peer the factor for that peer.
    pub fn set_priority(
        &mut self,
        id: EntityId,
        peer: Option<PeerSlot>,
        priority: f32,
    ) -> Result<(), EntityError> {
        let priority =
            if priority.is_nan() { 1.0 } else { priority.clamp(PRIORITIES.0, PRIORITIES.1) };
        let (entity, slot) = (self.entity_mut(id)?, EntitySlot::of(id));
        let Some(peer) = peer else {
            if std::mem::replace(&mut entity.priority, priority) < priority {
                self.common.interest.prioritised.insert(slot);
                self.common.interest.reprioritised.insert(slot);
            }
            return Ok(());
        };
        entity.overridden = true;
        let seat = self.seat_mut(peer)?;
        if seat.priorities.insert(slot, priority).is_none_or(|old| old < priority) {
            seat.reprioritised.push(slot);
        }
        Ok(())
    }

    pub fn create_view(
        &mut self,
        watcher: Watcher,
        origin: ViewOrigin,
        radius: f32,
    ) -> Result<ViewId, EntityError> {
        let (view, interest) = (self.check_view(origin, radius)?, &mut self.common.interest);
        let id = ViewId(interest.view_count + 1);
        let missing = if let Watcher::Peer(_) = watcher {
            EntityError::StalePeer
        } else {
            EntityError::StaleGroup
        };
        interest.outlook_mut(watcher).ok_or(missing)?.views.set(id, view);
        interest.watchers.insert(id, watcher);
        interest.view_count += 1;
        Ok(id)
    }

    pub fn set_view(
        &mut self,
        id: ViewId,
        origin: ViewOrigin,
        radius: f32,
    ) -> Result<(), EntityError> {
        let (view, interest) = (self.check_view(origin, radius)?, &mut self.common.interest);
        let outlook = interest.watchers.get(&id).copied().and_then(|it| interest.outlook_mut(it));
        outlook.map(|outlook| outlook.views.set(id, view)).ok_or(EntityError::StaleView)
    }

    pub fn remove_view(&mut self, id: ViewId) {
        let interest = &mut self.common.interest;
        if let Some(outlook) = interest.watchers.remove(&id).and_then(|it| interest.outlook_mut(it))
        {
            outlook.views.remove(id);
        }
    }

    pub(in crate::replication::server) fn root(
        &self,
        id: EntityId,
    ) -> Result<EntityId, EntityError> {
        let store = &self.common.store;
        let family = store.get(id).ok_or(EntityError::Gone)?.family;
        Ok(family.and_then(|root| store.id(root)).unwrap_or(id))
    }

    pub(super) fn seat_mut(&mut self, peer: PeerSlot) -> Result<&mut Seat, EntityError> {
        self.common.interest.seat_mut(peer).ok_or(EntityError::StalePeer)
    }

    fn check_view(&self, origin: ViewOrigin, radius: f32) -> Result<View, EntityError> {
        let is_finite = match origin {
            ViewOrigin::Entity(id) => self.check_position(self.root(id)?).map(|()| true)?,
            ViewOrigin::Point(point) => point.iter().all(|coordinate| coordinate.is_finite()),
        };
        (is_finite && radius >= 0.0)
            .then_some(View { origin, radius })
            .ok_or(EntityError::InvalidView)
    }

    fn check_position(&self, id: EntityId) -> Result<(), EntityError> {
        let kind = self.common.store.get(id).ok_or(EntityError::Gone)?.kind;
        self.common.kinds[kind.index()].position.as_ref().map(|_| ()).ok_or(EntityError::NoPosition)
    }
}
