//! Ships on the server: their commands, lag-compensated hits, rockets, wrecks and respawns.

use glam::Vec2;
use sendtable::{Id, PeerId, Server};

use super::Game;
use crate::Result;
use crate::protocol::{Arena, Burst, Command, Frag, Rocket, Ship, Shot, Sprites};
use crate::rules::{self, MAX_AMMO, SHIP_RADIUS, TICK_RATE};

const SHOT_DAMAGE: u8 = 25;
const ROCKET_DAMAGE: u8 = 50;
const WRECK_TICKS: u64 = 2 * TICK_RATE as u64;

pub fn precache(server: &mut Server<Arena>) -> Result<()> {
    server.intern::<Sprites>("sparks")?;
    server.intern::<Sprites>("explosion")?;
    Ok(())
}

impl Game {
    /// Gives a peer its ship for this map.
    pub(super) fn launch(&mut self, server: &mut Server<Arena>, peer: PeerId) -> Result<()> {
        let ship = self.fresh_ship(server, peer);
        let id = server.spawn(ship)?;
        server.set_owner(id, peer)?;
        self.players.entry(peer).and_modify(|player| player.ship = Some(id));
        Ok(())
    }

    pub(super) fn respawn(&mut self, server: &mut Server<Arena>, peer: PeerId) -> Result<()> {
        let player = &self.players[&peer];
        let Some((id, old)) = player.ship.and_then(|id| Some((id, server.get(id)?))) else {
            return Ok(());
        };
        if old.health == 0 && server.tick() >= player.wrecked_at + WRECK_TICKS {
            let ship = Ship { score: old.score, ..self.fresh_ship(server, peer) };
            server.set(id, ship)?;
            // Otherwise clients would show it sliding across the map.
            server.teleport(id)?;
        }
        Ok(())
    }

    /// A ship at the start that is furthest from the others.
    fn fresh_ship(&mut self, server: &Server<Arena>, peer: PeerId) -> Ship {
        let ships = server.entities::<Ship>();
        let room = |start: &Vec2| ships.iter().map(|s| s.1.position.distance(*start) as u32).min();
        let mut starts: Vec<_> = self.round.map.places(b'S').collect();
        self.rng.shuffle(&mut starts);
        let player = &self.players[&peer];
        Ship {
            name: player.name.clone(),
            colour: player.colour,
            position: starts.into_iter().max_by_key(room).expect("every map has a start"),
            heading: 0.0,
            health: 100,
            shield: 0,
            score: 0,
            velocity: Vec2::ZERO,
            ammo: MAX_AMMO,
            reload: 0,
            rocket_reload: 0,
        }
    }

    /// Runs a peer's commands. They come once, in order, and no faster than the server ticks.
    pub(super) fn obey(&mut self, server: &mut Server<Arena>, peer: PeerId) -> Result<()> {
        while let Some(next) = server.poll_input::<Command>(peer) {
            let Some(id) = self.players[&peer].ship else { continue };
            let (fired, from) = server.update(id, |ship| {
                (rules::step(ship, &next.input, &self.round.map), ship.position)
            })?;
            if let Some(heading) = fired.rocket {
                // This tells the shooter which of its guesses the rocket is.
                server.spawn_for(peer, next.number, Rocket { by: id, position: from, heading })?;
            }
            let Some(direction) = fired.shot else { continue };

            // The shot is judged against what the shooter had on screen when it gave this command.
            let mut targets = server.rewind_all::<Ship>(peer);
            targets.retain(|target| target.0 != id);
            let (to, victim) = rules::trace(from, direction, &targets, &self.round.map);
            server.broadcast(&Shot { by: id, to })?;
            if let Some(victim) = victim {
                self.hit(server, id, victim, SHOT_DAMAGE)?;
            }
        }
        Ok(())
    }

    pub(super) fn fly_rockets(&mut self, server: &mut Server<Arena>) -> Result<()> {
        for (id, mut rocket) in server.entities::<Rocket>() {
            let is_flying = rules::fly(&mut rocket, &self.round.map);
            let victim = server.entities::<Ship>().into_iter().find(|(id, ship)| {
                let is_touching = ship.position.distance(rocket.position) <= SHIP_RADIUS;
                *id != rocket.by && ship.health > 0 && is_touching
            });
            let by = rocket.by;
            server.set(id, rocket)?;
            // A rocket leaves with its player.
            let has_shooter = server.contains(by);
            if !is_flying || !has_shooter || victim.is_some() {
                server.despawn(id)?;
            }
            if let Some((victim, _)) = victim.filter(|_| has_shooter) {
                self.hit(server, by, victim, ROCKET_DAMAGE)?;
            }
        }
        Ok(())
    }

    fn hit(
        &mut self,
        server: &mut Server<Arena>,
        by: Id<Ship>,
        victim: Id<Ship>,
        damage: u8,
    ) -> Result<()> {
        // It may have been wrecked since the shooter saw it.
        let Some(mut ship) = server.get(victim).filter(|ship| ship.health > 0) else {
            return Ok(());
        };
        let absorbed = ship.shield.min(damage);
        ship.shield -= absorbed;
        ship.health = ship.health.saturating_sub(damage - absorbed);
        let is_wrecked = ship.health == 0;
        server.set(victim, ship)?;

        let sprite = server.intern(if is_wrecked { "explosion" } else { "sparks" })?;
        server.broadcast(&Burst { on: victim, sprite })?;
        if is_wrecked {
            server.update(by, |ship| ship.score = ship.score.saturating_add(1))?;
            // Version 1 lacks this message, so the broadcast leaves its clients out.
            server.broadcast(&Frag { by, victim })?;
            if let Some(player) = server.owner(victim).and_then(|p| self.players.get_mut(&p)) {
                player.wrecked_at = server.tick();
            }
        }
        Ok(())
    }
}
