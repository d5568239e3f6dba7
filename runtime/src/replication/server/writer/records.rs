//! Writes the records of one entity, or of all that are bundled with it, into a frame. If no frame
//! could hold them, they go into a control message.

use sendtable_schema::Audience;

use super::frame::{FrameBuilder, Outcome, PacketFull};
use super::notes::{NoteSource, PastState};
use crate::replication::EntitySlot;
use crate::replication::format::{
    BitBuffer, ControlMessage, EntityNotes, FrameHeader, RecordHead, SnapshotSyntax,
};
use crate::replication::server::history::EntityHistory;
use crate::replication::server::peer::ack::{EntityAck, LastState, ReliableUse};
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::peer::outbox::OnAck;
use crate::replication::server::snapshot::SnapshotStore;

/// What records may say of the time before their newest state.
#[derive(Clone, Copy, PartialEq)]
struct Past {
    /// A first or last state of more words is left out.
    max_words: usize,
    /// Whether an entity that the client may never have had gets one, and its time of entry.
    is_for_newcomers: bool,
    /// Whether a timed message waits for one of the last states. All then go, whatever else holds.
    is_awaited: bool,
}

impl Past {
    const ALONE: Self = Self { max_words: 24, is_for_newcomers: true, is_awaited: false };

    fn allows(self, state: &PastState<'_>, ack: &EntityAck) -> bool {
        state.words.len() <= self.max_words && (self.is_for_newcomers || ack.has_arrived)
    }
}

/// A slot that the peer is owed a record for, with its history unless that is a removal.
type Owed<'a> = (EntitySlot, Option<&'a EntityHistory>);

impl<'a, S: SnapshotSyntax> FrameBuilder<'a, S> {
    /// Unless the frame is full, the slot is no longer due afterwards.
    pub fn write_entity(&mut self, slot: EntitySlot) -> Result<Outcome, PacketFull> {
        if self.peer.acks.has_bundles() && self.peer.acks.bundle(slot).next().is_some() {
            return self.write_bundle(slot);
        }
        match self.owed(slot) {
            Some(owed) => self.write_records(&[owed], Past::ALONE),
            None => Ok(self.settled_outcome(slot)),
        }
    }

    fn write_bundle(&mut self, slot: EntitySlot) -> Result<Outcome, PacketFull> {
        if !self.peer.acks.is_due(slot)
            && self.draft.sent_records.iter().any(|it| it.slot() == slot)
        {
            return Ok(Outcome::UpToDate);
        }
        let mut members = std::mem::take(&mut self.draft.members);
        members.extend(self.peer.acks.bundle(slot));
        let owed: smallvec::SmallVec<[_; 8]> =
            members.drain(..).filter_map(|it| self.owed(it)).collect();
        self.draft.members = members;
        if owed.is_empty() {
            return Ok(self.settled_outcome(slot));
        }
        for &(slot, _) in owed.iter().filter(|(_, history)| history.is_none()) {
            let ack = self.peer.acks[slot];
            if ack.lacks_last_state()
                && self.snapshots.until_leaving(slot, &ack, self.peer.slot, ack.since).is_none()
            {
                self.peer.acks.withhold_last_states(slot, ack.since);
            }
        }
        // The members that are new to the client must all appear on its display at one time.
        let acks = owed.iter().map(|&(slot, history)| (&self.peer.acks[slot], history.is_some()));
        let mut newcomers = acks.filter(|(ack, _)| !ack.has_arrived).peekable();
        let first = newcomers.peek().map(|&(ack, is_visible)| (ack.since, is_visible));
        let is_for_newcomers = newcomers.all(|(ack, is_visible)| {
            Some((ack.since, is_visible)) == first && !(is_visible && ack.has_new_audience)
        });
        let max_words = if self.peer.entries.are_all_known() { usize::MAX } else { 0 };
        self.write_records(&owed, Past { max_words, is_for_newcomers, is_awaited: false })
    }

