//! What browsers use: WebTransport, `wss://`, origins and the join document.

mod browser;
mod certificates;
mod hostile;
mod http;
mod play;

use std::net::SocketAddr;

use browser::{Browser, Trust};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use sendtable::{Address, Carrier, Client, ClientEvent, PeerId, Server, WebTransport};

use crate::support::protocols::world::World;
use crate::support::{client_events, server_events};
use crate::transport::loopback::with_world::{new_client, new_server};
use crate::transport::loopback::{Clock, Stepped, pump};

/// A server, its players, and browsers in which no game runs.
struct Site<H = WebTransport> {
    server: Server<World>,
    host: H,
    players: Vec<(Client<World>, Box<dyn Carrier>)>,
    visitors: Vec<Browser>,
    clock: Clock,
}

impl<H: Carrier> Stepped for Site<H> {
    fn step(&mut self) {
        let now = self.clock.tick();
        self.server.end_tick(now);
        pump(&mut self.host, &mut self.server, now);
        for (client, carrier) in &mut self.players {
            pump(carrier.as_mut(), client, now);
        }
        self.visitors.iter_mut().for_each(|visitor| visitor.pump(now));
    }
}

impl<H: Carrier> Site<H> {
    fn new(host: H) -> Self {
        let (players, visitors, clock) = Default::default();
        Self { server: new_server(), host, players, visitors, clock }
    }

    /// Adds a client that is connecting, and waits until it has.
    #[track_caller]
    fn join_with(&mut self, client: Client<World>, carrier: impl Carrier + 'static) -> PeerId {
        let (index, before) = (self.players.len(), self.server.peers().to_vec());
        self.players.push((client, Box::new(carrier)));
        self.run_until(|site| site.players[index].0.is_connected());
        assert_eq!(client_events(&mut self.players[index].0)[0], ClientEvent::Connected);
        server_events(&mut self.server);
        self.server.peers().iter().copied().find(|peer| !before.contains(peer)).unwrap()
    }

    #[track_caller]
    fn join(&mut self, browser: Browser) -> PeerId {
        let mut client = new_client();
        client.connect(Address::webtransport(browser.server));
        self.join_with(client, browser)
    }

    /// Runs until the server has closed this browser's connection, and returns what it said.
    #[track_caller]
    fn turn_away(&mut self, browser: Browser) -> (String, Browser) {
        self.visitors.push(browser);
        self.run_until(|site| site.visitors.last().unwrap().closed.is_some());
        let browser = self.visitors.pop().unwrap();
        (browser.closed.clone().unwrap(), browser)
    }
}

fn bind() -> WebTransport {
    WebTransport::bind("127.0.0.1:0").unwrap()
}

/// A browser that has the present hashes.
fn browser(host: &WebTransport) -> Browser {
    Browser::new(host.local_addr(), Trust::Hashes(host.certificate().hashes()))
}

/// A new authority, and a certificate from it, all as PEM.
struct Issued {
    authority: String,
    chain: String,
    key: String,
}

fn issue(name: &str) -> Issued {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new([name.into()]).unwrap().signed_by(&key, &authority).unwrap();
    Issued { authority: authority.pem(), chain: leaf.pem(), key: key.serialize_pem() }
}

fn wss(address: SocketAddr) -> String {
    format!("wss://{address}/match/7")
}
