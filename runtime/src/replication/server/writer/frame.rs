//! Fills one packet's section: first what queued messages name, then what the peer owns, then table
//! entries, then the other entities.

use sendtable_schema::{GENERATION_BITS, fewest_bits};

use crate::Time;
use crate::replication::format::{BitBuffer, ControlMessage, FrameHeader, RecordCoder, RecordKind};
use crate::replication::server::Common;
use crate::replication::server::dependencies::{Dependency, Readiness};
use crate::replication::server::peer::WorldPeer;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::peer::outbox::OnAck;
use crate::replication::server::snapshot::SnapshotStore;
use crate::replication::server::writer::fast_path::Run;

/// The section that is being written, kept for its memory.
#[derive(Debug, Default)]
pub(in crate::replication) struct Draft {
    /// The head and the entries, and in the end everything.
    front: BitBuffer,
    records: BitBuffer,
    carried: Vec<SentRecord>,
    entries: Vec<(usize, u32)>,
}

/// There is no room for more.
struct Full;

/// The end of the entries, the end of the records, and the last flag.
const TAIL_BITS: usize = 1 + RecordCoder::END_BITS as usize + 1;

/// The connection offers a section less than this in every second packet at most.
const USEFUL_SECTION_BYTES: usize = 448;

pub(in crate::replication) struct Section<'a> {
    peer: &'a mut WorldPeer,
    common: &'a Common,
    snapshots: &'a mut SnapshotStore,
    draft: &'a mut Draft,
    head: FrameHeader,
    records: RecordCoder,
    /// The room for `front` and `records` together.
    limit_bits: usize,
}

impl<'a> Section<'a> {
    pub fn new(
        peer: &'a mut WorldPeer,
        common: &'a Common,
        snapshots: &'a mut SnapshotStore,
        draft: &'a mut Draft,
        now: Time,
    ) -> Self {
        let eighths =
            (now - common.ended_at).as_nanos() * u128::from(8 * common.settings.tick_rate);
        let head = FrameHeader {
            tick: common.ended,
            phase: (eighths / 1_000_000_000).min(FrameHeader::LATE.into()) as u8,
            pace: peer.pace,
            input: snapshots.version.input.as_ref().map(|_| peer.inputs.applied as u16),
        };
        draft.front.clear();
        draft.records.clear();
        draft.carried.clear();
        draft.entries.clear();
        head.write(peer.known_tick, &mut draft.front);
        let records = RecordCoder::new(snapshots.version.schema.slot_bits());
        Self { peer, common, snapshots, draft, head, records, limit_bits: 0 }
    }

    /// Returns the section's length, or zero if there turns out to be nothing to say.
    pub fn write(mut self, number: u64, out: &mut [u8]) -> usize {
        self.peer.carried.0 = number;
        self.peer.carried.1.clear();
        self.limit_bits = (8 * out.len()).saturating_sub(TAIL_BITS);
        if self.bits() > self.limit_bits {
            return 0;
        }
        // Whatever does not fit here is sent in its turn, and its message waits for the ack.
        _ = self.write_needs();
        let owned_are_current = self.head.input.is_some() && self.write_owned();
        if self.write_due().is_ok() {
            self.peer.is_behind = false;
        }
        let owed = std::mem::take(&mut self.peer.owes_frame);
        if self.is_empty() && !owed && !self.peer.needs_clock(self.common) {
            return 0;
        }

        let Draft { front, records, carried, entries } = self.draft;
        if !self.snapshots.version.schema.tables.is_empty() {
            front.write_bit(false);
        }
        records.write(0, RecordCoder::END_BITS);
        front.append(records, 0, records.position());
        if self.head.input.is_some() {
            front.write_bit(owned_are_current);
        }
        self.peer.entity_bits += records.position() as u64;
        self.peer.last_frame_tick = self.head.tick;
        self.peer.log.push(number, self.head.tick, carried, std::mem::take(entries));
        let bytes = front.as_bytes();
        out[..bytes.len()].copy_from_slice(bytes);
        bytes.len()
    }

    fn write_needs(&mut self) -> Result<(), Full> {
        let mut next = 0;
        while let Some(token) = self.peer.dependencies.waiting.next(next) {
            next = token + 1;
            self.peer.update_dependencies(token, self.common, self.snapshots);
            for position in 0..self.peer.dependencies.dependencies(token).len() {
                // The messages themselves need room as well.
                if 2 * self.bits() > self.limit_bits {
                    return Err(Full);
                }
                let dependency = self.peer.dependencies.dependencies(token)[position];
                if self.peer.carried.1.contains(&dependency)
                    || self.peer.readiness(dependency, self.common, self.snapshots)
                        != Readiness::Sendable
                {
                    continue;
                }
                let is_written = match dependency {
                    Dependency::Entry(entry) => self.entry(entry)?,
                    Dependency::Entity(id) => self.entity(id.slot() as usize)?,
                };
                self.peer.carried.1.extend(is_written.then_some(dependency));
            }
        }
        Ok(())
    }

