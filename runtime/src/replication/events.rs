//! What a client hears about entities and tables.

use std::fmt;
use std::marker::PhantomData;

use super::changed_keys::ChangedKeys;
use super::state::StateLayout;
use super::{EntityKind, EntryId, TableId};
use crate::protocol::codec::{decode_fields, decode_key};
use crate::{Entity, EntityId, Entry, Field, Id, KeyChange, Keys, Table, Tick};

/// Something that has happened to an entity of any kind. [`Self::of`] gives the details.
///
/// Every spawn is followed by one hide or despawn. Changes that the game has not polled yet merge
/// into one event.
///
/// ```
/// # use sendtable::{Entity, EntityChange, EntityEvent};
/// # fn handle<Player: Entity + std::fmt::Debug>(event: EntityEvent) {
/// match event.of::<Player>() {
///     Some(EntityChange::Spawned { id, state }) => println!("{id:?} enters as {state:?}"),
///     Some(EntityChange::Despawned { id, last }) => println!("{id:?} ends as {last:?}"),
///     _ => {}
/// }
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntityEvent {
    pub(crate) id: EntityId,
    pub(crate) kind: EntityKind,
    pub(crate) tick: Tick,
    pub(crate) change: RawChange,
}

/// An [`EntityChange`] of any kind of entity. States are encoded fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RawChange {
    /// With its first state.
    Spawned(Vec<u8>),
    /// With the fields that differ.
    Changed(FieldSet),
    /// This client has become its owner.
    OwnershipGained,
    /// This client is no longer its owner.
    OwnershipLost,
    /// With its last state.
    Hidden(Vec<u8>),
    /// With its last state.
    Despawned(Vec<u8>),
}

impl EntityEvent {
    /// The entity.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The tick of the state that the event is about, or of a removal.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// What happened, if the entity is an `E`.
    pub fn of<E: Entity>(&self) -> Option<EntityChange<E>> {
        let id = (self.kind.index() == E::KIND as usize).then_some(Id::new(self.id))?;
        let decode = |state| decode_fields::<E::Protocol, E>(state).ok();
        Some(match &self.change {
            RawChange::Spawned(state) => EntityChange::Spawned { id, state: decode(state)? },
            RawChange::Changed(changes) => {
                EntityChange::Changed { id, fields: ChangedFields(changes.clone(), PhantomData) }
            }
            RawChange::OwnershipGained => EntityChange::OwnershipGained { id },
            RawChange::OwnershipLost => EntityChange::OwnershipLost { id },
            RawChange::Hidden(last) => EntityChange::Hidden { id, last: decode(last)? },
            RawChange::Despawned(last) => EntityChange::Despawned { id, last: decode(last)? },
        })
    }

    #[doc(hidden)]
    pub fn kind(&self) -> EntityKind {
        self.kind
    }

    #[doc(hidden)]
    pub fn raw_change(&self) -> &RawChange {
        &self.change
    }

    /// The memory that it holds besides its own.
    pub(crate) fn heap_bytes(&self) -> usize {
        match &self.change {
            RawChange::Spawned(state) | RawChange::Hidden(state) | RawChange::Despawned(state) => {
                state.len()
            }
            RawChange::Changed(changes) => changes.keys.as_ref().map_or(0, |keys| keys.bytes()),
            RawChange::OwnershipGained | RawChange::OwnershipLost => 0,
        }
    }
}

/// What has happened to an entity of kind `E`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EntityChange<E> {
    /// It has been spawned, or has come into sight.
    Spawned {
        /// The entity.
        id: Id<E>,
        /// The first state that arrived.
        state: E,
    },
    /// It has a newer state, which [`Client::get`](crate::Client::get) gives.
    Changed {
        /// The entity.
        id: Id<E>,
        /// What has changed since its last event.
        fields: ChangedFields<E>,
    },
    /// This client has become its owner. For one that is spawned owned, this follows the spawn.
    OwnershipGained {
        /// The entity.
        id: Id<E>,
    },
    /// This client is no longer its owner.
    OwnershipLost {
        /// The entity.
        id: Id<E>,
    },
    /// It has gone out of sight. It may return under the same id.
    Hidden {
        /// The entity.
        id: Id<E>,
        /// The last state that arrived.
        last: E,
    },
    /// It is gone for good, or its level or connection is.
    Despawned {
        /// The entity.
        id: Id<E>,
        /// The last state that arrived.
        last: E,
    },
}

