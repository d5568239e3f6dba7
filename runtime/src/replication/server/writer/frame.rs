//! Chooses what goes into one snapshot frame: first what queued messages name, then what the peer
//! owns, then table entries, then the other entities.

use super::EncodingCaches;
use super::delta_cache::EncodedDelta;
use super::fast_path::FastPath;
use super::notes::{NoteSource, PastState};
use crate::Time;
use crate::connection::{DependencyToken, USEFUL_STATE_FRAME_BYTES};
use crate::replication::format::{
    BitBuffer, ControlMessage, EntityNotes, FrameHeader, Pace, RecordHead, SnapshotSyntax,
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

/// A first or last state of more words than this is left out.
const MAX_PAST_STATE_WORDS: usize = 24;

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
        let is_between = peer.format.has_timeline()
            && peer.pace != Pace::Idle
            && peer.is_between_snapshots(common);
        let header = FrameHeader {
            tick: common.ended,
            phase: (eighths / 1_000_000_000).min(FrameHeader::LATE.into()) as u8,
            pace: if is_between { Pace::Between } else { peer.pace },
            input: snapshots.version.input.as_ref().map(|_| peer.inputs.applied as u16),
        };
        draft.front.clear();
        draft.records.clear();
        draft.sent_records.clear();
        draft.sent_entries.clear();
        S::write_header(header, peer.known_tick, &mut draft.front);
        let context = S::record_context(&snapshots.version.schema, header.tick);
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
        if self.header.input.is_some() && !owned_are_current && self.peer.format.has_timeline() {
            self.write_unchanged();
        }
        if self.write_due().is_ok() {
            self.peer.is_behind = false;
        }
        let owed = std::mem::take(&mut self.peer.owes_frame);
        let is_needed = owed
            || self.draft.records.position() > 0
            || !self.peer.dependencies.in_last_packet.is_empty();
        if self.is_empty() && !is_needed && !self.peer.needs_clock(self.common) {
            return 0;
        }

        let Draft { front, records, sent_records, sent_entries } = self.draft;
        let has_records = records.position() > 0;
        S::finish_frame(&self.snapshots.version.schema, owned_are_current, records, front);
        self.peer.entity_bits += if has_records { records.position() as u64 } else { 0 };
        (self.peer.last_frame_tick, self.peer.last_frame_at) = (self.header.tick, self.common.now);
        self.peer.log.push(number, self.header, sent_records, std::mem::take(sent_entries));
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
                if self.peer.dependencies.in_last_packet.contains(&dependency.carrier())
                    || self.peer.readiness(dependency, self.common, self.snapshots)
                        != Readiness::Sendable
                {
                    continue;
                }
                let outcome = match dependency {
                    Dependency::Entry(key) => self.write_entry(key)?,
                    Dependency::Entity(id) | Dependency::State { id, .. } => {
                        self.write_entity(EntitySlot::of(id))?
                    }
                    Dependency::Tick(_) => Outcome::UpToDate,
                };
                if outcome == Outcome::UpToDate {
                    self.peer.dependencies.in_last_packet.push(dependency.carrier());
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

    /// Lists the owned entities that have not changed, once a tick, for a client that is not told
    /// that all are current. It would otherwise replay ever more inputs on them.
    fn write_unchanged(&mut self) {
        let (tick, start) = (self.header.tick, self.peer.next_unchanged);
        if std::mem::replace(&mut self.peer.unchanged_tick, tick) == tick {
            return;
        }
        let WorldPeer { acks, next_unchanged, .. } = &mut *self.peer;
        let later = std::iter::successors(acks.owned.next(start), |at| acks.owned.next(at.next()));
        let Draft { front, records, .. } = &mut *self.draft;
        let limit_bits =
            self.limit_bits.min(front.position() + records.position() + self.limit_bits / 4);
        for slot in later.chain(acks.owned.iter().take_while(|&slot| slot < start)) {
            let newest = self.snapshots.history(slot, true).map(|history| history.newest);
            let Some(newest) = newest.filter(|&newest| newest < tick && !acks.due.contains(slot))
            else {
                continue;
            };
            if front.position() + records.position() + S::MAX_DELTA_HEAD_BITS > limit_bits {
                *next_unchanged = slot;
                return;
            }
            let age = (acks[slot].acked != newest).then_some(tick - newest);
            S::write_record_head(&mut self.context, slot, RecordHead::Unchanged { age }, records);
        }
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
        if !self.is_too_large(bits) {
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
