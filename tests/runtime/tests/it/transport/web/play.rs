//! Games over WebTransport.

use sendtable::sim::{Conditions, Impaired};
use sendtable::{
    Admission, CarrierKind, Carriers, DisconnectReason, Endpoint, ServerConfig, ServerEvent, Time,
    Transmit, Udp,
};

use super::*;
use crate::support::protocols::world::{Crate, Ordered};
use crate::support::{MS, SECOND};
use crate::transport::loopback::with_world::from_server;

fn noisy(rng: &mut fastrand::Rng) -> Crate {
    Crate { weight: 1, noise: std::array::from_fn(|_| rng.u64(..)) }
}

#[test]
fn a_browser_and_a_native_client_share_a_match() {
    let (host, udp, mut native) = (bind(), Udp::bind("127.0.0.1:0").unwrap(), new_client());
    let (browser, home) = (browser(&host), Udp::connect(udp.local_addr(), &mut native).unwrap());
    let from = browser.socket.local_addr().unwrap();
    let mut site = Site::new(Carriers::new().with(udp).with(host));
    let peers = [site.join(browser), site.join_with(native, home)];
    let address = site.server.peer_address(peers[0]).unwrap();
    assert_eq!((address.carrier(), address.socket_addr()), (CarrierKind::WebTransport, Some(from)));

    let mut rng = fastrand::Rng::with_seed(1);
    let crates: Vec<_> = (0..200).map(|_| site.server.spawn(noisy(&mut rng)).unwrap()).collect();
    // Enough to fill the browser's packets too.
    (0..1000).for_each(|number| site.players[0].0.send(&Ordered { number }).unwrap());
    let mut heard = Vec::new();
    site.run_until(|site| {
        let events = server_events(&mut site.server).into_iter();
        heard.extend(events.filter(|event| matches!(event, ServerEvent::Message { .. })));
        let has_all = |(client, _): &(Client<World>, _)| {
            crates.iter().all(|&id| client.get(id) == site.server.get(id))
        };
        heard.len() >= 1000 && site.players.iter().all(has_all)
    });
    let said = |number| ServerEvent::Message { peer: peers[0], message: Ordered { number }.into() };
    assert!(heard.into_iter().eq((0..1000).map(said)));

    site.server.send(peers[0], &Ordered { number: 7 }).unwrap();
    site.server.disconnect(peers[0], "bye");
    let mut events = Vec::new();
    let end = [from_server(7), ClientEvent::Disconnected(DisconnectReason::Remote("bye".into()))];
    site.run_until(|site| {
        events.extend(client_events(&mut site.players[0].0));
        matches!(events.last(), Some(ClientEvent::Disconnected(_)))
    });
    events.retain(|event| matches!(event, ClientEvent::Message(_) | ClientEvent::Disconnected(_)));
    assert_eq!(events, end);
}

/// An open session through which the test sends datagrams of its own, with no game.
struct Firehose {
    host: WebTransport,
    browser: Browser,
    sink: Sink,
    clock: Clock,
}

/// Learns the session's address, and sends nothing by itself.
struct Sink(Option<Address>);

impl Endpoint for Sink {
    fn handle_datagram(&mut self, _: Time, from: Address, _: &mut [u8]) {
        self.0 = Some(from);
    }

    fn poll_transmit(&mut self, _: Time, _: &mut [u8]) -> Option<Transmit> {
        None
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }
}

impl Firehose {
    fn new() -> Self {
        let (mut host, mut sink, mut clock) = (bind(), Sink(None), Clock::default());
        let mut browser = browser(&host);
        clock.run_until(|now| {
            browser.transmit(Address::webtransport(browser.server), b"hello", now);
            browser.pump(now);
            pump(&mut host, &mut sink, now);
            sink.0.is_some()
        });
        Self { host, browser, sink, clock }
    }

    /// Sends 30 datagrams of the largest size at one instant, and returns how many have arrived.
    fn burst(&mut self) -> usize {
        let now = self.clock.tick();
        self.host.receive(&mut self.sink, now).unwrap();
        (0..30).for_each(|_| _ = self.host.transmit(self.sink.0.unwrap(), &[1; 1148], now));
        self.host.flush(&mut self.sink, now).unwrap();
        self.browser.pump(now);
        std::iter::from_fn(|| self.browser.quic.datagrams().recv()).count()
    }
}

