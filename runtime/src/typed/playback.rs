//! Plays a demo into an ordinary client.

use std::fmt;
use std::io::{Read, Seek};
use std::time::Duration;

use crate::demo::{DemoError, DemoInfo, DemoPlayer};
use crate::{Client, ClientConfig, ConfigError, GroupId, Protocol, Tick};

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
    player: DemoPlayer<R>,
}

impl<P: Protocol, R: Read + Seek> Playback<P, R> {
    /// Opens a demo, and plays its first tick. A demo of an older version is translated.
    ///
    /// The source is read a record at a time and needs no buffer. One that is truncated opens,
    /// and plays as far as it goes.
    pub fn open(source: R) -> Result<Self, DemoError> {
        Self::with_config(source, ClientConfig::default())
    }

    /// [Opens](Self::open) a demo under the config's `max_state_bytes`, `interpolation_delay` and
    /// `timeline`.
    pub fn with_config(source: R, config: ClientConfig) -> Result<Self, DemoError> {
        let versions = P::versions().map_err(ConfigError::from)?;
        let (player, endpoint) = DemoPlayer::open(source, versions, config)?;
        Ok(Self { client: Client::on(endpoint), player })
    }

    /// What the demo says about itself.
    pub fn info(&self) -> &DemoInfo {
        self.player.info()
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
        self.player.tick()
    }

    /// Whether it has been played to its end, or to an error.
    pub fn is_finished(&self) -> bool {
        self.player.is_finished()
    }

    /// Stops or resumes the time that [`advance`](Self::advance) passes.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.player.set_paused(is_paused);
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.player.is_paused()
    }

    /// Sets the demo's seconds for each real one. Below zero, or NaN, counts as zero.
    pub fn set_speed(&mut self, speed: f64) {
        self.player.set_speed(speed);
    }

    /// The demo's seconds for each real one; 1 at first.
    pub fn speed(&self) -> f64 {
        self.player.speed()
    }

    /// Lets real time pass, and plays the ticks that it covers. Call it once a frame.
    ///
    /// # Errors
    ///
    /// As for [`play_to`](Self::play_to).
    pub fn advance(&mut self, elapsed: Duration) -> Result<(), DemoError> {
        self.client.endpoint.with_mut(|endpoint| self.player.advance(endpoint, elapsed))
    }

    /// Plays every tick up to `tick` with all its events, paused or not. It never goes back.
    ///
    /// It stops short while an eighth of `max_state_bytes` in events waits to be polled.
    ///
    /// # Errors
    ///
    /// If the next record is missing, damaged or too large. All that came before has been played.
    pub fn play_to(&mut self, tick: Tick) -> Result<(), DemoError> {
        self.client.endpoint.with_mut(|endpoint| self.player.play_to(endpoint, tick))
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
        self.client.endpoint.with_mut(|endpoint| self.player.seek(endpoint, tick))
    }

    /// The groups that are a team, or see anything special, at this point of a server's demo.
    pub fn groups(&self) -> Vec<GroupId> {
        self.player.groups()
    }

    /// Plays a server's demo as a member of one group saw it, who owned nothing and had no settings
    /// of its own: the same entities, fields and messages. `None` returns to the whole world.
    ///
    /// It takes effect as a [seek](Self::seek) to the present tick, and has the same errors. A
    /// client's demo always plays as that client saw it.
    pub fn view_as(&mut self, group: impl Into<Option<GroupId>>) -> Result<(), DemoError> {
        let group = group.into();
        self.client.endpoint.with_mut(|endpoint| self.player.view_as(endpoint, group))
    }
}

impl<P, R> fmt::Debug for Playback<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback")
            .field("info", self.player.info())
            .field("tick", &self.player.tick().0)
            .finish_non_exhaustive()
    }
}
