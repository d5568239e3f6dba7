//! What is on screen in one frame.

use std::cmp::Reverse;
use std::sync::Arc;

use glam::Vec2;
use sendtable::{Client, Id};

use super::rockets::OwnRockets;
use crate::map::Map;
use crate::protocol::{Arena, Command, Pickup, Rocket, Ship};
use crate::rules::{self, RANGE};

pub struct Scene {
    /// The player's ship, predicted: ahead of the server.
    pub own: Option<(Id<Ship>, Ship)>,
    /// The rest, interpolated: a little behind the newest snapshot.
    pub others: Vec<(Id<Ship>, Ship)>,
    /// Each pickup's place and sprite.
    pub pickups: Vec<(Vec2, Arc<str>)>,
    /// The player's are predicted, and the rest interpolated.
    pub rockets: Vec<Rocket>,
}

impl Scene {
    /// Predicts the player's ship on `map`. With none, every ship is interpolated.
    pub fn of(client: &Client<Arena>, map: Option<&Map>, own_rockets: &OwnRockets) -> Self {
        // This starts from the server's newest word and replays the commands that it has not
        // taken yet, so it is the reconciliation too.
        let own = client.owned::<Ship>().pop().zip(map).and_then(|(id, map)| {
            let ship = client.predict(id, |ship, command| _ = rules::step(ship, command, map))?;
            Some((id, ship))
        });
        let mut others = client.interpolated_all::<Ship>();
        others.retain(|other| own.as_ref().is_none_or(|own| own.0 != other.0));
        let pickups = client.interpolated_all::<Pickup>().into_iter();
        let pickups = pickups.filter_map(|(_, p)| Some((p.position, client.text(p.sprite)?)));
        let rockets = client.interpolated_all::<Rocket>().into_iter();
        let rockets = rockets.filter(|(id, _)| !own_rockets.stands_for(id.untyped()));
        let rockets = rockets.map(|(_, rocket)| rocket).chain(own_rockets.flying()).collect();
        Self { own, others, pickups: pickups.collect(), rockets }
    }

    /// For drawing: puts the player's ship between two commands, and eases corrections out.
    pub fn blend_own(&mut self, client: &Client<Arena>, map: &Map) {
        let step = |ship: &mut Ship, command: &Command| _ = rules::step(ship, command, map);
        self.own =
            self.own.take().and_then(|(id, _)| Some((id, client.predict_blended(id, step)?)));
    }

    /// Every ship, the player's last.
    pub fn ships(&self) -> impl Iterator<Item = &(Id<Ship>, Ship)> {
        self.others.iter().chain(&self.own)
    }

    /// Every ship, the best score first.
    pub fn ranking(&self) -> Vec<&Ship> {
        let mut ships: Vec<_> = self.ships().collect();
        ships.sort_by_key(|(id, ship)| (Reverse(ship.score), *id));
        ships.into_iter().map(|(_, ship)| ship).collect()
    }

    /// The angle to the nearest ship that the player can hit, within `arc` of straight ahead.
    pub fn aim(&self, map: &Map, arc: f32) -> Option<f32> {
        let (_, own) = self.own.as_ref()?;
        let targets = self.others.iter().map(|(_, ship)| ship).filter(|ship| ship.health > 0);
        let offsets = targets.map(|ship| ship.position - own.position).filter(|&offset| {
            offset.length() < RANGE
                && Vec2::from_angle(own.heading).angle_to(offset).abs() <= arc
                && map.is_clear(own.position, own.position + offset)
        });
        offsets.min_by(|a, b| a.length().total_cmp(&b.length())).map(Vec2::to_angle)
    }
}
