//! The entities as of the last ended tick, in the form that the peers of one version receive.

use std::collections::BTreeMap;
use std::sync::Arc;

use sendtable_schema::Audience;
use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};

use super::Common;
use super::disposal::Disposal;
use super::peer::ack::EntityAck;
use super::store::StoredEntity;
use crate::replication::bitset::WorkSet;
use crate::replication::class::EntityClass;
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::glide::GlideHistory;
use crate::replication::sparse::Chunked;
use crate::replication::state::StateHistory;
use crate::replication::version::{Scratch, StateVersion};
use crate::replication::{EntityKind, EntitySlot, EntryKey, PeerSlot, VersionIndex, WireKind};

/// A state counts its entity's teleports modulo this.
const COUNTED_TELEPORTS: usize = 8;

/// How many entities a store that was not kept up takes in with each tick.
const CAUGHT_UP_A_TICK: usize = 2048;

/// One entity's recent states, for one audience.
#[derive(Debug, Default)]
pub(crate) struct EntityHistory {
    /// The tick of the last state, or zero if the slot is empty.
    pub newest: u64,
    pub oldest: u64,
    /// A peer that has acked no state of this tick or later may need `notes`.
    pub noted_at: u64,
    /// The table entries that the last state names.
    pub entries: Vec<EntryKey>,
    pub states: StateHistory,
    pub kind: WireKind,
    pub generation: u16,
    pub born: u64,
    owner: Option<PeerSlot>,
    notes: Option<Box<HistoryNotes>>,
}

/// What few entities have.
#[derive(Clone, Debug, Default)]
struct HistoryNotes {
    glides: GlideHistory,
    /// Those since the oldest state, and at least the last [`COUNTED_TELEPORTS`].
    teleport_ticks: Vec<u64>,
    /// The root of its family, and the tick in which that last changed.
    family: (Option<EntitySlot>, u64),
}

/// The last states of a despawned entity, for clients that display it to its end.
struct Despawned {
    tick: u64,
    histories: SlotHistories,
}

/// An entity's history for each [`Audience`] that has any members.
#[derive(Default)]
struct SlotHistories {
    shared: EntityHistory,
    /// For the team, if that gets more than others, and for the owner.
    private: [Option<Box<EntityHistory>>; 2],
}

