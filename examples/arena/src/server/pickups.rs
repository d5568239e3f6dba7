//! Ammo, repairs and shields, which come back a while after they are taken.

use sendtable::{Id, Server, Tick};

use crate::Result;
use crate::map::Map;
use crate::protocol::{Arena, Pickup, Ship};
use crate::rules::{MAX_AMMO, SHIP_RADIUS, TICK_RATE};

const RESTOCK_TICKS: u64 = 6 * TICK_RATE as u64;

type Gift = fn(&mut Ship);

/// The map's character, the sprite and the effect of each kind.
const KINDS: [(u8, &str, Gift); 3] = [
    (b'a', "ammo", |ship| ship.ammo = MAX_AMMO),
    (b'r', "repair", |ship| ship.health = 100),
    (b's', "shield", |ship| ship.shield = 100),
];

pub struct Pickups(Vec<Pad>);

struct Pad {
    pickup: Pickup,
    gift: Gift,
    stock: Stock,
}

enum Stock {
    Present(Id<Pickup>),
    DueAt(Tick),
}

impl Pickups {
    pub fn precache(server: &mut Server<Arena>, map: &Map) -> Result<Self> {
        let mut pads = Vec::new();
        for (tile, name, gift) in KINDS {
            for position in map.places(tile) {
                let pickup = Pickup { position, sprite: server.intern(name)? };
                pads.push(Pad { pickup, gift, stock: Stock::DueAt(server.tick()) });
            }
        }
        Ok(Self(pads))
    }

    pub fn tick(&mut self, server: &mut Server<Arena>) -> Result<()> {
        let ships = server.entities::<Ship>();
        for Pad { pickup, gift, stock } in &mut self.0 {
            let taker = ships.iter().find(|(_, ship)| {
                ship.health > 0 && ship.position.distance(pickup.position) < SHIP_RADIUS + 2.0
            });
            match (&*stock, taker) {
                (&Stock::DueAt(tick), _) if server.tick() >= tick => {
                    *stock = Stock::Present(server.spawn(pickup.clone())?);
                }
                (&Stock::Present(id), Some(&(ship, _))) => {
                    server.update(ship, *gift)?;
                    server.despawn(id)?;
                    *stock = Stock::DueAt(server.tick() + RESTOCK_TICKS);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
