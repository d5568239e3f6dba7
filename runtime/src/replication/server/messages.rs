//! What an outgoing message names, and so what it must wait for on its way to each peer.

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};
use sendtable_schema::{Schema, Side, Timing};

use super::ServerWorld;
use super::dependencies::{Dependency, Readiness};
use crate::EntityId;
use crate::connection::DependencyToken;
use crate::replication::bitset::BitSet;
use crate::replication::format::MessageStamp;
use crate::replication::{EntitySlot, PeerSlot};

/// The message that is being sent.
#[derive(Default)]
pub(super) struct OutgoingMessage {
    /// The ids of the server's messages that have a `timing` or can hold a handle.
    scanned_ids: BitSet<u32>,
    names: Vec<Dependency>,
    /// Its `timing`, and the tick that this refers to.
    timing: Option<(Timing, u64)>,
    /// Whether it is sure to arrive.
    is_certain: bool,
    /// For one peer: what that lacks, and the message with its stamp.
    unmet: Vec<Dependency>,
    stamped: Vec<u8>,
}

impl OutgoingMessage {
    pub fn new(schema: &Schema) -> Self {
        let mut scanned_ids = BitSet::default();
        for message in schema.messages.iter().filter(|each| each.from.includes(Side::Server)) {
            let has_handles = dynamic::has_handles(&message.record.fields);
            scanned_ids.set(message.id, has_handles || message.timing.is_some());
        }
        Self { scanned_ids, ..Self::default() }
    }

    fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.names.iter().filter_map(|name| match *name {
            Dependency::Entity(id) => Some(id),
            _ => None,
        })
    }
}

impl ServerWorld {
    /// Finds what an encoded server message names, for [`Self::queue_scanned`].
    #[inline]
    pub fn scan(&mut self, message: &[u8]) {
        self.outgoing.names.clear();
        self.outgoing.timing = None;
        let id = self.common.current.schema.message_id(message);
        if let Some(id) = id.filter(|&id| self.outgoing.scanned_ids.contains(id)) {
            self.scan_handles(id, message);
        }
    }

    /// Has `send` queue the message last scanned, which is given here in the peer's version. It gets
    /// a token if the peer lacks what the message names.
    #[inline]
    pub fn queue_scanned<E>(
        &mut self,
        slot: PeerSlot,
        message: &[u8],
        send: impl FnOnce(&[u8], Option<DependencyToken>) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.outgoing.names.is_empty() && self.outgoing.timing.is_none() {
            return send(message, None);
        }
        let (token, stamp) = self.prepare(slot).unwrap_or_default();
        let stamped = stamp.map(|stamp| {
            message.clone_into(&mut self.outgoing.stamped);
            stamp.append_to(&mut self.outgoing.stamped);
            &self.outgoing.stamped[..]
        });
        let sent = send(stamped.unwrap_or(message), token);
        match (&sent, stamp) {
            (Ok(()), Some(stamp)) => self.note_timed(slot, stamp),
            (Ok(()), None) => {}
            (Err(_), _) => {
                if let Some((peer, token)) = self.peer_mut(slot).zip(token) {
                    peer.dependencies.release(token);
                }
            }
        }
        sent
    }

    /// Has the entities that the message last scanned names published as they are in this tick, if
    /// it has a `timing`.
    pub(super) fn publish_named(&mut self) {
        let Some((timing, _)) = self.outgoing.timing else { return };
        for id in self.outgoing.entities() {
            self.common.store.name(id, timing, self.common.tick);
        }
    }

    fn scan_handles(&mut self, id: u32, message: &[u8]) {
        let (common, outgoing) = (&self.common, &mut self.outgoing);
        let schema = &common.current.schema;
        let Some(declared) = schema.message(Side::Server, id) else { return };
        let mut reader = BitReader::new(message);
        // Bytes that do not scan will not decode either, so nothing waits for them.
        _ = reader.skip(schema.id_bits.into());
        _ = dynamic::scan_handles(&mut reader, &declared.record.fields, &mut |handle| {
            outgoing.names.extend(match handle {
                Handle::Ref { slot, generation } => {
                    Some(Dependency::Entity(EntityId::new(slot, generation)))
                }
                Handle::Entry { table, index, stamp } => {
                    common.tables.resolve_by_name(table, index, stamp).map(Dependency::Entry)
                }
            });
        });
        outgoing.names.sort_unstable();
        outgoing.names.dedup();

        outgoing.is_certain = schema.channels[declared.channel].delivery.delivers_every_message();
        outgoing.timing = declared.timing.map(|timing| {
            let is_unpublished = |id| common.store.is_unpublished(EntitySlot::of(id));
            let needs_this_tick =
                timing == Timing::Display || outgoing.entities().any(is_unpublished);
            (timing, if needs_this_tick { common.tick } else { common.ended })
        });
    }

    fn prepare(
        &mut self,
        slot: PeerSlot,
    ) -> Option<(Option<DependencyToken>, Option<MessageStamp>)> {
        let peer = self.peers.get_mut(slot.index())?.as_deref_mut()?;
        peer.apply_acks();
        let (common, outgoing) = (&self.common, &mut self.outgoing);
        let snapshots = &self.snapshot_stores[peer.version.index()];
        // A hidden entity stays on the list, because it may yet be shown before the message leaves.
        let is_hidden = |dependency: Dependency| match dependency {
            Dependency::Entity(id) => {
                common.store.get(id).is_some() && peer.acks.visible(EntitySlot::of(id)).is_none()
            }
            _ => false,
        };
        let is_unmet = |&&dependency: &&Dependency| {
            is_hidden(dependency) || peer.readiness(dependency, common, snapshots) != Readiness::Met
        };
        let mut unmet = std::mem::take(&mut outgoing.unmet);
        unmet.clear();
        unmet.extend(outgoing.names.iter().filter(is_unmet));

        let stamp = outgoing.timing.filter(|_| peer.gets_stamps).map(|(timing, tick)| {
            unmet.push(Dependency::Tick(tick));
            unmet.extend(outgoing.entities().map(|id| Dependency::State { id, tick }));
            MessageStamp { timing, tick, serial: outgoing.is_certain.then_some(peer.next_serial) }
        });
        let token = (!unmet.is_empty()).then(|| peer.dependencies.add(&unmet));
        outgoing.unmet = unmet;
        Some((token, stamp))
    }

    fn note_timed(&mut self, slot: PeerSlot, stamp: MessageStamp) {
        self.publish_named();
        let Some(Some(peer)) = self.peers.get_mut(slot.index()) else { return };
        peer.next_serial += u64::from(stamp.serial.is_some());
        for slot in self.outgoing.entities().map(EntitySlot::of) {
            // Should it be despawned before its first record leaves, its last one must still go.
            for member in Vec::from_iter(peer.acks.bundle(slot)).into_iter().chain([slot]) {
                if peer.acks.visible(member).is_some() {
                    peer.acks[member].is_held = true;
                }
            }
        }
    }
}
