//! What format 2 tells a client about an entity beside its states: when it came and went, and how
//! to display it.

use crate::replication::format::{Departure, EntityNotes};
use crate::replication::server::Common;
use crate::replication::server::history::{EntityHistory, Membership};
use crate::replication::server::peer::WorldPeer;
use crate::replication::server::peer::ack::LastState;
use crate::replication::server::snapshot::SnapshotStore;
use crate::replication::{EntitySlot, SpawnGuess};

/// One peer in one frame.
#[derive(Clone, Copy)]
pub(super) struct NoteSource<'a, 'b> {
    pub peer: &'b WorldPeer,
    pub common: &'a Common,
    pub snapshots: &'a SnapshotStore,
}

/// A state from an entity's history other than the newest that the peer is to get.
#[derive(Clone, Copy)]
pub(super) struct PastState<'a> {
    pub history: &'a EntityHistory,
    pub tick: u64,
    pub words: &'a [u64],
    /// As a last state, it may be the first that the peer gets of an entity which it expects.
    guess: Option<SpawnGuess>,
}

impl PastState<'_> {
    /// The notes that go before it as a last state. What the peer had acked is forgotten by then.
    pub fn notes(self) -> Option<EntityNotes> {
        let Membership { root, changed_at } = self.history.family_at(self.tick);
        let notes = EntityNotes {
            family: (changed_at > 0).then_some(root),
            teleport: self.history.uncounted_teleport(0, self.tick),
            glide: Some(self.history.glides().last())
                .filter(|glide| (1..=self.tick).contains(&glide.from)),
            guess: self.guess,
            ..EntityNotes::default()
        };
        (notes != EntityNotes::default()).then_some(notes)
    }
}

impl<'a> NoteSource<'a, '_> {
    /// The notes that go before the record of an entity's newest state, and its first state if
    /// that is to go too.
    pub fn notes(
        self,
        slot: EntitySlot,
        history: &'a EntityHistory,
    ) -> Option<(EntityNotes, Option<PastState<'a>>)> {
        let Self { peer, common, .. } = self;
        let (ack, tick) = (&peer.acks[slot], common.ended);
        let is_entering = ack.acked == 0 && peer.display.follows_ticks && !ack.has_new_audience;
        let is_young = tick <= peer.first_state_until(ack.since);
        let first = (is_entering && is_young).then(|| self.past_state(history, ack.since));
        let first = first.flatten().filter(|first| first.tick < history.newest);
        let glide = ack.paced_glide(history).unwrap_or(history.glides().last());
        let Membership { root: family, changed_at: attached_at } = history.family();
        // After a change of audience, the client also holds states from before it.
        let oldest_held = if ack.has_new_audience { ack.acked } else { ack.acked.max(ack.since) };
        let notes = EntityNotes {
            entered: is_entering.then_some(ack.since),
            has_first_state: first.is_some(),
            teleport: history.uncounted_teleport(oldest_held, history.newest),
            glide: (glide.from > ack.acked).then_some(glide),
            guess: peer.spawns.guess_of(slot.id(history.generation)).filter(|_| ack.acked == 0),
            family: (attached_at > ack.acked).then_some(family),
        };
        (notes != EntityNotes::default()).then_some((notes, first))
    }

    /// The removal of a slot's entity, for a client that needs to know when it was. `is_awaited`
    /// says that a message waits for its last state, or for that of one which leaves with it.
    pub fn departure(
        self,
        slot: EntitySlot,
        is_hidden: bool,
        is_awaited: bool,
    ) -> Option<(Departure, Option<PastState<'a>>)> {
        let Self { peer, snapshots, .. } = self;
        if !peer.needs_departures() {
            return None;
        }
        let ack = &peer.acks[slot];
        let is_wanted = match ack.last_state {
            LastState::Unneeded => is_awaited,
            LastState::Owed | LastState::Awaited => true,
            LastState::Withheld => false,
        };
        let last = is_wanted.then(|| {
            let (history, until) = snapshots.until_leaving(slot, ack, peer.slot, ack.since)?;
            let guess = peer.spawns.guess_of(slot.id(ack.generation));
            Some(PastState { guess, ..self.past_state(history, until)? })
        });
        let departure = Departure {
            tick: ack.since,
            generation: ack.generation,
            is_hidden,
            awaited: if peer.dependencies.is_idle() { 0 } else { peer.published_serial },
            last_state: last.flatten().map(|last| (last.tick, last.history.kind)),
        };
        Some((departure, last.flatten()))
    }

    /// The state that an entity had at `tick`, unless it may name an entry that the peer lacks.
    fn past_state(self, history: &'a EntityHistory, tick: u64) -> Option<PastState<'a>> {
        let (tick, words) = history.states.get(history.states.count_until(tick).checked_sub(1)?)?;
        let entries = &self.peer.entries;
        let resolves = if tick == history.newest {
            history.entries.iter().all(|&key| entries.is_settled(key))
        } else {
            let kind = self.snapshots.version.current_kind(history.kind)?;
            !self.common.kinds[kind.index()].has_handles || entries.are_all_known()
        };
        resolves.then_some(PastState { history, tick, words, guess: None })
    }
}
