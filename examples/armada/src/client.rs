//! A player's client: its orders, and what it has heard.

use std::time::Duration;

use glam::Vec2;
use sendtable::{CallError, Client, ClientConfig, DisconnectReason, Id, Reply, Time, Timeline};

use crate::Result;
use crate::protocol::{Admiral, Armada, Build, ClientHandler, Notice, Sail, Ship, Splash, Verdict};

const ORDER_TIMEOUT: Duration = Duration::from_secs(5);
const SPLASH_FRAMES: u8 = 6;

/// Whoever comes back with the same secret gets the same seat.
pub fn config(secret: u128) -> ClientConfig {
    ClientConfig::default().credential(secret.to_le_bytes().to_vec()).timeline(Timeline::Display)
}

/// What a player knows beside the entities.
#[derive(Default)]
pub struct Bridge {
    /// The last thing that was said.
    pub news: String,
    /// Each with the frames that it is still drawn in.
    pub splashes: Vec<(Vec2, u8)>,
    pub ending: Option<DisconnectReason>,
}

impl Bridge {
    pub fn frame(&mut self, client: &mut Client<Armada>, now: Time) {
        client.begin_frame(now);
        self.splashes
            .retain_mut(|(_, frames)| frames.checked_sub(1).map(|it| *frames = it).is_some());
        self.dispatch(client);
    }

    fn hear(&mut self, verdict: std::result::Result<Verdict, CallError>) {
        self.news = match verdict {
            Ok(Verdict::Done) => return,
            Ok(Verdict::NotYours) => "That ship is not yours.".into(),
            Ok(Verdict::NoTimber) => "There is too little timber.".into(),
            Ok(Verdict::FleetFull) => "Your fleet is complete.".into(),
            Err(error) => format!("An order was lost: {error}"),
        };
    }
}

impl ClientHandler for Bridge {
    fn on_notice(&mut self, _: &mut Client<Armada>, notice: Notice) {
        self.news = notice.text;
    }

    fn on_splash(&mut self, _: &mut Client<Armada>, splash: Splash) {
        self.splashes.push((splash.at, SPLASH_FRAMES));
    }

    fn on_sail_reply(&mut self, _: &mut Client<Armada>, reply: Reply<Sail, Verdict>) {
        self.hear(reply.result);
    }

    fn on_build_reply(&mut self, _: &mut Client<Armada>, reply: Reply<Build, Verdict>) {
        self.hear(reply.result);
    }

    fn disconnected(&mut self, _: &mut Client<Armada>, reason: DisconnectReason) {
        self.ending = Some(reason);
    }
}

#[derive(Clone, Copy)]
pub enum Order {
    Sail(Id<Ship>, Vec2),
    Build,
}

impl Order {
    pub fn give(self, client: &mut Client<Armada>) -> Result<()> {
        match self {
            _ if !client.is_connected() => {}
            Self::Sail(ship, to) => _ = client.call(&Sail { ship, to }, ORDER_TIMEOUT)?,
            Self::Build => _ = client.call(&Build, ORDER_TIMEOUT)?,
        }
        Ok(())
    }
}

pub fn own_admiral(client: &Client<Armada>) -> Option<Admiral> {
    client.get(*client.owned().first()?)
}
