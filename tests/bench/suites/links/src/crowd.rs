//! sendtable with entities in place of state messages, and with an input in every tick.

use std::time::Duration;

use bench_network::ours::{Wire, address, fields};
use bench_network::{End, Kind, Subject};
use sendtable::{
    Client, ClientConfig, ClientEvent, Endpoint, Id, PeerId, Server, ServerConfig, ServerEvent,
    Time,
};

use self::protocol::{Action, Command, FromClient, FromServer, Mover};

mod protocol {
    sendtable::include_protocol!("crowd");
}

/// Each entity changes this many bytes at random in every tick.
const NOISE_BYTES: usize = 56;

pub struct Crowd {
    entities: usize,
    noise_bytes: usize,
}

impl Crowd {
    /// One entity that says only what time it is.
    pub const NEAR_IDLE: Self = Self { entities: 1, noise_bytes: 0 };

    /// Entities that would fill this link one and a half times.
    pub fn beyond(bits_per_second: u64) -> Self {
        let entities = bits_per_second as usize * 3 / 2 / (8 * 60 * NOISE_BYTES);
        Self { entities: entities.max(8), noise_bytes: NOISE_BYTES }
    }
}

impl Subject for Crowd {
    type Server = Host;
    type Client = Guest;

    fn pair(&self, seed: u64) -> (Host, Guest) {
        let mut server = Server::new(ServerConfig::default().insecure_seed(seed)).unwrap();
        let mut client = Client::new(ClientConfig::default().insecure_seed(!seed)).unwrap();
        client.connect(address(1));
        let mover = Mover { at: 0, noise: vec![0; self.noise_bytes] };
        let movers = (0..self.entities).map(|_| server.spawn(mover.clone()).unwrap());
        let (movers, random) = (Vec::from_iter(movers), fastrand::Rng::with_seed(seed));
        let guest = Guest { client, wire: Wire::to(address(1)), movers: movers.clone(), turn: 0 };
        (Host { server, wire: Wire::to(address(2)), peer: None, movers, random }, guest)
    }
}

pub struct Host {
    server: Server<protocol::Crowd>,
    wire: Wire,
    peer: Option<PeerId>,
    movers: Vec<Id<Mover>>,
    random: fastrand::Rng,
}

impl End for Host {
    fn advance(&mut self, now: Time) {
        self.wire.now = now;
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        if let (Kind::Ordered, Some(peer)) = (kind, self.peer) {
            self.server.send(peer, &Action { bytes: fields(bytes) }).unwrap();
        }
        bytes.len()
    }

    fn tick(&mut self) -> Option<Duration> {
        while self.peer.and_then(|peer| self.server.poll_input::<Command>(peer)).is_some() {}
        for &id in &self.movers {
            let change = |mover: &mut Mover| {
                mover.at = self.wire.now.as_nanos();
                self.random.fill(&mut mover.noise);
            };
            self.server.update(id, change).unwrap();
        }
        self.server.end_tick(self.wire.now);
        None
    }

    fn transmit(&mut self, out: impl FnMut(&[u8])) {
        self.wire.transmit(&mut self.server, out);
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        self.server.handle_datagram(self.wire.now, self.wire.remote, datagram);
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Message { message: FromClient::Action(action), .. } => {
                    take(Kind::Ordered, &action.bytes);
                }
                ServerEvent::Connected { peer, .. } => self.peer = Some(peer),
                ServerEvent::Disconnected { .. } => self.peer = None,
                _ => {}
            }
        }
    }

    fn deadline(&mut self) -> Option<Time> {
        self.server.next_deadline()
    }

    fn is_connected(&self) -> bool {
        self.peer.is_some()
    }
}

pub struct Guest {
    client: Client<protocol::Crowd>,
    wire: Wire,
    movers: Vec<Id<Mover>>,
    /// Each tick looks at the age of another entity.
    turn: usize,
}

impl End for Guest {
    fn advance(&mut self, now: Time) {
        self.wire.now = now;
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        if kind == Kind::Ordered && self.client.is_connected() {
            self.client.send(&Action { bytes: fields(bytes) }).unwrap();
        }
        bytes.len()
    }

    fn tick(&mut self) -> Option<Duration> {
        self.turn += 1;
        for _ in 0..self.client.begin_frame(self.wire.now).ticks_due {
            self.client.send_input(&Command { yaw: self.turn as u16 }).unwrap();
        }
        let mover = self.client.get(self.movers[self.turn * 7919 % self.movers.len()]);
        Some(self.wire.now - Time::from_nanos(mover.map_or(0, |mover| mover.at)))
    }

    fn transmit(&mut self, out: impl FnMut(&[u8])) {
        self.wire.transmit(&mut self.client, out);
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        self.client.handle_datagram(self.wire.now, self.wire.remote, datagram);
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        while let Some(event) = self.client.poll_event() {
            if let ClientEvent::Message(FromServer::Action(action)) = event {
                take(Kind::Ordered, &action.bytes);
            }
        }
    }

    fn deadline(&mut self) -> Option<Time> {
        self.client.next_deadline()
    }

    fn is_connected(&self) -> bool {
        self.client.is_connected()
    }
}
