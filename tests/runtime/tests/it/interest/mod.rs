//! Who sees what: groups, views, families and seats.

mod families;
mod groups;
mod model;
mod oracle;
mod reading;
mod scale;
mod seats;
mod views;

use sendtable::Client;
use sendtable::sim::Match;

use crate::support::matches::*;
use crate::support::protocols::fog::*;
use crate::support::{SECOND, client_events, link, messages, ms, server_events};

fn ship(x: f32) -> Ship {
    Ship { position: [x, 0.0], orders: 5, code: 9, cargo: Vec::new() }
}

fn alarms(client: &mut Client<Fog>) -> Vec<u32> {
    messages(client).into_iter().map(|FromServer::Alarm(alarm)| alarm.serial).collect()
}

/// Long enough for anything to arrive.
fn settle(game: &mut Match<Fog>) {
    run(game, 30);
}
