//! The terminal: the layout of the screen, and the keyboard.

mod field;
mod graph;
mod keys;
mod panels;

use std::io;
use std::time::Duration;

use ratatui::crossterm::event::{self, Event, KeyEvent, KeyEventKind};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Layout;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType};
use ratatui::{DefaultTerminal, Frame};

pub use self::graph::{NetGraph, traffic};
pub use self::keys::{Action, Keys, is_quit};
use crate::client::{Scene, View};
use crate::protocol::Ship;

/// Everything on the screen.
pub struct Picture<'a> {
    pub title: String,
    pub scene: &'a Scene,
    pub view: &'a View,
    /// A demo has no connection to show.
    pub graph: Option<&'a NetGraph>,
    pub footer: String,
}

impl Picture<'_> {
    pub fn render(&self, frame: &mut Frame) {
        let bottom_rows = if frame.area().height < 32 { 6 } else { 9 };
        let [top, bottom, footer] =
            Layout::vertical([Fill(1), Length(bottom_rows), Length(1)]).areas(frame.area());
        let [field, side] = Layout::horizontal([Fill(1), Length(28)]).areas(top);
        let [own, scores, traffic] = Layout::vertical([Length(5), Fill(1), Length(8)]).areas(side);

        field::render(frame, field, &self.title, self.scene, self.view);
        if let Some(graph) = self.graph {
            let [chat, packets] = Layout::horizontal([Fill(2), Fill(3)]).areas(bottom);
            panels::own_ship(frame, own, self.scene);
            panels::scores(frame, scores, self.scene);
            panels::chat(frame, chat, self.view);
            graph.render_traffic(frame, traffic);
            graph.render_packets(frame, packets);
        } else {
            panels::scores(frame, side, self.scene);
            panels::chat(frame, bottom, self.view);
        }
        frame.render_widget(Line::from(self.footer.as_str()).fg(DIM), footer);
    }
}

/// The terminal in raw mode, until this is dropped.
pub struct Screen(DefaultTerminal);

impl Screen {
    pub fn open() -> io::Result<Self> {
        ratatui::try_init().map(Self)
    }

    pub fn draw(&mut self, picture: &Picture) -> io::Result<()> {
        self.0.draw(|frame| picture.render(frame)).map(|_| ())
    }

    /// The next key that is waiting.
    pub fn key(&mut self) -> io::Result<Option<KeyEvent>> {
        while event::poll(Duration::ZERO)? {
            if let Event::Key(key) = event::read()?
                && key.kind != KeyEventKind::Release
            {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        ratatui::restore();
    }
}

const DIM: Color = Color::Indexed(245);
const RED: Color = Color::Indexed(203);
const YELLOW: Color = Color::Indexed(221);
const GREEN: Color = Color::Indexed(84);
const BLUE: Color = Color::Indexed(75);

fn colour(ship: &Ship) -> Color {
    Color::Indexed([51, 213, 214, 120, 141, 210, 229, 111][usize::from(ship.colour)])
}

fn panel<'a>(title: impl Into<Line<'a>>) -> Block<'a> {
    let block = Block::bordered().border_type(BorderType::Rounded);
    block.border_style(Color::Indexed(239)).title(title.into().fg(Color::Indexed(252)))
}
