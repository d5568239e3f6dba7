//! What happens at sea in each tick.

use sendtable::{Id, Server};

use super::Game;
use crate::Result;
use crate::protocol::{Admiral, Armada, Flotsam, Goods, Score, Ship, Splash, Turret};
use crate::rules::{RANGE, SPEED, TICK_RATE, anywhere};

const RELOAD_TICKS: u64 = 20;
const DAMAGE: u8 = 20;
const FLOTSAM: usize = 24;
const REACH: f32 = 3.0;

impl Game {
    pub(super) fn sail(&self, server: &mut Server<Armada>) -> Result<()> {
        let flotsam = server.entities::<Flotsam>();
        for (id, mut ship) in server.entities::<Ship>() {
            let Some(course) = ship.course else { continue };
            ship.position = ship.position.move_towards(course, SPEED / TICK_RATE as f32);
            ship.course.take_if(|course| *course == ship.position);
            for (piece, Flotsam { position, goods }) in &flotsam {
                if position.distance(ship.position) < REACH && server.despawn(*piece).is_ok() {
                    server.update(self.commander(server, id)?, |it| it.gain(*goods, 5))?;
                }
            }
            server.set(id, ship)?;
        }
        Ok(())
    }

    pub(super) fn fire(&self, server: &mut Server<Armada>) -> Result<()> {
        let ships = server.entities::<Ship>();
        for (id, turret) in server.entities::<Turret>() {
            let Some(Ship { position, side, .. }) = server.get(turret.ship) else { continue };
            let is_target = |(id, ship): &&(Id<Ship>, Ship)| {
                ship.side != side
                    && ship.position.distance(position) <= RANGE
                    && server.contains(*id)
            };
            let Some(&(target, Ship { position: at, .. })) = ships.iter().find(is_target) else {
                continue;
            };
            server.update(id, |turret| turret.aim = (at - position).to_angle())?;
            let is_loaded = (server.tick().0 + u64::from(id)).is_multiple_of(RELOAD_TICKS);
            let admiral = self.commander(server, turret.ship)?;
            if !is_loaded || !server.update(admiral, |it| it.spend(Goods::Powder, 1))? {
                continue;
            }
            server.send_to_viewers(target, &Splash { at })?;
            let hit = |ship: &mut Ship| {
                ship.hull = ship.hull.saturating_sub(DAMAGE);
                ship.hull
            };
            if server.update(target, hit)? == 0 {
                // Its turret and its team's view from it go with it.
                server.despawn(target)?;
                let (id, mut score) = server.single::<Score>().ok_or("there is no score")?;
                score.sunk[side as usize] = score.sunk[side as usize].saturating_add(1);
                server.set(id, score)?;
            }
        }
        Ok(())
    }

    /// Replaces flotsam, and sends each admiral a little of everything once a second.
    pub(super) fn provide(&mut self, server: &mut Server<Armada>) -> Result<()> {
        if server.ids::<Flotsam>().len() < FLOTSAM {
            let goods = if self.random.bool() { Goods::Timber } else { Goods::Powder };
            server.spawn(Flotsam { position: anywhere(&mut self.random), goods })?;
        }
        if server.tick().0.is_multiple_of(TICK_RATE.into()) {
            for id in server.ids::<Admiral>() {
                server.update(id, |it| {
                    [Goods::Timber, Goods::Powder].map(|goods| it.gain(goods, 1))
                })?;
            }
        }
        Ok(())
    }

    fn commander(&self, server: &Server<Armada>, ship: Id<Ship>) -> Result<Id<Admiral>> {
        let admiral = server.owner(ship).and_then(|peer| self.admiral(server, peer));
        Ok(admiral.ok_or("a ship has no admiral")?)
    }
}
