//! Writes one entry, entity or removal into a frame, or into a control message if no frame could
//! hold it.

use super::delta_cache::EncodedDelta;
use super::frame::FrameBuilder;
use super::notes::{NoteSource, PastState};
use crate::connection::USEFUL_STATE_FRAME_BYTES;
use crate::replication::format::{
    BitBuffer, ControlMessage, EntityNotes, FrameHeader, RecordHead, SnapshotSyntax,
};
use crate::replication::server::peer::acks::BaselineRef;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::peer::outbox::OnAck;
use crate::replication::server::snapshot::{EntityHistory, SnapshotStore};
use crate::replication::{EntitySlot, EntryKey};

/// The room that the connection promises in every second packet, less a margin.
const USEFUL_FRAME_BITS: usize = 8 * (USEFUL_STATE_FRAME_BYTES - 64);

/// A first or last state of more words than this is left out.
const MAX_PAST_STATE_WORDS: usize = 24;

/// There is no room for more.
#[derive(PartialEq, Eq)]
pub(super) struct PacketFull;

/// Whether a client that gets this frame has the newest form of an entry or an entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    UpToDate,
    NotYet,
}

impl<'a, S: SnapshotSyntax> FrameBuilder<'a, S> {
    pub fn write_entry(&mut self, key: EntryKey) -> Result<Outcome, PacketFull> {
        if self.draft.sent_entries.contains(&key) {
            return Ok(Outcome::UpToDate);
        }
        let (version, tick) = (&self.snapshots.version, self.header.tick);
        let entry = self.common.published_entry(key);
        let entry = entry.and_then(|entry| version.downgrade_entry(key.table, entry));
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
        if self.peer.entries.take_oversize(key) {
            let cache = &mut self.caches.tables;
            self.peer.send_table_snapshot(key.table, vec![key.index], self.common, cache);
        }
        Ok(Outcome::NotYet)
    }

    /// Unless the frame is full, the slot is no longer due afterwards.
    pub fn write_entity(&mut self, slot: EntitySlot) -> Result<Outcome, PacketFull> {
        let ack = self.peer.acks[slot];
        let history = self.snapshots.history(slot, ack.is_owned);
        let Some(history) = history.filter(|_| self.peer.interest.visible().contains(slot)) else {
            return self.write_removal(slot);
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
        let notes = self.notes().and_then(|source| source.notes(slot, history));
        let first = notes.and_then(|(_, first)| first).filter(|first| is_small(first.words));
        let notes =
            notes.map(|(notes, _)| EntityNotes { has_first_state: first.is_some(), ..notes });
        let (start, mut context) = (self.draft.records.position(), self.context);
        let records = &mut self.draft.records;
        if let Some(notes) = notes {
            S::write_record_head(&mut context, slot, RecordHead::Notes(notes), records);
        }
        if let Some(first) = first {
            let (kind, generation) = (history.kind, history.generation);
            let head = RecordHead::Whole { age: self.header.tick - first.tick, kind, generation };
            S::write_record_head(&mut context, slot, head, records);
            write_past_state::<S>(self.snapshots, first, records);
        }
        S::write_record_head(&mut context, slot, head, records);
        self.caches.deltas.append(delta, records);
        if self.bits() <= self.limit_bits {
            self.context = context;
            self.peer.acks.sent(slot, self.header.tick);
            let ticks = first.map(|first| first.tick).into_iter().chain([history.newest]);
            self.draft.sent_records.extend(ticks.map(|tick| SentRecord::new(slot, Some(tick))));
            return Ok(Outcome::UpToDate);
        }
        let bits = self.draft.records.position() - start;
        self.draft.records.rewind(start);
        if !self.is_too_large(bits) || self.spares_outbox {
            return Err(PacketFull);
        }
        if self.send_reliable_update(slot, history, notes, head, delta) {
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

    fn write_removal(&mut self, slot: EntitySlot) -> Result<Outcome, PacketFull> {
        let ack = self.peer.acks[slot];
        if !ack.is_held || self.peer.interest.visible().contains(slot) {
            self.peer.acks.due.remove(slot);
            return Ok(Outcome::NotYet);
        }
        let history = self.snapshots.history(slot, false);
        let is_hidden = history.is_some_and(|history| history.generation == ack.generation);
        let departure = self.notes().and_then(|source| source.departure(slot, is_hidden));
        let last = departure.and_then(|(_, last)| last).filter(|last| is_small(last.words));
        let head = match departure {
            Some((mut departure, _)) => {
                departure.last_state.take_if(|_| last.is_none());
                RecordHead::Departed(departure)
            }
            None if is_hidden => RecordHead::Hidden { generation: ack.generation },
            None => RecordHead::Despawned,
        };
        let (start, mut context) = (self.draft.records.position(), self.context);
        for head in last.and_then(PastState::notes).map(RecordHead::Notes).into_iter().chain([head])
        {
            S::write_record_head(&mut context, slot, head, &mut self.draft.records);
        }
        if let Some(last) = last {
            write_past_state::<S>(self.snapshots, last, &mut self.draft.records);
        }
        if self.bits() > self.limit_bits {
            self.draft.records.rewind(start);
            return Err(PacketFull);
        }
        self.context = context;
        self.peer.acks.sent(slot, self.header.tick);
        self.draft.sent_records.push(SentRecord::new(slot, None));
        Ok(Outcome::UpToDate)
    }

    /// Sends a record as a control message, and returns whether it could.
    #[cold]
    fn send_reliable_update(
        &mut self,
        slot: EntitySlot,
        history: &EntityHistory,
        notes: Option<EntityNotes>,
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
        let mut context = S::record_context(schema, tick);
        let notes = notes.map(|notes| EntityNotes { has_first_state: false, ..notes });
        for head in notes.map(RecordHead::Notes).into_iter().chain([head]) {
            S::write_record_head(&mut context, slot, head, &mut records);
        }
        self.caches.deltas.append(delta, &mut records);
        S::finish_frame(schema, false, &mut records, &mut front);

        let record = SentRecord::new(slot, Some(history.newest));
        let on_ack = OnAck::ReliableUpdate { record, tick };
        peer.send_control(ControlMessage::ReliableUpdate(front.as_bytes()), on_ack);
        peer.acks.in_reliable_update.insert(slot);
        peer.acks.ever_in_reliable_update.insert(slot);
        true
    }

    fn notes(&self) -> Option<NoteSource<'a, '_>> {
        let source = NoteSource { peer: self.peer, common: self.common, snapshots: self.snapshots };
        self.peer.format.has_timeline().then_some(source)
    }

    /// Whether something that did not fit should be sent reliably rather than wait for the next
    /// packet, where what goes first may again take half of the room.
    fn is_too_large(&self, bits: usize) -> bool {
        (self.is_empty() && self.limit_bits >= USEFUL_FRAME_BITS)
            || 2 * bits > self.limit_bits.max(USEFUL_FRAME_BITS)
    }
}

fn is_small(state: &[u64]) -> bool {
    state.len() <= MAX_PAST_STATE_WORDS
}

fn write_past_state<S: SnapshotSyntax>(
    snapshots: &SnapshotStore,
    state: PastState<'_>,
    records: &mut BitBuffer,
) {
    S::write_state(&snapshots.version.class(state.history.kind).layout, state.words, None, records);
}
