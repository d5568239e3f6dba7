//! Tampered, replayed, truncated and unanswered packets, in the simulator.

use std::net::{Ipv4Addr, SocketAddr};

use sendtable::sim::{Datagram, Verdict};
use sendtable::{
    Address, Admission, ClientConfig, ClientEvent, ClientState, Encryption, Endpoint,
    MAX_DATAGRAM_BYTES, ServerConfig, ServerEvent,
};

use crate::support::protocols::probe::{Ordered, Unreliable};
use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

/// Every shorter prefix, and every change of one bit.
fn mutations(datagram: &Datagram) -> impl Iterator<Item = Datagram> {
    let cuts = (0..datagram.bytes.len()).map(|len| datagram.bytes[..len].to_vec());
    let flips = (0..datagram.bytes.len() * 8).map(|bit| {
        let mut bytes = datagram.bytes.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        bytes
    });
    cuts.chain(flips).map(|bytes| Datagram { bytes, ..datagram.clone() })
}

fn stranger(number: u32) -> Address {
    SocketAddr::from((Ipv4Addr::from_bits(0xC612_0000 + number), 9)).into()
}

#[test]
fn tampered_and_truncated_packets_are_counted_and_the_real_ones_still_count() {
    for encryption in BOTH_MODES {
        let (mut game, peer) = pair(encryption);
        let withheld = Recording::filtered(&mut game.network, |_, _| Verdict::Drop);
        game.server.send(peer, &Unreliable { number: 1 }).unwrap();
        game.clients[0].send(&Unreliable { number: 2 }).unwrap();
        game.run_for(MS * 50);
        let recording = Recording::start(&mut game.network);

        let mut injected = 0;
        for mutation in withheld.datagrams().iter().flat_map(mutations) {
            game.network.inject(&mutation);
            injected += 1;
        }
        game.run_for(MS * 100);
        assert_eq!(server_events(&mut game.server), []);
        assert_eq!(client_events(&mut game.clients[0]), []);
        let sides = [game.server.endpoint_stats(), game.clients[0].endpoint_stats()];
        let ignored = sides.map(|s| s.forged + s.malformed + s.unknown_session + s.replayed);
        // A client also ignores word that a session which it never had is forgotten.
        let answers = recording.datagrams().iter().filter(|it| it.bytes[0] == FORGOTTEN).count();
        assert_eq!(ignored[0] + ignored[1], injected + answers as u64);

        withheld.datagrams().iter().for_each(|datagram| game.network.inject(datagram));
        game.run_for(MS * 100);
        assert_eq!(server_events(&mut game.server).len(), 1);
        assert_eq!(client_events(&mut game.clients[0]).len(), 1);
    }
}

#[test]
fn replayed_and_reflected_packets_deliver_nothing() {
    for encryption in BOTH_MODES {
        let mut game = game(ServerConfig::default().encryption(encryption));
        let recording = Recording::start(&mut game.network);
        let (_, peer) = game.join(ClientConfig::default().encryption(encryption), link(25));
        // More than the replay window holds.
        for number in 0..2500 {
            game.server.send(peer, &Unreliable { number }).unwrap();
            game.clients[0].send(&Unreliable { number }).unwrap();
            game.tick();
            game.server.poll_event();
            game.clients[0].poll_event();
        }
        game.run_for(SECOND);
        server_events(&mut game.server);
        client_events(&mut game.clients[0]);

        for Datagram { from, to, bytes } in recording.datagrams() {
            game.network.inject(&Datagram { from, to, bytes: bytes.clone() });
            game.network.inject(&Datagram { from: to, to: from, bytes });
        }
        assert_talks(&mut game, 0, peer);
        let stats = game.server.endpoint_stats();
        assert!(stats.replayed >= 2500 && stats.forged >= 2500, "{stats:?}");
    }
}

#[test]
fn damaged_copies_ahead_of_each_handshake_packet_do_not_stop_it() {
    for encryption in BOTH_MODES {
        let mut game = game(ServerConfig::default().encryption(encryption));
        let withheld = Recording::filtered(&mut game.network, |_, _| Verdict::Drop);
        game.add_client(ClientConfig::default().encryption(encryption), link(25));
        let mut forwarded = 0;
        for _ in 0..30 {
            game.tick();
            for datagram in &withheld.datagrams()[forwarded..] {
                // Another format number is a hello of that format, and rightly refused.
                let is_same_format = |copy: &Datagram| {
                    datagram.bytes[0] != HELLO || copy.bytes.get(4..6) == Some(&[1, 0])
                };
                mutations(datagram).filter(is_same_format).for_each(|m| game.network.inject(&m));
                game.network.inject(datagram);
                forwarded += 1;
            }
        }
        assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected]);
        assert!(matches!(server_events(&mut game.server)[..], [ServerEvent::Connected { .. }]));
        assert_eq!(game.server.endpoint_stats().handshakes, 1);
    }
}

