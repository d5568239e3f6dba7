//! A client whose stream is closed during the handshake.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use sendtable::{
    Address, Client, ClientConfig, ClientEvent, DisconnectReason, Endpoint, MAX_DATAGRAM_BYTES,
    Server, ServerConfig, StreamState, Tcp, Time,
};

use crate::support::protocols::probe::Probe;
use crate::support::{MS, SECOND, client_events, server_events};
use crate::transport::loopback::*;

fn stream() -> Address {
    Address::custom_stream(0, 1)
}

fn assert_gave_up(client: &mut Client<Probe>) {
    assert_eq!(client_events(client), [ClientEvent::Disconnected(DisconnectReason::CarrierClosed)]);
}

fn next_datagram(endpoint: &mut dyn Endpoint, now: Time) -> Option<(Address, Vec<u8>)> {
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    endpoint.poll_transmit(now, &mut buffer).map(|sent| (sent.to, buffer[..sent.len].to_vec()))
}

fn shed(client: &mut Client<Probe>) {
    client.handle_stream(stream(), StreamState::Ready);
    client.handle_stream(stream(), StreamState::Closed);
}

/// The waits between a client's tries at a server that sheds them all.
fn waits(config: ClientConfig) -> Vec<Duration> {
    let (mut client, mut tries) = (Client::new(config).unwrap(), Vec::new());
    client.connect(stream());
    for now in (0..20_000).map(|ms| Time::ZERO + MS * ms) {
        if next_datagram(&mut client, now).is_some() {
            tries.push(now);
            shed(&mut client);
        }
    }
    assert_gave_up(&mut client);
    tries.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn six_retries_back_off_with_jitter_and_then_the_client_gives_up() {
    let mut first_waits = BTreeSet::new();
    for seed in 0..20 {
        let waits = waits(ClientConfig::default().insecure_seed(seed));
        assert_eq!(waits.len(), 6, "seed {seed}");
        for (wait, most) in waits.iter().zip([250, 500, 1000, 2000, 2000, 2000]) {
            assert!((MS * most / 2..=MS * most).contains(wait), "seed {seed}: {waits:?}");
        }
        first_waits.insert(waits[0]);
    }
    assert!(first_waits.len() > 10, "{first_waits:?}");
}

#[test]
fn no_retry_falls_after_the_connect_timeout() {
    let waits = waits(ClientConfig::default().connect_timeout(SECOND));
    assert!(waits.len() >= 2 && waits.iter().sum::<Duration>() < SECOND, "{waits:?}");
}

#[test]
fn the_next_address_does_not_wait_for_one_that_was_shed() {
    let (mut client, other) = (new_client(), Address::custom_stream(0, 2));
    client.connect_any([stream(), other]);
    assert_eq!(next_datagram(&mut client, Time::ZERO).unwrap().0, stream());
    shed(&mut client);
    assert_eq!(next_datagram(&mut client, Time::ZERO).unwrap().0, other);
}

#[test]
fn a_client_that_is_shed_at_any_stage_joins_on_its_first_retry() {
    // A handshake takes three round trips with a challenge, and two without.
    for (round_trips, needed) in [(0, 3), (1, 3), (2, 3), (0, 2), (1, 2)] {
        let config = ServerConfig::default().always_challenge(needed == 3);
        let (mut server, mut client) = (Server::<Probe>::new(config).unwrap(), new_client());
        client.connect(stream());
        let mut exchange = |client: &mut Client<Probe>, now, serial| {
            let from = Address::custom_stream(1, serial);
            let (_, mut datagram) = next_datagram(client, now).unwrap();
            server.handle_datagram(now, from, &mut datagram);
            while let Some((_, mut datagram)) = next_datagram(&mut server, now) {
                client.handle_datagram(now, stream(), &mut datagram);
            }
        };
        (0..round_trips).for_each(|_| exchange(&mut client, Time::ZERO, 1));
        shed(&mut client);
        (0..needed).for_each(|_| exchange(&mut client, Time::ZERO + MS * 250, 2));
        assert_eq!(client_events(&mut client), [ClientEvent::Connected], "after {round_trips}");
    }
}

#[test]
fn a_crowd_from_one_host_all_joins_though_most_are_shed() {
    let (tcp, address) = listen();
    let mut tcp = tcp.max_waiting(16);
    let mut server = Server::<Probe>::new(ServerConfig::default().max_peers(100)).unwrap();
    let dial = |seed| {
        let mut client = Client::<Probe>::new(ClientConfig::default().insecure_seed(seed)).unwrap();
        let home = match seed % 2 {
            0 => Tcp::connect(address, &mut client),
            _ => Tcp::connect_websocket(&format!("ws://{address}"), &mut client),
        };
        (client, home.unwrap())
    };
    let mut crowd: Vec<_> = (0..100).map(dial).collect();
    run_until(|now| {
        for (client, home) in &mut crowd {
            pump(home, client, now);
            assert!(client_events(client).iter().all(|event| *event == ClientEvent::Connected));
        }
        pump(&mut tcp, &mut server, now);
        server_events(&mut server);
        crowd.iter().all(|(client, _)| client.is_connected())
    });
    assert_eq!((server.peer_count(), tcp.stats().open), (100, 100));
    assert!(tcp.stats().unfinished > 50, "{:?}", tcp.stats());
}

#[test]
fn a_port_where_nothing_listens_is_not_tried_again() {
    // A stream's own port stays taken, and refuses others.
    let (_listener, address) = listen();
    let holder = std::net::TcpStream::connect(address).unwrap();
    let closed: SocketAddr = holder.local_addr().unwrap();
    let mut client = new_client();
    let mut home = Tcp::connect(closed, &mut client).unwrap();
    // The clock stands still, as Windows takes seconds to report a refusal.
    wait_until(|| {
        pump(&mut home, &mut client, Time::ZERO);
        !client.uses(Address::tcp(closed))
    });
    assert_gave_up(&mut client);
    assert_eq!(home.stats().opened, 1);
}