    /// Returns whether the client has the newest state of all that it owns, given this section.
    fn write_owned(&mut self) -> bool {
        let (mut next, mut are_current, early) = (0, true, self.draft.carried.len());
        while let Some(slot) = self.peer.views.owned.next(next) {
            next = slot + 1;
            // What a peer owns jumps the queue, but must not starve the rest.
            are_current &= if self.peer.views.due.contains(slot)
                && 2 * self.bits() <= self.limit_bits
            {
                self.entity(slot).unwrap_or(false)
            } else {
                let newest = self.snapshots.histories.get(slot, true).map(|history| history.newest);
                newest == Some(self.peer.views.views[slot].acked)
                    || self.draft.carried[..early].iter().any(|record| record.slot() == slot)
            };
        }
        are_current
    }

    fn write_due(&mut self) -> Result<(), Full> {
        while let Some(entry) = self.peer.next_entry() {
            if 2 * self.bits() > self.limit_bits && !self.peer.views.due.is_empty() {
                break;
            }
            match self.entry(entry) {
                // If it is not ready, the end of its tick makes it due again.
                Ok(_) => self.peer.entries.sent(entry),
                Err(Full) => break,
            }
        }
        if self.head.tick < self.peer.crowded_until {
            while let Some(slot) = self.peer.views.most_urgent(&self.common.store, self.head.tick) {
                self.entity(slot)?;
            }
        } else {
            let mut next = 0;
            while let Some(slot) = self.run().write(next) {
                self.entity(slot)?;
                next = slot + 1;
            }
        }
        Ok(())
    }