#[test]
fn quic_holds_nothing_back_when_packets_are_lost() {
    let mut hose = Firehose::new();
    hose.browser.loses_every = 10;
    let arrived: usize = (0..100).map(|_| hose.burst()).sum();
    assert!((2600..=2750).contains(&arrived), "{arrived} of 3,000");
    assert_eq!(hose.host.stats().send_errors, 0);
}

#[test]
fn a_peer_that_never_acks_gets_two_mebibytes() {
    let mut hose = Firehose::new();
    hose.browser.is_deaf = true;
    (0..150).for_each(|_| _ = hose.burst());
    assert!((1700..1900).contains(&hose.browser.arrivals), "{}", hose.browser.arrivals);
    hose.browser.is_deaf = false;
    assert!((0..2000).any(|_| hose.burst() >= 30));
}

#[test]
fn a_page_that_closes_ends_its_session_at_once_even_behind_simulated_loss() {
    let (host, mut client) = (bind(), new_client());
    let mut browser = browser(&host);
    let mut site = Site::new(Impaired::new(host, Conditions::default().delay(MS * 20), 1));
    client.connect(Address::webtransport(browser.server));
    let mut step = |site: &mut Site<_>, browser: &mut Browser| {
        pump(browser, &mut client, site.clock.tick());
        server_events(&mut site.server)
    };
    site.run_until(|site| !step(site, &mut browser).is_empty());
    let peer = site.server.peers()[0];
    site.host.set_conditions(Conditions::default().loss(1.0));
    browser.end_session();
    let left = ServerEvent::Disconnected { peer, reason: DisconnectReason::CarrierClosed };
    site.run_until(|site| step(site, &mut browser).contains(&left));
    let stats = site.host.get_ref().stats();
    assert_eq!((stats.open, stats.malformed, stats.unfinished), (0, 0, 0));
}

#[test]
fn a_session_follows_its_browser_to_another_port() {
    let (mut site, mut client) = (Site::new(bind()), new_client());
    let mut browser = browser(&site.host);
    client.connect(Address::webtransport(browser.server));
    for number in 0..2 {
        let mut is_sent = false;
        site.run_until(|site| {
            pump(&mut browser, &mut client, site.clock.tick());
            server_events(&mut site.server);
            if !is_sent && let [peer] = site.server.peers()[..] {
                is_sent = site.server.send(peer, &Ordered { number }).is_ok();
            }
            client_events(&mut client).contains(&from_server(number))
        });
        browser.socket = browser::socket(browser.server.ip());
    }
    assert_eq!(site.host.stats().opened, 1);
}

#[test]
fn a_connection_lasts_while_the_game_needs_it_and_no_longer() {
    let mut site = Site::new(bind().handshake_timeout(SECOND));
    site.server = Server::new(ServerConfig::default().admission(Admission::Ask)).unwrap();
    let mut client = new_client();
    client.connect(Address::webtransport(site.host.local_addr()));
    site.players.push((client, Box::new(browser(&site.host))));
    (0..500).for_each(|_| site.step());
    let Some(ServerEvent::JoinRequested(request)) = site.server.poll_event() else { panic!() };
    let peer = site.server.accept(request.id).unwrap();
    (0..500).for_each(|_| site.step());
    assert!(site.players[0].0.is_connected());

    site.server.disconnect(peer, "");
    site.run_until(|site| {
        server_events(&mut site.server);
        site.host.stats().open == 0
    });
    assert_eq!(site.host.stats().unfinished, 1);
}

#[test]
fn dropping_the_carrier_tells_its_browsers() {
    let mut site = Site::new(bind());
    site.join(browser(&site.host));
    site.host = bind();
    let closed = ClientEvent::Disconnected(DisconnectReason::CarrierClosed);
    site.run_until(|site| client_events(&mut site.players[0].0).contains(&closed));
}