/// A set of an entity's own fields. The first 64 take no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSet {
    first: u64,
    rest: Vec<u64>,
    keys: Option<Box<ChangedKeys>>,
    /// Whether the server has marked the change as a jump.
    pub teleported: bool,
}

impl FieldSet {
    /// Adds what differs between two states of an entity with these fields.
    #[inline]
    pub(crate) fn compare(
        &mut self,
        layout: &StateLayout,
        fields: &[sendtable_schema::Field],
        states: [&[u64]; 2],
    ) {
        layout.compare(states[0], states[1], |field| self.insert(field));
        ChangedKeys::compare(&mut self.keys, layout, fields, states);
    }

    /// The encoded keys that have changed in the map or set at this position of the declaration.
    pub fn keys(&self, field: usize) -> impl Iterator<Item = (&[u8], KeyChange)> {
        self.keys.iter().flat_map(move |keys| keys.of(field))
    }

    #[inline]
    fn insert(&mut self, field: usize) {
        let Some(word) = (field / 64).checked_sub(1) else { return self.first |= 1 << field };
        self.rest.resize(self.rest.len().max(word + 1), 0);
        self.rest[word] |= 1 << (field % 64);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.first == 0 && self.rest.is_empty() && !self.teleported
    }

    /// A bit for each field, low bit first. Those beyond the last word are not set.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        [self.first].into_iter().chain(self.rest.iter().copied())
    }

    /// Whether it holds the field at this position of the declaration.
    pub fn contains(&self, field: usize) -> bool {
        let word =
            (field / 64).checked_sub(1).map_or(Some(&self.first), |word| self.rest.get(word));
        word.is_some_and(|word| word >> (field % 64) & 1 == 1)
    }
}

/// The fields of an `E` that have changed.
#[derive(Clone)]
pub struct ChangedFields<E>(FieldSet, PhantomData<fn() -> E>);

impl<E> ChangedFields<E> {
    /// Whether a field, such as `Player::HEALTH`, has changed.
    pub fn contains(&self, field: Field<E>) -> bool {
        self.0.contains(field.index())
    }

    /// The fields that have changed, in the order of their declaration.
    pub fn iter(&self) -> impl Iterator<Item = Field<E>> {
        let fields = (0..64 * (1 + self.0.rest.len())).filter(|&field| self.0.contains(field));
        fields.map(|field| crate::protocol::handles::field(field as u32))
    }

    /// The keys that have changed in a map or a set, such as `Player::ITEMS_KEYS`, in no particular
    /// order. A key that came and went since the last event is left out.
    pub fn keys<K>(&self, keys: Keys<E, K>) -> impl Iterator<Item = (K, KeyChange)>
    where
        E: Entity,
    {
        let changed = self.0.keys(keys.field.index());
        changed.filter_map(move |(key, change)| Some((decode_key(keys, key).ok()?, change)))
    }

    /// Whether the server has called [`teleport`](crate::Server::teleport).
    pub fn is_teleport(&self) -> bool {
        self.0.teleported
    }
}

impl<E> fmt::Debug for ChangedFields<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// An entry of some table is new, or has new data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableEvent(pub(crate) EntryId);

impl TableEvent {
    #[doc(hidden)]
    pub fn entry(&self) -> EntryId {
        self.0
    }

    /// The entry, if it is one of table `T`.
    pub fn of<T: Table>(&self) -> Option<Entry<T>> {
        let EntryId { table, index, stamp, check } = self.0;
        (table == TableId(T::INDEX)).then_some(Entry::new(index, stamp).with_check(check))
    }
}
