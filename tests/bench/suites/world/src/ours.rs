//! sendtable's whole server, connections included, with its defaults and encryption off.

use std::net::{Ipv4Addr, SocketAddr};

use std::sync::Arc;

use sendtable::__tools::schema::Versions;
use sendtable::{
    Address, Client, ClientConfig, Encryption, Endpoint, Id, MAX_DATAGRAM_BYTES, Protocol, Server,
    ServerConfig, ServerEvent, Time, Transmit,
};

use crate::game::{Route, Subject, TICK};
use crate::script::Script;
use crate::world::{Player, World};

pub struct Sendtable {
    script: Script,
    server: Server<World>,
    entities: Vec<Id<Player>>,
    movers: Vec<usize>,
    clients: Vec<Client<World>>,
    inbox: Vec<(usize, Vec<u8>)>,
    /// This tick's datagrams, and their bytes end to end.
    outbox: Vec<Transmit>,
    outbox_bytes: Vec<u8>,
}

const SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

/// The demo for training has this many movers, and each plays a quarter of the way to the next.
const TRAINING_MOVERS: usize = 16;

/// Each client is a host of its own.
fn address(client: usize) -> Address {
    SocketAddr::from((Ipv4Addr::new(10, 0, (client >> 8) as u8, client as u8), 1)).into()
}

fn client_at(address: Address) -> usize {
    let Some(SocketAddr::V4(address)) = address.socket_addr() else { unreachable!() };
    address.ip().to_bits() as usize & 0xffff
}

impl Sendtable {
    pub fn plain(script: Script) -> Box<dyn Subject> {
        Self::start(script, World::versions().unwrap())
    }

    pub fn trained(script: Script) -> Box<dyn Subject> {
        let (players, mut server) =
            (&script.frames.players, Server::<World>::new(ServerConfig::default()).unwrap());
        let (mut recorder, spacing) = (server.record(Vec::new()), players.len() / TRAINING_MOVERS);
        let player =
            |mover: usize, tick: usize| players[mover * spacing + spacing / 2 + tick].clone();
        let ids: Vec<_> =
            (0..TRAINING_MOVERS).map(|mover| server.spawn(player(mover, 0)).unwrap()).collect();
        for tick in 0..spacing / 4 {
            ids.iter()
                .enumerate()
                .for_each(|(mover, &id)| server.set(id, player(mover, tick)).unwrap());
            server.end_tick(Time::ZERO + TICK * tick as u32);
            recorder.write().unwrap();
        }
        Self::start(script, bench_traces::with_model::<World>(&recorder.finish().unwrap()))
    }

    fn start(script: Script, versions: Arc<Versions>) -> Box<dyn Subject> {
        let config = ServerConfig::default()
            .versions(Arc::clone(&versions))
            .encryption(Encryption::Off)
            .insecure_seed(0);
        let mut server = Server::new(config.max_peers(script.case.clients)).unwrap();
        let first = |entity| script.frames.players[script.frame(entity, 0)].clone();
        let entities = script.entities().map(|it| server.spawn(first(it)).unwrap()).collect();
        let client = |seed| {
            let config = ClientConfig::default().encryption(Encryption::Off).insecure_seed(seed);
            let mut client = Client::new(config.versions(Arc::clone(&versions))).unwrap();
            client.connect(SERVER);
            client
        };
        Box::new(Self {
            script,
            server,
            entities,
            movers: script.entities().filter(|&entity| script.moves(entity)).collect(),
            clients: (1..=script.case.clients as u64).map(client).collect(),
            inbox: Vec::new(),
            outbox: Vec::new(),
            outbox_bytes: Vec::new(),
        })
    }
}

impl Subject for Sendtable {
    /// Enough to connect, to stream the world in and to find the link's rate.
    fn warm_up_ticks(&self) -> usize {
        300
    }

    fn collect(&mut self, now: Time, routes: &mut [Route]) {
        self.inbox.clear();
        for (client, route) in routes.iter_mut().enumerate() {
            let arrived = std::iter::from_fn(|| route.up.lossy.receive(now));
            self.inbox.extend(arrived.map(|datagram| (client, datagram)));
        }
    }

    fn serve(&mut self, now: Time, step: usize) {
        for (client, datagram) in &mut self.inbox {
            self.server.handle_datagram(now, address(*client), datagram);
        }
        while let Some(event) = self.server.poll_event() {
            assert!(!matches!(event, ServerEvent::Disconnected { .. }), "{event:?}");
        }
        for &entity in &self.movers {
            let player = &self.script.frames.players[self.script.frame(entity, step)];
            self.server.set(self.entities[entity], player.clone()).unwrap();
        }
        self.server.end_tick(now);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some(transmit) = self.server.poll_transmit(now, &mut buffer) {
            self.outbox_bytes.extend_from_slice(&buffer[..transmit.len]);
            self.outbox.push(transmit);
        }
    }

    fn post(&mut self, now: Time, routes: &mut [Route]) {
        // The outbox must not grow while the server's allocations are counted.
        self.outbox.reserve(self.outbox.len());
        self.outbox_bytes.reserve(self.outbox_bytes.len());
        let mut bytes = &self.outbox_bytes[..];
        for Transmit { to, len, .. } in self.outbox.drain(..) {
            routes[client_at(to)].down.lossy.send(now, bytes.split_off(..len).unwrap());
        }
        self.outbox_bytes.clear();
    }

    fn run_client(&mut self, now: Time, client: usize, route: &mut Route) {
        let client = &mut self.clients[client];
        while let Some(mut datagram) = route.down.lossy.receive(now) {
            client.handle_datagram(now, SERVER.into(), &mut datagram);
        }
        while client.poll_event().is_some() {}
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some(transmit) = client.poll_transmit(now, &mut buffer) {
            route.up.lossy.send(now, &buffer[..transmit.len]);
        }
    }

    fn draw(&mut self, now: Time, client: usize) {
        self.clients[client].begin_frame(now);
        self.clients[client].for_each_interpolated(|_, it: &Player| _ = std::hint::black_box(it));
    }

    fn view(&mut self, client: usize) -> Vec<Player> {
        self.entities.iter().filter_map(|&id| self.clients[client].get(id)).collect()
    }

    fn server_heap_bytes(self: Box<Self>) -> usize {
        bench_heap::held_by(self.server)
    }
}