#[test]
fn an_offer_rewritten_on_the_way_fails_the_handshake() {
    let mut game = game(ServerConfig::default());
    game.network.set_tap(|datagram| {
        if let [HELLO, ..] = datagram.bytes[..] {
            // Offers one more version than the client did, with a correct checksum.
            datagram.bytes[31] += 1;
            datagram.bytes.splice(40..40, [0xEE; 8]);
            datagram.bytes.truncate(252);
            datagram.bytes.extend(crc32c::crc32c(&datagram.bytes).to_le_bytes());
        }
        Verdict::Pass
    });
    game.add_client(ClientConfig::default(), link(25));
    game.run_for(SECOND * 2);
    assert_eq!(game.server.endpoint_stats().handshakes, 1, "the server took the false hello");
    assert!(game.clients[0].endpoint_stats().forged > 0);
    assert_eq!(game.clients[0].state(), ClientState::Connecting);
    assert_eq!(server_events(&mut game.server), []);
}

#[test]
fn a_flood_of_unanswered_hellos_costs_no_state_and_an_honest_client_gets_in() {
    let mut game = game(ServerConfig::default().max_pending(2).always_challenge(true));
    let recording = Recording::start(&mut game.network);
    let (_, veteran) = game.join(ClientConfig::default(), link(25));
    // The second has a true cookie, but for another address.
    let hellos: Vec<_> =
        recording.datagrams().into_iter().filter(|d| d.bytes[0] == HELLO).collect();
    game.network.set_tap(|_| Verdict::Pass);
    let before = game.server.endpoint_stats();

    let honest = game.add_client(ClientConfig::default(), link(25));
    let mut sent = 0;
    while !game.clients[honest].is_connected() {
        assert!(sent < 300_000, "the honest client is shut out");
        for _ in 0..5000 {
            sent += 1;
            let hello = &hellos[sent as usize % 2];
            game.network.inject(&Datagram { from: stranger(sent % 100_000), ..hello.clone() });
        }
        game.tick();
        assert!(game.server.pending_count() <= 1);
    }
    let after = game.server.endpoint_stats();
    assert_eq!(after.handshakes, before.handshakes + 1);
    assert!(after.overloaded > 0, "the flood was more than the server answers");
    assert!((after.sent_bytes - before.sent_bytes) * 6 < after.received_bytes);
    assert_eq!(server_events(&mut game.server).len(), 1);
    assert_talks(&mut game, 0, veteran);
}

#[test]
fn a_flood_of_hellos_that_need_no_cookie_costs_a_bounded_share_and_keeps_nobody_out() {
    let mut game = game(ServerConfig::default().max_peers(4));
    let (recording, pinned) = (Recording::start(&mut game.network), early(&game));
    let (_, veteran) = game.join(pinned.clone(), link(25));
    let hello = recording.datagrams().remove(0);
    let recording = Recording::start(&mut game.network);
    let (before, mut sent) = (game.server.endpoint_stats(), 0);
    for tick in 0..300 {
        if tick == 30 {
            [pinned.clone(), pinned.clone(), ClientConfig::default()]
                .into_iter()
                .for_each(|it| _ = game.add_client(it, link(25)));
        }
        for _ in 0..200 {
            sent += 1;
            game.network.inject(&Datagram { from: stranger(sent), ..hello.clone() });
        }
        game.tick();
        assert!(game.server.pending_count() <= 64 + 3);
    }
    assert!(game.server.endpoint_stats().handshakes - before.handshakes <= 16 + 5 * 100 + 3);
    assert!(game.clients.iter().all(|client| client.is_connected()));
    let events = server_events(&mut game.server);
    assert!(
        events.len() == 3 && events.iter().all(|it| matches!(it, ServerEvent::Connected { .. })),
        "{events:?}"
    );
    let mut answered = std::collections::HashSet::new();
    for datagram in
        recording.datagrams().iter().filter(|it| it.to.socket_addr().unwrap().port() == 9)
    {
        assert!(datagram.bytes.len() <= hello.bytes.len() && answered.insert(datagram.to));
    }
    assert!(answered.len() > 50_000);
    assert_talks(&mut game, 0, veteran);
}

