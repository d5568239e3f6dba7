//! Chooses what goes into one snapshot frame: first what queued messages name, then what the peer
//! owns, then table entries, then the other entities.

use super::EncodingCaches;
use super::delta_cache::EncodedDelta;
use super::fast_path::FastPath;
use crate::Time;
use crate::connection::{DependencyToken, USEFUL_STATE_FRAME_BYTES};
use crate::replication::format::{
    BitBuffer, ControlMessage, FrameHeader, RecordHead, SnapshotSyntax,
};
use crate::replication::server::Common;
use crate::replication::server::dependencies::{Dependency, Readiness};
use crate::replication::server::peer::WorldPeer;
use crate::replication::server::peer::acks::BaselineRef;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::peer::outbox::OnAck;
use crate::replication::server::snapshot::{EntityHistory, SnapshotStore};
use crate::replication::{EntitySlot, EntryKey};

/// The room that the connection promises in every second packet, less a margin.
const USEFUL_FRAME_BITS: usize = 8 * (USEFUL_STATE_FRAME_BYTES - 64);

/// The frame that is being written, kept for its memory.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// The header and the entries, and in the end everything.
    front: BitBuffer,
    records: BitBuffer,
    sent_records: Vec<SentRecord>,
    sent_entries: Vec<EntryKey>,
}

/// There is no room for more.
struct PacketFull;

/// Whether a client that gets this frame has the newest form of an entry or an entity.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    UpToDate,
    NotYet,
}

pub(super) struct FrameBuilder<'a, S: SnapshotSyntax> {
    peer: &'a mut WorldPeer,
    common: &'a Common,
    snapshots: &'a SnapshotStore,
    caches: &'a mut EncodingCaches,
    draft: &'a mut Draft,
    header: FrameHeader,
    context: S::RecordContext,
    /// The room for `front` and `records` together.
    limit_bits: usize,
}

impl<'a, S: SnapshotSyntax> FrameBuilder<'a, S> {
    pub fn new(
        peer: &'a mut WorldPeer,
        common: &'a Common,
        snapshots: &'a SnapshotStore,
        caches: &'a mut EncodingCaches,
        draft: &'a mut Draft,
        now: Time,
    ) -> Self {
        let eighths =
            (now - common.ended_at).as_nanos() * u128::from(8 * common.settings.tick_rate);
        let header = FrameHeader {
            tick: common.ended,
            phase: (eighths / 1_000_000_000).min(FrameHeader::LATE.into()) as u8,
            pace: peer.pace,
            input: snapshots.version.input.as_ref().map(|_| peer.inputs.applied as u16),
        };
        draft.front.clear();
        draft.records.clear();
        draft.sent_records.clear();
        draft.sent_entries.clear();
        S::write_header(header, peer.known_tick, &mut draft.front);
        let context = S::record_context(&snapshots.version.schema);
        Self { peer, common, snapshots, caches, draft, header, context, limit_bits: 0 }
    }

    /// Returns the frame's length, or zero if there turns out to be nothing to say.
    pub fn write(mut self, number: u64, out: &mut [u8]) -> usize {
        self.peer.dependencies.last_packet = number;
        self.peer.dependencies.in_last_packet.clear();
        self.limit_bits = (8 * out.len()).saturating_sub(S::MAX_TRAILER_BITS);
        if self.bits() > self.limit_bits {
            return 0;
        }
        // Whatever does not fit here is sent in its turn, and its message waits for the ack.
        _ = self.write_dependencies();
        let owned_are_current = self.header.input.is_some() && self.write_owned();
        if self.write_due().is_ok() {
            self.peer.is_behind = false;
        }
        let owed = std::mem::take(&mut self.peer.owes_frame);
        if self.is_empty() && !owed && !self.peer.needs_clock(self.common) {
            return 0;
        }

        let Draft { front, records, sent_records, sent_entries } = self.draft;
        S::finish_frame(&self.snapshots.version.schema, owned_are_current, records, front);
        self.peer.entity_bits += records.position() as u64;
        self.peer.last_frame_tick = self.header.tick;
        self.peer.log.push(number, self.header.tick, sent_records, std::mem::take(sent_entries));
        let bytes = front.as_bytes();
        out[..bytes.len()].copy_from_slice(bytes);
        bytes.len()
    }

    fn write_dependencies(&mut self) -> Result<(), PacketFull> {
        let mut next = DependencyToken(0);
        while let Some(token) = self.peer.dependencies.waiting.next(next) {
            next = DependencyToken(token.0 + 1);
            self.peer.update_dependencies(token, self.common, self.snapshots);
            for position in 0..self.peer.dependencies.unmet(token).len() {
                // The messages themselves need room as well.
                if self.is_half_full() {
                    return Err(PacketFull);
                }
                let dependency = self.peer.dependencies.unmet(token)[position];
                if self.peer.dependencies.in_last_packet.contains(&dependency)
                    || self.peer.readiness(dependency, self.common, self.snapshots)
                        != Readiness::Sendable
                {
                    continue;
                }
                let outcome = match dependency {
                    Dependency::Entry(key) => self.write_entry(key)?,
                    Dependency::Entity(id) => self.write_entity(EntitySlot::of(id))?,
                };
                if outcome == Outcome::UpToDate {
                    self.peer.dependencies.in_last_packet.push(dependency);
                }
            }
        }
        Ok(())
    }

