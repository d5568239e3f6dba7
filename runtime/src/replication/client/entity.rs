//! One entity on a client, and the events that its states give rise to.

use std::sync::Arc;

use super::events::{ClientWorldEvent, EventQueue, QueuedEvent};
use crate::replication::class::Recipient;
use crate::replication::display::{Blend, HeldStates};
use crate::replication::events::{FieldSet, RawChange};
use crate::replication::glide::GlideHistory;
use crate::replication::state::StateHistory;
use crate::replication::version::{ReadBuffers, Scratch, StateVersion};
use crate::replication::{EntityEvent, EntityKind, EntitySlot, WireKind};
use crate::{EntityId, Tick};

/// One stay of an entity in a client's sight.
#[derive(Clone, Debug, Default)]
pub(super) struct ClientEntity {
    /// No other stay on this client has the same number.
    pub stay: u64,
    pub generation: u16,
    pub kind: WireKind,
    pub history: StateHistory,
    /// The last input that the newest state follows.
    pub input: u64,
    /// The tick in which it came into sight.
    pub entered: u64,
    /// The root of its family.
    pub family: Option<EntitySlot>,
    pub glides: GlideHistory,
    /// The ticks of teleports that its states could not count.
    pub teleports: Vec<u64>,
    /// The tick of the last state that the game has been told of, once it knows of the entity.
    pub reported: Option<u64>,
}

impl ClientEntity {
    pub fn bytes(&self) -> usize {
        self.history.bytes() + self.glides.bytes() + size_of_val(&self.teleports[..])
    }

    pub fn states<'a>(
        &'a self,
        version: &'a StateVersion,
        extrapolates_from: Option<u64>,
    ) -> HeldStates<'a, 'a, impl Fn(usize) -> bool> {
        HeldStates {
            class: version.class(self.kind),
            history: &self.history,
            is_held: |_| true,
            glides: &self.glides,
            teleports: &self.teleports,
            extrapolates_from,
        }
    }
}

/// One state of an entity, which need not be decoded to be recognised.
#[derive(Clone, Copy)]
pub(crate) struct HeldState<'a> {
    pub tick: u64,
    words: &'a [u64],
    kind: WireKind,
    version: &'a StateVersion,
}

impl HeldState<'_> {
    /// Its encoded fields in the current version.
    #[inline]
    pub fn fields(self, buffers: &mut ReadBuffers) -> Option<&[u8]> {
        let ReadBuffers { scratch, bytes: [bytes, _] } = buffers;
        self.version.upgrade_entity(self.kind, self.words, scratch, bytes).map(|()| &bytes[..])
    }
}

/// What is read of an entity: one state, perhaps some of the way to another.
#[derive(Clone, Copy)]
pub(crate) struct ShownEntity<'a> {
    pub kind: EntityKind,
    /// With a tick, it names a state for as long as the client exists.
    pub stay: u64,
    pub from: HeldState<'a>,
    pub toward: Option<(HeldState<'a>, f32)>,
}

impl<'a> ShownEntity<'a> {
    #[inline]
    pub(super) fn new(
        kind: EntityKind,
        entity: &ClientEntity,
        version: &'a StateVersion,
        blend: Blend<&'a [u64]>,
    ) -> Self {
        let state = |tick, words| HeldState { tick, words, kind: entity.kind, version };
        let toward =
            blend.toward.map(|(words, fraction)| (state(blend.toward_tick, words), fraction));
        Self { kind, stay: entity.stay, from: state(blend.tick, blend.from), toward }
    }
}

/// Turns states of the connection's version into the events of the current one.
#[derive(Debug)]
pub(super) struct Reporter {
    pub current: Arc<StateVersion>,
    pub version: Arc<StateVersion>,
    pub scratch: Scratch,
    bytes: Vec<u8>,
    words: [Vec<u64>; 2],
}

impl Reporter {
    pub fn new(current: Arc<StateVersion>) -> Self {
        let (scratch, bytes, words) = Default::default();
        Self { version: Arc::clone(&current), current, scratch, bytes, words }
    }

    /// An entity's id and kind, if the current version can name it.
    #[inline]
    pub fn identity(
        &self,
        slot: EntitySlot,
        entity: &ClientEntity,
    ) -> Option<(EntityId, EntityKind)> {
        let kind = self.version.current_kind(entity.kind)?;
        (slot.0 < self.current.schema.max_entities).then_some((slot.id(entity.generation), kind))
    }

    pub fn is_owned(&self, kind: WireKind, state: &[u64]) -> bool {
        self.version.class(kind).recipient(state) == Recipient::Owner
    }

    pub fn event(
        &self,
        slot: EntitySlot,
        entity: &ClientEntity,
        tick: u64,
        change: RawChange,
    ) -> Option<EntityEvent> {
        let (id, kind) = self.identity(slot, entity)?;
        Some(EntityEvent { id, kind, tick: Tick(tick), change })
    }

