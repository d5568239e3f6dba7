//! Between a game's types and the numbers and bytes of the untyped endpoints.

use crate::endpoint::{DisplayedState, EncodedState};
use crate::protocol::codec::decode_fields;
use crate::replication::{EntityKind, EntryId, TableId};
use crate::{Codec, Entity, EntityId, Entry, Id, Input, Table};

pub(super) fn kind<E: Entity>() -> EntityKind {
    EntityKind(E::KIND)
}

pub(super) fn table<T: Table>() -> TableId {
    TableId(T::INDEX)
}

pub(super) fn entry_id<T: Table>(entry: Entry<T>) -> EntryId {
    EntryId {
        table: table::<T>(),
        index: entry.index(),
        stamp: entry.stamp(),
        check: entry.check(),
    }
}

pub(super) fn typed_entry<T>(entry: EntryId) -> Entry<T> {
    Entry::new(entry.index, entry.stamp).with_check(entry.check)
}

pub(super) fn with_typed_ids<E>(entities: impl Iterator<Item = (EntityId, E)>) -> Vec<(Id<E>, E)> {
    entities.map(|(id, state)| (Id::new(id), state)).collect()
}

/// The item of an iterator that has exactly one.
pub(super) fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

#[inline]
pub(super) fn decode_message<M: Codec>(bytes: &[u8]) -> Option<M> {
    M::decode(bytes).map_err(|error| tracing::debug!(%error, "dropped a message")).ok()
}

pub(super) fn decode_input<I: Input>(fields: &[u8]) -> Option<I> {
    decode_fields::<I::Protocol, I>(fields).ok()
}

/// `None` also if the entity is not an `E`.
pub(super) fn decode_state<E: Entity>(state: EncodedState<'_>) -> Option<E> {
    decode_entity(state.kind, state.fields)
}

/// Decodes both states and blends them. `None` also if the entity is not an `E`.
pub(super) fn decode_displayed<E: Entity>(displayed: DisplayedState<'_>) -> Option<E> {
    let mut state: E = decode_entity(displayed.kind, displayed.from)?;
    if let Some(to) = displayed.to {
        state.blend(&decode_entity(displayed.kind, to)?, displayed.fraction);
    }
    Some(state)
}

fn decode_entity<E: Entity>(found: EntityKind, fields: &[u8]) -> Option<E> {
    (found == kind::<E>()).then(|| decode_fields::<E::Protocol, E>(fields).ok())?
}
