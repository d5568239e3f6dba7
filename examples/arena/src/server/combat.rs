//! Ships on the server: their commands, lag-compensated hits, wrecks and respawns.

use glam::Vec2;
use sendtable::{Id, PeerId, Server};

use super::Game;
use crate::Result;
use crate::protocol::{Arena, Burst, Command, Frag, Ship, Shot, Sprites};
use crate::rules::{self, MAX_AMMO, TICK_RATE};

const DAMAGE: u8 = 25;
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
        }
    }

    /// Runs a peer's commands. They come once, in order, and no faster than the server ticks.
    pub(super) fn obey(&mut self, server: &mut Server<Arena>, peer: PeerId) -> Result<()> {
        while let Some(next) = server.poll_input::<Command>(peer) {
            let Some(id) = self.players[&peer].ship else { continue };
            let (direction, from) = server.update(id, |ship| {
                (rules::step(ship, &next.input, &self.round.map), ship.position)
            })?;
            let Some(direction) = direction else { continue };

            // The shot is judged against what the shooter had on screen when it gave this command.
            let mut targets = server.rewind_all::<Ship>(peer);
            targets.retain(|target| target.0 != id);
            let (to, victim) = rules::trace(from, direction, &targets, &self.round.map);
            server.broadcast(&Shot { by: id, to })?;
            if let Some(victim) = victim {
                self.hit(server, id, victim)?;
            }
        }
        Ok(())
    }

    fn hit(&mut self, server: &mut Server<Arena>, by: Id<Ship>, victim: Id<Ship>) -> Result<()> {
        // It may have been wrecked since the shooter saw it.
        let Some(mut ship) = server.get(victim).filter(|ship| ship.health > 0) else {
            return Ok(());
        };
        let absorbed = ship.shield.min(DAMAGE);
        ship.shield -= absorbed;
        ship.health = ship.health.saturating_sub(DAMAGE - absorbed);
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
