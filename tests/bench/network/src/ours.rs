//! sendtable, with its defaults.

use std::net::{Ipv4Addr, SocketAddr};

use sendtable::sim::{Conditions, Match};
use sendtable::{
    Address, Client, ClientConfig, ClientEvent, Encryption, Endpoint, MAX_DATAGRAM_BYTES, PeerId,
    Server, ServerConfig, ServerEvent, Time, TransferEvent, TransferId,
};

use self::traffic::{Action, FromClient, FromServer, Small, State, Traffic};
use crate::{End, Kind, SMALL_BYTES, Subject};

pub mod traffic {
    sendtable::include_protocol!("traffic");
}

pub struct Sendtable {
    pub is_encrypted: bool,
}

impl Sendtable {
    fn configs(&self) -> (ServerConfig, ClientConfig) {
        let (server, client) = (ServerConfig::default(), ClientConfig::default());
        match self.is_encrypted {
            true => (server, client),
            false => (server.encryption(Encryption::Off), client.encryption(Encryption::Off)),
        }
    }

    /// A full server whose peers have each traded messages of both kinds and then fallen quiet.
    pub fn idle_server(&self, peers: usize) -> impl Sized + use<> {
        let (server, client) = self.configs();
        let mut game = Match::<Traffic>::new(1, server.max_peers(peers)).unwrap();
        for _ in 0..peers {
            let (index, peer) = game.join(client.clone(), Conditions::default());
            let (state, small) = (State { bytes: [0; 99] }, Small { bytes: [0; 31] });
            game.server.send(peer, &state).and(game.server.send(peer, &small)).unwrap();
            game.clients[index].send(&state).and(game.clients[index].send(&small)).unwrap();
        }
        for _ in 0..300 {
            game.tick();
            while game.server.poll_event().is_some() {}
        }
        assert_eq!(game.server.peer_count(), peers);
        game.server
    }
}

impl Subject for Sendtable {
    type Server = ServerEnd;
    type Client = ClientEnd;

    fn pair(&self, seed: u64) -> (ServerEnd, ClientEnd) {
        let (server, client) = self.configs();
        let server = Server::new(server.insecure_seed(seed)).unwrap();
        let mut client = Client::new(client.insecure_seed(!seed)).unwrap();
        client.connect(address(1));
        (
            ServerEnd { server, wire: Wire::to(address(2)), peer: None, transfer: None },
            ClientEnd { client, wire: Wire::to(address(1)), transfer: None },
        )
    }
}

pub fn address(port: u16) -> Address {
    SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into()
}

/// An end's side of the simulated link.
pub struct Wire {
    pub now: Time,
    pub remote: Address,
    buffer: [u8; MAX_DATAGRAM_BYTES],
}

impl Wire {
    pub fn to(remote: Address) -> Self {
        Self { now: Time::ZERO, remote, buffer: [0; MAX_DATAGRAM_BYTES] }
    }

    pub fn transmit(&mut self, endpoint: &mut impl Endpoint, mut out: impl FnMut(&[u8])) {
        while let Some(transmit) = endpoint.poll_transmit(self.now, &mut self.buffer) {
            out(&self.buffer[..transmit.len]);
        }
    }
}

/// A message without its id.
pub fn fields<const N: usize>(message: &[u8]) -> [u8; N] {
    message[1..].try_into().unwrap()
}

pub struct ServerEnd {
    server: Server<Traffic>,
    wire: Wire,
    peer: Option<PeerId>,
    transfer: Option<TransferId>,
}

impl End for ServerEnd {
    fn advance(&mut self, now: Time) {
        self.wire.now = now;
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        let (server, peer) = (&mut self.server, self.peer.unwrap());
        match (kind, bytes.len()) {
            (Kind::Unreliable, _) => server.send(peer, &State { bytes: fields(bytes) }),
            (Kind::Ordered, SMALL_BYTES) => server.send(peer, &Small { bytes: fields(bytes) }),
            (Kind::Ordered, _) => server.send(peer, &Action { bytes: fields(bytes) }),
            (Kind::Bulk, _) => {
                let open = || server.open_transfer(peer, "map", None).unwrap();
                let id = *self.transfer.get_or_insert_with(open);
                return server.write_transfer(peer, id, bytes).unwrap();
            }
        }
        .unwrap();
        bytes.len()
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
                ServerEvent::Message { message, .. } => match message {
                    FromClient::State(state) => take(Kind::Unreliable, &state.bytes),
                    FromClient::Action(action) => take(Kind::Ordered, &action.bytes),
                    FromClient::Small(small) => take(Kind::Ordered, &small.bytes),
                },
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

pub struct ClientEnd {
    client: Client<Traffic>,
    wire: Wire,
    transfer: Option<TransferId>,
}

impl End for ClientEnd {
    fn advance(&mut self, now: Time) {
        self.wire.now = now;
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        match (kind, bytes.len()) {
            (Kind::Unreliable, _) => self.client.send(&State { bytes: fields(bytes) }),
            (Kind::Ordered, SMALL_BYTES) => self.client.send(&Small { bytes: fields(bytes) }),
            (Kind::Ordered, _) => self.client.send(&Action { bytes: fields(bytes) }),
            (Kind::Bulk, _) => unreachable!("only servers send bulk"),
        }
        .unwrap();
        bytes.len()
    }

    fn transmit(&mut self, out: impl FnMut(&[u8])) {
        self.wire.transmit(&mut self.client, out);
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        self.client.handle_datagram(self.wire.now, self.wire.remote, datagram);
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Message(FromServer::State(it)) => take(Kind::Unreliable, &it.bytes),
                ClientEvent::Message(FromServer::Action(it)) => take(Kind::Ordered, &it.bytes),
                ClientEvent::Message(FromServer::Small(it)) => take(Kind::Ordered, &it.bytes),
                ClientEvent::Transfer(TransferEvent::Offered { id, .. }) => {
                    self.client.accept_transfer(id).unwrap();
                    self.transfer = Some(id);
                }
                _ => {}
            }
        }
        if let Some(id) = self.transfer {
            while let Ok(len @ 1..) = self.client.read_transfer(id, &mut self.wire.buffer) {
                take(Kind::Bulk, &self.wire.buffer[..len]);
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
