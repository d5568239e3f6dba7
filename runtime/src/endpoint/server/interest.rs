//! Which peers see an entity, and how often.

use super::{PeerId, ServerEndpoint};
use crate::EntityId;
use crate::replication::EntityError;

impl ServerEndpoint {
    /// Sets whether the peers without a setting of their own see an entity.
    pub fn set_visible_by_default(
        &mut self,
        id: EntityId,
        is_visible: bool,
    ) -> Result<(), EntityError> {
        self.world.set_public(id, is_visible)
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
