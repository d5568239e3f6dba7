//! Plays a demo into an ordinary client.

use std::fmt;
use std::io::{Read, Seek};
use std::time::Duration;

use sendtable_schema::{Schema, Translation, Versions};

use super::frame::Cost;
use super::reader::DemoReader;
use super::{DemoError, DemoInfo, DemoOrigin, RecordedWorld};
use crate::replication::{Malformed, WorldChange};
use crate::{Client, ClientConfig, ConfigError, Protocol, Tick};

/// How far the display of a client's recording runs behind, to bridge the snapshots it missed.
const CLIENT_DELAY: Duration = Duration::from_millis(100);

/// A sixtieth of a second is no whole number of nanoseconds, yet must come to one tick at 60 Hz.
const SNAP_TICKS: f64 = 1e-5;

/// A demo that plays into a [`Client`], so that the game's handlers and drawing work unchanged.
///
/// ```no_run
/// use std::fs::File;
/// use std::time::Duration;
/// use sendtable::{Playback, Protocol};
///
/// # fn run<Arena: Protocol>() -> Result<(), sendtable::DemoError> {
/// let mut playback = Playback::<Arena, _>::open(File::open("match.demo")?)?;
/// playback.seek(playback.info().first_tick + 600)?;
/// playback.set_speed(0.5);
/// while !playback.is_finished() {
///     playback.advance(Duration::from_millis(16))?;
///     // Or `game.dispatch(playback.client_mut())`.
///     while let Some(event) = playback.client_mut().poll_event() {}
/// }
/// # Ok(())
/// # }
/// ```
///
/// The client starts with a `Connected` event and stays connected, also at the end, from where it
/// can seek back. What it sends is accepted and goes nowhere.
pub struct Playback<P, R> {
    client: Client<P>,
    reader: DemoReader<R>,
    /// Every frame up to this tick has been played, and so much of the next tick has passed.
    tick: u64,
    fraction: f64,
    delay_ticks: f64,
    speed: f64,
    is_paused: bool,
    is_finished: bool,
}

impl<P: Protocol, R: Read + Seek> Playback<P, R> {
    /// Opens a demo, and plays its first tick. A demo of an older version is translated.
    ///
    /// The source is read a record at a time and needs no buffer. One that is truncated opens,
    /// and plays as far as it goes.
    pub fn open(source: R) -> Result<Self, DemoError> {
        Self::with_config(source, ClientConfig::default())
    }

    /// [Opens](Self::open) a demo under the config's `max_state_bytes` and `interpolation_delay`.
    pub fn with_config(source: R, config: ClientConfig) -> Result<Self, DemoError> {
        let versions = P::versions().map_err(ConfigError::from)?;
        let reader = DemoReader::open(source, |schema| translation(&versions, schema))?;
        let (info, settings) = (&reader.info, config.replication);
        let mut client = Client::new(config)?;
        let version = reader.world().version.clone();
        client.endpoint.with_mut(|endpoint| endpoint.start_playback(version, info.tick_rate));

        let ticks = |delay: Duration| delay.as_secs_f64() * f64::from(info.tick_rate);
        let wanted =
            if info.origin == DemoOrigin::Server { 1.0 } else { ticks(CLIENT_DELAY).max(2.0) };
        let mut playback = Self {
            client,
            tick: info.first_tick.0,
            fraction: 0.0,
            delay_ticks: wanted.clamp(ticks(settings.least_delay), ticks(settings.most_delay)),
            speed: 1.0,
            is_paused: false,
            is_finished: false,
            reader,
        };
        // The next call meets the same error, and until then the game has what came before it.
        if playback.play_to(playback.tick()).is_err() {
            playback.is_finished = false;
        }
        Ok(playback)
    }

    /// What the demo says about itself.
    pub fn info(&self) -> &DemoInfo {
        &self.reader.info
    }

    /// The client, for reading entities and tables.
    pub fn client(&self) -> &Client<P> {
        &self.client
    }

    /// The client, for polling or dispatching its events.
    pub fn client_mut(&mut self) -> &mut Client<P> {
        &mut self.client
    }

    /// The last tick that has been played.
    pub fn tick(&self) -> Tick {
        Tick(self.tick)
    }

    /// Whether it has been played to its end, or to an error.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Stops or resumes the time that [`advance`](Self::advance) passes.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Sets the demo's seconds for each real one. Below zero, or NaN, counts as zero.
    pub fn set_speed(&mut self, speed: f64) {
        self.speed = if speed > 0.0 { speed.min(f64::MAX) } else { 0.0 };
    }

    /// The demo's seconds for each real one; 1 at first.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Lets real time pass, and plays the ticks that it covers. Call it once a frame.
    ///
    /// # Errors
    ///
    /// As for [`play_to`](Self::play_to).
    pub fn advance(&mut self, elapsed: Duration) -> Result<(), DemoError> {
        if self.is_paused {
            return Ok(());
        }
        let passed = elapsed.as_secs_f64() * self.speed * f64::from(self.info().tick_rate);
        let mut ahead = (self.fraction + passed).min(u64::MAX as f64);
        if (0.0..SNAP_TICKS).contains(&(ahead.ceil() - ahead)) {
            ahead = ahead.ceil();
        }
        self.play(self.tick.saturating_add(ahead as u64), ahead.fract(), 0)
    }

