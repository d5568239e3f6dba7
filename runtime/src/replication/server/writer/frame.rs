//! Chooses what goes into one snapshot frame: first what queued messages name, then what the peer
//! owns, then table entries, then the other entities. None takes all the room while a later waits.

use sendtable_schema::Audience;

use super::FrameRequest;
use super::delta_cache::DeltaCache;
use super::fast_path::FastPath;
use crate::connection::{DependencyToken, USEFUL_STATE_FRAME_BYTES};
use crate::replication::format::{BitBuffer, FrameHeader, Pace, RecordHead, SnapshotSyntax};
use crate::replication::server::Common;
use crate::replication::server::dependencies::{Dependency, Readiness};
use crate::replication::server::peer::WorldPeer;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::snapshot::SnapshotStore;
use crate::replication::{EntitySlot, EntryKey};

/// The room that the connection promises in every second packet, less a margin.
const USEFUL_FRAME_BITS: usize = 8 * (USEFUL_STATE_FRAME_BYTES - 64);

/// There is no room for more.
#[derive(PartialEq, Eq)]
pub(super) struct PacketFull;

/// Whether a client that gets this frame has the newest form of an entry or an entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    UpToDate,
    NotYet,
}

/// The frame that is being written, kept for its memory.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// The header and the entries, and in the end everything.
    pub front: BitBuffer,
    pub records: BitBuffer,
    pub sent_records: Vec<SentRecord>,
    pub sent_entries: Vec<EntryKey>,
    /// Those of the bundle being written.
    pub members: Vec<EntitySlot>,
}

pub(super) struct FrameBuilder<'a, S: SnapshotSyntax> {
    pub peer: &'a mut WorldPeer,
    pub common: &'a Common,
    pub snapshots: &'a SnapshotStore,
    pub deltas: &'a mut DeltaCache,
    pub draft: &'a mut Draft,
    pub request: FrameRequest,
    pub header: FrameHeader,
    pub context: S::RecordContext,
    /// The room for `front` and `records` together.
    pub limit_bits: usize,
    /// Whether an entity that is too large for the frame stays due, to wait for its turn.
    pub spares_outbox: bool,
}

impl<'a, S: SnapshotSyntax> FrameBuilder<'a, S> {
    pub fn new(
        peer: &'a mut WorldPeer,
        common: &'a Common,
        snapshots: &'a SnapshotStore,
        deltas: &'a mut DeltaCache,
        draft: &'a mut Draft,
        request: FrameRequest,
    ) -> Self {
        let eighths =
            (request.now - common.ended_at).as_nanos() * u128::from(8 * common.settings.tick_rate);
        let is_between = peer.format.has_timeline()
            && peer.pace != Pace::Idle
            && (request.is_urgent || peer.is_between_snapshots(common));
        let header = FrameHeader {
            tick: common.ended,
            horizon: peer.known_tick,
            phase: (eighths / 1_000_000_000).min(FrameHeader::LATE.into()) as u8,
            pace: if is_between { Pace::Between } else { peer.pace },
            input: snapshots.version.input.as_ref().map(|_| peer.inputs.applied as u16),
        };
        draft.front.clear();
        draft.records.clear();
        draft.sent_records.clear();
        draft.sent_entries.clear();
        S::write_header(header, &mut draft.front);
        let context = S::record_context(&snapshots.version.schema, header.tick);
        Self {
            peer,
            common,
            snapshots,
            deltas,
            draft,
            request,
            header,
            context,
            limit_bits: 0,
            spares_outbox: false,
        }
    }

    /// Returns the frame's length, or zero if there turns out to be nothing to say.
    pub fn write(mut self, out: &mut [u8]) -> usize {
        let FrameRequest { number, is_urgent, .. } = self.request;
        self.peer.dependencies.last_packet = number;
        self.peer.dependencies.in_last_packet.clear();
        self.limit_bits = (8 * out.len()).saturating_sub(S::MAX_TRAILER_BITS);
        if self.bits() > self.limit_bits {
            return 0;
        }
        // Whatever does not fit here is sent in its turn, and its message waits for the ack.
        _ = self.write_dependencies();
        let owned_are_current = !is_urgent && self.write_snapshot();
        let owed = !is_urgent && std::mem::take(&mut self.peer.owes_frame);
        let is_needed = owed
            || self.draft.records.position() > 0
            || !self.peer.dependencies.in_last_packet.is_empty();
        if self.is_empty() && !is_needed && !self.peer.needs_clock(self.common) {
            return 0;
        }

        let Draft { front, records, sent_records, sent_entries, .. } = self.draft;
        let has_records = records.position() > 0;
        S::finish_frame(&self.snapshots.version.schema, owned_are_current, records, front);
        self.peer.entity_bits += if has_records { records.position() as u64 } else { 0 };
        (self.peer.last_frame_tick, self.peer.last_frame_at) = (self.header.tick, self.common.now);
        self.peer.log.push(number, self.header, sent_records, std::mem::take(sent_entries));
        let bytes = front.as_bytes();
        out[..bytes.len()].copy_from_slice(bytes);
        bytes.len()
    }

