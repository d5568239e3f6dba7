//! Drawing and keys.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use super::{Table, bad_link};
use crate::protocol::Say;
use crate::rules::{IDLE, MAX_AMMO};
use crate::ui::{Action, Keys, NetGraph, Picture};

fn draw(table: &Table, graph: Option<&NetGraph>, width: u16, height: u16) -> String {
    let (scene, view) = (&table.scenes[0], &table.views[0]);
    let picture = Picture { title: "\x1b[2J".into(), scene, view, graph, footer: String::new() };
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    let frame = terminal.draw(|frame| picture.render(frame)).unwrap();
    frame.buffer.content().iter().map(|cell| cell.symbol()).collect()
}

#[test]
fn every_size_of_terminal_draws_and_escapes_stay_text() {
    let (mut table, mut graph) = (Table::new(9, 600, &[bad_link(); 2]), NetGraph::default());
    table.net.clients[1].send(&Say { text: "a\x1b]0;b\x07".into() }).unwrap();
    for _ in 0..90 {
        table.tick(|_, _, _| IDLE);
        graph.sample(&table.net.clients[0], table.net.now());
    }
    for (width, height) in [(80, 24), (120, 40)] {
        let screen = draw(&table, Some(&graph), width, height);
        for text in ["p1: a\u{FFFD}]0;b\u{FFFD}", "rtt 1", "Effects", "ammo", "[≡]", "0  p1"] {
            assert!(screen.contains(text), "no {text:?} in {screen}");
        }
        assert!(!screen.contains(char::is_control));
    }
    for (width, height) in
        [(0, 0), (1, 1), (30, 9), (31, 10), (33, 11), (200, 3), (5, 90), (300, 90)]
    {
        for graph in [None, Some(&graph)] {
            assert!(
                draw(&table, graph, width, height).chars().count() == usize::from(width * height)
            );
        }
    }
}

#[test]
fn keys_steer_fire_once_and_chat() {
    let (mut table, mut keys) = (Table::new(10, 600, &[bad_link()]), Keys::default());
    table.place(0, 80.0, 40.0);
    for code in [KeyCode::Left, KeyCode::Char(' '), KeyCode::Char('t'), KeyCode::Char('d')] {
        assert_eq!(keys.press(code.into()), None);
    }
    assert_eq!(keys.press(KeyCode::Enter.into()), Some(Action::Say("d".into())));
    (0..60).for_each(|_| table.tick(|_, scene, map| keys.command(scene, map)));
    let (_, ship) = table.own(0);
    assert!(ship.position.x < 55.0 && ship.ammo == MAX_AMMO - 1, "{ship:?}");
    assert_eq!(keys.press(KeyCode::Esc.into()), Some(Action::Quit));
}
