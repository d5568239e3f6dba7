//! Silence, stalls, and paths that drop large datagrams.

use super::*;

#[test]
fn both_sides_catch_up_within_500_ms_of_a_10_s_outage() {
    for seed in 0..10 {
        let healthy = link(50).jitter(MS * 10);
        let mut duel = Duel::new(seed, healthy);
        let mut got = [0, 0];
        let healed_at = 660 + seed as u32;
        for tick in 0..healed_at + 30 {
            duel.set_conditions(healthy.loss((60..healed_at).contains(&tick).into()));
            let state = LooseBlob { bytes: filling(100) };
            duel.send(&state);
            duel.client().send(&state).unwrap();
            if tick % 3 == 0 && tick < healed_at {
                let action = LineBlob { bytes: filling(40) };
                duel.send(&action);
                duel.client().send(&action).unwrap();
            }
            got[0] +=
                duel.play(1).iter().filter(|it| matches!(it, FromServer::LineBlob(_))).count();
            let is_action = |event: &_| {
                matches!(event, ServerEvent::Message { message: FromClient::LineBlob(_), .. })
            };
            got[1] += duel.server_events().into_iter().filter(is_action).count();
        }
        assert_eq!(got, [healed_at.div_ceil(3) as usize; 2], "seed {seed}");
        assert_eq!(duel.stats().budget.queued_bytes, 0, "seed {seed}");
    }
}

#[test]
fn a_channel_silent_for_40_000_ticks_and_a_clock_at_60_days_make_no_difference() {
    let run = |start: Duration, silence| {
        let mut game = Match::new(1, ServerConfig::default()).unwrap();
        game.network.advance(start);
        let (_, peer) = game.join(ClientConfig::default(), link(50));
        let mut duel = Duel { game, peer };
        let mut speak = |serial| {
            duel.send(&Aim { serial });
            duel.send(&Loot { serial });
            duel.send(&Line { serial });
            duel.send(&Score { serial });
            let got = duel.play(4).len();
            for serial in 0..silence {
                duel.send(&Step { serial });
                duel.play(1);
            }
            duel.play(10);
            got
        };
        [speak(1), speak(2)]
    };
    assert_eq!(run(Duration::ZERO, 0), [4, 4]);
    assert_eq!(run(Duration::from_secs(60 * 86_400), 40_000), [4, 4]);
}

#[test]
fn a_server_that_stalls_past_the_timeout_drops_nobody_whose_packets_wait() {
    let patient = ConnectionConfig::default().timeout(MS * 60_000);
    let mut game = Match::<Deliveries>::new(1, ServerConfig::default()).unwrap();
    let (_, peer) = game.join(ClientConfig::default().connection(patient), link(50));
    let node = game.client_node(0);
    game.run_for(MS * 500);
    for _ in 0..250 {
        game.network.step(MS * 100, &mut [(node, &mut game.clients[0])]);
    }
    // A tick sends before it receives, so the server sees the time before it sees the packets.
    game.run_for(MS * 3000);
    assert!(game.server.is_connected(peer) && game.clients[0].is_connected());
    assert_eq!(game.server.poll_event(), None);
}

#[test]
fn a_client_may_load_a_map_for_15_s() {
    let mut duel = Duel::new(1, link(50));
    let node = duel.game.server_node();
    for serial in 0..900 {
        duel.send(&Line { serial });
        duel.game.network.step(duel.game.tick_length, &mut [(node, &mut duel.game.server)]);
    }
    let expected = (0..900).map(|serial| FromServer::Line(Line { serial }));
    assert!(duel.play(30).into_iter().eq(expected));
    assert_eq!(duel.server_events(), []);
}

#[test]
fn a_path_that_drops_large_datagrams_is_stepped_down_to() {
    for (limit, expected) in [(1100, 1000), (1300, 1200), (600, 508), (1500, 1452)] {
        for warm_up in [0, 60] {
            let mut duel = Duel::new(1, link(50));
            duel.send(&HeavyBlob { bytes: filling(4 + 1000 * warm_up) });
            duel.play(warm_up.max(5));
            duel.set_conditions(link(50).size_limit(limit));
            let message = LineBlob { bytes: filling(100_000) };
            duel.send(&message);
            assert!(duel.play(420) == [FromServer::LineBlob(message)], "{limit}, {warm_up}");
            assert_eq!(duel.stats().datagram_bytes, expected, "{limit}, {warm_up}");
        }
    }
}

#[test]
fn heavy_loss_is_not_mistaken_for_a_small_path_for_long() {
    let mut duel = Duel::new(1, link(50).loss(0.2).bursts(3.0));
    let mut large = 0;
    for _ in 0..3000 {
        duel.send(&LooseBlob { bytes: filling(1100) });
        duel.play(1);
        large += usize::from(duel.stats().datagram_bytes >= 1200);
    }
    assert!(large > 2700, "{large}");
}