#[test]
fn a_replayed_or_forged_hello_joins_nobody_and_replaces_no_session() {
    for admission in [Admission::Open, Admission::Ask] {
        let mut game = game(ServerConfig::default().admission(admission));
        let (recording, config) =
            (Recording::start(&mut game.network), early(&game).credential("ticket"));
        // Whole handshakes of sessions that have since been replaced, one of them a resumption.
        let server = game.network.address(game.server_node());
        game.add_client(config, link(25));
        for resumes in [true, false] {
            let_in(&mut game);
            match game.clients[0].resume_token().filter(|_| resumes) {
                Some(token) => game.clients[0].resume([server], token),
                None => game.clients[0].connect(server),
            }
        }
        let peer = *let_in(&mut game).last().unwrap();
        client_events(&mut game.clients[0]);

        let originals: Vec<_> =
            recording.datagrams().into_iter().filter(|it| it.to == server).collect();
        for (number, datagram) in (0..).zip(&originals) {
            let mut forged = datagram.clone();
            if let [HELLO, .., _, _, _, _] = forged.bytes[..] {
                forged.bytes[6] ^= 1;
                let (body, checksum) = forged.bytes.split_last_chunk_mut().unwrap();
                *checksum = crc32c::crc32c(body).to_le_bytes();
            }
            for copy in
                [datagram.clone(), forged, Datagram { from: stranger(number), ..datagram.clone() }]
            {
                game.network.inject(&copy);
            }
            game.tick();
        }
        assert_talks(&mut game, 0, peer);
        assert_eq!(game.server.peers(), [peer]);
    }
}

#[test]
fn a_stranger_is_never_sent_more_than_it_sent() {
    let mut game = game(ServerConfig::default());
    let recording = Recording::start(&mut game.network);
    let (_, peer) = game.join(ClientConfig::default(), link(25));
    assert_talks(&mut game, 0, peer);
    let (now, mut buffer) = (game.now(), [0; MAX_DATAGRAM_BYTES]);
    let (mut answered, originals) = (0, recording.datagrams());
    let probes = originals.iter().flat_map(mutations).chain(originals.iter().cloned());
    for (number, Datagram { mut bytes, .. }) in (0..).zip(probes) {
        game.server.handle_datagram(now, stranger(number), &mut bytes);
        let replies = std::iter::from_fn(|| game.server.poll_transmit(now, &mut buffer));
        let out: usize = replies.filter(|r| r.to == stranger(number)).map(|r| r.len).sum();
        assert!(out <= bytes.len(), "{out} bytes for {}", bytes.len());
        answered += usize::from(out > 0);
    }
    assert!(answered > 0);
}

#[test]
fn random_datagrams_disturb_neither_side() {
    let mut rng = fastrand::Rng::with_seed(1);
    for encryption in BOTH_MODES {
        let (mut game, peer) = pair(encryption);
        let dialing = game.add_client(ClientConfig::default(), link(25).loss(1.0));
        let id = u64::from(game.server.connection_id(peer).unwrap()).to_le_bytes();
        for _ in 0..5000 {
            let longest = rng.choice([8, 40, 2000]).unwrap();
            let mut bytes: Vec<_> = (0..rng.usize(..longest)).map(|_| rng.u8(..)).collect();
            let kind = rng
                .choice([
                    0, 0x3F, 0x80, 0x81, 0x82, 0x83, 0xD4, 0x40, 0x84, 0x85, 0x86, 0x87, 0x90, 0xFF,
                ])
                .unwrap();
            let starts: [&[u8]; 3] = [&[kind, id[0], id[1], id[2], id[3]], b"\xD3STH\x01\0", &[]];
            bytes.iter_mut().zip(starts[rng.usize(..3)]).for_each(|(byte, start)| *byte = *start);
            let now = game.now();
            game.server.handle_datagram(now, stranger(0), &mut bytes.clone());
            game.clients[0].handle_datagram(now, stranger(0), &mut bytes.clone());
            game.clients[dialing].handle_datagram(now, stranger(0), &mut bytes);
        }
        assert_talks(&mut game, 0, peer);
        assert_eq!(game.clients[dialing].state(), ClientState::Connecting);
    }
}

#[test]
fn copies_raced_from_another_address_do_not_move_the_session() {
    let (mut game, peer) = pair(Encryption::On);
    let (home, thief) = (game.network.address(game.client_node(0)), stranger(1));
    let recording = Recording::filtered(&mut game.network, move |_, datagram| {
        if datagram.from == home {
            datagram.from = thief;
        }
        Verdict::Pass
    });
    for number in 0..100 {
        game.server.send(peer, &Ordered { number }).unwrap();
        game.tick();
    }
    game.run_for(SECOND);
    assert_eq!(client_events(&mut game.clients[0]), (0..100).map(from_server).collect::<Vec<_>>());
    assert_eq!(game.server.peer_address(peer), Some(home));
    let datagrams = recording.datagrams();
    let bytes = |keep: &dyn Fn(&Datagram) -> bool| -> usize {
        datagrams.iter().filter(|d| keep(d)).map(|d| d.bytes.len()).sum()
    };
    assert!((1..=bytes(&|d| d.from == home)).contains(&bytes(&|d| d.to == thief)));
    assert_eq!(bytes(&|d| d.to == thief && d.bytes[0] != CONTROL), 0);
}
