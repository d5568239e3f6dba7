//! The player's gauges, the scores and the chat.

use std::f32::consts::FRAC_PI_4;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::{BLUE, DIM, GREEN, YELLOW, colour, panel};
use crate::client::{Scene, View};
use crate::printable;
use crate::rules::MAX_AMMO;

const COMPASS: [char; 8] = ['→', '↘', '↓', '↙', '←', '↖', '↑', '↗'];
const GAUGE_CELLS: usize = 14;

pub fn own_ship(frame: &mut Frame, area: Rect, scene: &Scene) {
    let Some((_, ship)) = &scene.own else { return frame.render_widget(panel(" ship "), area) };
    let gauges = vec![
        gauge("hull", ship.health, 100, GREEN),
        gauge("shield", ship.shield, 100, BLUE),
        gauge("ammo", ship.ammo, MAX_AMMO, YELLOW),
    ];
    let title = match ship.health {
        0 => " wrecked ".to_owned(),
        _ => {
            let eighths = (ship.heading / FRAC_PI_4).round().rem_euclid(8.0);
            format!(" ship {} ", COMPASS[eighths as usize])
        }
    };
    frame.render_widget(Paragraph::new(gauges).block(panel(title)), area);
}

fn gauge(name: &str, value: u8, max: u8, color: Color) -> Line<'static> {
    let full = (usize::from(value) * GAUGE_CELLS).div_ceil(max.into());
    Line::from(vec![
        format!(" {name:7}").fg(DIM),
        "━".repeat(full).fg(color),
        "━".repeat(GAUGE_CELLS - full).fg(Color::Indexed(237)),
        format!("{value:3}").into(),
    ])
}

pub fn scores(frame: &mut Frame, area: Rect, scene: &Scene) {
    let lines = scene.ranking().into_iter().map(|ship| {
        Line::from(format!(" {:3}  {}", ship.score, printable(&ship.name))).fg(colour(ship))
    });
    frame.render_widget(Paragraph::new(Vec::from_iter(lines)).block(panel(" frags ")), area);
}

pub fn chat(frame: &mut Frame, area: Rect, view: &View) {
    let hidden = view.log.len().saturating_sub(area.height.saturating_sub(2).into());
    let lines = view.log.iter().skip(hidden).map(|said| match &said.name {
        Some(name) => format!(" {}: ", printable(name)).bold() + printable(&said.text).into(),
        None => Line::from(format!(" {}", printable(&said.text))).fg(DIM),
    });
    frame.render_widget(Paragraph::new(Vec::from_iter(lines)).block(panel(" chat ")), area);
}
