//! The client's half, for any schema. Its callers speak the current version throughout.

mod clock;
mod entities;
mod entity;
mod events;
mod frame_ticks;
mod guesses;
mod inputs;
mod messages;
mod observe;
mod playback;
mod reading;
mod receive;
mod records;
mod timeline;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use self::clock::ClientClock;
use self::entities::{ClientEntities, Removal};
use self::entity::Reporter;
pub(crate) use self::entity::{HeldState, ShownEntity};
pub(crate) use self::events::ClientWorldEvent;
use self::events::{EventQueue, QueuedEvent};
use self::guesses::SpawnGuesses;
use self::inputs::InputLog;
use self::messages::TimedMessages;
use self::records::RecordBatch;
use super::bitset::WorkSet;
use super::config::ClientSettings;
use super::format::{ControlMessage, DisplayMode};
use super::tables::Tables;
use super::version::{ReadBuffers, StateVersion};
use super::view_time::{AckBits, ViewTime};
use super::{
    ClientStateStats, EntitySlot, Frame, InputError, Level, PredictionFrame, SpawnGuess,
    TableEvent, Timeline,
};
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
    /// The first input of this level, and whether the server has yet to be told.
    first_input: u64,
    owes_first_input: bool,
    entities: ClientEntities,
    tables: Tables,
    /// For each table, the entries whose last change the game has not heard of.
    unreported: Vec<WorkSet<u32>>,
    are_entries_queued: bool,
    events: EventQueue,
    /// Whether the display may have reached something that the game has not been told of.
    is_report_due: bool,
    caught_up_at: u64,
    /// The tick from which the display has all that was visible at the level's start.
    synced_at: Option<u64>,
    messages: TimedMessages,
    /// The removals that observers hear of once the messages before them have come.
    unobserved: VecDeque<(EntitySlot, Removal)>,
    guesses: SpawnGuesses,
    /// Whether a playback is restoring a world.
    is_jumping: bool,
    clock: ClientClock,
    /// The newest tick, and that of the newest snapshot, when the game's last frame began.
    displayed_newest: u64,
    displayed_snapshot: u64,
    tick_fraction: f32,
    /// How many inputs have been due, in all and when the game last sent one.
    ticks_due: u64,
    ticks_due_at_input: u64,
    ack_bits: AckBits,
    frame_ticks: frame_ticks::FrameTicks,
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
            entities: ClientEntities::new(Arc::clone(&current), settings.timeline),
            tables: Tables::new(Arc::clone(&current.schema)),
            unreported: vec![WorkSet::default(); current.schema.tables.len()],
            are_entries_queued: false,
            events: EventQueue::default(),
            first_input: 0,
            owes_first_input: false,
            is_report_due: false,
            caught_up_at: 0,
            synced_at: None,
            messages: TimedMessages::default(),
            unobserved: VecDeque::new(),
            guesses: SpawnGuesses::default(),
            is_jumping: false,
            clock: ClientClock::new(settings),
            displayed_newest: 0,
            displayed_snapshot: 0,
            tick_fraction: 0.0,
            ticks_due: 0,
            ticks_due_at_input: 0,
            ack_bits: AckBits::default(),
            frame_ticks: frame_ticks::FrameTicks::default(),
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

    /// Starts on a new session in `version`. The last one must have been [ended](Self::end_session).
    pub fn restart(&mut self, version: Arc<StateVersion>, format: PacketFormat) {
        let mut old = std::mem::replace(self, Self::new(Arc::clone(&self.current), self.settings));
        (self.entities.reporter.version, self.format) = (version, format);
        self.observers.current.append(&mut old.observers.next);
        (self.events, self.entities.last_stay) = (old.events, old.entities.last_stay);
        self.events.retain(|queued| matches!(queued, QueuedEvent::Event(_)));
    }

    /// Despawns every entity and fails every guess. The level and the tables stay readable.
    pub fn end_session(&mut self) {
        self.end_observers();
        self.messages.drop_held();
        self.guesses.settle(self.inputs.newest, &mut self.events);
        self.entities.clear(self.clock.newest, &mut self.events);
        (self.stage, self.synced_at) = (self.stage.min(LevelStage::Loaded), None);
    }

    /// Hands the messages that the server is owed to the internal channel.
    #[inline]
    pub fn flush(&mut self, mut send: impl FnMut(&[u8])) {
        if !self.owes_message() {
            return;
        }
        let (level, number) = (self.tables.level().number, self.first_input);
        let display = DisplayMode {
            follows_ticks: self.settings.timeline == Timeline::Display,
            extrapolates: !self.settings.max_extrapolation.is_zero(),
        };
        let guessed = self.guesses.untold.take().filter(|_| self.format.has_timeline());
        let messages = [
            std::mem::take(&mut self.owes_first_input)
                .then_some(ControlMessage::FirstInput { level, number }),
            std::mem::take(&mut self.owes_ready)
                .then_some(ControlMessage::Ready { level, display }),
            guessed.map(|input| ControlMessage::SpawnGuessed { input }),
        ];
        messages
            .into_iter()
            .flatten()
            .for_each(|message| send(&self.format.control().write(message)));
    }

    #[inline]
    pub fn owes_message(&self) -> bool {
        self.owes_ready || self.owes_first_input || self.guesses.untold.is_some()
    }

    #[inline]
    pub fn poll_event(&mut self) -> Option<ClientWorldEvent> {
        // This is asked before every message.
        self.messages.end_handling();
        if self.is_report_due {
            self.report_displayed(self.display_tick());
        }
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
                QueuedEvent::Changes { slot, stay } => {
                    if let Some(event) = self.entities.take_changes(slot, stay) {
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
        (self.displayed_newest, self.displayed_snapshot) =
            (self.clock.newest, self.clock.newest_snapshot);
        self.tick_fraction = frame.tick_fraction;
        self.ticks_due += u64::from(frame.ticks_due);
        self.is_report_due = self.settings.timeline == Timeline::Display;
        self.messages.end_handling();
        Some(frame)
    }

    /// Queues an encoded input and returns its number.
    pub fn send_input(&mut self, fields: &[u8]) -> Result<u64, InputError> {
        let Reporter { version, scratch, .. } = &mut self.entities.reporter;
        if version.downgrade_input(fields, scratch, &mut self.words).is_none() {
            let layout = self.current.input.as_ref();
            let is_malformed =
                layout.is_some_and(|layout| layout.flatten(fields, &mut self.words).is_err());
            let unknown = InputError::UnknownToVersion { version: version.schema.version };
            return Err(if is_malformed { InputError::Malformed } else { unknown });
        }
        let view_time = self.view_time.unwrap_or(ViewTime { time: 0, ack_bits: self.ack_bits });
        self.ticks_due_at_input = self.ticks_due;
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
        if !self.entities.is_owned(entity) {
            return Some(entity.input);
        }
        // Those of an earlier level are never handed over.
        let confirmed = entity.input.max(self.owned_input).max(self.dropped_inputs());
        let ReadBuffers { scratch, bytes: [bytes, _] } = buffers;
        for state in self.inputs.after(confirmed) {
            self.entities.version().upgrade_input(state, scratch, bytes)?;
            each(bytes);
        }
        Some(confirmed)
    }

    pub fn prediction_frame(&self, id: EntityId) -> Option<PredictionFrame> {
        let (_, entity) = self.entities.get(id)?;
        let (_, state) = entity.history.newest()?;
        let teleports = self.entities.version().class(entity.kind).teleports.get(state);
        let jumped = entity.teleports.last().copied().unwrap_or(0).max(entity.entered);
        let continuity = jumped << 4 | teleports << 1 | u64::from(self.entities.is_owned(entity));
        let easing_ticks = self.clock.ticks(self.settings.correction_easing);
        let time = self.ticks_due as f64 + f64::from(self.tick_fraction);
        // If an input was due and not sent, the last one has been shown to its end.
        let is_overdue = self.ticks_due > self.ticks_due_at_input;
        let tick_fraction = if is_overdue { 1.0 } else { self.tick_fraction };
        Some(PredictionFrame { tick_fraction, time, easing_ticks, continuity })
    }

    /// Expects an input to spawn an entity. Unless `is_connected`, none is coming.
    pub fn predict_spawn(&mut self, input: u64, is_connected: bool) -> SpawnGuess {
        self.guesses.add(input, is_connected && input <= self.inputs.newest, &mut self.events)
    }

    pub fn stats(&self) -> ClientStateStats {
        ClientStateStats {
            entity_bits: self.entity_bits,
            table_bytes: self.table_bits / 8,
            skipped_sections: self.skipped_frames,
            interpolation_delay: self.clock.delay(),
            frames: self.clock.frames,
            starved_frames: self.clock.starved_frames,
            memory_bytes: self.memory_bytes(),
        }
    }

    fn memory_bytes(&self) -> usize {
        let unobserved = self.unobserved.len() * size_of::<(EntitySlot, Removal)>();
        self.entities.bytes() + self.tables.bytes() + self.events.bytes + unobserved
    }

    /// The last input that was made before a change of level. In packet format 1 the server is not
    /// told which that is, and may hand it over.
    fn dropped_inputs(&self) -> u64 {
        let are_dropped = self.epoch > 1 && self.format.has_timeline();
        if are_dropped { self.first_input.saturating_sub(1) } else { 0 }
    }

    fn take_table_event(&mut self) -> Option<TableEvent> {
        let mut tables = self.tables.ids().zip(&mut self.unreported);
        let (table, unreported) = tables.find(|(_, unreported)| !unreported.is_empty())?;
        let index = unreported.first()?;
        unreported.remove(index);
        Some(TableEvent(self.tables.handle(table.key(index))))
    }
}