impl SlotHistories {
    #[inline]
    fn get(&self, audience: Audience) -> Option<&EntityHistory> {
        let history = match audience {
            Audience::Others => &self.shared,
            Audience::Team => self.private[0].as_deref()?,
            Audience::Owner => self.private[1].as_deref()?,
        };
        (history.newest != 0).then_some(history)
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = (&mut EntityHistory, Audience)> {
        let private = self.private.iter_mut().zip([Audience::Team, Audience::Owner]);
        let private =
            private.filter_map(|(history, audience)| Some((history.as_deref_mut()?, audience)));
        std::iter::once((&mut self.shared, Audience::Others)).chain(private)
    }

    /// A history for another audience, which starts with this tick.
    fn branch(&self) -> Box<EntityHistory> {
        let EntityHistory { kind, generation, born, noted_at, ref notes, .. } = self.shared;
        Box::new(EntityHistory {
            kind,
            generation,
            born,
            noted_at,
            notes: notes.clone(),
            ..EntityHistory::default()
        })
    }
}

/// Only [`Self::publish`] changes what peers are sent.
pub(crate) struct SnapshotStore {
    pub index: VersionIndex,
    pub version: Arc<StateVersion>,
    /// The peers of this version. Without any, the store is not kept up.
    pub readers: usize,
    /// The slot from which it has yet to take in the entities that it missed.
    missing_from: Option<EntitySlot>,
    slots: Chunked<SlotHistories>,
    /// For each slot that has been emptied, while [`Common::keeps_last_states`].
    despawned: BTreeMap<EntitySlot, Despawned>,
    /// This version's ids of the messages that have a `timing`, as pairs of bytes.
    pub stamped_ids: Vec<u8>,
    /// The slots whose shared history grew in the last ended tick.
    pub changed: WorkSet<EntitySlot>,
    /// The same for the teams' histories, and for the owners'.
    pub changed_for_team: WorkSet<EntitySlot>,
    pub changed_for_owner: Vec<(PeerSlot, EntitySlot)>,
    scratch: Scratch,
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl SnapshotStore {
    pub fn new(index: VersionIndex, version: Arc<StateVersion>, current: &StateVersion) -> Self {
        let messages = current.schema.messages.iter().enumerate();
        let timed = messages.filter(|(_, message)| message.timing.is_some() && version.is_stateful);
        let ids = timed.filter_map(|(position, message)| match &version.translation {
            Some(translation) => translation.down.message_id(position),
            None => Some(message.id),
        });
        Self {
            stamped_ids: ids.flat_map(|id| (id as u16).to_le_bytes()).collect(),
            despawned: BTreeMap::new(),
            index,
            version,
            readers: 0,
            missing_from: Some(EntitySlot(0)),
            slots: Chunked::default(),
            changed_for_team: WorkSet::default(),
            changed: WorkSet::default(),
            changed_for_owner: Vec::new(),
            scratch: Scratch::default(),
            words: Vec::new(),
            bytes: Vec::new(),
        }
    }

    #[inline]
    pub fn history(&self, slot: EntitySlot, audience: Audience) -> Option<&EntityHistory> {
        self.slots.get(slot.index())?.get(audience)
    }

    /// A team that gets no more of an entity than others shares their history.
    #[inline]
    pub fn nearest_audience(&self, slot: EntitySlot, audience: Audience) -> Audience {
        let is_shared = audience == Audience::Team && self.history(slot, audience).is_none();
        if is_shared { Audience::Others } else { audience }
    }

    /// The history of an entity that left the sight of `peer` in `tick`, and the last tick of it
    /// that the peer may see.
    pub fn until_leaving(
        &self,
        slot: EntitySlot,
        ack: &EntityAck,
        peer: PeerSlot,
        tick: u64,
    ) -> Option<(&EntityHistory, u64)> {
        let present = self.slots.get(slot.index()).filter(|it| it.shared.newest != 0);
        let (histories, until) = match (present, self.despawned.get(&slot)) {
            (Some(present), _) => (present, tick - 1),
            (None, Some(it)) => (&it.histories, tick - u64::from(it.tick != tick)),
            (None, None) => return None,
        };
        // A private history that began since then is another owner's or another team's.
        let is_own = |history: &&EntityHistory| match ack.audience {
            Audience::Owner => histories.shared.owner == Some(peer),
            _ => history.oldest < tick,
        };
        let history = histories.get(ack.audience).filter(is_own).unwrap_or(&histories.shared);
        (history.generation == ack.generation).then_some((history, until))
    }

    /// Whether it has every entity.
    pub fn is_complete(&self) -> bool {
        self.missing_from.is_none()
    }

    /// Forgets every entity, as the game has.
    pub fn leave_level(&mut self, disposal: &mut Disposal) {
        self.clear(disposal);
        self.missing_from.take_if(|_| self.readers > 0);
    }

    /// Forgets every entity.
    pub fn clear(&mut self, disposal: &mut Disposal) {
        disposal.add(std::mem::take(&mut self.slots).into_pages(), 2 * 64);
        disposal.add(std::mem::take(&mut self.despawned).into_iter(), 2);
        self.missing_from = Some(EntitySlot(0));
    }

    /// Takes in the changes of the tick that is ending. `reads` says whether a peer speaks this
    /// version.
    pub fn publish(&mut self, common: &Common, reads: impl Fn(PeerSlot) -> bool) {
        self.changed.clear();
        self.changed_for_team.clear();
        self.changed_for_owner.clear();
        if self.readers == 0 {
            return;
        }
        let store = &common.store;
        for (id, entity) in &store.named_and_despawned {
            self.publish_slot(EntitySlot::of(*id), Some((id.generation(), entity)), common, &reads);
        }
        store
            .changed
            .iter()
            .for_each(|slot| self.publish_slot(slot, store.at(slot), common, &reads));
        for _ in 0..CAUGHT_UP_A_TICK {
            let next = self.missing_from.and_then(|from| store.occupied.next(from));
            self.missing_from = next.map(EntitySlot::next);
            let Some(slot) = next else { return };
            for &member in store.relatives(&slot) {
                if self.history(member, Audience::Others).is_none() {
                    self.publish_slot(member, store.at(member), common, &reads);
                }
            }
        }
    }

    fn publish_slot(
        &mut self,
        slot: EntitySlot,
        found: Option<(u16, &StoredEntity)>,
        common: &Common,
        reads: impl Fn(PeerSlot) -> bool,
    ) {
        if slot.0 >= self.version.schema.max_entities {
            return;
        }
        let histories = self.slots.make(slot.index());
        let (Some((generation, entity)), Some(kind)) =
            (found, found.and_then(|(_, entity)| self.version.wire_kind(entity.kind)))
        else {
            let mut histories = std::mem::take(histories);
            if common.keeps_last_states && histories.shared.newest != 0 {
                histories
                    .iter_mut()
                    .for_each(|(history, _)| history.states = history.states.tail(2));
                self.despawned.insert(slot, Despawned { tick: common.tick, histories });
            }
            return;
        };
        if histories.shared.born != entity.born {
            let shared =
                EntityHistory { kind, generation, born: entity.born, ..EntityHistory::default() };
            *histories = SlotHistories { shared, ..SlotHistories::default() };
            self.despawned.remove(&slot);
        }

        // A client knows a state by its tick. So that it never holds two audiences' states under one
        // tick, and always takes its new one for the later, all histories gain a state when a peer
        // may have changed its audience.
        let (owner, traits) =
            (entity.owner.filter(|&peer| reads(peer)), &common.kinds[entity.kind.index()]);
        let mut is_forced = std::mem::replace(&mut histories.shared.owner, owner) != owner;
        if is_forced {
            histories.private[1] = owner.map(|_| histories.branch());
        }
        if traits.has_team_fields {
            let kept = histories.private[0].take();
            histories.private[0] = entity.team.map(|_| kept.unwrap_or_else(|| histories.branch()));
            is_forced |= entity.regrouped_at == common.tick;
        }

        let current = &common.current;
        for (history, audience) in histories.iter_mut() {
            let (version, scratch, state) = (&self.version, &mut self.scratch, &mut self.words);
            if version
                .downgrade_entity(
                    current,
                    entity.kind,
                    &entity.state,
                    audience.into(),
                    scratch,
                    state,
                )
                .is_none()
            {
                tracing::warn!(slot = slot.0, "an entity does not fit an older version");
                continue;
            }
            if !history.advance(version.class(kind), state, entity, is_forced, common) {
                continue;
            }
            if traits.has_handles {
                let layout = &current.class(entity.kind.untranslated()).layout;
                layout.unflatten(&entity.state, &mut self.bytes);
                history.list_entries(entity.kind, &self.bytes, common);
            }
            match audience {
                Audience::Others => self.changed.insert(slot),
                Audience::Team => self.changed_for_team.insert(slot),
                Audience::Owner => self.changed_for_owner.extend(owner.map(|peer| (peer, slot))),
            }
        }
    }
}

impl EntityHistory {
    /// The root of its family, and the tick in which that last changed.
    pub fn family(&self) -> (Option<EntitySlot>, u64) {
        self.notes.as_ref().map_or((None, 0), |notes| notes.family)
    }
    pub fn glides(&self) -> &GlideHistory {
        self.notes.as_ref().map_or(GlideHistory::NONE, |notes| &notes.glides)
    }

