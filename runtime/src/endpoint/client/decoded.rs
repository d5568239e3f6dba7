//! The states that a client has decoded, so that none is decoded twice.

use smallvec::SmallVec;

use super::ClientEndpoint;
use crate::replication::{EntityKind, HeldState, ReadBuffers, ShownEntity, Sparse};
use crate::{EntityId, Tick};

/// The most that are kept of one slot: those from the display time to the newest.
const MAX_STATES: usize = 32;

/// Which of an entity's states to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// As [`ClientEndpoint::get`].
    Newest,
    /// As [`ClientEndpoint::interpolated`].
    Interpolated,
}

/// Turns the encoded fields of one kind of entity into a language's own form.
pub trait StateDecoder {
    /// That form.
    type State;

    /// The kind.
    fn kind(&self) -> EntityKind;

    /// `None` if a value is outside what the schema allows.
    fn decode(&mut self, fields: &[u8]) -> Option<Self::State>;
}

/// An entity's stay, and a tick of that.
type StateKey = (u64, u64);

/// Where to find what has been read of an entity, until the next read.
#[derive(Clone, Copy)]
pub struct Found {
    /// The entity.
    pub id: EntityId,
    /// The tick of its earlier state.
    pub tick: Tick,
    /// Positions among its slot's states.
    from: u8,
    toward: Option<(u8, f32)>,
}

struct SlotStates<T> {
    /// In no order. A game that only interpolates needs two.
    states: SmallVec<[(StateKey, T); 2]>,
    /// If the game interpolates it, the earliest tick that the display still needs.
    shown_from: Option<u64>,
}

impl<T> Default for SlotStates<T> {
    fn default() -> Self {
        Self { states: SmallVec::new(), shown_from: None }
    }
}

impl<T> SlotStates<T> {
    /// Finds or decodes a state. It may take the place of one from before `needed_from`.
    #[inline(always)]
    fn load(
        &mut self,
        stay: u64,
        state: HeldState<'_>,
        needed_from: u64,
        decode: &mut impl FnMut(HeldState<'_>) -> Option<T>,
    ) -> Option<u8> {
        let found = self.states.iter().position(|(key, _)| *key == (stay, state.tick));
        let insert = || Some(self.insert((stay, state.tick), decode(state)?, needed_from));
        Some(found.or_else(insert)? as u8)
    }

    #[inline]
    fn insert(&mut self, key: StateKey, state: T, needed_from: u64) -> usize {
        let spent = self.states.iter().position(|(old, _)| old.0 == key.0 && old.1 < needed_from);
        match spent {
            Some(spent) => self.states[spent] = (key, state),
            None => self.states.push((key, state)),
        }
        spent.unwrap_or(self.states.len() - 1)
    }
}

/// The decoded states of one kind.
pub struct DecodedStates<T> {
    slots: Sparse<SlotStates<T>>,
    found: Vec<Found>,
}

impl<T> Default for DecodedStates<T> {
    fn default() -> Self {
        Self { slots: Sparse::default(), found: Vec::new() }
    }
}

impl<T> DecodedStates<T> {
    /// Decodes what it lacks of an entity. `None` if the client has none of that kind to show.
    #[inline]
    pub fn find(
        &mut self,
        client: &ClientEndpoint,
        id: EntityId,
        reading: Reading,
        decoder: &mut impl StateDecoder<State = T>,
    ) -> Option<Found> {
        let kind = decoder.kind();
        ReadBuffers::with(|buffers| {
            self.find_with(client, id, kind, reading, &mut |it| decoder.decode(it.fields(buffers)?))
        })
    }

    /// Finds every entity of the kind, for [`Self::found`].
    pub fn find_all(
        &mut self,
        client: &ClientEndpoint,
        reading: Reading,
        decoder: &mut impl StateDecoder<State = T>,
    ) {
        let kind = decoder.kind();
        self.found.clear();
        ReadBuffers::with(|buffers| {
            let mut decode = |state: HeldState<'_>| decoder.decode(state.fields(buffers)?);
            client.ids(kind).for_each(|id| {
                let found = self.find_with(client, id, kind, reading, &mut decode);
                self.found.extend(found);
            });
        });
    }

    /// What the last [`Self::find_all`] found.
    pub fn found(&self) -> &[Found] {
        &self.found
    }

    /// The earlier state, and any later one with the fraction of the way to it.
    #[inline]
    pub fn states(&self, Found { id, from, toward, .. }: Found) -> Option<(&T, Option<(&T, f32)>)> {
        let states = &self.slots.get(id.slot() as usize)?.states[..];
        let toward = toward.and_then(|(to, t)| Some((&states.get(usize::from(to))?.1, t)));
        Some((&states.get(usize::from(from))?.1, toward))
    }

    /// Frees the states of an entity that has gone.
    pub fn forget(&mut self, id: EntityId) {
        self.slots.remove(id.slot() as usize);
    }

    #[inline]
    fn find_with(
        &mut self,
        client: &ClientEndpoint,
        id: EntityId,
        kind: EntityKind,
        reading: Reading,
        decode: &mut impl FnMut(HeldState<'_>) -> Option<T>,
    ) -> Option<Found> {
        if reading == Reading::Interpolated {
            let shown = client.world.shown(id).filter(|shown| shown.kind == kind)?;
            if let Some(found) = self.load(id, shown, reading, decode) {
                return Some(found);
            }
        }
        let newest = client.world.newest(id).filter(|newest| newest.kind == kind)?;
        self.load(id, newest, Reading::Newest, decode)
    }

    #[inline(always)]
    fn load(
        &mut self,
        id: EntityId,
        ShownEntity { stay, from, toward, .. }: ShownEntity<'_>,
        reading: Reading,
        decode: &mut impl FnMut(HeldState<'_>) -> Option<T>,
    ) -> Option<Found> {
        let slot = self.slots.make(id.slot() as usize);
        if slot.states.len() >= MAX_STATES {
            *slot = SlotStates::default();
        }
        if reading == Reading::Interpolated {
            slot.shown_from = Some(toward.map_or(from.tick, |(to, _)| to.tick.min(from.tick)));
        }
        let needed_from = slot.shown_from.unwrap_or(from.tick);
        let (tick, from) = (Tick(from.tick), slot.load(stay, from, needed_from, decode)?);
        let toward = match toward {
            Some((to, fraction)) => Some((slot.load(stay, to, needed_from, decode)?, fraction)),
            None => None,
        };
        Some(Found { id, tick, from, toward })
    }
}
