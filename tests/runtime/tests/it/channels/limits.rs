//! Peers that stop reading or acking, and senders that do not stop.

use sendtable::{ConfigError, DisconnectReason, DropReason, SendError, Server};

use super::*;

#[test]
fn a_client_that_stops_reading_or_acking_is_closed_and_the_others_play_on() {
    let mut game = Match::<Deliveries>::new(1, ServerConfig::default()).unwrap();
    let [_, deaf, cut_off] = [(); 3].map(|()| game.join(ClientConfig::default(), link(50)).1);
    game.network.set_uplink(game.client_node(2), link(50).loss(1.0));
    let message = |serial: u32| LineBlob { bytes: serial.to_le_bytes().repeat(50) };
    let in_order = |client: &mut Client<Deliveries>, next: &mut u32| loop {
        match client.poll_event()? {
            ClientEvent::Message(got) => assert_eq!(got, FromServer::LineBlob(message(*next))),
            other => return Some(other),
        }
        *next += 1;
    };
    let (mut next, mut too_slow) = (0, Vec::new());
    for serial in 0..10_000 {
        too_slow.extend(game.server.broadcast(&message(serial)).unwrap().too_slow);
        if serial % 20 == 0 {
            game.tick();
            assert_eq!(in_order(&mut game.clients[0], &mut next), None);
        }
    }
    game.run_for(MS * 3000);
    assert_eq!((in_order(&mut game.clients[0], &mut next), next), (None, 10_000));
    assert_eq!(too_slow, [cut_off, deaf]);
    for client in &mut game.clients[1..] {
        let mut next = 0;
        let end = in_order(client, &mut next);
        assert_eq!(end, Some(ClientEvent::Disconnected(DisconnectReason::TooSlow)));
        assert!((1..2000).contains(&next), "{next}");
    }
}

#[test]
fn two_million_one_byte_messages_meet_a_full_queue_and_all_arrive() {
    let mut duel = Duel::new(1, link(50));
    let (mut sent, mut got, mut refusals) = (0, 0, 0);
    for tick in 0..3000 {
        while sent < 2_000_000 {
            match duel.game.server.send(duel.peer, &Nudge {}) {
                Ok(()) => sent += 1,
                Err(error) => {
                    assert_eq!(error, SendError::Full { free_bytes: 0 });
                    refusals += 1;
                    break;
                }
            }
        }
        // The client reads nothing for five seconds.
        if tick < 300 {
            duel.game.tick();
            assert!(sent < 750_000);
        } else {
            got += duel.play(1).len();
        }
    }
    assert!(refusals >= 300);
    assert_eq!(got, 2_000_000);
}

#[test]
fn a_full_channel_leaves_the_others_open() {
    let mut duel =
        Duel::configured(1, link(50), ConnectionConfig::default().send_queue_bytes(1000));
    duel.send(&HeavyBlob { bytes: filling(50_000) });
    let refused = duel.game.server.send(duel.peer, &HeavyBlob { bytes: vec![] });
    assert_eq!(refused, Err(SendError::Full { free_bytes: 0 }));
    duel.send(&LineBlob { bytes: filling(500) });
    let Err(SendError::Full { free_bytes }) =
        duel.game.server.send(duel.peer, &LineBlob { bytes: filling(600) })
    else {
        panic!("the queue took too much");
    };
    duel.send(&LineBlob { bytes: filling(free_bytes) });
    assert_eq!(duel.play(90).len(), 3);
}

#[test]
fn stale_unreliable_messages_are_dropped_and_counted() {
    let mut duel =
        Duel::configured(1, link(50), ConnectionConfig::default().rate_cap(Some(10_000)));
    let mut got = 0;
    for _ in 0..300 {
        duel.send(&LooseBlob { bytes: filling(400) });
        got += duel.play(1).len() as u64;
    }
    got += duel.play(25).len() as u64;
    assert_eq!(duel.play(100), []);
    let stale = duel.stats().drops.get(DropReason::Stale);
    assert!(got + stale == 300 && (110..135).contains(&got), "{got} and {stale}");
}

#[test]
fn a_message_is_not_stale_because_the_game_stalled_before_sending_it() {
    let mut duel = Duel::new(1, link(50));
    duel.game.network.advance(MS * 2000);
    duel.send(&Loose { serial: 1 });
    assert_eq!(duel.play(5).len(), 1);
}

#[test]
fn a_config_that_cannot_work_names_its_setting() {
    let config = ConnectionConfig::default;
    for (config, setting) in [
        (config().keep_alive(Duration::ZERO), "keep_alive"),
        (config().timeout(MS * 500), "timeout"),
        (config().send_queue_bytes(0), "send_queue_bytes"),
        (config().rate_cap(Some(10)), "rate_cap"),
        (config().max_datagram_bytes(9000), "max_datagram_bytes"),
        (config().max_transfers(usize::MAX), "max_transfers"),
    ] {
        let error =
            Server::<Deliveries>::new(ServerConfig::default().connection(config)).unwrap_err();
        assert!(matches!(error, ConfigError::Invalid(rule) if rule.contains(setting)), "{error}");
    }
}

#[test]
fn the_longest_timers_do_not_overflow() {
    let config = ConnectionConfig::default()
        .timeout(Duration::MAX)
        .keep_alive(Duration::MAX / 2)
        .close_linger(Duration::MAX)
        .stale_after(Duration::MAX)
        .send_queue_bytes(usize::MAX)
        .rate_cap(Some(u32::MAX));
    let mut duel = Duel::configured(1, link(50), config);
    duel.game.network.advance(Duration::from_secs(86_400 * 365));
    duel.send(&Loose { serial: 1 });
    assert_eq!(duel.play(5).len(), 1);
    duel.game.server.disconnect(duel.peer, "");
    duel.game.run_for(MS * 500);
    assert!(!duel.client().is_connected());
}

#[test]
fn steady_play_allocates_nothing() {
    use sendtable::{Endpoint, MAX_DATAGRAM_BYTES};

    let mut duel = Duel::new(1, Conditions::default());
    let (peer, game) = (duel.peer, &mut duel.game);
    let [to_server, to_client] =
        [game.server_node(), game.client_node(0)].map(|it| game.network.address(it));
    let (mut now, mut buffer, mut count) = (game.now(), [0; MAX_DATAGRAM_BYTES], 0);
    let (server, client) = (&mut game.server, &mut game.clients[0]);
    let mut play = || {
        for serial in 0..3000 {
            now += MS * 16;
            let (loose, line) = (Loose { serial }, Line { serial });
            server.send(peer, &loose).and(server.send(peer, &line)).unwrap();
            client.send(&Loot { serial }).and(client.send(&Score { serial })).unwrap();
            while let Some(transmit) = server.poll_transmit(now, &mut buffer) {
                if serial % 7 > 0 {
                    client.handle_datagram(now, to_server, &mut buffer[..transmit.len]);
                }
            }
            while let Some(transmit) = client.poll_transmit(now, &mut buffer) {
                if serial % 5 > 0 {
                    server.handle_datagram(now, to_client, &mut buffer[..transmit.len]);
                }
            }
            count += std::iter::from_fn(|| server.poll_event()).count();
            count += std::iter::from_fn(|| client.poll_event()).count();
        }
    };
    play();
    play();
    assert_eq!(allocation_counter::measure(play).count_total, 0);
    assert!(count > 20_000);
}
