//! Watching a demo. It plays into an ordinary client, so the handlers and drawing are the game's.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use ratatui::crossterm::event::KeyCode;
use sendtable::{DemoError, Playback, Ticker, Time};

use super::{Limit, has_terminal, summary};
use crate::client::{self, Scene, View};
use crate::options::Options;
use crate::protocol::Arena;
use crate::rules::TICK_RATE;
use crate::ui::{self, Picture, Screen};
use crate::{Result, say};

const HELP: &str = " space pause · ←/→ seek · ↑/↓ speed · esc quit";
const SEEK_SECONDS: u64 = 5;

struct Replay {
    playback: Playback<Arena, File>,
    view: View,
}

pub fn replay(path: &Path, options: &Options) -> Result<()> {
    let open_and_play = || -> Result<()> {
        let playback = Playback::with_config(File::open(path)?, client::display_config())?;
        let mut replay = Replay { playback, view: View::for_replay() };
        let outcome = match has_terminal() {
            true => replay.watch(&Limit::new(options.seconds)),
            false => replay.skim(options.seconds.unwrap_or(Duration::MAX)),
        };
        // A damaged demo still gets a summary of what came before the damage.
        say(&format!("played      {:.1} s", replay.position().as_secs_f64()));
        summary::game(&replay.view.tally);
        outcome
    };
    open_and_play().map_err(|error| format!("cannot play {}: {error}", path.display()).into())
}

impl Replay {
    /// Plays as fast as it can.
    fn skim(&mut self, limit: Duration) -> Result<()> {
        loop {
            self.frame(Duration::from_secs(1) / TICK_RATE)?;
            if self.playback.is_finished() || self.position() >= limit {
                return Ok(());
            }
        }
    }

    fn watch(&mut self, limit: &Limit) -> Result<()> {
        let mut screen = Screen::open()?;
        let mut ticker = Ticker::new(TICK_RATE);
        let mut before = ticker.wait();
        while !limit.is_reached(before) {
            while let Some(key) = screen.key()? {
                if ui::is_quit(key) {
                    return Ok(());
                }
                self.press(key.code)?;
            }
            let now = ticker.wait();
            let scene = self.frame(now - std::mem::replace(&mut before, now))?;
            let (title, footer) = (self.title(), HELP.to_owned());
            screen.draw(&Picture {
                title,
                scene: &scene,
                view: &self.view,
                graph: None,
                footer,
            })?;
        }
        Ok(())
    }

    fn press(&mut self, key: KeyCode) -> Result<()> {
        let playback = &mut self.playback;
        let (tick, jump) = (playback.tick(), SEEK_SECONDS * u64::from(playback.info().tick_rate));
        match key {
            KeyCode::Char(' ') => playback.set_paused(!playback.is_paused()),
            KeyCode::Up => playback.set_speed((playback.speed() * 2.0).min(16.0)),
            KeyCode::Down => playback.set_speed((playback.speed() / 2.0).max(0.125)),
            KeyCode::Left | KeyCode::Right => {
                playback.seek(if key == KeyCode::Left { tick - jump } else { tick + jump })?;
                self.view.effects.clear();
                self.view.log.clear();
            }
            _ => {}
        }
        Ok(())
    }

    fn frame(&mut self, elapsed: Duration) -> std::result::Result<Scene, DemoError> {
        let played = self.playback.advance(elapsed);
        // Effects run on the demo's clock, so they pause and slow down with it.
        let now = Time::ZERO + self.position();
        self.view.listen(self.playback.client_mut(), now);
        let scene = self.view.scene(self.playback.client());
        self.view.tally.note_scores(&scene);
        played.map(|()| scene)
    }

    fn position(&self) -> Duration {
        let info = self.playback.info();
        Duration::from_secs(self.playback.tick() - info.first_tick) / info.tick_rate
    }

    fn title(&self) -> String {
        let playback = &self.playback;
        let map = playback.client().level().map(|level| level.name).unwrap_or_default();
        let (at, length) = (self.position().as_secs(), playback.info().duration().as_secs());
        let pace =
            if playback.is_paused() { "paused".into() } else { format!("×{}", playback.speed()) };
        format!("{map} · {at} of {length} s · {pace}")
    }
}
