//! sendtable with its defaults, which include encryption.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};

use bench_network::Kind;
use bench_network::ours::traffic::{Action, FromClient, FromServer, State, Traffic};
use sendtable::{
    Client, ClientConfig, ClientEvent, PeerId, Server, ServerConfig, ServerEvent, Time, Udp,
};

use crate::game::Game;
use crate::run::{self, Side, Subject};

pub struct Sendtable;

impl Subject for Sendtable {
    type Server = Host;
    type Client = Guest;

    fn server(max_clients: usize) -> (Host, SocketAddr) {
        let server = Server::new(ServerConfig::default().max_peers(max_clients)).unwrap();
        let socket = Udp::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let address = socket.local_addr();
        (Host { server, socket, peers: Vec::new(), indices: HashMap::new() }, address)
    }
}

fn fields<const N: usize>(message: &[u8]) -> [u8; N] {
    message[1..].try_into().unwrap()
}

pub struct Host {
    server: Server<Traffic>,
    socket: Udp,
    peers: Vec<PeerId>,
    indices: HashMap<PeerId, usize>,
}

impl Side for Host {
    fn tick(&mut self, now: Time, game: &mut Game) {
        self.socket.receive(&mut self.server, now).unwrap();
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Message { peer, message: FromClient::State(state) } => {
                    game.take(self.indices[&peer], Kind::Unreliable, &state.bytes);
                }
                ServerEvent::Message { peer, message: FromClient::Action(action) } => {
                    game.take(self.indices[&peer], Kind::Ordered, &action.bytes);
                }
                ServerEvent::Connected { peer } => {
                    self.indices.insert(peer, self.peers.len());
                    self.peers.push(peer);
                }
                _ => {}
            }
        }
        for (index, &peer) in self.peers.iter().enumerate() {
            // A send that fails shows as a lost message.
            game.play(index, |kind, bytes| {
                _ = match kind {
                    Kind::Ordered => self.server.send(peer, &Action { bytes: fields(bytes) }),
                    _ => self.server.send(peer, &State { bytes: fields(bytes) }),
                }
            });
        }
        self.server.end_tick(now);
        self.socket.send(&mut self.server, now).unwrap();
    }

    fn connected(&self) -> usize {
        self.server.peer_count()
    }
}

pub struct Guest {
    client: Client<Traffic>,
    socket: Udp,
}

impl run::Client for Guest {
    fn connect(server: SocketAddr, _: usize) -> Self {
        let mut client = Client::new(ClientConfig::default()).unwrap();
        client.connect(server);
        Self { client, socket: Udp::bind((Ipv4Addr::LOCALHOST, 0)).unwrap() }
    }

    fn tick(&mut self, now: Time, index: usize, game: &mut Game) {
        self.socket.receive(&mut self.client, now).unwrap();
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Message(FromServer::State(state)) => {
                    game.take(index, Kind::Unreliable, &state.bytes);
                }
                ClientEvent::Message(FromServer::Action(action)) => {
                    game.take(index, Kind::Ordered, &action.bytes);
                }
                _ => {}
            }
        }
        game.play(index, |kind, bytes| {
            _ = match kind {
                Kind::Ordered => self.client.send(&Action { bytes: fields(bytes) }),
                _ => self.client.send(&State { bytes: fields(bytes) }),
            }
        });
        self.socket.send(&mut self.client, now).unwrap();
    }

    fn is_connected(&self) -> bool {
        self.client.is_connected()
    }
}
