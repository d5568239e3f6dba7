//! The server: teams, seats and orders. It never says who sees which ship.

mod battle;

use std::collections::{BTreeMap, HashMap};

use sendtable::{
    Admission, DisconnectReason, GroupId, Id, JoinRequest, PeerId, Request, Server, ServerConfig,
};

use crate::Result;
use crate::protocol::{
    Admiral, Armada, Build, Goods, Notice, Sail, Score, ServerHandler, Ship, Side, Turret, Verdict,
};
use crate::rules::{MAX_PLAYERS, MAX_SHIPS, SEAT_TIME, SHIP_TIMBER, SIGHT, TICK_RATE, harbour};

pub fn config() -> ServerConfig {
    ServerConfig::default()
        .short_headers(true)
        .tick_rate(TICK_RATE)
        .max_peers(MAX_PLAYERS.into())
        .admission(Admission::Ask)
        .hold_seats(SEAT_TIME)
}

pub struct Game {
    /// By [`Side`].
    teams: [GroupId; 2],
    /// By the secret with which each joined, and with which it can return.
    admirals: HashMap<Vec<u8>, Id<Admiral>>,
    random: fastrand::Rng,
}

impl Game {
    pub fn new(server: &mut Server<Armada>, seed: u64) -> Result<Self> {
        server.spawn(Score { sunk: [0; 2] })?;
        let teams = [server.create_group(), server.create_group()];
        Ok(Self { teams, admirals: HashMap::new(), random: fastrand::Rng::with_seed(seed) })
    }

    pub fn tick(&mut self, server: &mut Server<Armada>) -> Result<()> {
        self.dispatch(server);
        self.sail(server)?;
        self.fire(server)?;
        self.provide(server)
    }

    fn admit(&mut self, server: &mut Server<Armada>, request: JoinRequest) -> Result<()> {
        if let Some(old) = self.admirals.get(&request.credential).and_then(|&id| server.owner(id)) {
            let peer = server.accept_as(request.id, old)?;
            return self.tell_team(server, peer, "An admiral is back.");
        }
        let peer = server.accept(request.id)?;
        let [red, blue] = self.teams.map(|team| server.group_members(team).len());
        let side = if red <= blue { Side::Red } else { Side::Blue };
        let team = self.teams[side as usize];
        server.join_group(team, peer)?;

        let stores = BTreeMap::from([(Goods::Timber, 3 * SHIP_TIMBER), (Goods::Powder, 40)]);
        let admiral = server.spawn(Admiral { side, stores })?;
        server.set_owner(admiral, peer)?;
        server.set_visible_to_group(admiral, team, true)?;
        self.admirals.insert(request.credential, admiral);
        (0..2).try_for_each(|_| self.build(server, peer).map(drop))
    }

    fn build(&mut self, server: &mut Server<Armada>, peer: PeerId) -> Result<Verdict> {
        let admiral = self.admiral(server, peer).ok_or("a peer has no admiral")?;
        if fleet(server, peer).len() >= MAX_SHIPS {
            return Ok(Verdict::FleetFull);
        }
        let (side, is_paid) =
            server.update(admiral, |it| (it.side, it.spend(Goods::Timber, SHIP_TIMBER)))?;
        if !is_paid {
            return Ok(Verdict::NoTimber);
        }
        let position = harbour(side) + glam::Vec2::Y * 40.0 * (self.random.f32() - 0.5);
        let ship = server.spawn(Ship { position, side, hull: 100, course: None })?;
        server.set_owner(ship, peer)?;
        server.set_team(ship, self.teams[side as usize])?;
        server.create_view(self.teams[side as usize], ship, SIGHT)?;
        let turret = server.spawn(Turret { ship, aim: 0.0 })?;
        server.attach(turret, ship)?;
        Ok(Verdict::Done)
    }

    fn admiral(&self, server: &Server<Armada>, peer: PeerId) -> Option<Id<Admiral>> {
        self.admirals.values().copied().find(|&id| server.owner(id) == Some(peer))
    }

    fn tell_team(&self, server: &mut Server<Armada>, peer: PeerId, text: &str) -> Result<()> {
        if let Some(admiral) = self.admiral(server, peer).and_then(|id| server.get(id)) {
            server
                .send_to_group(self.teams[admiral.side as usize], &Notice { text: text.into() })?;
        }
        Ok(())
    }

    /// Removes the admirals and ships that nobody owns any more.
    fn scuttle(&mut self, server: &mut Server<Armada>) -> Result<()> {
        let mut abandoned = Vec::from_iter(server.ids::<Ship>().into_iter().map(Id::untyped));
        abandoned.extend(self.admirals.values().map(|id| id.untyped()));
        abandoned.retain(|&id| server.owner(id).is_none());
        self.admirals.retain(|_, id| !abandoned.contains(&id.untyped()));
        Ok(abandoned.into_iter().try_for_each(|id| server.despawn(id))?)
    }
}

impl ServerHandler for Game {
    fn join_requested(&mut self, server: &mut Server<Armada>, request: JoinRequest) {
        report(self.admit(server, request));
    }

    fn peer_disconnected(
        &mut self,
        server: &mut Server<Armada>,
        peer: PeerId,
        _: DisconnectReason,
    ) {
        report(self.tell_team(server, peer, "An admiral has dropped out."));
        report(self.scuttle(server));
    }

    fn seat_expired(&mut self, server: &mut Server<Armada>, _: PeerId) {
        report(self.scuttle(server));
    }

    fn on_sail(&mut self, server: &mut Server<Armada>, peer: PeerId, request: Request<Sail>) {
        let Sail { ship, to } = request.message;
        let is_done = server.owner(ship) == Some(peer)
            && server.update(ship, |ship| ship.course = Some(to.min(crate::rules::SEA))).is_ok();
        let verdict = if is_done { Verdict::Done } else { Verdict::NotYours };
        report(server.reply(peer, request.call, &verdict).map_err(Into::into));
    }

    fn on_build(&mut self, server: &mut Server<Armada>, peer: PeerId, request: Request<Build>) {
        let verdict = self.build(server, peer);
        report(verdict.and_then(|verdict| Ok(server.reply(peer, request.call, &verdict)?)));
    }
}

impl Admiral {
    fn spend(&mut self, goods: Goods, amount: u16) -> bool {
        let stock = self.stores.entry(goods).or_default();
        stock.checked_sub(amount).map(|left| *stock = left).is_some()
    }

    fn gain(&mut self, goods: Goods, amount: u16) {
        let stock = self.stores.entry(goods).or_default();
        *stock = stock.saturating_add(amount);
    }
}

fn fleet(server: &Server<Armada>, peer: PeerId) -> Vec<Id<Ship>> {
    server.ids().into_iter().filter(|&ship| server.owner(ship) == Some(peer)).collect()
}

/// What goes wrong for one peer is no reason to end the game.
fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        eprintln!("warning: {error}");
    }
}
