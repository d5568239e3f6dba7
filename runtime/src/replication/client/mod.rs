//! The client's half, for any schema. Its callers speak the current version throughout.

mod clock;
mod entities;
mod events;
mod inputs;
mod observe;
mod playback;
mod receive;
mod records;

use std::sync::Arc;
use std::time::Duration;

use self::clock::ClientClock;
use self::entities::ClientEntities;
pub(crate) use self::events::ClientWorldEvent;
use self::events::{EventQueue, QueuedEvent};
use self::inputs::InputLog;
use self::records::RecordBatch;
use super::bitset::WorkSet;
use super::class::Blend;
use super::config::ClientSettings;
use super::format::ControlMessage;
use super::tables::Tables;
use super::version::{ReadBuffers, StateVersion};
use super::view_time::{AckBits, ViewTime};
use super::{ClientStateStats, EntityKind, Frame, InputError, Level, TableEvent};
use crate::connection::PacketFormat;
use crate::{EntityId, Time};

/// How much of a level has arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LevelStage {
    /// No level has been announced.
    #[default]
    NoLevel,
    /// The level's tables are on their way.
    Announced,
    Loaded,
    Synced,
}

#[derive(Debug)]
pub(crate) struct ClientWorld {
    current: Arc<StateVersion>,
    settings: ClientSettings,
    stage: LevelStage,
    /// Frames from before this tick belong to earlier levels.
    level_tick: u64,
    /// Counts the levels that have begun. Several can begin in one tick.
    epoch: u64,
    is_ready: bool,
    owes_ready: bool,
    entities: ClientEntities,
    tables: Tables,
    /// For each table, the entries whose last change the game has not heard of.
    unreported: Vec<WorkSet<u32>>,
    are_entries_queued: bool,
    events: EventQueue,
    clock: ClientClock,
    ack_bits: AckBits,
    /// That of the frame that the game last displayed.
    view_time: Option<ViewTime>,
    inputs: InputLog,
    /// The newest states of all owned entities follow at least this input.
    owned_input: u64,
    /// The bits received in records, and in table entries and table snapshots.
    entity_bits: u64,
    table_bits: u64,
    skipped_frames: u64,
    batch: RecordBatch,
    observers: observe::ClientObservers,
    format: PacketFormat,
    words: Vec<u64>,
}

impl ClientWorld {
    pub fn new(current: Arc<StateVersion>, settings: ClientSettings) -> Self {
        Self {
            settings,
            stage: LevelStage::NoLevel,
            level_tick: 0,
            epoch: 0,
            is_ready: false,
            owes_ready: false,
            entities: ClientEntities::new(Arc::clone(&current)),
            tables: Tables::new(Arc::clone(&current.schema)),
            unreported: vec![WorkSet::default(); current.schema.tables.len()],
            are_entries_queued: false,
            events: EventQueue::default(),
            clock: ClientClock::new(settings),
            ack_bits: AckBits::default(),
            view_time: None,
            inputs: InputLog::default(),
            owned_input: 0,
            entity_bits: 0,
            table_bits: 0,
            skipped_frames: 0,
            batch: RecordBatch::default(),
            observers: observe::ClientObservers::default(),
            format: PacketFormat::NEWEST,
            words: Vec::new(),
            current,
        }
    }

    /// Starts on a new stream in `version`. The entities of the last one are despawned.
    pub fn restart(&mut self, version: Arc<StateVersion>, format: PacketFormat) {
        self.entities.clear(self.clock.newest, &mut self.events);
        let mut old = std::mem::replace(self, Self::new(Arc::clone(&self.current), self.settings));
        (self.entities.version, self.format) = (version, format);
        self.observers.current.append(&mut old.observers.next);
        while let Some(queued) = old.events.pop() {
            if matches!(queued, QueuedEvent::Event(_)) {
                self.events.push(queued);
            }
        }
    }

    /// Hands the message that the server is owed, if any, to the internal channel.
    pub fn flush(&mut self, send: impl FnOnce(&[u8])) {
        if std::mem::take(&mut self.owes_ready) {
            let ready = ControlMessage::Ready { level: self.tables.level().number };
            send(&self.format.control().write(ready));
        }
    }

    pub fn owes_message(&self) -> bool {
        self.owes_ready
    }

    #[inline]
    pub fn poll_event(&mut self) -> Option<ClientWorldEvent> {
        // This is asked before every message.
        self.events.front()?;
        self.take_event()
    }

    fn take_event(&mut self) -> Option<ClientWorldEvent> {
        loop {
            if let QueuedEvent::Entries { epoch } = *self.events.front()?
                && epoch == self.epoch
                && let Some(event) = self.take_table_event()
            {
                return Some(ClientWorldEvent::Table(event));
            }
            match self.events.pop()? {
                QueuedEvent::Event(events) => return Some(events),
                QueuedEvent::Entries { epoch } => self.are_entries_queued &= epoch != self.epoch,
                QueuedEvent::Changes { slot, arrival } => {
                    if let Some(event) = self.entities.take_changes(slot, arrival) {
                        return Some(ClientWorldEvent::Entity(event));
                    }
                }
            }
        }
    }

    /// The level, once it has been announced with all its tables.
    pub fn level(&self) -> Option<&Level> {
        (self.stage >= LevelStage::Loaded).then(|| self.tables.level())
    }

