//! Links that stay as they are.

use super::*;

#[test]
fn entities_beyond_a_slow_link_neither_overflow_it_nor_delay_messages() {
    for (kbit, round_trip_ms, queue_ms) in [(80, 40, 150), (150, 120, 1500), (400, 250, 400)] {
        let schedule = Schedule::new(narrow(kbit, round_trip_ms, queue_ms));
        let outcome = assert_fills_without_delay(schedule, kbit, Load::beyond(kbit), 10..40);
        assert!(outcome.overflow < 0.02, "{kbit} kbit/s: {outcome:?}");
    }
}

#[test]
fn a_load_fills_a_link_with_jitter_or_loss_and_adds_little_delay() {
    for (kbit, round_trip_ms, queue_ms) in [(500, 30, 1000), (3000, 90, 30), (1500, 200, 300)] {
        let clean = narrow(kbit, round_trip_ms, queue_ms);
        for conditions in [clean, clean.jitter(ms(12)), clean.loss(0.07)] {
            for load in [Load::beyond(kbit), Load::Download] {
                assert_fills_without_delay(Schedule::new(conditions), kbit, load, 10..30);
            }
        }
    }
}

#[test]
fn jitter_leaves_a_download_most_of_a_fast_link_on_every_seed() {
    let schedule = Schedule::new(narrow(16_000, 80, 150).jitter(ms(20)));
    for seed in 1..=4 {
        let outcome = play(seed, both_ways(schedule.clone()), Load::Download, 8..16);
        assert!(outcome.download_kbit > 10_000, "seed {seed}: {outcome:?}");
    }
}

#[test]
fn heavy_random_loss_keeps_entities_fresh_and_a_download_going() {
    for (round_trip_ms, loss) in [(250, 0.25), (500, 0.35), (80, 0.5)] {
        let links = both_ways(Schedule::new(narrow(8000, round_trip_ms, 200).loss(loss)));
        let outcome = play(1, links.clone(), Load::Units(100), 20..40);
        assert!(outcome.age_ms < round_trip_ms / 2 + 300, "{loss}: {outcome:?}");
        let outcome = play(1, links, Load::Download, 20..40);
        assert!(outcome.download_kbit > 800, "{loss}: {outcome:?}");
    }
}

#[test]
fn a_near_client_with_slow_frames_is_not_taken_for_a_run_of_outages() {
    for (kbit, queue_ms) in [(20_000, 200), (2000, 5)] {
        let mut game = Match::<Crowded>::new(1, server_config().tick_rate(10)).unwrap();
        let peer = join(&mut game, narrow(kbit, 2, queue_ms));
        let (server, client) = (game.server_node(), game.client_node(0));
        let id = game.server.open_transfer(peer, "map", None).unwrap();
        let (mut buffer, mut reading, mut downloaded) = (vec![0; 1 << 16], None, 0);
        // The server wakes every millisecond, and the client ten times a second, for 10 s.
        for _ in 0..100 {
            while game.server.write_transfer(peer, id, &buffer).unwrap() > 0 {}
            game.server.send(peer, &Ping { tick: 0, score: Entry::NULL }).unwrap();
            game.server.end_tick(game.now());
            game.network.send(client, &mut game.clients[0]);
            for _ in 0..100 {
                game.network.send(server, &mut game.server);
                game.network.advance(ms(1));
                game.network.receive(server, &mut game.server);
            }
            let client_endpoint = &mut game.clients[0];
            game.network.receive(client, client_endpoint);
            for event in client_events(client_endpoint) {
                if let ClientEvent::Transfer(TransferEvent::Offered { id, .. }) = event {
                    client_endpoint.accept_transfer(id).unwrap();
                    reading = Some(id);
                }
            }
            while let Some(bytes @ 1..) =
                reading.map(|id| client_endpoint.read_transfer(id, &mut buffer).unwrap())
            {
                downloaded += bytes as u64;
            }
        }
        let (got_kbit, link) = (8 * downloaded / 10_000, game.network.downlink_stats(client));
        assert!(got_kbit > kbit / 2, "{got_kbit} of {kbit} kbit/s");
        assert!(link.overflowed < link.sent_datagrams / 4, "{link:?}");
    }
}
