//! Plays a demo into an untyped client.

use std::io::{Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use sendtable_schema::{Schema, Translation, Versions};

use super::frame::Cost;
use super::perspective::Perspective;
use super::reader::DemoReader;
use super::{DemoError, DemoInfo, DemoOrigin, RecordedWorld};
use crate::Tick;
use crate::endpoint::{ClientConfig, ClientEndpoint};
use crate::replication::{GroupId, Malformed, WorldChange};

/// How far the display of a client's recording runs behind, to bridge the snapshots it missed.
const CLIENT_DELAY: Duration = Duration::from_millis(100);

/// A sixtieth of a second is no whole number of nanoseconds, yet must come to one tick at 60 Hz.
const SNAP_TICKS: f64 = 1e-5;

/// A demo and the place in it, with no generated code. It drives the client that
/// [`open`](Self::open) returned with it. [`Playback`](crate::Playback) documents its methods.
pub struct DemoPlayer<R> {
    reader: DemoReader<R>,
    perspective: Perspective,
    /// Every frame up to this tick has been played, and `fraction` of the next tick has passed.
    tick: u64,
    fraction: f64,
    delay_ticks: f64,
    speed: f64,
    is_paused: bool,
    is_finished: bool,
}

impl<R> DemoPlayer<R> {
    /// What the demo says about itself.
    pub fn info(&self) -> &DemoInfo {
        &self.reader.info
    }

    /// The groups that the world as it stands says anything about.
    pub fn groups(&self) -> Vec<GroupId> {
        self.reader.world().groups()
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

    /// The demo's seconds for each real one.
    pub fn speed(&self) -> f64 {
        self.speed
    }
}

impl<R: Read + Seek> DemoPlayer<R> {
    /// Opens a demo, makes a client for it, and plays the first tick into that.
    pub fn open(
        source: R,
        versions: Arc<Versions>,
        config: ClientConfig,
    ) -> Result<(Self, ClientEndpoint), DemoError> {
        let reader = DemoReader::open(source, |schema| translation(&versions, schema))?;
        let (info, settings) = (&reader.info, config.replication);
        let mut client = ClientEndpoint::new(versions, config)?;
        client.start_playback(Arc::clone(&reader.world().version), info.tick_rate);

        let ticks = |delay: Duration| delay.as_secs_f64() * f64::from(info.tick_rate);
        let wanted =
            if info.origin == DemoOrigin::Server { 1.0 } else { ticks(CLIENT_DELAY).max(2.0) };
        let mut player = Self {
            tick: info.first_tick.0,
            fraction: 0.0,
            delay_ticks: wanted.clamp(ticks(settings.least_delay), ticks(settings.most_delay)),
            speed: 1.0,
            is_paused: false,
            is_finished: false,
            reader,
            perspective: Perspective::default(),
        };
        // The next call meets the same error, and until then the game has what came before it.
        if player.play_to(&mut client, player.tick()).is_err() {
            player.is_finished = false;
        }
        Ok((player, client))
    }

    /// Lets real time pass, and plays the ticks that it covers.
    pub fn advance(
        &mut self,
        client: &mut ClientEndpoint,
        elapsed: Duration,
    ) -> Result<(), DemoError> {
        if self.is_paused {
            return Ok(());
        }
        let passed = elapsed.as_secs_f64() * self.speed * f64::from(self.info().tick_rate);
        let mut ahead = (self.fraction + passed).min(u64::MAX as f64);
        if (0.0..SNAP_TICKS).contains(&(ahead.ceil() - ahead)) {
            ahead = ahead.ceil();
        }
        self.play(client, self.tick.saturating_add(ahead as u64), ahead.fract(), 0)
    }

    /// Plays every tick up to `tick` with all its events. It never goes back.
    pub fn play_to(&mut self, client: &mut ClientEndpoint, tick: Tick) -> Result<(), DemoError> {
        if tick.0 < self.tick { Ok(()) } else { self.play(client, tick.0, 0.0, 0) }
    }

    /// Plays a server's demo as one group saw it, from the present tick on.
    pub fn view_as(
        &mut self,
        client: &mut ClientEndpoint,
        group: Option<GroupId>,
    ) -> Result<(), DemoError> {
        self.perspective =
            Perspective::of(group.filter(|_| self.info().origin == DemoOrigin::Server));
        self.seek(client, self.tick())
    }

    /// Jumps to `tick`, or to the nearer end of the demo.
    pub fn seek(&mut self, client: &mut ClientEndpoint, tick: Tick) -> Result<(), DemoError> {
        let (first, last) = (self.info().first_tick.0, self.info().last_tick.0);
        let tick = tick.0.clamp(first, last);
        // The display runs behind, and needs the states of the ticks between.
        let lead = tick.saturating_sub(self.delay_ticks.ceil() as u64 + 1).max(first);
        self.reader.rewind(lead)?;

        client.begin_seek();
        let mut fed = Ok(());
        let mut visit = |change: WorldChange<'_>, _: Cost<'_>, world: &RecordedWorld| {
            let is_message = matches!(change, WorldChange::Message(_));
            if lead == tick && fed.is_ok() && is_message && self.perspective.hears(world) {
                fed = client.apply_change(change);
            }
        };
        // `play` meets any error again.
        while let Ok(Some(_)) = self.reader.step(lead, &mut visit) {}
        // An entity that glides is displayed between states that lie further back.
        let earlier =
            lead.saturating_sub(2 * u64::from(self.reader.world().longest_glide)).max(first);
        if earlier < lead {
            self.reader.rewind(earlier)?;
            while let Ok(Some(_)) = self.reader.step(earlier, &mut |_, _, _| {}) {}
        }
        (self.tick, self.fraction) = (self.reader.tick(), 0.0);
        client.show(self.tick, self.tick as f64);
        let (world, perspective) = (self.reader.world(), &mut self.perspective);
        perspective.restart();
        let jumped = client.jump(|notify| {
            world.describe(&mut |change| perspective.pass(change, world, self.tick, notify));
            perspective.flush(world, self.tick, notify);
        });
        self.check(jumped.and(fed))?;

        let played = self.play(client, tick, 0.0, tick);
        client.end_seek();
        played
    }

    /// Plays up to `until`, and leaves out the messages from before `messages_from`.
    fn play(
        &mut self,
        client: &mut ClientEndpoint,
        until: u64,
        fraction: f64,
        messages_from: u64,
    ) -> Result<(), DemoError> {
        let last = self.info().last_tick.0;
        let played = self.apply_change(client, until, messages_from);
        self.is_finished = played.is_err();
        if matches!(played, Ok(true)) {
            // The display goes on to the last tick, and no further.
            self.fraction = if until < last { fraction } else { self.delay_ticks };
            self.tick = until.min(last).max(self.tick);
            self.is_finished = until >= last;
        }
        client.show(self.tick, self.tick as f64 + self.fraction - self.delay_ticks);
        client.set_finished(self.is_finished);
        played.map(|_| ())
    }

    /// Returns whether it got as far as `until`.
    fn apply_change(
        &mut self,
        client: &mut ClientEndpoint,
        until: u64,
        messages_from: u64,
    ) -> Result<bool, DemoError> {
        while let Some(tick) = self.reader.peek()?.filter(|&tick| tick <= until) {
            if tick > messages_from && client.is_backed_up() {
                return Ok(false);
            }
            (self.tick, self.fraction) = (tick, 0.0);
            client.show(tick, tick as f64 - self.delay_ticks);
            let mut fed = Ok(());
            let mut feed = |change: WorldChange<'_>| {
                let is_wanted = tick >= messages_from || !matches!(change, WorldChange::Message(_));
                if is_wanted && fed.is_ok() {
                    fed = client.apply_change(change);
                }
            };
            let perspective = &mut self.perspective;
            self.reader.step(tick, &mut |change, _, world| {
                perspective.pass(change, world, tick, &mut feed)
            })?;
            perspective.flush(self.reader.world(), tick, &mut feed);
            self.check(fed)?;
        }
        Ok(true)
    }

    fn check(&mut self, fed: Result<(), Malformed>) -> Result<(), DemoError> {
        fed.map_err(|malformed| self.reader.fail(malformed))
    }
}

/// The way from a demo's schema to the current, unless they are the same on the wire.
pub(crate) fn translation(
    versions: &Versions,
    recorded: &Schema,
) -> Result<Option<Translation>, DemoError> {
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