    /// Asks for the level's entities.
    pub fn ready(&mut self) {
        if self.stage >= LevelStage::Loaded && !std::mem::replace(&mut self.is_ready, true) {
            self.owes_ready = true;
        }
    }

    pub fn is_synced(&self) -> bool {
        self.stage == LevelStage::Synced
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Every entity's id and kind.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, EntityKind)> {
        self.entities.iter()
    }

    pub fn kind(&self, id: EntityId) -> Option<EntityKind> {
        self.entities.get(id).map(|(kind, _)| kind)
    }

    pub fn owns(&self, id: EntityId) -> bool {
        self.entities.get(id).is_some_and(|(_, entity)| self.entities.is_owned(entity))
    }

    /// An entity's kind, and the tick and encoded fields of its newest state.
    pub fn entity<'a>(
        &self,
        id: EntityId,
        buffers: &'a mut ReadBuffers,
    ) -> Option<(EntityKind, u64, &'a [u8])> {
        let ((kind, entity), version) = (self.entities.get(id)?, &self.entities.version);
        let (tick, state) = entity.history.newest()?;
        version.upgrade_entity(entity.kind, state, &mut buffers.scratch, &mut buffers.bytes[0])?;
        Some((kind, tick, &buffers.bytes[0]))
    }

    /// An entity's kind and encoded fields as of the last frame, or the newest before any frame.
    pub fn displayed<'a>(
        &self,
        id: EntityId,
        buffers: &'a mut ReadBuffers,
    ) -> Option<(EntityKind, Blend<&'a [u8]>)> {
        let ((kind, entity), version) = (self.entities.get(id)?, &self.entities.version);
        let time = self.view_time.map_or(u64::MAX, |view_time| view_time.time);
        let blend = version.class(entity.kind).display(&entity.history, time, |_| true)?;
        Some((kind, version.upgrade_blend(entity.kind, blend, buffers)?))
    }

    /// The tick of the newest snapshot frame.
    pub fn newest_tick(&self) -> Option<u64> {
        (self.stage > LevelStage::NoLevel).then_some(self.clock.newest)
    }

    pub fn tick_rate(&self) -> Option<u32> {
        (self.stage > LevelStage::NoLevel).then_some(self.clock.tick_rate)
    }

    /// Takes the connection's latest estimate.
    #[inline]
    pub fn observe_round_trip(&mut self, now: Time, round_trip: Duration) {
        if self.stage > LevelStage::NoLevel {
            self.clock.observe_round_trip(now, round_trip);
        }
    }

    pub fn server_time(&self, now: Time) -> Option<f64> {
        self.clock.server_time(now)
    }

    pub fn advance(&mut self, now: Time) -> Option<Frame> {
        let frame = self.clock.advance(now)?;
        self.view_time =
            self.clock.display_time().map(|time| ViewTime { time, ack_bits: self.ack_bits });
        Some(frame)
    }

    /// Queues an encoded input and returns its number.
    pub fn send_input(&mut self, fields: &[u8]) -> Result<u64, InputError> {
        let ClientEntities { version, scratch, .. } = &mut self.entities;
        if version.downgrade_input(fields, scratch, &mut self.words).is_none() {
            let layout = self.current.input.as_ref();
            let is_malformed =
                layout.is_some_and(|layout| layout.flatten(fields, &mut self.words).is_err());
            let unknown = InputError::UnknownToVersion { version: version.schema.version };
            return Err(if is_malformed { InputError::Malformed } else { unknown });
        }
        let view_time = self.view_time.unwrap_or(ViewTime { time: 0, ack_bits: self.ack_bits });
        Ok(self.inputs.push(view_time, &self.words))
    }

    /// Calls `each` with the encoded inputs that an entity's newest state does not reflect yet, and
    /// returns the number of the last one that it does.
    pub fn unconfirmed_inputs(
        &self,
        id: EntityId,
        buffers: &mut ReadBuffers,
        mut each: impl FnMut(&[u8]),
    ) -> Option<u64> {
        let (_, entity) = self.entities.get(id)?;
        let confirmed =
            entity.input.max(if self.entities.is_owned(entity) { self.owned_input } else { 0 });
        let ReadBuffers { scratch, bytes: [bytes, _] } = buffers;
        for state in self.inputs.after(confirmed) {
            self.entities.version.upgrade_input(state, scratch, bytes)?;
            each(bytes);
        }
        Some(confirmed)
    }

    pub fn stats(&self) -> ClientStateStats {
        ClientStateStats {
            entity_bits: self.entity_bits,
            table_bytes: self.table_bits / 8,
            skipped_sections: self.skipped_frames,
            interpolation_delay: self.clock.delay(),
            frames: self.clock.frames,
            starved_frames: self.clock.starved_frames,
            memory_bytes: self.entities.bytes() + self.tables.bytes() + self.events.bytes,
        }
    }

    fn take_table_event(&mut self) -> Option<TableEvent> {
        let mut tables = self.tables.ids().zip(&mut self.unreported);
        let (table, unreported) = tables.find(|(_, unreported)| !unreported.is_empty())?;
        let index = unreported.first()?;
        unreported.remove(index);
        Some(TableEvent { table, index, stamp: self.tables.stamp(table) })
    }
}
