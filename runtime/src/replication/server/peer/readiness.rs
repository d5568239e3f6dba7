//! Whether a peer has what its queued messages depend on.

use super::ack::EntityAck;
use super::{PeerStage, WorldPeer};
use crate::EntityId;
use crate::connection::DependencyToken;
use crate::replication::EntitySlot;
use crate::replication::server::Common;
use crate::replication::server::dependencies::{Dependency, Readiness};
use crate::replication::server::snapshot::SnapshotStore;

impl WorldPeer {
    pub fn readiness(
        &self,
        dependency: Dependency,
        common: &Common,
        snapshots: &SnapshotStore,
    ) -> Readiness {
        let (needed_stage, is_published, in_reliable_update) = match dependency {
            Dependency::Entry(key) if self.entries.is_settled(key) => return Readiness::Met,
            Dependency::Entry(key) => (PeerStage::Loading, self.entries.is_published(key), false),
            Dependency::Tick(tick) if self.stage < PeerStage::Loading || self.known_tick < tick => {
                (PeerStage::Loading, tick <= common.ended, false)
            }
            Dependency::Tick(_) => return Readiness::Met,
            Dependency::State { tick, .. } if tick > common.ended => return Readiness::Unpublished,
            Dependency::State { id, tick } if self.lacks_state(id, tick, snapshots) => {
                let ack = self.acks.visible(EntitySlot::of(id));
                (PeerStage::Streaming, true, ack.is_some_and(EntityAck::is_in_reliable_update))
            }
            // A joiner may have yet to learn of the entity, and needs its last state if it then leaves.
            Dependency::State { id, .. }
                if (self.stage < PeerStage::Streaming || self.undiscovered.is_some())
                    && self.acks.visible(EntitySlot::of(id)).is_none() =>
            {
                return self.readiness(Dependency::Entity(id), common, snapshots);
            }
            Dependency::State { .. } => return Readiness::Met,
            Dependency::Entity(id) => {
                let (slot, version) = (EntitySlot::of(id), &snapshots.version);
                let wanted = common.store.get(id).filter(|entity| {
                    common.is_visible(slot, self.slot)
                        && id.slot() < version.schema.max_entities
                        && version.wire_kind(entity.kind).is_some()
                });
                let Some(entity) = wanted else { return Readiness::Met };
                let ack = self.acks.visible(slot).filter(|ack| ack.since >= entity.born);
                if ack.is_some_and(|ack| ack.acked != 0) {
                    return Readiness::Met;
                }
                let is_in_reliable_update =
                    self.acks.get(slot).is_some_and(EntityAck::is_in_reliable_update);
                (PeerStage::Streaming, ack.is_some(), is_in_reliable_update)
            }
        };
        if self.stage < needed_stage || in_reliable_update {
            Readiness::Held
        } else if is_published {
            Readiness::Sendable
        } else {
            Readiness::Unpublished
        }
    }

    /// Whether the client is owed an entity's state of `tick`, or its departure.
    fn lacks_state(&self, id: EntityId, tick: u64, snapshots: &SnapshotStore) -> bool {
        let slot = EntitySlot::of(id);
        let Some(ack) = self.acks.get(slot).filter(|ack| ack.generation == id.generation()) else {
            return false;
        };
        if self.acks.visible(slot).is_none() {
            return ack.is_held;
        }
        snapshots.history(slot, ack.audience).is_some_and(|history| {
            let states = &history.states;
            let needed = states.tick(states.count_until(tick).saturating_sub(1));
            needed.is_some_and(|needed| ack.acked < needed)
        })
    }

    /// Drops those dependencies of one message that are met.
    pub fn update_dependencies(
        &mut self,
        token: DependencyToken,
        common: &Common,
        snapshots: &SnapshotStore,
    ) {
        self.apply_acks();
        let mut unmet = self.dependencies.take(token);
        unmet.retain(|&each| self.readiness(each, common, snapshots) != Readiness::Met);
        self.dependencies.put_back(token, unmet);
    }
}