    /// Settles the slot if nothing is owed for it.
    fn owed(&mut self, slot: EntitySlot) -> Option<Owed<'a>> {
        let acks = &mut self.peer.acks;
        let owed = match acks.visible(slot) {
            Some(ack) => self
                .snapshots
                .history(slot, ack.audience)
                .filter(|it| it.newest != ack.acked)
                .map(Some),
            None => acks.get(slot).filter(|ack| ack.is_held).map(|_| None),
        };
        if owed.is_none() {
            acks.settle(slot);
        }
        Some((slot, owed?))
    }

    fn settled_outcome(&self, slot: EntitySlot) -> Outcome {
        if self.peer.acks.visible(slot).is_some() { Outcome::UpToDate } else { Outcome::NotYet }
    }

    /// Writes all or none.
    fn write_records(&mut self, owed: &[Owed<'a>], past: Past) -> Result<Outcome, PacketFull> {
        let is_awaited = owed.iter().any(|&(slot, history)| {
            history.is_none() && self.peer.acks[slot].last_state == LastState::Awaited
        });
        let past = Past { is_awaited, ..past };
        for &(slot, history) in owed {
            let reliable = self.peer.acks[slot].reliable;
            let must_wait = match history {
                None if owed.len() == 1 && !is_awaited => reliable == ReliableUse::InFlightBundled,
                _ if reliable >= ReliableUse::InFlight => true,
                Some(history) => self.write_entries_of(history)? == Outcome::NotYet,
                None => false,
            };
            if must_wait {
                return Ok(self.block(owed));
            }
        }

        let (start, count, context) =
            (self.draft.records.position(), self.draft.sent_records.len(), self.context);
        owed.iter().for_each(|&owed| self.append(owed, past));
        if self.bits() <= self.limit_bits {
            owed.iter().for_each(|&(slot, _)| self.peer.acks.sent(slot, self.header.tick));
            return Ok(Outcome::UpToDate);
        }
        let bits = self.draft.records.position() - start;
        self.draft.records.rewind(start);
        self.draft.sent_records.truncate(count);
        self.context = context;
        let is_small_removal = matches!(owed, [(_, None)]) && past == Past::ALONE;
        if is_small_removal || !self.is_too_large(bits) || self.spares_outbox {
            return Err(PacketFull);
        } else if !self.send_reliable_update(owed, Past { max_words: 0, ..past }) {
            return Ok(self.block(owed));
        }
        self.peer.entity_bits += bits as u64;
        Ok(Outcome::NotYet)
    }

    fn block(&mut self, owed: &[Owed<'a>]) -> Outcome {
        owed.iter().for_each(|&(slot, _)| self.peer.acks.block(slot));
        Outcome::NotYet
    }

    /// Adds a slot's records to the draft, whether or not they fit.
    fn append(&mut self, (slot, history): Owed<'a>, past: Past) {
        match history {
            Some(history) => self.append_state(slot, history, past),
            None => self.append_removal(slot, past),
        }
    }

    fn append_state(&mut self, slot: EntitySlot, history: &'a EntityHistory, past: Past) {
        let (ack, tick) = (self.peer.acks[slot], self.header.tick);
        let (kind, generation) = (history.kind, history.generation);
        let notes = self.notes().and_then(|source| source.notes(slot, history));
        let first = notes.and_then(|(_, first)| first).filter(|first| past.allows(first, &ack));
        let (context, records) = (&mut self.context, &mut self.draft.records);
        if let Some((notes, _)) = notes {
            let entered = notes.entered.filter(|_| past.is_for_newcomers);
            let notes = EntityNotes { entered, has_first_state: first.is_some(), ..notes };
            S::write_record_head(context, slot, RecordHead::Notes(notes), records);
        }
        if let Some(first) = first {
            let head = RecordHead::Whole { age: tick - first.tick, kind, generation };
            S::write_record_head(context, slot, head, records);
            write_past_state::<S>(self.snapshots, first, records);
            self.draft.sent_records.push(SentRecord::new(slot, Some(first.tick)));
        }

        let baseline = ack.baseline(history, self.snapshots.version.has_second_priors(S::FORMAT));
        let delta = self.deltas.encoded::<S>(self.snapshots, slot, ack.audience, history, baseline);
        let head = match baseline.back {
            0 => RecordHead::Whole { age: tick - history.newest, kind, generation },
            _ => delta.head::<S>(history.newest, baseline, self.header, context),
        };
        S::write_record_head(context, slot, head, records);
        self.deltas.append(delta, records);
        self.draft.sent_records.push(SentRecord::new(slot, Some(history.newest)));
    }

    fn append_removal(&mut self, slot: EntitySlot, past: Past) {
        let generation = self.peer.acks[slot].generation;
        let history = self.snapshots.history(slot, Audience::Others);
        let is_hidden = history.is_some_and(|history| history.generation == generation);
        let departure =
            self.notes().and_then(|source| source.departure(slot, is_hidden, past.is_awaited));
        let acks = &self.peer.acks;
        let last = departure.and_then(|(_, last)| last).filter(|last| {
            past.is_awaited
                || (past.allows(last, &acks[slot])
                    && !acks.would_leave_newcomer_behind(slot, past.is_for_newcomers))
        });
        let head = match departure {
            Some((mut departure, _)) => {
                departure.last_state.take_if(|_| last.is_none());
                RecordHead::Departed(departure)
            }
            None if is_hidden => RecordHead::Hidden { generation },
            None => RecordHead::Despawned,
        };
        for head in last.and_then(PastState::notes).map(RecordHead::Notes).into_iter().chain([head])
        {
            S::write_record_head(&mut self.context, slot, head, &mut self.draft.records);
        }
        if let Some(last) = last {
            write_past_state::<S>(self.snapshots, last, &mut self.draft.records);
        }
        self.draft.sent_records.push(SentRecord::new(slot, None));
    }

    /// Sends records as a control message, and returns whether it could.
    #[cold]
    fn send_reliable_update(&mut self, owed: &[Owed<'a>], past: Past) -> bool {
        let (schema, tick) = (&self.snapshots.version.schema, self.header.tick);
        if self.peer.outbox.is_busy() {
            // In the order of their slots, the same few would fill the outbox every time.
            self.peer.mark_crowded(tick);
            return false;
        }
        // The message may outrun this packet's entries.
        let mut entries =
            owed.iter().filter_map(|&(_, history)| history).flat_map(|it| &it.entries);
        if !entries.all(|&key| self.peer.entries.is_settled(key)) {
            return false;
        }

        let frame = (std::mem::take(self.draft), self.context, self.header);
        self.context = S::record_context(schema, tick);
        // It is in no order with the packets' frames, so it rests on none of them.
        self.header = FrameHeader { phase: FrameHeader::LATE, horizon: 0, ..self.header };
        S::write_header(self.header, &mut self.draft.front);
        owed.iter().for_each(|&owed| self.append(owed, past));
        let mut update = std::mem::replace(self.draft, frame.0);
        (self.context, self.header) = (frame.1, frame.2);
        S::finish_frame(schema, false, &mut update.records, &mut update.front);

        self.peer.log.push_reliable(tick, &update.sent_records);
        let on_ack = OnAck::ReliableUpdate { records: update.sent_records, tick };
        self.peer.send_control(ControlMessage::ReliableUpdate(update.front.as_bytes()), on_ack);
        for &(slot, _) in owed {
            self.peer.acks.sent(slot, tick);
            self.peer.acks[slot].reliable =
                if owed.len() > 1 { ReliableUse::InFlightBundled } else { ReliableUse::InFlight };
        }
        true
    }

    fn notes(&self) -> Option<NoteSource<'a, '_>> {
        let source = NoteSource { peer: self.peer, common: self.common, snapshots: self.snapshots };
        self.peer.format.has_timeline().then_some(source)
    }
}

fn write_past_state<S: SnapshotSyntax>(
    snapshots: &SnapshotStore,
    state: PastState<'_>,
    records: &mut BitBuffer,
) {
    S::write_state(&snapshots.version.class(state.history.kind).layout, state.words, None, records);
}