    /// Returns whether the client has the newest state of all that it owns, given this frame.
    fn write_owned(&mut self) -> bool {
        let (mut next, mut are_current) = (EntitySlot(0), true);
        let early = self.draft.sent_records.len();
        while let Some(slot) = self.peer.acks.owned.next(next) {
            next = slot.next();
            // What a peer owns jumps the queue, but must not starve the rest.
            are_current &= if self.peer.acks.due.contains(slot) && !self.is_half_full() {
                matches!(self.write_entity(slot), Ok(Outcome::UpToDate))
            } else {
                let newest = self.snapshots.history(slot, true).map(|history| history.newest);
                newest == Some(self.peer.acks[slot].acked)
                    || self.draft.sent_records[..early].iter().any(|record| record.slot() == slot)
            };
        }
        are_current
    }

    fn write_due(&mut self) -> Result<(), PacketFull> {
        while let Some(key) = self.peer.next_entry() {
            if self.is_half_full() && !self.peer.acks.due.is_empty() {
                break;
            }
            match self.write_entry(key) {
                // If it is not published yet, the end of its tick makes it due again.
                Ok(_) => self.peer.entries.sent(key),
                Err(PacketFull) => break,
            }
        }
        let tick = self.header.tick;
        if tick < self.peer.crowded_until {
            while let Some(slot) = self.peer.acks.most_urgent(&self.common.store, tick) {
                self.write_entity(slot)?;
            }
        } else {
            let mut next = EntitySlot(0);
            while let Some(slot) = self.fast_path().write(next) {
                self.write_entity(slot)?;
                next = slot.next();
            }
        }
        Ok(())
    }

