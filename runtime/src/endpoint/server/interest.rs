//! Which peers see an entity, and how often.

use sendtable_schema::Visibility;

use super::{PeerId, ServerEndpoint};
use crate::EntityId;
use crate::replication::{EntityError, GroupId, ViewId, ViewOrigin, Watcher};

/// Who a [view](crate::Server::create_view) is for. A `PeerId` and a `GroupId` convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Viewer {
    /// One peer.
    Peer(PeerId),
    /// Every member of a group.
    Group(GroupId),
}

impl From<PeerId> for Viewer {
    fn from(peer: PeerId) -> Self {
        Self::Peer(peer)
    }
}

impl From<GroupId> for Viewer {
    fn from(group: GroupId) -> Self {
        Self::Group(group)
    }
}

impl ServerEndpoint {
    /// Sets who sees an entity, of the peers for which nothing else is set.
    pub fn set_visibility(
        &mut self,
        id: EntityId,
        visibility: Visibility,
    ) -> Result<(), EntityError> {
        self.world.set_visibility(id, visibility)
    }

    /// Sets that to all, or to none.
    pub fn set_visible_by_default(
        &mut self,
        id: EntityId,
        is_visible: bool,
    ) -> Result<(), EntityError> {
        self.set_visibility(id, if is_visible { Visibility::All } else { Visibility::None })
    }

    /// Shows an entity to one peer or hides it, or with `None` returns to the entity's default.
    pub fn set_visible(
        &mut self,
        id: EntityId,
        peer: PeerId,
        is_visible: Option<bool>,
    ) -> Result<(), EntityError> {
        self.world.set_visible(id, self.slot(peer)?, is_visible)
    }

    /// The same for a group's members.
    pub fn set_visible_to_group(
        &mut self,
        id: EntityId,
        group: GroupId,
        is_visible: Option<bool>,
    ) -> Result<(), EntityError> {
        self.world.set_visible_to_group(id, group, is_visible)
    }

    /// Adds a group with no members.
    pub fn create_group(&mut self) -> GroupId {
        self.world.create_group()
    }

    /// Removes a group with its views and settings.
    pub fn remove_group(&mut self, group: GroupId) {
        self.world.remove_group(group);
    }

    /// Makes a peer a member of a group.
    pub fn join_group(&mut self, group: GroupId, peer: PeerId) -> Result<(), EntityError> {
        self.world.set_member(group, self.slot(peer)?, true)
    }

    /// Takes a peer out of a group.
    pub fn leave_group(&mut self, group: GroupId, peer: PeerId) -> Result<(), EntityError> {
        self.world.set_member(group, self.slot(peer)?, false)
    }

    /// A group's members.
    pub fn group_members(&self, group: GroupId) -> impl Iterator<Item = PeerId> {
        self.world.members(group).filter_map(|slot| self.slots.seat_holder(slot))
    }

    /// Puts an entity on a team, or on none.
    pub fn set_team(&mut self, id: EntityId, team: Option<GroupId>) -> Result<(), EntityError> {
        self.world.set_team(id, team)
    }

    /// An entity's team.
    pub fn team(&self, id: EntityId) -> Option<GroupId> {
        self.world.team(id)
    }

    /// Lets a peer or a group see the nearby entities within `radius` of an origin.
    pub fn create_view(
        &mut self,
        viewer: Viewer,
        origin: ViewOrigin,
        radius: f32,
    ) -> Result<ViewId, EntityError> {
        let watcher = match viewer {
            Viewer::Peer(peer) => Watcher::Peer(self.slot(peer)?),
            Viewer::Group(group) => Watcher::Group(group),
        };
        self.world.create_view(watcher, origin, radius)
    }

    /// Moves a view, or changes its radius.
    pub fn set_view(
        &mut self,
        view: ViewId,
        origin: ViewOrigin,
        radius: f32,
    ) -> Result<(), EntityError> {
        self.world.set_view(view, origin, radius)
    }

    /// Ends a view.
    pub fn remove_view(&mut self, view: ViewId) {
        self.world.remove_view(view);
    }

    /// Whether a peer is to see an entity.
    pub fn is_visible(&self, id: EntityId, peer: PeerId) -> bool {
        self.slot(peer).is_ok_and(|peer| self.world.is_visible(id, peer))
    }

    /// Sets how often an entity is sent, against others, when a link has no room for every change.
    pub fn set_priority(&mut self, id: EntityId, priority: f32) -> Result<(), EntityError> {
        self.world.set_priority(id, None, priority)
    }

    /// Multiplies an entity's priority for one peer.
    pub fn set_priority_for(
        &mut self,
        id: EntityId,
        peer: PeerId,
        factor: f32,
    ) -> Result<(), EntityError> {
        self.world.set_priority(id, Some(self.slot(peer)?), factor)
    }

    /// Sends a peer entity changes only once in this many ticks.
    pub fn set_snapshot_interval(&mut self, peer: PeerId, ticks: u32) {
        if let Ok(peer) = self.slot(peer) {
            self.world.set_snapshot_interval(peer, ticks);
        }
    }
}
