//! The entities as of the last ended tick, in the form that the peers of one version receive.

use std::collections::BTreeMap;
use std::sync::Arc;

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};

use super::Common;
use super::store::StoredEntity;
use crate::replication::bitset::WorkSet;
use crate::replication::class::{EntityClass, REST_TICKS, Viewer};
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::glide::GlideHistory;
use crate::replication::state::StateHistory;
use crate::replication::version::{Scratch, StateVersion};
use crate::replication::{EntityKind, EntitySlot, EntryKey, PeerSlot, VersionIndex, WireKind};

/// A state counts its entity's teleports modulo this.
const COUNTED_TELEPORTS: usize = 8;

/// One entity's recent states, for its owner or for everyone else.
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
}

/// The last states of a despawned entity, for clients that display it to its end.
struct Despawned {
    tick: u64,
    shared: EntityHistory,
    owned: Option<Box<EntityHistory>>,
}

/// Only [`Self::publish`] changes what peers are sent.
pub(crate) struct SnapshotStore {
    pub index: VersionIndex,
    pub version: Arc<StateVersion>,
    /// The peers of this version. Without any, the store is not kept up.
    pub readers: usize,
    is_current: bool,
    /// By slot: the histories for all peers but the owner, and those for the owner.
    shared: Vec<EntityHistory>,
    owned: Vec<Option<Box<EntityHistory>>>,
    /// For each slot that has been emptied, while [`Common::keeps_last_states`].
    despawned: BTreeMap<EntitySlot, Despawned>,
    /// This version's ids of the messages that have a `timing`, as pairs of bytes.
    pub stamped_ids: Vec<u8>,
    /// The slots whose shared history grew in the last ended tick.
    pub changed: WorkSet<EntitySlot>,
    /// The same for the owners' histories.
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
            is_current: false,
            shared: Vec::new(),
            owned: Vec::new(),
            changed: WorkSet::default(),
            changed_for_owner: Vec::new(),
            scratch: Scratch::default(),
            words: Vec::new(),
            bytes: Vec::new(),
        }
    }

    #[inline]
    pub fn history(&self, slot: EntitySlot, is_owned: bool) -> Option<&EntityHistory> {
        let history = match is_owned {
            true => self.owned.get(slot.index())?.as_deref()?,
            false => self.shared.get(slot.index())?,
        };
        (history.newest != 0).then_some(history)
    }

    /// The history of an entity that left a peer's sight in `tick`, and the last tick of it that the
    /// peer may see. `owner` is that peer, if it was the owner.
    pub fn until_leaving(
        &self,
        slot: EntitySlot,
        generation: u16,
        owner: Option<PeerSlot>,
        tick: u64,
    ) -> Option<(&EntityHistory, u64)> {
        let (shared, owned, until) = match (self.history(slot, false), self.despawned.get(&slot)) {
            (Some(shared), _) => (shared, self.history(slot, true), tick - 1),
            (None, Some(it)) => {
                (&it.shared, it.owned.as_deref(), tick - u64::from(it.tick != tick))
            }
            (None, None) => return None,
        };
        let history = owned.filter(|_| owner.is_some() && shared.owner == owner).unwrap_or(shared);
        (history.generation == generation).then_some((history, until))
    }

    /// No slot from here on has a history.
    pub fn slot_count(&self) -> usize {
        self.shared.len()
    }

    /// Takes in the changes of the tick that is ending. `reads` says whether a peer speaks this
    /// version.
    pub fn publish(&mut self, common: &Common, reads: impl Fn(PeerSlot) -> bool) {
        self.changed.clear();
        self.changed_for_owner.clear();
        if self.readers == 0 {
            (self.shared, self.owned) = (Vec::new(), Vec::new());
            self.despawned.clear();
        } else if self.is_current {
            for (id, entity) in &common.store.named_and_despawned {
                let found = Some((id.generation(), entity));
                self.publish_slot(EntitySlot::of(*id), found, common, &reads);
            }
            common
                .store
                .changed
                .iter()
                .for_each(|slot| self.publish_slot(slot, common.store.at(slot), common, &reads));
        } else {
            common
                .store
                .slots()
                .for_each(|slot| self.publish_slot(slot, common.store.at(slot), common, &reads));
        }
        self.is_current = self.readers > 0;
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
        if self.shared.len() <= slot.index() {
            self.shared.resize_with(slot.index() + 1, EntityHistory::default);
            self.owned.resize_with(slot.index() + 1, || None);
        }
        let (shared, owned) = (&mut self.shared[slot.index()], &mut self.owned[slot.index()]);
        let (Some((generation, entity)), Some(kind)) =
            (found, found.and_then(|(_, entity)| self.version.wire_kind(entity.kind)))
        else {
            let (mut shared, mut owned) = (std::mem::take(shared), owned.take());
            if common.keeps_last_states && shared.newest != 0 {
                for history in std::iter::once(&mut shared).chain(owned.as_deref_mut()) {
                    history.states = history.states.tail(2);
                }
                self.despawned.insert(slot, Despawned { tick: common.tick, shared, owned });
            }
            return;
        };
        let fresh =
            || EntityHistory { kind, generation, born: entity.born, ..EntityHistory::default() };
        if shared.born != entity.born {
            (*shared, *owned) = (fresh(), None);
            self.despawned.remove(&slot);
        }
        // A client knows a state by its tick. So that it never holds the owner's and the shared
        // state under one tick, and always takes its new one for the later, both histories gain a
        // state when the owner changes.
        let owner = entity.owner.filter(|&peer| reads(peer));
        let has_new_owner = std::mem::replace(&mut shared.owner, owner) != owner;
        if has_new_owner {
            *owned = owner.map(|_| {
                Box::new(EntityHistory {
                    noted_at: shared.noted_at,
                    notes: shared.notes.clone(),
                    ..fresh()
                })
            });
        }

        let current = &common.current;
        for (history, viewer) in
            [(Some(shared), Viewer::Other), (owned.as_deref_mut(), Viewer::Owner)]
        {
            let Some(history) = history else { continue };
            let (version, scratch, state) = (&self.version, &mut self.scratch, &mut self.words);
            if version
                .downgrade_entity(current, entity.kind, &entity.state, viewer, scratch, state)
                .is_none()
            {
                tracing::warn!(slot = slot.0, "an entity does not fit an older version");
                continue;
            }
            if !history.advance(version.class(kind), state, entity, has_new_owner, common) {
                continue;
            }
            if common.kind_has_handles[entity.kind.index()] {
                let layout = &current.class(entity.kind.untranslated()).layout;
                layout.unflatten(&entity.state, &mut self.bytes);
                history.list_entries(entity.kind, &self.bytes, common);
            }
            match owner.filter(|_| viewer == Viewer::Owner) {
                Some(peer) => self.changed_for_owner.push((peer, slot)),
                None => self.changed.insert(slot),
            }
        }
    }
}

