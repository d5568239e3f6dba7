//! The game's calls about groups and teams.

use super::Group;
use crate::EntityId;
use crate::replication::server::{Common, ServerWorld};
use crate::replication::{EntityError, EntitySlot, GroupId, PeerSlot};

impl ServerWorld {
    pub fn create_group(&mut self) -> GroupId {
        let interest = &mut self.common.interest;
        interest.group_count += 1;
        interest.groups.insert(GroupId(interest.group_count), Group::default());
        GroupId(interest.group_count)
    }

    pub fn remove_group(&mut self, id: GroupId) {
        for peer in Vec::from_iter(self.members(id)) {
            _ = self.set_member(id, peer, false);
        }
        let Common { interest, store, tick, .. } = &mut self.common;
        let Some(group) = interest.groups.remove(&id) else { return };
        group.outlook.views.ids().for_each(|view| _ = interest.watchers.remove(&view));
        // Recordings hear of what is touched.
        for slot in group.entities.into_iter().chain(group.outlook.views.entities()) {
            let Some(entity) = store.entity_mut(slot) else { continue };
            entity.group_settings.retain(|&(group, _)| group != id);
            if entity.team.take_if(|team| *team == id).is_some() {
                entity.regrouped_at = *tick;
            }
            store.touch(slot);
        }
    }

    pub fn has_group(&self, id: GroupId) -> bool {
        self.common.interest.groups.contains_key(&id)
    }

    pub fn members(&self, id: GroupId) -> impl Iterator<Item = PeerSlot> {
        self.common.interest.groups.get(&id).into_iter().flat_map(|group| &group.members).copied()
    }

    pub fn set_member(
        &mut self,
        id: GroupId,
        peer: PeerSlot,
        is_member: bool,
    ) -> Result<(), EntityError> {
        let Common { interest, store, kinds, tick, .. } = &mut self.common;
        let group = interest.groups.get_mut(&id).ok_or(EntityError::StaleGroup)?;
        let seat = interest.seats.get_mut(peer.index()).and_then(Option::as_mut);
        let seat = seat.ok_or(EntityError::StalePeer)?;
        let has_changed = match is_member {
            true => seat.groups.insert(id) & group.members.insert(peer),
            false => seat.groups.remove(&id) & group.members.remove(&peer),
        };
        if !has_changed {
            return Ok(());
        }
        let Group { outlook, entities, .. } = group;
        let listed = entities.iter().chain(&outlook.touched).copied();
        seat.outlook.touched.extend(listed.chain(outlook.views.entities()));
        for &slot in &*entities {
            if let Some(entity) = store.entity_mut(slot)
                && entity.team == Some(id)
                && kinds[entity.kind.index()].has_team_fields
            {
                entity.regrouped_at = *tick;
                store.touch(slot);
            }
        }
        Ok(())
    }

    pub fn team(&self, id: EntityId) -> Option<GroupId> {
        self.common.store.get(id)?.team
    }

    pub fn set_team(&mut self, id: EntityId, team: Option<GroupId>) -> Result<(), EntityError> {
        team.into_iter().try_for_each(|team| self.check_group(team))?;
        let (tick, entity) = (self.common.tick, self.entity_mut(id)?);
        let old = std::mem::replace(&mut entity.team, team);
        if old != team {
            entity.regrouped_at = tick;
            old.into_iter().chain(team).for_each(|group| self.relist(EntitySlot::of(id), group));
            self.common.store.touch(EntitySlot::of(id));
        }
        Ok(())
    }

    pub fn set_visible_to_group(
        &mut self,
        id: EntityId,
        group: GroupId,
        is_visible: Option<bool>,
    ) -> Result<(), EntityError> {
        let root = self.root(id)?;
        self.check_group(group)?;
        let settings = &mut self.entity_mut(root)?.group_settings;
        let old =
            settings.iter().position(|&(it, _)| it == group).map(|at| settings.swap_remove(at).1);
        settings.extend(is_visible.map(|is_visible| (group, is_visible)));
        if old != is_visible {
            self.relist(EntitySlot::of(root), group);
        }
        Ok(())
    }

    fn check_group(&self, group: GroupId) -> Result<(), EntityError> {
        self.has_group(group).then_some(()).ok_or(EntityError::StaleGroup)
    }

    /// Brings a group's list up to date with an entity, and has its members decide on that again.
    fn relist(&mut self, slot: EntitySlot, id: GroupId) {
        let Common { interest, store, .. } = &mut self.common;
        let (Some(entity), Some(group)) = (store.entity(slot), interest.groups.get_mut(&id)) else {
            return;
        };
        let is_listed =
            entity.team == Some(id) || entity.group_settings.iter().any(|it| it.0 == id);
        _ = if is_listed { group.entities.insert(slot) } else { group.entities.remove(&slot) };
        group.outlook.touched.push(slot);
    }
}
