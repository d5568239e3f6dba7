//! The playing field: walls as cell backgrounds, and ships and effects in Braille dots.

use std::f32::consts::TAU;

use glam::Vec2;
use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::Span;
use ratatui::widgets::canvas::{self, Canvas, Context};

use super::{BLUE, DIM, GREEN, RED, YELLOW, colour, panel};
use crate::client::{EFFECT_LIFE, Look, Scene, View};
use crate::map::SIZE;
use crate::printable;
use crate::protocol::{Rocket, Ship};

const WALL: Color = Color::Indexed(60);

/// The corners of a ship that points right.
const HULL: [(f32, f32); 4] = [(4.0, 0.0), (-3.0, 3.0), (-1.5, 0.0), (-3.0, -3.0)];

pub fn render(frame: &mut Frame, area: Rect, title: &str, scene: &Scene, view: &View) {
    let block = panel(format!(" {} ", printable(title)));
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let Some(map) = &view.map else {
        let middle = inner.centered_vertically(Length(1));
        return frame.render_widget("waiting for the map".fg(DIM).into_centered_line(), middle);
    };

    // A cell is two dots wide and four high.
    let room = Vec2::new(inner.width.into(), inner.height.into());
    let cells =
        (SIZE / Vec2::new(2.0, 4.0) * (room * Vec2::new(2.0, 4.0) / SIZE).min_element()).round();
    let field = inner.centered(Length(cells.x as u16), Length(cells.y as u16));
    let canvas = Canvas::default()
        .marker(Marker::Braille)
        .x_bounds([0.0, SIZE.x.into()])
        .y_bounds([(-SIZE.y).into(), 0.0])
        .paint(|context| {
            effects(context, scene, view);
            scene.rockets.iter().for_each(|state| rocket(context, state));
            scene.ships().for_each(|(_, state)| ship(context, state));
        });
    frame.render_widget(canvas, field);

    let buffer = frame.buffer_mut();
    for cell in field.positions() {
        let centre = Vec2::new((cell.x - field.x).into(), (cell.y - field.y).into()) + 0.5;
        if map.is_wall(centre / cells * SIZE) {
            buffer[cell].set_bg(WALL);
        }
    }
    let mut label = |at: Vec2, rows_down: f32, text: Span| {
        let cell = at / SIZE * cells + Vec2::new(0.5 - text.width() as f32 / 2.0, rows_down);
        let (x, y) = (field.x + cell.x as u16, field.y + cell.y as u16);
        if field.contains((x, y).into()) {
            buffer.set_span(x, y, &text, field.right() - x);
        }
    };
    for (at, sprite) in &scene.pickups {
        label(*at, 0.0, pickup(sprite));
    }
    for (_, ship) in scene.ships().filter(|(_, ship)| ship.health > 0) {
        label(ship.position - Vec2::Y * 4.0, -1.0, printable(&ship.name).fg(colour(ship)));
    }
}

/// The art for a name in the precache table. A newer server may name some that we lack.
fn pickup(sprite: &str) -> Span<'static> {
    match sprite {
        "ammo" => "[≡]".fg(YELLOW),
        "repair" => "[+]".fg(GREEN),
        "shield" => "[o]".fg(BLUE),
        _ => "[?]".fg(DIM),
    }
}

fn ship(context: &mut Context, ship: &Ship) {
    let turn = Vec2::from_angle(ship.heading);
    let hull = HULL.map(|corner| ship.position + turn.rotate(corner.into()));
    if ship.health == 0 {
        return hull.into_iter().for_each(|corner| line(context, corner, corner, DIM));
    }
    if ship.shield > 0 {
        ring(context, ship.position, 5.5..5.5, BLUE);
    }
    for index in 0..hull.len() {
        line(context, hull[index], hull[(index + 1) % hull.len()], colour(ship));
    }
}

fn rocket(context: &mut Context, rocket: &Rocket) {
    let behind = |distance: f32| rocket.position - Vec2::from_angle(rocket.heading) * distance;
    line(context, behind(5.0), behind(2.0), RED);
    line(context, behind(2.0), rocket.position, YELLOW);
}

fn effects(context: &mut Context, scene: &Scene, view: &View) {
    for effect in &view.effects {
        let Some((_, ship)) = scene.ships().find(|ship| ship.0 == effect.ship) else { continue };
        let age = (view.now - effect.began).div_duration_f32(EFFECT_LIFE);
        match &effect.look {
            Look::Beam { to } if age < 0.4 => {
                line(context, ship.position.lerp(*to, age * 2.5), *to, colour(ship));
            }
            Look::Burst { sprite } if &**sprite == "explosion" => {
                ring(context, ship.position, age * 12.0..age * 16.0, RED);
                ring(context, ship.position, age * 5.0..age * 7.0, YELLOW);
            }
            Look::Burst { .. } if age < 0.4 => {
                ring(context, ship.position, 4.0 + age * 10.0..4.0 + age * 10.0, YELLOW);
            }
            _ => {}
        }
    }
}

fn ring(context: &mut Context, centre: Vec2, radii: std::ops::Range<f32>, color: Color) {
    for spoke in (0..14).map(|index| Vec2::from_angle(index as f32 * TAU / 14.0)) {
        line(context, centre + spoke * radii.start, centre + spoke * radii.end, color);
    }
}

/// The canvas has y pointing up.
fn line(context: &mut Context, from: Vec2, to: Vec2, color: Color) {
    let [x1, y1, x2, y2] = [from.x, -from.y, to.x, -to.y].map(f64::from);
    context.draw(&canvas::Line { x1, y1, x2, y2, color });
}