impl EntityHistory {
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
    fn take_notes(&mut self, entity: &StoredEntity, tick: u64) {
        let HistoryNotes { glides, teleport_ticks } = &mut **self.notes.get_or_insert_default();
        if let Some(change) = glides.change_to(entity.glide(), tick) {
            glides.insert(change, self.states.tick(0));
        }
        if entity.teleported_at == tick {
            teleport_ticks.push(tick);
            let old = teleport_ticks.partition_point(|&tick| tick <= self.oldest);
            teleport_ticks.drain(..old.min(teleport_ticks.len().saturating_sub(COUNTED_TELEPORTS)));
        }
        let counted = teleport_ticks.last_chunk::<COUNTED_TELEPORTS>();
        self.noted_at = glides.last().from.max(counted.map_or(0, |ticks| ticks[0]));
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
        let tick = common.tick;
        let is_noted = entity.glide() != self.glides().last().ticks || entity.teleported_at == tick;
        if is_noted {
            self.take_notes(entity, tick);
        }
        let is_forced = is_forced || is_noted || entity.displayed_at == tick;
        let kept_ticks = u64::from(common.settings.history_ticks) + self.glides().longest();
        let kept_ticks = kept_ticks.min(MAX_HISTORY_TICKS.into());
        class.teleports.set(state, entity.teleports.into());
        if let Some((last_tick, last)) = self.states.newest() {
            class.rested.set(state, class.rested.get(last));
            if state == last && !is_forced {
                return false;
            }
            class.rested.set(state, (tick - last_tick > REST_TICKS).into());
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
