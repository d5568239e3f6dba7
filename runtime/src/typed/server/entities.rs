//! A server's entities.

use crate::protocol::codec::encode_fields;
use crate::replication::{EntityError, PeerStateStats};
use crate::typed::convert::{kind, only, with_typed_ids};
use crate::{Entity, EntityId, Id, PeerId, Protocol, Server};

/// Entities. Peers get what has changed when the tick ends, so within a tick the order of these
/// calls cannot leak anything.
impl<P: Protocol> Server<P> {
    /// Adds an entity that nobody owns. Everyone sees it, unless its kind has another `visible` in
    /// the schema.
    ///
    /// ```
    /// # use sendtable::{Entity, EntityError, PeerId, Server};
    /// # fn join<Player: Entity>(server: &mut Server<Player::Protocol>, peer: PeerId, fresh: Player)
    /// # -> Result<(), EntityError> {
    /// let player = server.spawn(fresh)?;
    /// server.set_owner(player, peer)?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn spawn<E: Entity<Protocol = P>>(&mut self, state: E) -> Result<Id<E>, EntityError> {
        self.buffer.clear();
        encode_fields::<P, E>(&state, &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| {
            let id = endpoint.spawn(kind::<E>(), &self.buffer)?;
            endpoint.set_user_data(id, state).map(|()| Id::new(id))
        })
    }

    /// [Spawns](Self::spawn) what one of a peer's inputs calls for, such as a shot, and tells that
    /// peer which of its [guesses](crate::Client::predict_spawn) it is. `input` is the
    /// [`number`](crate::PeerInput::number) of an input that was polled in this tick.
    pub fn spawn_for<E: Entity<Protocol = P>>(
        &mut self,
        peer: PeerId,
        input: u64,
        state: E,
    ) -> Result<Id<E>, EntityError> {
        self.buffer.clear();
        encode_fields::<P, E>(&state, &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| {
            let id = endpoint.spawn_for(peer, input, kind::<E>(), &self.buffer)?;
            endpoint.set_user_data(id, state).map(|()| Id::new(id))
        })
    }

    /// An entity's last valid state, exactly as the game set it. Peers see it
    /// [quantised](crate::Wire::as_received).
    pub fn get<E: Entity<Protocol = P>>(&self, id: Id<E>) -> Option<E> {
        self.endpoint.with(|endpoint| endpoint.user_data(id.untyped()).cloned())
    }

    /// Replaces an entity's state. Setting one that quantises to the same as before sends nothing.
    ///
    /// An invalid state is refused. For a game that ignores the result, the first of a run of
    /// refusals also raises [`ServerEvent::InvalidEntity`](crate::ServerEvent::InvalidEntity).
    #[inline]
    pub fn set<E: Entity<Protocol = P>>(&mut self, id: Id<E>, state: E) -> Result<(), EntityError> {
        self.buffer.clear();
        let (id, encoded) = (id.untyped(), encode_fields::<P, E>(&state, &mut self.buffer));
        self.endpoint.with_mut(|endpoint| {
            encoded.map_err(|error| endpoint.reject_state(id, kind::<E>(), error))?;
            endpoint.set(id, kind::<E>(), &self.buffer)?;
            endpoint.set_user_data(id, state)
        })
    }

    /// [Gets](Self::get) an entity, lets `change` work on it, and [sets](Self::set) it.
    #[inline]
    pub fn update<E: Entity<Protocol = P>, R>(
        &mut self,
        id: Id<E>,
        change: impl FnOnce(&mut E) -> R,
    ) -> Result<R, EntityError> {
        let mut state = self.get(id).ok_or(EntityError::Gone)?;
        let result = change(&mut state);
        self.set(id, state).map(|()| result)
    }

    /// Removes an entity, with all that are [attached](Self::attach) to it. Its id resolves to nothing
    /// from now on.
    pub fn despawn(&mut self, id: impl Into<EntityId>) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.despawn(id))
    }

    /// Whether an entity exists.
    pub fn contains(&self, id: impl Into<EntityId>) -> bool {
        let id = id.into();
        self.endpoint.with(|endpoint| endpoint.contains(id))
    }

    /// The typed id of an entity, if it exists and is an `E`.
    pub fn typed<E: Entity<Protocol = P>>(&self, id: EntityId) -> Option<Id<E>> {
        (self.endpoint.with(|endpoint| endpoint.kind(id)) == Some(kind::<E>()))
            .then_some(Id::new(id))
    }

    /// The id of every `E`.
    pub fn ids<E: Entity<Protocol = P>>(&self) -> Vec<Id<E>> {
        self.endpoint.with(|endpoint| endpoint.ids(kind::<E>()).map(Id::new).collect())
    }

    /// A copy of every `E`, so that a loop over them can change and despawn any.
    pub fn entities<E: Entity<Protocol = P>>(&self) -> Vec<(Id<E>, E)> {
        self.endpoint.with(|endpoint| {
            let ids = endpoint.ids(kind::<E>());
            with_typed_ids(ids.filter_map(|id| Some((id, endpoint.user_data(id).cloned()?))))
        })
    }

    /// Calls `visit` with every `E`, and copies none. A service thread waits until
    /// it is done.
    pub fn for_each<E: Entity<Protocol = P>>(&mut self, mut visit: impl FnMut(Id<E>, &E)) {
        self.endpoint.with(|endpoint| {
            let states =
                endpoint.ids(kind::<E>()).filter_map(|id| Some((id, endpoint.user_data(id)?)));
            states.for_each(|(id, state)| visit(Id::new(id), state));
        });
    }

    /// The one `E`, such as the rules of a match. `None` if there is none, or several.
    pub fn single<E: Entity<Protocol = P>>(&self) -> Option<(Id<E>, E)> {
        let id = Id::new(self.endpoint.with(|endpoint| only(endpoint.ids(kind::<E>())))?);
        Some((id, self.get(id)?))
    }

    /// Makes `child` part of the family of `parent`, as a turret is of its ship. It leaves any other
    /// parent, and brings its own children along.
    ///
    /// A family is seen as its root is, and has its root's update interval and glide: setting these
    /// for any member sets them for all. Its members' spawns, changes and removals reach each client
    /// in one frame. Each keeps its own owner and team.
    pub fn attach(
        &mut self,
        child: impl Into<EntityId>,
        parent: impl Into<EntityId>,
    ) -> Result<(), EntityError> {
        let (child, parent) = (child.into(), parent.into());
        self.endpoint.with_mut(|endpoint| endpoint.attach(child, parent))
    }

    /// Takes an entity from its parent, if it has one. It has the settings again that it had before.
    pub fn detach(&mut self, child: impl Into<EntityId>) -> Result<(), EntityError> {
        let child = child.into();
        self.endpoint.with_mut(|endpoint| endpoint.detach(child))
    }

    /// What an entity is [attached](Self::attach) to.
    pub fn parent(&self, child: impl Into<EntityId>) -> Option<EntityId> {
        let child = child.into();
        self.endpoint.with(|endpoint| endpoint.parent(child))
    }

    /// Marks this tick's change of an entity as a jump, which clients do not interpolate.
    pub fn teleport(&mut self, id: impl Into<EntityId>) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.teleport(id))
    }

    /// Publishes an entity's changes at most once in this many ticks, from 1 to 128, and has it
    /// [glide](Self::set_glide) over that time. The default is 1. A teleport, a change of owner and
    /// a message with a `timing` that names it do not wait.
    pub fn set_update_interval(
        &mut self,
        id: impl Into<EntityId>,
        ticks: u32,
    ) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_update_interval(id, ticks))
    }

    /// Has clients display an entity this many ticks later than the rest, up to 128, and spread each
    /// of its changes over that time. The default is 0.
    ///
    /// It suits one that moves seldom, or by less than a field's `step` a tick. Give it the longest
    /// time between two of its changes. It stands still for the ticks that its glide grows by, and
    /// jumps ahead by those that it shrinks by.
    pub fn set_glide(&mut self, id: impl Into<EntityId>, ticks: u32) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_glide(id, ticks))
    }

    /// Gives an entity to a peer, or with `None` to nobody. The owner alone gets its
    /// `to = "owner"` fields, and can predict it. A peer that leaves loses what it owned, unless
    /// its [seat is held](crate::ServerConfig::hold_seats).
    pub fn set_owner(
        &mut self,
        id: impl Into<EntityId>,
        owner: impl Into<Option<PeerId>>,
    ) -> Result<(), EntityError> {
        let (id, owner) = (id.into(), owner.into());
        self.endpoint.with_mut(|endpoint| endpoint.set_owner(id, owner))
    }

    /// An entity's owner.
    pub fn owner(&self, id: impl Into<EntityId>) -> Option<PeerId> {
        let id = id.into();
        self.endpoint.with(|endpoint| endpoint.owner(id))
    }

    /// Sets how often an entity is sent, against others, when a link has no room for every change.
    /// The default is 1, and it is kept within 0.001 to 1,000. Waiting adds up, so none starves.
    pub fn set_priority(
        &mut self,
        id: impl Into<EntityId>,
        priority: f32,
    ) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_priority(id, priority))
    }

    /// Multiplies an entity's [priority](Self::set_priority) for one peer, in place of the factor that
    /// its distance in a [view](Self::create_view) gives.
    pub fn set_priority_for(
        &mut self,
        id: impl Into<EntityId>,
        peer: PeerId,
        factor: f32,
    ) -> Result<(), EntityError> {
        let id = id.into();
        self.endpoint.with_mut(|endpoint| endpoint.set_priority_for(id, peer, factor))
    }

    /// Sends a peer entity changes only once in this many ticks. The default is 1. Its
    /// interpolation delay follows by itself, and stays smooth for up to 16.
    pub fn set_snapshot_interval(&mut self, peer: PeerId, ticks: u32) {
        self.endpoint.with_mut(|endpoint| endpoint.set_snapshot_interval(peer, ticks));
    }

    /// What replication has done for a peer.
    pub fn state_stats(&self, peer: PeerId) -> Option<PeerStateStats> {
        self.endpoint.with(|endpoint| endpoint.state_stats(peer))
    }
}
