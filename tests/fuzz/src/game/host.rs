//! The server's game.

use std::collections::HashMap;

use sendtable::{
    Address, Codec, Endpoint, EntityId, GroupId, PeerId, Protocol, Redirect, RequestId, Server,
    ServerConfig, ServerEvent, Time, TransferEvent, TransferId,
};

use super::cast::is_guessed;
use super::{ACTIONS, Cast, Game};

const MAX_ENTITIES: usize = 8;

pub struct Host<P: Protocol> {
    cast: &'static Cast<P>,
    pub server: Server<P>,
    /// The join requests that wait for a decision.
    pub requests: Vec<RequestId>,
    entities: Vec<EntityId>,
    team: GroupId,
    transfers: Vec<(PeerId, TransferId)>,
    /// The number of each peer's last input.
    inputs: HashMap<PeerId, u64>,
    turn: usize,
    /// For how many ticks more it polls nothing.
    away_ticks: u8,
}

impl<P: Protocol> Host<P> {
    pub fn new(cast: &'static Cast<P>, config: ServerConfig) -> Self {
        let mut server = Server::new(config.insecure_seed(1)).unwrap();
        let team = server.create_group();
        let (requests, entities, transfers, inputs) = Default::default();
        let mut host = Self {
            cast,
            server,
            requests,
            entities,
            team,
            transfers,
            inputs,
            turn: 0,
            away_ticks: 0,
        };
        host.fill_level();
        host
    }

    fn fill_level(&mut self) {
        for table in &self.cast.tables {
            ["first", "first and more"].iter().for_each(|it| table.intern(&mut self.server, it, 0));
        }
        self.entities.clear();
        (0..3).for_each(|kind| self.spawn(kind));
    }

    fn spawn(&mut self, kind: usize) {
        if self.entities.len() < MAX_ENTITIES {
            let kind = &self.cast.kinds[kind % self.cast.kinds.len()];
            self.entities.extend(kind.spawn(&mut self.server, self.turn));
        }
    }

    fn poll(&mut self) {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => self.requests.push(request.id),
                ServerEvent::Connected { peer } => assert!(self.inputs.insert(peer, 0).is_none()),
                ServerEvent::Disconnected { peer, reason } => {
                    assert!(self.inputs.remove(&peer).is_some(), "{reason}");
                }
                ServerEvent::Message { peer, message } => {
                    assert!(self.inputs.contains_key(&peer));
                    message.encode(&mut Vec::new()).unwrap();
                }
                ServerEvent::Ready { peer } => {
                    _ = self.server.join_group(self.team, peer);
                    self.entities.first().inspect(|&&id| _ = self.server.set_owner(id, peer));
                }
                ServerEvent::Transfer { peer, event: TransferEvent::Offered { id, .. } } => {
                    _ = self.server.accept_transfer(peer, id);
                    self.transfers.push((peer, id));
                }
                _ => {}
            }
        }
        self.transfers.retain(|&(peer, id)| {
            _ = self.server.read_transfer(peer, id, &mut [0; 2000]);
            _ = self.server.write_transfer(peer, id, &[7; 300]);
            self.server.transfer_progress(peer, id).is_some()
        });
        for peer in self.server.peers() {
            let Some(input) = &self.cast.input else { break };
            while let Some(number) = input.poll(&mut self.server, peer) {
                assert!(self.inputs.insert(peer, number) < Some(number), "inputs come in order");
                self.cast.kinds.iter().for_each(|kind| kind.rewind_all(&self.server, peer));
                if is_guessed(number) && self.entities.len() < MAX_ENTITIES {
                    self.entities.extend(self.cast.kinds[0].spawn_for(
                        &mut self.server,
                        peer,
                        number,
                    ));
                }
            }
        }
    }

    /// Changes how an entity is displayed, or who gets what of it.
    fn arrange(&mut self, argument: u8) -> Option<()> {
        let (server, number) = (&mut self.server, usize::from(argument & 31));
        let id = *self.entities.get(number.checked_rem(self.entities.len())?)?;
        match argument >> 6 {
            0 => server.set_glide(id, u32::from(argument % 4)),
            1 if server.parent(id).is_some() => server.detach(id),
            1 => server.attach(id, self.entities[0]),
            2 => server.set_team(id, server.team(id).xor(Some(self.team))),
            _ => server.set_visible_to_group(id, self.team, argument.is_multiple_of(2)),
        }
        .ok()
    }

    fn act_on(&mut self, peer: PeerId, action: u8, argument: u8) {
        let (server, number) = (&mut self.server, usize::from(argument));
        let entity = self.entities.get(number % self.entities.len().max(1)).copied();
        match (action, entity) {
            (1, _) => (self.cast.call_client)(server, peer),
            (2, _) if argument.is_multiple_of(2) => {
                _ = server.send_transfer(peer, "a", vec![1; number * 20])
            }
            (2, _) => {
                self.transfers.extend(server.open_transfer(peer, "b", None).map(|id| (peer, id)));
            }
            (3, _) => match self.transfers.pop() {
                Some((peer, id)) if argument.is_multiple_of(2) => {
                    _ = server.finish_transfer(peer, id)
                }
                Some((peer, id)) => _ = server.cancel_transfer(peer, id, "no"),
                None => _ = (server.stats(peer), server.state_stats(peer)),
            },
            (6, Some(id)) => match argument >> 6 {
                0 => _ = server.set_visible(id, peer, !server.is_visible(id, peer)),
                1 => _ = server.set_owner(id, server.owner(id).xor(Some(peer))),
                2 => _ = server.teleport(id),
                _ => server.set_snapshot_interval(peer, u32::from(argument % 4)),
            },
            (10, _) => server.set_rate_cap(peer, Some(u32::from(argument) * 100)),
            (11, _) => server.disconnect(peer, "bye"),
            (12, _) => server.redirect(peer, &Redirect::to(Address::custom_datagram(0, 9))),
            _ => {}
        }
    }
}

impl<P: Protocol> Game for Host<P> {
    fn endpoint(&mut self) -> &mut dyn Endpoint {
        &mut self.server
    }

    fn tick(&mut self, now: Time) {
        match self.away_ticks.checked_sub(1) {
            Some(fewer) => self.away_ticks = fewer,
            None => self.poll(),
        }
        self.turn += 1;
        self.cast.kinds.iter().for_each(|kind| kind.change_all(&mut self.server, self.turn));
        self.server.end_tick(now);
    }

    fn act(&mut self, action: u8, argument: u8) {
        let (cast, number) = (self.cast, usize::from(argument));
        match action % ACTIONS {
            action @ (0 | 1) if action == 0 || !argument.is_multiple_of(4) => {
                _ = self.server.broadcast(&cast.from_server[number % cast.from_server.len()])
            }
            4 => self.spawn(number),
            5 => self.entities.pop().into_iter().for_each(|id| _ = self.server.despawn(id)),
            6 if argument & 32 != 0 => _ = self.arrange(argument),
            7 => {
                let table = &cast.tables[number % cast.tables.len()];
                table.intern(&mut self.server, &format!("entry {}", number / 16), number);
            }
            8 => self.away_ticks = argument % 8,
            9 => {
                self.server.change_level("next").unwrap();
                self.fill_level();
            }
            action => {
                self.server.peers().into_iter().for_each(|peer| self.act_on(peer, action, argument))
            }
        }
    }

    fn is_synced(&self) -> bool {
        self.server.peers().into_iter().any(|peer| self.server.is_synced(peer))
    }
}