    pub fn teleport_ticks(&self) -> &[u64] {
        self.notes.as_ref().map_or(&[], |notes| &notes.teleport_ticks)
    }

    /// The tick of the last teleport up to `until`, if a state of `since` or later could count as
    /// many as the one of `until`.
    pub fn uncounted_teleport(&self, since: u64, until: u64) -> Option<u64> {
        let ticks = self.teleport_ticks();
        let ticks = &ticks[..ticks.partition_point(|&tick| tick <= until)];
        let ticks = ticks.last_chunk::<COUNTED_TELEPORTS>()?;
        (ticks[0] > since).then_some(ticks[COUNTED_TELEPORTS - 1])
    }

    #[cold]
    fn take_notes(&mut self, entity: &StoredEntity, glide_ticks: u8, tick: u64) {
        let HistoryNotes { glides, teleport_ticks, family } =
            &mut **self.notes.get_or_insert_default();
        if family.0 != entity.family {
            *family = (entity.family, tick);
        }
        if let Some(change) = glides.change_to(glide_ticks, tick) {
            glides.insert(change, self.states.tick(0));
        }
        if entity.teleported_at == tick {
            teleport_ticks.push(tick);
            let old = teleport_ticks.partition_point(|&tick| tick <= self.oldest);
            teleport_ticks.drain(..old.min(teleport_ticks.len().saturating_sub(COUNTED_TELEPORTS)));
        }
        let counted = teleport_ticks.last_chunk::<COUNTED_TELEPORTS>();
        self.noted_at = glides.last().from.max(family.1).max(counted.map_or(0, |ticks| ticks[0]));
    }

    /// Adds `state` as this tick's, unless it is the last one again and nothing forces it.
    fn advance(
        &mut self,
        class: &EntityClass,
        state: &mut [u64],
        entity: &StoredEntity,
        is_forced: bool,
        common: &Common,
    ) -> bool {
        let (tick, glide_ticks) = (common.tick, common.store.glide(entity));
        let is_noted = glide_ticks != self.glides().last().ticks
            || entity.family != self.family().0
            || entity.teleported_at == tick;
        if is_noted {
            self.take_notes(entity, glide_ticks, tick);
        }
        let is_forced = is_forced || is_noted || entity.forced_at == tick;
        let kept_ticks = u64::from(common.settings.history_ticks) + self.glides().longest();
        let kept_ticks = kept_ticks.min(MAX_HISTORY_TICKS.into());
        class.teleports.set(state, entity.teleports.into());
        if let Some((last_tick, last)) = self.states.newest()
            && !class.follow(state, last, tick - last_tick)
            && !is_forced
        {
            return false;
        }
        self.states.insert(tick, state);
        while self.states.tick(1).is_some_and(|next| next + kept_ticks <= tick) {
            self.states.forget_oldest();
        }
        (self.newest, self.oldest) = (tick, self.states.tick(0).unwrap_or(tick));
        true
    }

    fn list_entries(&mut self, kind: EntityKind, bytes: &[u8], common: &Common) {
        self.entries.clear();
        let fields = &common.current.schema.entities[kind.index()].fields;
        // The bytes came from a state, so they have the right lengths.
        _ = dynamic::scan_handles(&mut BitReader::new(bytes), fields, &mut |handle| {
            if let Handle::Entry { table, index, stamp } = handle {
                self.entries.extend(common.tables.resolve_by_name(table, index, stamp));
            }
        });
    }
}
