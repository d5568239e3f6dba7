//! An admiral who knows only what its client has.

use sendtable::Client;

use crate::client::{Order, own_admiral};
use crate::protocol::{Armada, Flotsam, Goods, Ship};
use crate::rules::{MAX_SHIPS, SHIP_TIMBER, anywhere};

/// Makes for an enemy in sight, or else for flotsam, or else explores. Call it in every frame.
pub fn think(client: &Client<Armada>, random: &mut fastrand::Rng) -> Option<Order> {
    let admiral = own_admiral(client).filter(|_| random.u8(..8) == 0)?;
    let fleet = client.owned::<Ship>();
    if fleet.len() < MAX_SHIPS && admiral.stores.get(&Goods::Timber) >= Some(&SHIP_TIMBER) {
        return Some(Order::Build);
    }
    let id = random.choice(fleet)?;
    let own = client.get(id)?;
    let mut goals = Vec::new();
    client.for_each(|_, it: &Ship| goals.extend((it.side != own.side).then_some(it.position)));
    if goals.is_empty() && own.course.is_none() {
        goals.push(anywhere(random));
        client.for_each(|_, it: &Flotsam| goals.extend(random.bool().then_some(it.position)));
    }
    let nearest = goals.into_iter().min_by_key(|goal| goal.distance(own.position) as u32)?;
    Some(Order::Sail(id, nearest))
}
