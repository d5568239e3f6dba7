//! sendtable's whole server, connections and encryption included.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use sendtable::{
    Address, Client, ClientConfig, Endpoint, Id, MAX_DATAGRAM_BYTES, PeerId, Server, ServerConfig,
    ServerEvent, Time, Transmit,
};

use crate::crowd::{Crowd, Walker};
use crate::game::{Route, Subject, Upheaval};
use crate::script::{MOVERS, RADIUS, Script, TICK_RATE};

const SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);
const LOSS: f64 = 0.02;

/// A level is filled at this pace, which is the game's choice.
const SPAWNS_A_TICK: usize = MOVERS;

struct Remote {
    client: Client<Crowd>,
    route: Route,
    /// Each new client has another.
    port: u16,
    digest: DefaultHasher,
}

impl Remote {
    fn dial(peer: usize, port: u16) -> Self {
        let seed = (peer as u64) << 16 | u64::from(port);
        let mut client = Client::new(ClientConfig::default().insecure_seed(seed)).unwrap();
        client.connect(SERVER);
        Self { client, route: Route::new(peer, LOSS), port, digest: DefaultHasher::new() }
    }

    fn run(&mut self, now: Time) {
        while let Some(mut datagram) = self.route.down.receive(now) {
            self.client.handle_datagram(now, SERVER.into(), &mut datagram);
        }
        while self.client.poll_event().is_some() {}
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some(transmit) = self.client.poll_transmit(now, &mut buffer) {
            self.route.up.send(now, &buffer[..transmit.len]);
        }
    }
}

/// Each peer is a host of its own.
fn address(peer: usize, port: u16) -> Address {
    SocketAddr::from((Ipv4Addr::new(10, 0, (peer >> 8) as u8, peer as u8), port)).into()
}

fn peer_at(address: Address) -> (usize, u16) {
    let Some(SocketAddr::V4(address)) = address.socket_addr() else { unreachable!() };
    (address.ip().to_bits() as usize & 0xffff, address.port())
}

pub struct Sendtable {
    script: Rc<Script>,
    server: Server<Crowd>,
    /// Those that this level has so far.
    entities: Vec<Id<Walker>>,
    remotes: Vec<Remote>,
    peers: Vec<Option<PeerId>>,
    /// The peers that have no view yet.
    unsighted: Vec<usize>,
    upheaval: Option<Upheaval>,
    /// This tick's datagrams, and their bytes end to end.
    outbox: Vec<Transmit>,
    outbox_bytes: Vec<u8>,
}

impl Sendtable {
    pub fn start(script: Rc<Script>, slows_distant_entities: bool) -> Box<dyn Subject> {
        let config = ServerConfig::default()
            .insecure_seed(0)
            .tick_rate(TICK_RATE)
            .max_peers(script.case.peers)
            .max_pending(script.case.peers)
            .threads(script.case.threads)
            .slow_distant_entities(slows_distant_entities);
        Box::new(Self {
            server: Server::new(config).unwrap(),
            entities: Vec::new(),
            remotes: (0..script.case.peers).map(|peer| Remote::dial(peer, 1)).collect(),
            peers: vec![None; script.case.peers],
            unsighted: Vec::new(),
            upheaval: None,
            outbox: Vec::new(),
            outbox_bytes: Vec::new(),
            script,
        })
    }

    fn take_events(&mut self) {
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Connected { peer } = event {
                let (index, _) = peer_at(self.server.peer_address(peer).unwrap());
                self.peers[index] = Some(peer);
                self.unsighted.push(index);
            }
        }
    }

    fn upheave(&mut self, upheaval: Upheaval) {
        match upheaval {
            Upheaval::Replace(peer) => self.server.disconnect(self.peers[peer].take().unwrap(), ""),
            Upheaval::ChangeLevel => {
                self.server.change_level("next").unwrap();
                self.entities.clear();
                self.unsighted =
                    (0..self.peers.len()).filter(|&it| self.peers[it].is_some()).collect();
            }
        }
    }

    fn play(&mut self, spawns: Vec<Walker>, moves: Vec<(usize, Walker)>) {
        let Self { server, entities, script, .. } = self;
        for (entity, state) in moves.into_iter().take_while(|(entity, _)| *entity < entities.len())
        {
            server.set(entities[entity], state).unwrap();
        }
        entities.extend(spawns.into_iter().map(|state| server.spawn(state).unwrap()));
        self.unsighted.retain(|&peer| {
            let Some(&avatar) = entities.get(script.avatar(peer)) else { return true };
            server.create_view(self.peers[peer].unwrap(), avatar, RADIUS).unwrap();
            false
        });
    }

    fn post(&mut self, now: Time) {
        let mut bytes = &self.outbox_bytes[..];
        for Transmit { to, len, .. } in self.outbox.drain(..) {
            let ((peer, port), datagram) = (peer_at(to), bytes.split_off(..len).unwrap());
            if let Some(remote) = self.remotes.get_mut(peer).filter(|remote| remote.port == port) {
                remote.digest.write(datagram);
                remote.route.down.send(now, datagram);
            }
        }
        self.outbox_bytes.clear();
    }
}

impl Subject for Sendtable {
    fn tick(&mut self, now: Time, step: usize) -> Duration {
        let mut inbox = Vec::new();
        for (peer, Remote { route, port, .. }) in self.remotes.iter_mut().enumerate() {
            let arrived = std::iter::from_fn(|| route.up.receive(now));
            inbox.extend(arrived.map(|datagram| (address(peer, *port), datagram)));
        }
        let upheaval = self.upheaval.take();
        let present =
            if let Some(Upheaval::ChangeLevel) = upheaval { 0 } else { self.entities.len() };
        let missing = (present..self.script.case.entities).take(SPAWNS_A_TICK);
        let spawns = missing.map(|entity| self.script.state(entity, step)).collect();
        let moves = self.script.moves(step);

        let start = Instant::now();
        for (from, datagram) in &mut inbox {
            self.server.handle_datagram(now, *from, datagram);
        }
        self.take_events();
        upheaval.into_iter().for_each(|upheaval| self.upheave(upheaval));
        self.play(spawns, moves);
        self.server.end_tick(now);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some(transmit) = self.server.poll_transmit(now, &mut buffer) {
            self.outbox_bytes.extend_from_slice(&buffer[..transmit.len]);
            self.outbox.push(transmit);
        }
        let time = start.elapsed();

        self.post(now);
        if let Some(Upheaval::Replace(peer)) = upheaval {
            self.remotes[peer] = Remote::dial(peer, self.remotes[peer].port + 1);
        }
        self.remotes.iter_mut().for_each(|remote| remote.run(now));
        time
    }

    fn schedule(&mut self, upheaval: Upheaval) -> bool {
        self.upheaval = Some(upheaval);
        true
    }

    fn view(&self, peer: usize) -> HashMap<usize, Walker> {
        let client = &self.remotes[peer].client;
        let held = |(entity, &id)| Some((entity, client.get(id)?));
        self.entities.iter().enumerate().filter_map(held).collect()
    }

    fn sent_wire_bytes(&self) -> u64 {
        self.remotes.iter().map(|remote| remote.route.down.stats().sent_wire_bytes()).sum()
    }

    fn digests(&self) -> Vec<u64> {
        self.remotes.iter().map(|remote| remote.digest.finish()).collect()
    }

    fn server_heap_bytes(self: Box<Self>) -> usize {
        bench_heap::held_by(self.server)
    }
}
