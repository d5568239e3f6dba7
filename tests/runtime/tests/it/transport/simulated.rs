//! Helpers for tests in the simulator.

use std::sync::{Arc, Mutex};

use sendtable::sim::{Datagram, Match, Network, Verdict};
use sendtable::{ClientConfig, ClientEvent, Encryption, PeerId, ServerConfig, ServerEvent};

use crate::support::protocols::probe::{FromClient, FromServer, Ordered, Probe};
use crate::support::{SECOND, client_events, link, server_events};

pub const BOTH_MODES: [Encryption; 2] = [Encryption::On, Encryption::Off];

/// First bytes of packets.
pub const CONTROL: u8 = 0x80;
pub const WELCOME: u8 = 0x82;
pub const FORGOTTEN: u8 = 0x83;
pub const HELLO: u8 = 0xD3;
pub const REFUSAL: u8 = 0xD4;

pub type Game = Match<Probe>;

pub fn game(config: ServerConfig) -> Game {
    Match::new(1, config).unwrap()
}

/// A server and `clients[0]`, connected.
pub fn pair(encryption: Encryption) -> (Game, PeerId) {
    let mut game = game(ServerConfig::default().encryption(encryption));
    let (_, peer) = game.join(ClientConfig::default().encryption(encryption), link(25));
    (game, peer)
}

pub fn pinned(game: &Game) -> ClientConfig {
    ClientConfig::default().server_key(game.server.public_key().unwrap())
}

pub fn early(game: &Game) -> ClientConfig {
    pinned(game).early_join(true)
}

/// Plays a second in which the game accepts everyone, and returns the peers that connected.
pub fn let_in(game: &mut Game) -> Vec<PeerId> {
    let mut peers = Vec::new();
    for _ in 0..60 {
        game.tick();
        while let Some(event) = game.server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => _ = game.server.accept(request.id),
                ServerEvent::Connected { peer } => peers.push(peer),
                _ => {}
            }
        }
    }
    peers
}

pub fn from_peer(peer: PeerId, number: u32) -> ServerEvent<FromClient> {
    ServerEvent::Message { peer, message: FromClient::Ordered(Ordered { number }) }
}

pub fn from_server(number: u32) -> ClientEvent<FromServer> {
    ClientEvent::Message(FromServer::Ordered(Ordered { number }))
}

/// Checks that one message each way arrives, and nothing else.
#[track_caller]
pub fn assert_talks(game: &mut Game, client: usize, peer: PeerId) {
    game.server.send(peer, &Ordered { number: 77 }).unwrap();
    game.clients[client].send(&Ordered { number: 78 }).unwrap();
    game.run_for(SECOND * 2);
    assert_eq!(client_events(&mut game.clients[client]), [from_server(77)]);
    assert_eq!(server_events(&mut game.server), [from_peer(peer, 78)]);
}

/// Everything that has crossed a network.
#[derive(Clone, Default)]
pub struct Recording(Arc<Mutex<Vec<Datagram>>>);

impl Recording {
    pub fn start(network: &mut Network) -> Self {
        Self::filtered(network, |_, _| Verdict::Pass)
    }

    /// `judge` is given each datagram's place in the recording.
    pub fn filtered(
        network: &mut Network,
        mut judge: impl FnMut(usize, &mut Datagram) -> Verdict + Send + 'static,
    ) -> Self {
        let recording = Self::default();
        let log = Arc::clone(&recording.0);
        network.set_tap(move |datagram| {
            let mut log = log.lock().unwrap();
            log.push(datagram.clone());
            judge(log.len() - 1, datagram)
        });
        recording
    }

    pub fn datagrams(&self) -> Vec<Datagram> {
        self.0.lock().unwrap().clone()
    }
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
