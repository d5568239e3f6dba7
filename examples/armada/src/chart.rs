//! The sea as one client knows it, in cells of a terminal.

use std::f32::consts::TAU;

use glam::Vec2;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use sendtable::Client;

use crate::client::{Bridge, own_admiral};
use crate::protocol::{Armada, Flotsam, Goods, Score, Ship, Side, Turret};
use crate::rules::{SEA, SIGHT};

pub const CELL: Vec2 = Vec2::new(2.0, 4.0);
const COLUMNS: u16 = (SEA.x / CELL.x) as u16;
const ROWS: u16 = (SEA.y / CELL.y) as u16;
const BARRELS: [char; 8] = ['→', '↘', '↓', '↙', '←', '↖', '↑', '↗'];

/// The sea, and two lines of text below it.
pub struct Chart(pub Buffer);

impl Chart {
    pub fn new(client: &Client<Armada>, bridge: &Bridge) -> Self {
        let mut chart = Self(Buffer::empty(Rect::new(0, 0, COLUMNS, ROWS + 2)));
        chart.draw_fog(client);
        chart.draw_entities(client);
        bridge.splashes.iter().for_each(|&(at, _)| chart.put(at, '*', Color::Yellow));
        chart.0.set_string(0, ROWS, status(client).unwrap_or("Joining…".into()), Style::new());
        chart.0.set_string(0, ROWS + 1, &bridge.news, Style::new());
        chart
    }

    pub fn cell(&mut self, at: Vec2) -> &mut Cell {
        let [column, row] = (at / CELL).to_array().map(|it| it as u16);
        &mut self.0[(column.min(COLUMNS - 1), row.min(ROWS - 1))]
    }

    pub fn text(&self) -> String {
        let line = |cells: &[Cell]| cells.iter().map(Cell::symbol).collect::<String>();
        self.0
            .content
            .chunks(COLUMNS.into())
            .map(|it| line(it).trim_end().to_owned() + "\n")
            .collect()
    }

    fn put(&mut self, at: Vec2, symbol: char, colour: Color) {
        self.cell(at).set_char(symbol).set_fg(colour);
    }

    /// The fog is only for show. What lies in it has not been sent.
    fn draw_fog(&mut self, client: &Client<Armada>) {
        let (side, mut lookouts) = (own_admiral(client).map(|it| it.side), Vec::new());
        client.for_each_interpolated(|_, ship: &Ship| {
            lookouts.extend((Some(ship.side) == side).then_some(ship.position));
        });
        for place in Rect::new(0, 0, COLUMNS, ROWS).positions() {
            let at = (Vec2::new(place.x.into(), place.y.into()) + 0.5) * CELL;
            if lookouts.iter().all(|lookout| lookout.distance(at) > SIGHT) {
                self.put(at, '░', Color::DarkGray);
            }
        }
    }

    fn draw_entities(&mut self, client: &Client<Armada>) {
        client.for_each_interpolated(|_, flotsam: &Flotsam| {
            let symbol = if flotsam.goods == Goods::Timber { '=' } else { '%' };
            self.put(flotsam.position, symbol, Color::Green);
        });
        client.for_each_interpolated(|_, turret: &Turret| {
            if let Some(ship) = client.interpolated(turret.ship) {
                let barrel = BARRELS[(turret.aim.rem_euclid(TAU) / TAU * 8.0).round() as usize % 8];
                self.put(ship.position + CELL * Vec2::X, barrel, colour(ship.side));
            }
        });
        client.for_each_interpolated(|id, ship: &Ship| {
            ship.course.into_iter().for_each(|course| self.put(course, '·', colour(ship.side)));
            let letter = if ship.side == Side::Red { 'r' } else { 'b' };
            let letter = if client.owns(id) { letter.to_ascii_uppercase() } else { letter };
            self.put(ship.position, letter, colour(ship.side));
        });
    }
}

fn colour(side: Side) -> Color {
    if side == Side::Red { Color::LightRed } else { Color::LightBlue }
}

fn status(client: &Client<Armada>) -> Option<String> {
    let (admiral, (_, Score { sunk: [red, blue] })) = (own_admiral(client)?, client.single()?);
    let stores = admiral.stores.iter().map(|(goods, count)| format!("{goods:?} {count}  "));
    let hulls = client.owned::<Ship>().into_iter().filter_map(|id| Some(client.get(id)?.hull));
    let (stores, hulls) = (String::from_iter(stores), Vec::from_iter(hulls));
    Some(format!("Red {red} : {blue} Blue  {stores}Hulls {hulls:?}"))
}
