//! A bot that was built from version 1 of the protocol. It knows nothing of shields or rockets, and
//! the server translates for it.

use glam::Vec2;
use sendtable::{Client, ClientConfig, ClientEvent, Time};

use crate::Result;
use crate::bot::Bot;
use crate::map::{self, Map, SIZE};
use crate::protocol_v1::{Arena, Command, Join, Ship};
use crate::rules::RANGE;

pub struct OldBot {
    pub client: Client<Arena>,
    pub has_left: bool,
    bot: Bot,
    map: Option<Map>,
}

impl OldBot {
    pub fn new(config: ClientConfig, seed: u64) -> Result<Self> {
        Ok(Self { client: Client::new(config)?, has_left: false, bot: Bot::new(seed), map: None })
    }

    pub fn join(&mut self, name: &str) -> Result<()> {
        Ok(self.client.send(&Join { name: format!("{name} v1") })?)
    }

    /// All that happens between the socket's `receive` and `send`.
    pub fn frame(&mut self, now: Time) -> Result<()> {
        let frame = self.client.begin_frame(now);
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Level(level) => {
                    self.map = map::bundled(&level.name).and_then(|file| Map::parse(file).ok());
                }
                ClientEvent::Disconnected(_) => self.has_left = true,
                _ => {}
            }
        }
        for _ in 0..frame.ticks_due {
            let command = self.command().unwrap_or(Command { thrust: None, fire: None });
            self.client.send_input(&command)?;
        }
        Ok(())
    }

    /// Chases the nearest ship, and shoots when it can see it.
    fn command(&mut self) -> Option<Command> {
        let (map, own) = (self.map.as_ref()?, *self.client.owned::<Ship>().first()?);
        let position = self.client.get(own)?.position;
        let others = self.client.ids::<Ship>().into_iter().filter(|&id| id != own);
        let others = others.filter_map(|id| self.client.interpolated(id)).filter(|it| it.hp > 0);
        let prey = others.map(|it| it.position).min_by_key(|at| at.distance(position) as u32);
        let is_in_sight = |at: &Vec2| at.distance(position) < RANGE && map.is_clear(position, *at);
        let aim = prey.filter(is_in_sight).map(|at| (at - position).to_angle());
        let thrust = self.bot.course(position, prey.unwrap_or(SIZE / 2.0), map);
        Some(Command { thrust: Some(thrust), fire: self.bot.shot(aim) })
    }
}