    /// Plays every tick up to `tick` with all its events, paused or not. It never goes back.
    ///
    /// It stops short while an eighth of `max_state_bytes` in events waits to be polled.
    ///
    /// # Errors
    ///
    /// If the next record is missing, damaged or too large. All that came before has been played.
    pub fn play_to(&mut self, tick: Tick) -> Result<(), DemoError> {
        if tick.0 < self.tick { Ok(()) } else { self.play(tick.0, 0.0, 0) }
    }

    /// Jumps to `tick`, or to the nearer end of the demo. Entities and tables are then what they
    /// would be after playing up to it, and the messages of that tick alone are delivered.
    ///
    /// The game hears that every entity was despawned and that those of the new tick were spawned.
    /// It hears of the level only if that is another one, and of the entries that are new or have
    /// other data. An entry that did not exist yet stops resolving. A recording of the client ends.
    ///
    /// # Errors
    ///
    /// If a record between the keyframe before `tick` and `tick` is damaged or too large. Playback
    /// then stands at the last tick before that record, or where it was if that is the keyframe.
    pub fn seek(&mut self, tick: Tick) -> Result<(), DemoError> {
        let (first, last) = (self.info().first_tick.0, self.info().last_tick.0);
        let tick = tick.0.clamp(first, last);
        // The display runs behind, and needs the states of the ticks between.
        let lead = tick.saturating_sub(self.delay_ticks.ceil() as u64 + 1).max(first);
        self.reader.rewind(lead)?;
        let jumped = self.client.endpoint.with_mut(|endpoint| {
            endpoint.forget_fed_messages();
            endpoint.world.end_observers();
            let mut fed = Ok(());
            let mut visit = |change: WorldChange<'_>, _: Cost<'_>, _: &RecordedWorld| {
                if lead == tick && fed.is_ok() && matches!(change, WorldChange::Message(_)) {
                    fed = endpoint.feed(change);
                }
            };
            // `play` meets any error again.
            while let Ok(Some(_)) = self.reader.step(lead, &mut visit) {}
            (self.tick, self.fraction) = (self.reader.tick(), 0.0);
            endpoint.world.show(self.tick, self.tick as f64);
            endpoint.world.jump(|notify| self.reader.world().describe(notify)).and(fed)
        });
        self.check(jumped)?;
        let played = self.play(tick, 0.0, tick);
        self.client.endpoint.with_mut(|endpoint| endpoint.world.forget_passed_levels());
        played
    }

    /// Plays up to `until`, and leaves out the messages from before `messages_from`.
    fn play(&mut self, until: u64, fraction: f64, messages_from: u64) -> Result<(), DemoError> {
        let last = self.info().last_tick.0;
        let played = self.feed(until, messages_from);
        self.is_finished = played.is_err();
        if matches!(played, Ok(true)) {
            // The display goes on to the last tick, and no further.
            self.fraction = if until < last { fraction } else { self.delay_ticks };
            self.tick = until.min(last).max(self.tick);
            self.is_finished = until >= last;
        }
        let display_time = self.tick as f64 + self.fraction - self.delay_ticks;
        self.client.endpoint.with_mut(|endpoint| endpoint.world.show(self.tick, display_time));
        played.map(|_| ())
    }

    /// Returns whether it got as far as `until`.
    fn feed(&mut self, until: u64, messages_from: u64) -> Result<bool, DemoError> {
        while let Some(tick) = self.reader.peek()?.filter(|&tick| tick <= until) {
            let mut fed = Ok(());
            let is_played = self.client.endpoint.with_mut(|endpoint| {
                if tick > messages_from && endpoint.is_backed_up() {
                    return Ok(false);
                }
                (self.tick, self.fraction) = (tick, 0.0);
                endpoint.world.show(tick, tick as f64 - self.delay_ticks);
                let frame = self.reader.step(tick, &mut |change, _, _| {
                    if fed.is_ok()
                        && (tick >= messages_from || !matches!(change, WorldChange::Message(_)))
                    {
                        fed = endpoint.feed(change);
                    }
                });
                frame.map(|_| true)
            })?;
            self.check(fed)?;
            if !is_played {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn check(&mut self, fed: Result<(), Malformed>) -> Result<(), DemoError> {
        fed.map_err(|malformed| self.reader.fail(malformed))
    }
}

impl<P, R> fmt::Debug for Playback<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback")
            .field("info", &self.reader.info)
            .field("tick", &self.tick)
            .finish_non_exhaustive()
    }
}

/// The way from a demo's schema to the current, unless they are the same on the wire.
fn translation(versions: &Versions, recorded: &Schema) -> Result<Option<Translation>, DemoError> {
    let current = versions.current();
    if recorded.fingerprint() == current.fingerprint {
        return Ok(None);
    } else if recorded.name != current.schema.name {
        return Err(DemoError::OtherProtocol { name: recorded.name.clone() });
    }
    let comparison = versions.compare_with(recorded);
    comparison.translation.map(Some).ok_or_else(|| DemoError::OtherVersion {
        version: recorded.version,
        report: comparison.report.only_breaking().to_string(),
    })
}
