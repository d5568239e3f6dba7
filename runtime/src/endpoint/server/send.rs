//! Sending messages to one peer or to many.

use super::{PeerId, ServerEndpoint};
use crate::EntityId;
use crate::connection::QueueError;
use crate::endpoint::SendError;
use crate::replication::{GroupId, Recipients};

/// What became of a message sent to many.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Broadcast {
    /// How many peers have it queued.
    pub queued: usize,
    /// How many had no room for an unreliable message, and go without.
    pub dropped: usize,
    /// The peers whose version lacks the message, or cannot hold its values.
    pub lacking: Vec<PeerId>,
    /// The peers that had no room for a reliable message, and were closed as too slow.
    pub too_slow: Vec<PeerId>,
}

/// The message being broadcast, in one version.
#[derive(Default)]
pub(super) struct Translated {
    /// `None` until a peer needs it.
    is_possible: Option<bool>,
    bytes: Vec<u8>,
}

impl ServerEndpoint {
    /// Queues a message for one peer.
    #[inline]
    pub fn send(&mut self, peer: PeerId, message: &[u8]) -> Result<(), SendError> {
        let peer = self.slots.get_mut(peer).ok_or(SendError::StalePeer)?;
        let version = &self.versions[peer.version.index()].messages;
        self.world.scan(message);
        let message = version.outgoing(message, &mut self.scratch)?;
        let connection = &mut peer.session.connection;
        let sent = self.world.queue_scanned(peer.id.slot(), message, |message, token| {
            connection.send(message, token)
        });
        sent.map_err(|error| self.stats.count_failure(version.explain(error)))
    }

    /// Queues a message for every peer.
    pub fn broadcast(&mut self, message: &[u8]) -> Result<Broadcast, SendError> {
        self.broadcast_except(None, message)
    }

    /// Queues a message for every peer but one.
    pub fn broadcast_except(
        &mut self,
        except: Option<PeerId>,
        message: &[u8],
    ) -> Result<Broadcast, SendError> {
        let mut report = self.begin_broadcast(message)?;
        self.world.notify_message(message, Recipients::All);
        for slot in self.slots.all() {
            if let Some(peer) = self.slots.at(slot).filter(|peer| Some(peer.id) != except) {
                self.include(peer.id, message, &mut report);
            }
        }
        Ok(report)
    }

    /// Queues a message for each of `peers` that is still there.
    pub fn multicast(&mut self, peers: &[PeerId], message: &[u8]) -> Result<Broadcast, SendError> {
        let mut report = self.begin_broadcast(message)?;
        for &peer in peers {
            self.include(peer, message, &mut report);
        }
        Ok(report)
    }

    /// Queues a message for the members of a group.
    pub fn send_to_group(
        &mut self,
        group: GroupId,
        message: &[u8],
    ) -> Result<Broadcast, SendError> {
        let members: Vec<_> = self.group_members(group).collect();
        let report = self.multicast(&members, message)?;
        if self.world.has_group(group) {
            self.world.notify_message(message, Recipients::Group(group));
        }
        Ok(report)
    }

    /// Queues a message for the peers that are to see an entity.
    pub fn send_to_viewers(
        &mut self,
        id: EntityId,
        message: &[u8],
    ) -> Result<Broadcast, SendError> {
        let mut report = self.begin_broadcast(message)?;
        if self.contains(id) {
            self.world.notify_message(message, Recipients::ViewersOf(id));
        }
        for slot in self.slots.all() {
            if let Some(peer) = self.slots.at(slot).filter(|_| self.world.is_visible(id, slot)) {
                self.include(peer.id, message, &mut report);
            }
        }
        Ok(report)
    }

    fn begin_broadcast(&mut self, message: &[u8]) -> Result<Broadcast, SendError> {
        self.versions[0].messages.check(message)?;
        self.world.scan(message);
        self.translations.iter_mut().for_each(|translated| translated.is_possible = None);
        Ok(Broadcast::default())
    }

    fn include(&mut self, id: PeerId, message: &[u8], report: &mut Broadcast) {
        let Some(peer) = self.slots.get_mut(id).filter(|peer| peer.is_open()) else { return };
        let version = &self.versions[peer.version.index()].messages;
        let message = if version.served.translation.is_some() {
            let Translated { is_possible, bytes } = &mut self.translations[peer.version.index()];
            if !*is_possible.get_or_insert_with(|| version.outgoing(message, bytes).is_ok()) {
                return report.lacking.push(id);
            }
            bytes
        } else {
            message
        };
        let connection = &mut peer.session.connection;
        match self
            .world
            .queue_scanned(id.slot(), message, |message, token| connection.send(message, token))
        {
            Ok(()) => report.queued += 1,
            Err(QueueError::Full { .. }) if connection.is_reliable(message) => {
                self.stats.full_queues += 1;
                peer.close_as_too_slow();
                self.slots.notice(id.slot());
                report.too_slow.push(id);
            }
            Err(QueueError::Full { .. }) => {
                connection.count_drop(crate::connection::DropReason::QueueFull);
                self.stats.full_queues += 1;
                report.dropped += 1;
            }
            Err(_) => report.lacking.push(id),
        }
    }
}