    /// Returns whether the client has the newest state of all that it owns, given this frame.
    fn write_snapshot(&mut self) -> bool {
        // Large items of earlier parts can leave too little room for the next in line, every time.
        let has_led_entry = self.peer.entries_were_left_out && self.write_next_entry() == Ok(true);
        let has_led_entity =
            self.peer.entities_were_left_out && self.write_most_urgent() == Ok(true);

        let owned_are_current = self.header.input.is_some() && self.write_owned();
        if self.header.input.is_some() && !owned_are_current && self.peer.format.has_timeline() {
            self.write_unchanged();
        }
        let entries_before = self.draft.sent_entries.len();
        let is_full = self.write_entries().is_err();
        self.peer.entries_were_left_out =
            is_full && !has_led_entry && self.draft.sent_entries.len() == entries_before;

        let records_before = self.draft.sent_records.len();
        let is_full = self.write_entities().is_err();
        self.peer.entities_were_left_out =
            is_full && !has_led_entity && self.draft.sent_records.len() == records_before;
        self.peer.is_behind &= is_full;
        owned_are_current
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

    /// Returns the same as [`Self::write_snapshot`].
    fn write_owned(&mut self) -> bool {
        let (mut next, mut are_current) = (EntitySlot(0), true);
        let early = self.draft.sent_records.len();
        self.spares_outbox = self.header.tick < self.peer.crowded_until;
        while let Some(&slot) = self.peer.acks.owned.range(next..).next() {
            next = slot.next();
            // What a peer owns jumps the queue, but must not starve the rest.
            are_current &= if self.peer.acks.is_due(slot) && !self.is_half_full() {
                matches!(self.write_entity(slot), Ok(Outcome::UpToDate))
            } else {
                let newest =
                    self.snapshots.history(slot, Audience::Owner).map(|history| history.newest);
                let (acks, sent) = (&self.peer.acks, &self.draft.sent_records);
                let written = if acks.bundle(slot).next().is_some() { sent.len() } else { early };
                newest == Some(acks[slot].acked)
                    || sent[..written].iter().any(|record| record.slot() == slot)
            };
        }
        self.spares_outbox = false;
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

        let Draft { front, records, .. } = &mut *self.draft;
        let limit_bits =
            self.limit_bits.min(front.position() + records.position() + self.limit_bits / 4);
        for &slot in acks.owned.range(start..).chain(acks.owned.range(..start)) {
            let newest =
                self.snapshots.history(slot, Audience::Owner).map(|history| history.newest);
            let Some(newest) = newest.filter(|&newest| newest < tick && !acks.is_due(slot)) else {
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

    /// Entries take half of the room that is left, or all of it if no entity is due.
    fn write_entries(&mut self) -> Result<(), PacketFull> {
        let share_bits = self.bits().midpoint(self.limit_bits);
        while (self.bits() <= share_bits || !self.peer.acks.has_due()) && self.write_next_entry()? {
        }
        Ok(())
    }

    /// Returns whether there was one.
    fn write_next_entry(&mut self) -> Result<bool, PacketFull> {
        let Some(key) = self.peer.entries.next_due() else { return Ok(false) };
        self.write_entry(key)?;
        self.peer.entries.end_turn(key);
        Ok(true)
    }

    fn write_entities(&mut self) -> Result<(), PacketFull> {
        if self.header.tick < self.peer.crowded_until {
            while self.write_most_urgent()? {}
        } else {
            let mut next = EntitySlot(0);
            while let Some(slot) = self.fast_path().write(next) {
                self.write_entity(slot)?;
                next = slot.next();
            }
        }
        Ok(())
    }

    /// Returns whether there was one.
    fn write_most_urgent(&mut self) -> Result<bool, PacketFull> {
        let (store, seat) = (&self.common.store, self.common.interest.seat(self.peer.slot));
        let Some(slot) = self.peer.acks.most_urgent(store, seat, self.header.tick) else {
            return Ok(false);
        };
        // The peer's count has only the reliable updates until the frame is finished.
        let spent = |this: &Self| this.bits() as u64 + this.peer.entity_bits;
        let before = spent(self);
        self.write_entity(slot)?;
        let bits = spent(self) - before;
        self.peer.acks.backlog.charge(bits as usize);
        Ok(true)
    }

    fn fast_path(&mut self) -> FastPath<'_, S> {
        FastPath {
            has_all_entries: self.peer.entries.are_all_known(),
            acks: &mut self.peer.acks,
            snapshots: self.snapshots,
            deltas: self.deltas,
            context: &mut self.context,
            limit_bits: self.limit_bits - self.draft.front.position(),
            records: &mut self.draft.records,
            sent_records: &mut self.draft.sent_records,
            header: self.header,
        }
    }

    pub fn bits(&self) -> usize {
        self.draft.front.position() + self.draft.records.position()
    }

    pub fn is_half_full(&self) -> bool {
        2 * self.bits() > self.limit_bits
    }

    /// Whether something that did not fit should be sent reliably rather than wait for the next
    /// packet, where what goes first may again take half of the room.
    pub fn is_too_large(&self, bits: usize) -> bool {
        (self.is_empty() && self.limit_bits >= USEFUL_FRAME_BITS)
            || 2 * bits > self.limit_bits.max(USEFUL_FRAME_BITS)
    }

    pub fn is_empty(&self) -> bool {
        self.draft.sent_records.is_empty() && self.draft.sent_entries.is_empty()
    }
}