    pub fn push(
        &self,
        slot: EntitySlot,
        entity: &ClientEntity,
        tick: u64,
        change: RawChange,
        events: &mut EventQueue,
    ) {
        if let Some(event) = self.event(slot, entity, tick, change) {
            events.push(QueuedEvent::Event(ClientWorldEvent::Entity(event)));
        }
    }

    /// Reports an entity's oldest state as its spawn.
    pub fn spawned(
        &mut self,
        slot: EntitySlot,
        entity: &mut ClientEntity,
        events: &mut EventQueue,
    ) {
        let Some((tick, state)) = entity.history.get(0) else { return };
        let fields = self.fields(entity.kind, state);
        self.push(slot, entity, tick, RawChange::Spawned(fields), events);
        if self.is_owned(entity.kind, state) {
            self.push(slot, entity, tick, RawChange::OwnershipGained, events);
        }
        entity.reported = Some(tick);
    }

    pub fn left(
        &mut self,
        slot: EntitySlot,
        entity: &ClientEntity,
        tick: u64,
        is_hidden: bool,
        events: &mut EventQueue,
    ) {
        let Some((_, last)) = entity.history.newest() else { return };
        let how = if is_hidden { RawChange::Hidden } else { RawChange::Despawned };
        let fields = self.fields(entity.kind, last);
        self.push(slot, entity, tick, how(fields), events);
    }

    /// Adds the fields that differ between two states to `changes`, and returns the change of
    /// owner between them.
    pub fn compare(
        &mut self,
        entity: &ClientEntity,
        [from, to]: [(u64, &[u64]); 2],
        changes: &mut FieldSet,
    ) -> Option<RawChange> {
        let (class, states) = (self.version.class(entity.kind), [from.1, to.1]);
        changes.teleported |= class.teleports.get(from.1) != class.teleports.get(to.1)
            || entity.teleports.iter().any(|tick| (from.0 + 1..=to.0).contains(tick));
        let recipients = states.map(|state| class.recipient(state));
        if self.version.translation.is_none() && recipients[0] == recipients[1] {
            let fields = &self.version.schema.entities[entity.kind.index()].fields;
            changes.compare(&class.layout, fields, states);
        } else if let Some(kind) = self.version.current_kind(entity.kind) {
            // Only what the game sees counts: the current fields, with defaults for the withheld.
            let layout = &self.current.class(kind.untranslated()).layout;
            let upgraded = states.iter().zip(&mut self.words).all(|(state, words)| {
                self.version
                    .upgrade_entity(entity.kind, state, &mut self.scratch, &mut self.bytes)
                    .is_some()
                    && layout.flatten(&self.bytes, words).is_ok()
            });
            if upgraded {
                let fields = &self.current.schema.entities[kind.index()].fields;
                changes.compare(layout, fields, [&self.words[0], &self.words[1]]);
            }
        }
        match recipients.map(|recipient| recipient == Recipient::Owner) {
            [false, true] => Some(RawChange::OwnershipGained),
            [true, false] => Some(RawChange::OwnershipLost),
            _ => None,
        }
    }

    /// Reports the states that a display at `tick` has reached, and returns whether that is all.
    pub fn report_until(
        &mut self,
        slot: EntitySlot,
        entity: &mut ClientEntity,
        tick: u64,
        events: &mut EventQueue,
    ) -> bool {
        if entity.reported.is_none()
            && entity.entered.max(entity.history.tick(0).unwrap_or(0)) <= tick
        {
            self.spawned(slot, entity, events);
        }
        let Some(mut reported) = entity.reported else { return false };
        let (history, mut changes) = (&entity.history, FieldSet::default());
        let mut index = history.count_until(reported).max(1);
        let is_reached = |&index: &usize| {
            history.tick(index).is_some_and(|at| entity.glides.reached(at) <= tick)
        };
        let last_reached = (index..history.count_until(tick)).rev().find(is_reached);
        while Some(index) <= last_reached
            && let Some((from, to)) = history.get(index - 1).zip(history.get(index))
        {
            (reported, index) = (to.0, index + 1);
            if let Some(ownership) = self.compare(entity, [from, to], &mut changes) {
                self.push_changes(slot, entity, reported, std::mem::take(&mut changes), events);
                self.push(slot, entity, reported, ownership, events);
            }
        }
        self.push_changes(slot, entity, reported, changes, events);
        entity.reported = Some(reported);
        index >= history.len()
    }

    fn push_changes(
        &self,
        slot: EntitySlot,
        entity: &ClientEntity,
        tick: u64,
        changes: FieldSet,
        events: &mut EventQueue,
    ) {
        if !changes.is_empty() {
            self.push(slot, entity, tick, RawChange::Changed(changes), events);
        }
    }

    fn fields(&mut self, kind: WireKind, state: &[u64]) -> Vec<u8> {
        let mut fields = Vec::new();
        self.version.upgrade_entity(kind, state, &mut self.scratch, &mut fields);
        fields
    }
}
