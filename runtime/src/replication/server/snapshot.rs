//! The entities as of the last ended tick, in the form that the peers of one version receive.

use std::collections::BTreeMap;
use std::sync::Arc;

use sendtable_schema::Audience;

use super::Common;
use super::disposal::Disposal;
use super::history::EntityHistory;
use super::peer::ack::EntityAck;
use super::store::StoredEntity;
use crate::replication::bitset::WorkSet;
use crate::replication::sparse::Chunked;
use crate::replication::version::{Scratch, StateVersion};
use crate::replication::{EntitySlot, PeerSlot, VersionIndex};

/// How many entities a store that was not kept up takes in with each tick.
const CAUGHT_UP_A_TICK: usize = 2048;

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
        // A private history that began since then is another owner's or another team's, or at
        // least lacks the state in which the entity left.
        let is_own = |history: &&EntityHistory| {
            history.oldest < tick
                && (ack.audience != Audience::Owner || histories.shared.owner == Some(peer))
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
            let shared = EntityHistory::new(kind, generation, entity.born);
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
            histories.private[1] = owner.map(|_| histories.shared.branch());
        }
        if traits.has_team_fields {
            let kept = histories.private[0].take();
            histories.private[0] =
                entity.team.map(|_| kept.unwrap_or_else(|| histories.shared.branch()));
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
