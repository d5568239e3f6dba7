//! Who sees which of a server's entities: settings, groups and views.

use sendtable_schema::Visibility;

use crate::{
    Broadcast, EntityError, EntityId, GroupId, PeerId, Protocol, SendError, Server, ServerMessage,
    ViewId, ViewOrigin, Viewer,
};

/// Who sees what. For each peer and entity, the first of these that has an answer decides:
///
/// 1. [`set_visible`](Self::set_visible), for that peer.
/// 2. [`set_visible_to_group`](Self::set_visible_to_group), for its groups. Hiding wins.
/// 3. The entity's [`Visibility`].
impl<P: Protocol> Server<P> {
    /// Sets who sees an entity, of the peers for which nothing else is set, later ones included. At
    /// its spawn it has its kind's `visible` from the schema.
    pub fn set_visibility(
        &mut self,
        id: impl Into<EntityId>,
        visibility: Visibility,
    ) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_visibility(id, visibility))
    }

    /// [`set_visibility`](Self::set_visibility) to all, or to none.
    pub fn set_visible_by_default(
        &mut self,
        id: impl Into<EntityId>,
        is_visible: bool,
    ) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_visible_by_default(id, is_visible))
    }

    /// Shows an entity to one peer or hides it, or with `None` takes that back. Repeating a setting
    /// costs nothing.
    pub fn set_visible(
        &mut self,
        id: impl Into<EntityId>,
        peer: PeerId,
        is_visible: impl Into<Option<bool>>,
    ) -> Result<(), EntityError> {
        let (id, is_visible) = (id.into(), is_visible.into());
        self.endpoint.with_mut(|endpoint| endpoint.set_visible(id, peer, is_visible))
    }

    /// The same for whoever is in a group, now or later.
    pub fn set_visible_to_group(
        &mut self,
        id: impl Into<EntityId>,
        group: GroupId,
        is_visible: impl Into<Option<bool>>,
    ) -> Result<(), EntityError> {
        let (id, is_visible) = (id.into(), is_visible.into());
        self.endpoint.with_mut(|endpoint| endpoint.set_visible_to_group(id, group, is_visible))
    }

    /// Whether a peer is to see an entity. Distances are those of the last ended tick, except for an
    /// entity that is new in this one.
    pub fn is_visible(&self, id: impl Into<EntityId>, peer: PeerId) -> bool {
        let id = id.into();
        self.endpoint.with(|endpoint| endpoint.is_visible(id, peer))
    }

    /// [Broadcasts](Self::broadcast) to the peers to which an entity [is visible](Self::is_visible),
    /// and to recordings. One that has been despawned has none, so send first.
    pub fn send_to_viewers(
        &mut self,
        id: impl Into<EntityId>,
        message: &impl ServerMessage<P>,
    ) -> Result<Broadcast, SendError> {
        let id = id.into();
        self.with_encoded(message, |endpoint, bytes| endpoint.send_to_viewers(id, bytes))
    }

    /// Adds a group with no members, such as a team or a room. Groups outlast levels.
    pub fn create_group(&mut self) -> GroupId {
        self.endpoint.with_mut(|endpoint| endpoint.create_group())
    }

    /// Removes a group with its views and settings. Its entities are on no team afterwards.
    pub fn remove_group(&mut self, group: GroupId) {
        self.endpoint.with_mut(|endpoint| endpoint.remove_group(group));
    }

    /// Makes a peer a member. It can be in any number of groups.
    pub fn join_group(&mut self, group: GroupId, peer: PeerId) -> Result<(), EntityError> {
        self.endpoint.with_mut(|endpoint| endpoint.join_group(group, peer))
    }

    /// Takes a peer out of a group, if it is a member.
    pub fn leave_group(&mut self, group: GroupId, peer: PeerId) -> Result<(), EntityError> {
        self.endpoint.with_mut(|endpoint| endpoint.leave_group(group, peer))
    }

    /// A group's members, those whose [seat is held](Self::is_seat_held) included.
    pub fn group_members(&self, group: GroupId) -> Vec<PeerId> {
        self.endpoint.with(|endpoint| endpoint.group_members(group).collect())
    }

    /// [Broadcasts](Self::broadcast) to a group's members. Recordings have it too, and give it only
    /// to a playback that is [viewed as](crate::Playback::view_as) that group. A removed group has
    /// no members.
    pub fn send_to_group(
        &mut self,
        group: GroupId,
        message: &impl ServerMessage<P>,
    ) -> Result<Broadcast, SendError> {
        self.with_encoded(message, |endpoint, bytes| endpoint.send_to_group(group, bytes))
    }

    /// Puts an entity on a team, or with `None` on none. That group's members get its `to = "team"`
    /// fields, and see it at any distance if it is visible to those [nearby](Visibility::Nearby).
    pub fn set_team(
        &mut self,
        id: impl Into<EntityId>,
        team: impl Into<Option<GroupId>>,
    ) -> Result<(), EntityError> {
        let (id, team) = (id.into(), team.into());
        self.endpoint.with_mut(|endpoint| endpoint.set_team(id, team))
    }

    /// An entity's team.
    pub fn team(&self, id: impl Into<EntityId>) -> Option<GroupId> {
        let id = id.into();
        self.endpoint.with(|endpoint| endpoint.team(id))
    }

    /// Lets a peer or a group see the [nearby](Visibility::Nearby) entities within `radius` of an
    /// entity or a point. Each sees all that any of its views has, and a member all that its groups
    /// see.
    ///
    /// An entity that carries a view needs the key `position` in the schema, whoever sees it.
    ///
    /// A view ends with its entity, its viewer or the level, so one that never changes needs no
    /// further call.
    ///
    /// ```
    /// # use sendtable::{Entity, EntityError, GroupId, Server};
    /// # fn launch<Ship: Entity>(server: &mut Server<Ship::Protocol>, team: GroupId, ship: Ship)
    /// # -> Result<(), EntityError> {
    /// let id = server.spawn(ship)?;
    /// server.set_team(id, team)?;
    /// server.create_view(team, id, 120.0)?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn create_view(
        &mut self,
        viewer: impl Into<Viewer>,
        origin: impl Into<ViewOrigin>,
        radius: f32,
    ) -> Result<ViewId, EntityError> {
        let (viewer, origin) = (viewer.into(), origin.into());
        self.endpoint.with_mut(|endpoint| endpoint.create_view(viewer, origin, radius))
    }

    /// Moves a view, or changes its radius.
    pub fn set_view(
        &mut self,
        view: ViewId,
        origin: impl Into<ViewOrigin>,
        radius: f32,
    ) -> Result<(), EntityError> {
        let origin = origin.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_view(view, origin, radius))
    }

    /// Ends a view, unless it has ended.
    pub fn remove_view(&mut self, view: ViewId) {
        self.endpoint.with_mut(|endpoint| endpoint.remove_view(view));
    }
}
