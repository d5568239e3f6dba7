//! The terminal and its keys.

use std::time::Duration;

use glam::Vec2;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::{Paragraph, Widget};

use crate::Result;
use crate::chart::{CELL, Chart};
use crate::client::Order;
use crate::protocol::Ship;
use crate::rules::SEA;
use crate::run::Player;

const KEYS: &str = "arrows: aim  Tab: next ship  Enter: sail  b: build  x: drop out  Esc: quit";

pub struct Screen {
    terminal: DefaultTerminal,
    cursor: Vec2,
    /// Counts through the fleet.
    selected: usize,
}

impl Screen {
    pub fn open() -> Result<Self> {
        Ok(Self { terminal: ratatui::try_init()?, cursor: SEA / 2.0, selected: 0 })
    }

    /// Obeys the keys, draws, and returns whether to go on.
    pub fn frame(&mut self, player: &mut Player) -> Result<bool> {
        let fleet = player.client.owned::<Ship>();
        let ship = fleet.get(self.selected % fleet.len().max(1)).copied();
        while event::poll(Duration::ZERO)? {
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            match (key.code, ship) {
                (KeyCode::Esc, _) => return Ok(false),
                (KeyCode::Char('c'), _) if key.modifiers == KeyModifiers::CONTROL => {
                    return Ok(false);
                }
                (KeyCode::Left, _) => self.cursor.x -= 2.0 * CELL.x,
                (KeyCode::Right, _) => self.cursor.x += 2.0 * CELL.x,
                (KeyCode::Up, _) => self.cursor.y -= CELL.y,
                (KeyCode::Down, _) => self.cursor.y += CELL.y,
                (KeyCode::Tab, _) => self.selected += 1,
                (KeyCode::Enter, Some(ship)) => {
                    Order::Sail(ship, self.cursor).give(&mut player.client)?
                }
                (KeyCode::Char('b'), _) => Order::Build.give(&mut player.client)?,
                (KeyCode::Char('x'), _) => player.rejoin()?,
                _ => {}
            }
            self.cursor = self.cursor.clamp(Vec2::ZERO, SEA);
        }
        let mut chart = Chart::new(&player.client, &player.bridge);
        let ship = ship.and_then(|id| player.client.interpolated(id));
        for at in ship.map(|ship| ship.position).into_iter().chain([self.cursor]) {
            chart.cell(at).set_style(Style::new().add_modifier(Modifier::REVERSED));
        }
        self.terminal.draw(|frame| {
            let (area, screen) = (frame.area(), frame.buffer_mut());
            for place in area.intersection(chart.0.area).positions() {
                screen[place] = chart.0[place].clone();
            }
            let below = area.rows().nth(chart.0.area.height.into());
            below.into_iter().for_each(|row| Paragraph::new(KEYS).render(row, screen));
        })?;
        Ok(true)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        ratatui::restore();
    }
}
