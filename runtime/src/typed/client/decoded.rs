//! The states that a client has decoded, so that none is decoded twice.

use std::any::Any;
use std::borrow::Cow;

use smallvec::SmallVec;

use crate::endpoint::ClientEndpoint;
use crate::protocol::codec::decode_fields;
use crate::replication::{EntityKind, HeldState, ReadBuffers, ShownEntity, Sparse};
use crate::typed::convert::kind;
use crate::{Entity, EntityId, Id, Tick};

/// The most that are kept of one slot: those from the display time to the newest.
const MAX_STATES: usize = 32;

/// Which of an entity's states to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Newest,
    Interpolated,
}

/// An entity's stay, and a tick of that.
type StateKey = (u64, u64);

/// Where to find what has been read of an entity.
#[derive(Clone, Copy)]
pub(super) struct Found {
    id: EntityId,
    pub tick: Tick,
    /// Positions among its slot's states.
    from: u8,
    toward: Option<(u8, f32)>,
}

struct SlotStates<E> {
    /// In no order. A game that only interpolates needs two.
    states: SmallVec<[(StateKey, E); 2]>,
    /// If the game interpolates it, the earliest tick that the display still needs.
    shown_from: Option<u64>,
}

impl<E> Default for SlotStates<E> {
    fn default() -> Self {
        Self { states: SmallVec::new(), shown_from: None }
    }
}

impl<E: Entity> SlotStates<E> {
    /// Finds or decodes a state. It may take the place of one from before `needed_from`.
    #[inline(always)]
    fn load(
        &mut self,
        stay: u64,
        state: HeldState<'_>,
        needed_from: u64,
        buffers: &mut ReadBuffers,
    ) -> Option<u8> {
        let found = self.states.iter().position(|(key, _)| *key == (stay, state.tick));
        Some(found.or_else(|| self.decode(stay, state, needed_from, buffers))? as u8)
    }

    #[inline]
    fn decode(
        &mut self,
        stay: u64,
        state: HeldState<'_>,
        needed_from: u64,
        buffers: &mut ReadBuffers,
    ) -> Option<usize> {
        let new =
            ((stay, state.tick), decode_fields::<E::Protocol, E>(state.fields(buffers)?).ok()?);
        let spent = self.states.iter().position(|(key, _)| key.0 == stay && key.1 < needed_from);
        match spent {
            Some(spent) => self.states[spent] = new,
            None => self.states.push(new),
        }
        spent.or(Some(self.states.len() - 1))
    }
}

/// The states of one kind.
pub(super) struct Decoded<E> {
    slots: Sparse<SlotStates<E>>,
    /// Kept for its memory.
    found: Vec<Found>,
}

impl<E: Entity> Decoded<E> {
    /// Decodes what it lacks of an entity. `None` if the client has no such `E` to show.
    #[inline]
    pub fn find(
        &mut self,
        endpoint: &ClientEndpoint,
        id: EntityId,
        reading: Reading,
        buffers: &mut ReadBuffers,
    ) -> Option<Found> {
        if reading == Reading::Interpolated
            && let Some(found) = self.load(id, endpoint.shown(id)?, reading, buffers)
        {
            return Some(found);
        }
        self.load(id, endpoint.newest(id)?, Reading::Newest, buffers)
    }

    /// Finds every `E`, for [`Self::visit_found`].
    pub fn find_all(&mut self, endpoint: &ClientEndpoint, reading: Reading) {
        self.found.clear();
        ReadBuffers::with(|buffers| {
            endpoint.ids(kind::<E>()).for_each(|id| {
                let found = self.find(endpoint, id, reading, buffers);
                self.found.extend(found);
            });
        });
    }

    pub fn visit_found(&self, mut visit: impl FnMut(Id<E>, Cow<'_, E>)) {
        for &found in &self.found {
            self.state(found).into_iter().for_each(|state| visit(Id::new(found.id), state));
        }
    }

    #[inline]
    pub fn state(&self, Found { id, from, toward, .. }: Found) -> Option<Cow<'_, E>> {
        let states = &self.slots.get(id.slot() as usize)?.states[..];
        let mut state = Cow::Borrowed(&states.get(usize::from(from))?.1);
        if let Some((to, fraction)) = toward {
            state.to_mut().blend(&states.get(usize::from(to))?.1, fraction);
        }
        Some(state)
    }

    #[inline(always)]
    fn load(
        &mut self,
        id: EntityId,
        shown: ShownEntity<'_>,
        reading: Reading,
        buffers: &mut ReadBuffers,
    ) -> Option<Found> {
        let ShownEntity { kind: found, stay, from, toward } = shown;
        if found != kind::<E>() {
            return None;
        }
        let slot = self.slots.make(id.slot() as usize);
        if slot.states.len() >= MAX_STATES {
            *slot = SlotStates::default();
        }
        if reading == Reading::Interpolated {
            slot.shown_from = Some(toward.map_or(from.tick, |(to, _)| to.tick.min(from.tick)));
        }
        let needed_from = slot.shown_from.unwrap_or(from.tick);
        let (tick, from) = (Tick(from.tick), slot.load(stay, from, needed_from, buffers)?);
        let toward = match toward {
            Some((to, fraction)) => Some((slot.load(stay, to, needed_from, buffers)?, fraction)),
            None => None,
        };
        Some(Found { id, tick, from, toward })
    }
}

trait AnyDecoded: Any + Send {
    fn forget(&mut self, id: EntityId);
}

impl<E: Entity> AnyDecoded for Decoded<E> {
    fn forget(&mut self, id: EntityId) {
        self.slots.remove(id.slot() as usize);
    }
}

/// By kind.
#[derive(Default)]
pub(in crate::typed) struct DecodedStates(Vec<Option<Box<dyn AnyDecoded>>>);

impl DecodedStates {
    /// Lends a kind's states until [`Self::put_back`]. Whoever asks meanwhile starts afresh.
    #[inline]
    pub(super) fn take<E: Entity>(&mut self) -> Box<Decoded<E>> {
        let kept: Option<Box<dyn Any>> =
            self.0.get_mut(E::KIND as usize).and_then(|it| Some(it.take()? as _));
        let fresh = || Box::new(Decoded { slots: Sparse::default(), found: Vec::new() });
        kept.and_then(|kept| kept.downcast().ok()).unwrap_or_else(fresh)
    }

    #[inline]
    pub(super) fn put_back<E: Entity>(&mut self, decoded: Box<Decoded<E>>) {
        self.0.resize_with(self.0.len().max(E::KIND as usize + 1), || None);
        self.0[E::KIND as usize] = Some(decoded);
    }

    /// Frees the states of an entity that has gone.
    pub(super) fn forget(&mut self, kind: EntityKind, id: EntityId) {
        self.0.get_mut(kind.index()).into_iter().flatten().for_each(|decoded| decoded.forget(id));
    }
}