    fn run(&mut self) -> Run<'_> {
        Run {
            has_all_entries: self.peer.entries.are_all_known(),
            views: &mut self.peer.views,
            snapshots: self.snapshots,
            records: &mut self.records,
            limit_bits: self.limit_bits - self.draft.front.position(),
            writer: &mut self.draft.records,
            carried: &mut self.draft.carried,
            tick: self.head.tick,
        }
    }

    /// Returns whether the entry is in this section now.
    fn entry(&mut self, (table, index): (usize, u32)) -> Result<bool, Full> {
        if self.draft.entries.contains(&(table, index)) {
            return Ok(true);
        }
        let version = &self.snapshots.version;
        let row = self.common.tables.get(table, index).filter(|row| row.tick <= self.head.tick);
        let entry = row.and_then(|row| version.downgrade_entry(table, row.update(index)));
        let (Some(mut entry), Some(wire_table)) = (entry, version.wire_table(table)) else {
            return Ok(false);
        };
        entry.text.take_if(|_| self.peer.entries.is_settled((table, index)));
        let mark = self.draft.front.position();
        self.draft.front.write_bit(true);
        entry.write(&version.schema, wire_table, self.head.tick, &mut self.draft.front);
        let bits = self.draft.front.position() - mark;
        if self.bits() <= self.limit_bits {
            self.peer.table_bytes += bits.div_ceil(8) as u64;
            self.peer.entries.sent((table, index));
            self.draft.entries.push((table, index));
            return Ok(true);
        }
        self.draft.front.rewind(mark);
        if !self.is_too_large(bits) {
            return Err(Full);
        }
        if !self.peer.outbox.is_busy() && self.peer.entries.take_if_due((table, index)) {
            self.peer.send_entries(table, vec![index], self.common, self.snapshots);
        }
        Ok(false)
    }

    /// Returns whether the client has the slot's newest state, given this section. Unless the
    /// section is full, the slot is no longer due afterwards.
    fn entity(&mut self, slot: usize) -> Result<bool, Full> {
        let view = self.peer.views.views[slot];
        let history = self.snapshots.histories.get_mut(slot, view.owned);
        let Some(history) = history.filter(|_| self.peer.views.visible.contains(slot)) else {
            return self.removal(slot);
        };
        if view.acked == history.newest {
            self.peer.views.due.remove(slot);
            return Ok(true);
        }
        let (back, gap) = view.references(history);
        let body = self.snapshots.cache.body(history, &self.snapshots.version.classes, back, gap);
        let (record, age) =
            (SentRecord::new(slot, Some(history.newest)), self.head.tick - history.newest);
        let form = if back == 0 {
            RecordKind::Whole { age }
        } else {
            RecordKind::Delta { age, back, gap }
        };
        let identity = (history.kind, history.generation);
        let names_entries = !history.entries.is_empty();
        if self.peer.views.in_reliable_update.contains(slot)
            || (names_entries && !self.entries_of(slot)?)
        {
            return self.block(slot);
        }

        let Self { snapshots, records, draft, .. } = self;
        let write = |records: &mut RecordCoder, writer: &mut BitBuffer| {
            records.write(form, slot as u32, writer);
            if back == 0 {
                let kinds = snapshots.version.classes.len() as u64;
                writer.write(identity.0 as u64, fewest_bits(kinds - 1));
                writer.write(identity.1.into(), GENERATION_BITS);
            }
            snapshots.cache.append(body, writer);
        };
        let (mark, context) = (draft.records.position(), *records);
        write(records, &mut draft.records);
        if draft.front.position() + draft.records.position() <= self.limit_bits {
            self.sent(slot);
            self.draft.carried.push(record);
            return Ok(true);
        }
        let bits = draft.records.position() - mark;
        draft.records.rewind(mark);
        *records = context;
        let parcel = is_too_large(bits, draft, self.limit_bits).then(|| {
            let (schema, mut writer) = (&snapshots.version.schema, BitBuffer::default());
            FrameHeader { phase: FrameHeader::LATE, ..self.head }.write(0, &mut writer);
            writer.write(0, u8::from(!schema.tables.is_empty()));
            write(&mut RecordCoder::new(schema.slot_bits()), &mut writer);
            writer.write(0, RecordCoder::END_BITS + u8::from(self.head.input.is_some()));
            writer
        });
        self.parcel(record, &parcel.ok_or(Full)?, bits)
    }

    /// Adds the entries that an entity names and the peer lacks. Returns whether that is all.
    fn entries_of(&mut self, slot: usize) -> Result<bool, Full> {
        for position in 0.. {
            let history = self.snapshots.histories.get(slot, self.peer.views.views[slot].owned);
            let Some(&entry) = history.and_then(|history| history.entries.get(position)) else {
                break;
            };
            if self.peer.entries.is_settled(entry) || self.draft.entries.contains(&entry) {
                continue;
            }
            // The entity must fit too. If even a packet of its own is too small, it awaits acks.
            if 2 * self.bits() > self.limit_bits {
                return if self.draft.carried.is_empty() { Ok(false) } else { Err(Full) };
            } else if !self.entry(entry)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn removal(&mut self, slot: usize) -> Result<bool, Full> {
        let view = self.peer.views.views[slot];
        if !view.held || self.peer.views.visible.contains(slot) {
            self.peer.views.due.remove(slot);
            return Ok(false);
        }
        let history = self.snapshots.histories.get(slot, false);
        let lives = history.is_some_and(|history| history.generation == view.generation);
        let (mark, context) = (self.draft.records.position(), self.records);
        let form = if lives { RecordKind::Hidden } else { RecordKind::Despawned };
        self.records.write(form, slot as u32, &mut self.draft.records);
        if lives {
            self.draft.records.write(view.generation.into(), GENERATION_BITS);
        }
        if self.bits() > self.limit_bits {
            self.draft.records.rewind(mark);
            self.records = context;
            return Err(Full);
        }
        self.sent(slot);
        self.draft.carried.push(SentRecord::new(slot, None));
        Ok(false)
    }

    /// Sends a record on the reliable lane, which may outrun this packet's entries.
    #[cold]
    fn parcel(&mut self, record: SentRecord, frame: &BitBuffer, bits: usize) -> Result<bool, Full> {
        let (slot, peer) = (record.slot(), &mut *self.peer);
        let history = self.snapshots.histories.get(slot, peer.views.views[slot].owned);
        let mut entries = history.iter().flat_map(|history| &history.entries);
        if peer.outbox.is_busy() {
            // In the order of their slots, the same few would take the lane every time.
            peer.crowd(self.head.tick);
            return self.block(slot);
        } else if !entries.all(|&entry| peer.entries.is_settled(entry)) {
            return self.block(slot);
        }
        let on_ack = OnAck::ReliableUpdate { record, tick: self.head.tick };
        peer.outbox.push(ControlMessage::ReliableUpdate(frame.as_bytes()), on_ack);
        peer.views.in_reliable_update.insert(slot);
        peer.views.ever_in_reliable_update.insert(slot);
        peer.entity_bits += bits as u64;
        self.sent(slot);
        Ok(false)
    }

    #[inline]
    fn sent(&mut self, slot: usize) {
        let view = &mut self.peer.views.views[slot];
        (view.held, view.waiting_from) = (true, self.head.tick as u32);
        self.peer.views.due.remove(slot);
    }

    fn block(&mut self, slot: usize) -> Result<bool, Full> {
        self.peer.views.due.remove(slot);
        self.peer.views.blocked.insert(slot);
        Ok(false)
    }

    fn bits(&self) -> usize {
        self.draft.front.position() + self.draft.records.position()
    }

    fn is_empty(&self) -> bool {
        self.draft.carried.is_empty() && self.draft.entries.is_empty()
    }

    fn is_too_large(&self, bits: usize) -> bool {
        is_too_large(bits, self.draft, self.limit_bits)
    }
}

/// Whether something that did not fit should go on the reliable lane rather than wait for the next
/// packet, where what goes first may again take half of the room.
fn is_too_large(bits: usize, draft: &Draft, limit_bits: usize) -> bool {
    let is_first = draft.carried.is_empty() && draft.entries.is_empty();
    let useful_bits = 8 * USEFUL_SECTION_BYTES;
    (is_first && limit_bits >= useful_bits) || 2 * bits > limit_bits.max(useful_bits)
}