    fn fast_path(&mut self) -> FastPath<'_, S> {
        FastPath {
            has_all_entries: self.peer.entries.are_all_known(),
            interest: &self.peer.interest,
            acks: &mut self.peer.acks,
            snapshots: self.snapshots,
            deltas: &mut self.caches.deltas,
            context: &mut self.context,
            limit_bits: self.limit_bits - self.draft.front.position(),
            records: &mut self.draft.records,
            sent_records: &mut self.draft.sent_records,
            tick: self.header.tick,
        }
    }

    fn write_entry(&mut self, key: EntryKey) -> Result<Outcome, PacketFull> {
        if self.draft.sent_entries.contains(&key) {
            return Ok(Outcome::UpToDate);
        }
        let (version, tick) = (&self.snapshots.version, self.header.tick);
        let row = self.common.tables.get(key).filter(|row| row.tick <= tick);
        let entry = row.and_then(|row| version.downgrade_entry(key.table, row.update(key.index)));
        let (Some(mut entry), Some(wire_table)) = (entry, version.wire_table(key.table)) else {
            return Ok(Outcome::NotYet);
        };
        entry.text.take_if(|_| self.peer.entries.is_settled(key));
        let start = self.draft.front.position();
        S::write_entry(&version.schema, wire_table, &entry, tick, &mut self.draft.front);
        let bits = self.draft.front.position() - start;
        if self.bits() <= self.limit_bits {
            self.peer.table_bytes += bits.div_ceil(8) as u64;
            self.peer.entries.sent(key);
            self.draft.sent_entries.push(key);
            return Ok(Outcome::UpToDate);
        }
        self.draft.front.rewind(start);
        if !self.is_too_large(bits) {
            return Err(PacketFull);
        }
        if !self.peer.outbox.is_busy() && self.peer.entries.take_if_due(key) {
            let cache = &mut self.caches.tables;
            self.peer.send_table_snapshot(key.table, vec![key.index], self.common, cache);
        }
        Ok(Outcome::NotYet)
    }

    /// Unless the frame is full, the slot is no longer due afterwards.
    fn write_entity(&mut self, slot: EntitySlot) -> Result<Outcome, PacketFull> {
        let ack = self.peer.acks[slot];
        let history = self.snapshots.history(slot, ack.is_owned);
        let Some(history) = history.filter(|_| self.peer.interest.visible().contains(slot)) else {
            return self.write_removal(slot).map(|()| Outcome::NotYet);
        };
        if ack.acked == history.newest {
            self.peer.acks.due.remove(slot);
            return Ok(Outcome::UpToDate);
        }
        if self.peer.acks.in_reliable_update.contains(slot)
            || self.write_entries_of(history)? == Outcome::NotYet
        {
            self.peer.acks.block(slot);
            return Ok(Outcome::NotYet);
        }

        let baseline @ BaselineRef { back, gap } = ack.baseline(history);
        let deltas = &mut self.caches.deltas;
        let delta = deltas.encoded::<S>(self.snapshots, slot, ack.is_owned, history, baseline);
        let age = self.header.tick - history.newest;
        let head = if back == 0 {
            RecordHead::Whole { age, kind: history.kind, generation: history.generation }
        } else {
            RecordHead::Delta { age, back, gap }
        };
        let (start, mut context) = (self.draft.records.position(), self.context);
        S::write_record_head(&mut context, slot, head, &mut self.draft.records);
        deltas.append(delta, &mut self.draft.records);
        if self.bits() <= self.limit_bits {
            self.context = context;
            self.peer.acks.sent(slot, self.header.tick);
            self.draft.sent_records.push(SentRecord::new(slot, Some(history.newest)));
            return Ok(Outcome::UpToDate);
        }
        let bits = self.draft.records.position() - start;
        self.draft.records.rewind(start);
        if !self.is_too_large(bits) {
            return Err(PacketFull);
        }
        if self.send_reliable_update(slot, history, head, delta) {
            self.peer.entity_bits += bits as u64;
            self.peer.acks.sent(slot, self.header.tick);
        } else {
            self.peer.acks.block(slot);
        }
        Ok(Outcome::NotYet)
    }

    /// Adds the entries that an entity names and the peer lacks.
    fn write_entries_of(&mut self, history: &EntityHistory) -> Result<Outcome, PacketFull> {
        for &key in &history.entries {
            if self.peer.entries.is_settled(key) || self.draft.sent_entries.contains(&key) {
                continue;
            }
            // The entity must fit too. If even a packet of its own is too small, it awaits acks.
            if self.is_half_full() {
                let is_first = self.draft.sent_records.is_empty();
                return if is_first { Ok(Outcome::NotYet) } else { Err(PacketFull) };
            } else if self.write_entry(key)? == Outcome::NotYet {
                return Ok(Outcome::NotYet);
            }
        }
        Ok(Outcome::UpToDate)
    }

    fn write_removal(&mut self, slot: EntitySlot) -> Result<(), PacketFull> {
        let ack = self.peer.acks[slot];
        if !ack.is_held || self.peer.interest.visible().contains(slot) {
            self.peer.acks.due.remove(slot);
            return Ok(());
        }
        let head = match self.snapshots.history(slot, false) {
            Some(history) if history.generation == ack.generation => {
                RecordHead::Hidden { generation: ack.generation }
            }
            _ => RecordHead::Despawned,
        };
        let (start, mut context) = (self.draft.records.position(), self.context);
        S::write_record_head(&mut context, slot, head, &mut self.draft.records);
        if self.bits() > self.limit_bits {
            self.draft.records.rewind(start);
            return Err(PacketFull);
        }
        self.context = context;
        self.peer.acks.sent(slot, self.header.tick);
        self.draft.sent_records.push(SentRecord::new(slot, None));
        Ok(())
    }

    /// Sends a record as a control message, and returns whether it could.
    #[cold]
    fn send_reliable_update(
        &mut self,
        slot: EntitySlot,
        history: &EntityHistory,
        head: RecordHead,
        delta: EncodedDelta,
    ) -> bool {
        let (peer, tick) = (&mut *self.peer, self.header.tick);
        if peer.outbox.is_busy() {
            // In the order of their slots, the same few would fill the outbox every time.
            peer.mark_crowded(tick);
            return false;
        }
        // The message may outrun this packet's entries.
        if !history.entries.iter().all(|&key| peer.entries.is_settled(key)) {
            return false;
        }
        let schema = &self.snapshots.version.schema;
        let (mut front, mut records) = (BitBuffer::default(), BitBuffer::default());
        S::write_header(FrameHeader { phase: FrameHeader::LATE, ..self.header }, 0, &mut front);
        S::write_record_head(&mut S::record_context(schema), slot, head, &mut records);
        self.caches.deltas.append(delta, &mut records);
        S::finish_frame(schema, false, &mut records, &mut front);

        let record = SentRecord::new(slot, Some(history.newest));
        let on_ack = OnAck::ReliableUpdate { record, tick };
        peer.send_control(ControlMessage::ReliableUpdate(front.as_bytes()), on_ack);
        peer.acks.in_reliable_update.insert(slot);
        peer.acks.ever_in_reliable_update.insert(slot);
        true
    }

    fn bits(&self) -> usize {
        self.draft.front.position() + self.draft.records.position()
    }

    fn is_half_full(&self) -> bool {
        2 * self.bits() > self.limit_bits
    }

    fn is_empty(&self) -> bool {
        self.draft.sent_records.is_empty() && self.draft.sent_entries.is_empty()
    }

    /// Whether something that did not fit should be sent reliably rather than wait for the next
    /// packet, where what goes first may again take half of the room.
    fn is_too_large(&self, bits: usize) -> bool {
        (self.is_empty() && self.limit_bits >= USEFUL_FRAME_BITS)
            || 2 * bits > self.limit_bits.max(USEFUL_FRAME_BITS)
    }
}
