//! A client's decoded states, as the game's own types.

use std::any::Any;
use std::borrow::Cow;
use std::marker::PhantomData;

use crate::endpoint::{DecodedStates, Found, StateDecoder};
use crate::protocol::codec::decode_fields;
use crate::replication::EntityKind;
use crate::typed::convert::kind;
use crate::{Entity, EntityId};

pub(super) struct Decoder<E>(pub PhantomData<E>);

impl<E: Entity> StateDecoder for Decoder<E> {
    type State = E;

    #[inline]
    fn kind(&self) -> EntityKind {
        kind::<E>()
    }

    #[inline]
    fn decode(&mut self, fields: &[u8]) -> Option<E> {
        decode_fields::<E::Protocol, E>(fields).ok()
    }
}

#[inline]
pub(super) fn blended<E: Entity>(decoded: &DecodedStates<E>, found: Found) -> Option<Cow<'_, E>> {
    let (from, toward) = decoded.states(found)?;
    let mut state = Cow::Borrowed(from);
    if let Some((to, fraction)) = toward {
        state.to_mut().blend(to, fraction);
    }
    Some(state)
}

trait AnyDecoded: Any + Send {
    fn forget(&mut self, id: EntityId);
}

impl<E: Entity> AnyDecoded for DecodedStates<E> {
    fn forget(&mut self, id: EntityId) {
        self.forget(id);
    }
}

#[derive(Default)]
pub(in crate::typed) struct DecodedKinds(Vec<Option<Box<dyn AnyDecoded>>>);

impl DecodedKinds {
    /// Lends a kind's states until [`Self::put_back`]. Whoever asks meanwhile starts afresh.
    #[inline]
    pub(super) fn take<E: Entity>(&mut self) -> Box<DecodedStates<E>> {
        let kept: Option<Box<dyn Any>> =
            self.0.get_mut(E::KIND as usize).and_then(|it| Some(it.take()? as _));
        kept.and_then(|kept| kept.downcast().ok()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn put_back<E: Entity>(&mut self, decoded: Box<DecodedStates<E>>) {
        self.0.resize_with(self.0.len().max(E::KIND as usize + 1), || None);
        self.0[E::KIND as usize] = Some(decoded);
    }

    /// Frees the states of an entity that has gone.
    pub(super) fn forget(&mut self, kind: EntityKind, id: EntityId) {
        self.0.get_mut(kind.index()).into_iter().flatten().for_each(|decoded| decoded.forget(id));
    }
}
