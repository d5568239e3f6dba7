//! Keys to commands. Most terminals do not report releases, so a ship keeps its course.

use std::f32::consts::FRAC_PI_4;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::client::Scene;
use crate::map::Map;
use crate::protocol::Command;
use crate::rules::IDLE;

const HELP: &str = " wasd qezc/arrows fly · x stop · space fire · r rocket · t chat · esc quit";

/// The keys for the eight courses, clockwise from the right.
const COURSES: &str = "dcszaqwe";

const MAX_DRAFT_BYTES: usize = 100;

#[derive(Default)]
pub struct Keys {
    thrust: Option<f32>,
    /// The trigger stays pulled until the gun has reloaded.
    is_firing: bool,
    is_launching: bool,
    draft: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Say(String),
    Quit,
}

pub fn is_quit(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc || is_interrupt(key)
}

fn is_interrupt(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}

impl Keys {
    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        if is_interrupt(key) {
            return Some(Action::Quit);
        }
        match (&mut self.draft, key.code) {
            (Some(_), KeyCode::Enter) => {
                return self.draft.take().filter(|text| !text.is_empty()).map(Action::Say);
            }
            (Some(_), KeyCode::Esc) => self.draft = None,
            (Some(draft), KeyCode::Backspace) => _ = draft.pop(),
            (Some(draft), KeyCode::Char(letter)) => {
                draft.push(letter);
                draft.truncate(draft.floor_char_boundary(MAX_DRAFT_BYTES));
            }
            (None, KeyCode::Esc) => return Some(Action::Quit),
            (None, KeyCode::Enter | KeyCode::Char('t')) => self.draft = Some(String::new()),
            (None, KeyCode::Char(' ')) => self.is_firing = true,
            (None, KeyCode::Char('r')) => self.is_launching = true,
            (None, KeyCode::Char('x')) => self.thrust = None,
            (None, KeyCode::Char(letter)) => self.steer(letter.to_ascii_lowercase()),
            (_, KeyCode::Up) => self.steer('w'),
            (_, KeyCode::Left) => self.steer('a'),
            (_, KeyCode::Down) => self.steer('s'),
            (_, KeyCode::Right) => self.steer('d'),
            _ => {}
        }
        None
    }

    fn steer(&mut self, letter: char) {
        self.thrust =
            COURSES.find(letter).map(|eighths| eighths as f32 * FRAC_PI_4).or(self.thrust);
    }

    pub fn command(&mut self, scene: &Scene, map: &Map) -> Command {
        let Some((_, ship)) = &scene.own else { return Command { thrust: self.thrust, ..IDLE } };
        // Eight courses are too coarse to aim with, so a shot bends towards a ship ahead.
        let aim = || scene.aim(map, FRAC_PI_4).unwrap_or(ship.heading);
        let fire = (ship.reload <= 1 && std::mem::take(&mut self.is_firing)).then(aim);
        let launch = std::mem::take(&mut self.is_launching).then(aim);
        Command { thrust: self.thrust, fire, launch }
    }

    pub fn footer(&self) -> String {
        self.draft.as_ref().map_or(HELP.to_owned(), |draft| format!(" say: {draft}█"))
    }
}
