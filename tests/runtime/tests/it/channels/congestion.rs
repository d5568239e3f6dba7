//! Sharing a link: with its queue, with other flows, and among channels.

use sendtable::sim::Verdict;

use super::*;

#[derive(Debug)]
struct Outcome {
    bytes_per_s: usize,
    /// The longest that a game message took, in ticks.
    worst_ticks: u32,
    lost_share: f64,
}

/// Keeps a channel full beside a message a tick, and measures the second half.
fn saturate(duel: &mut Duel, seconds: u32) -> Outcome {
    let blob = HeavyBlob { bytes: filling(4000) };
    let (mut bytes, mut worst_ticks, mut before) = (0, 0, duel.stats());
    for tick in 0..seconds * 60 {
        if tick == seconds * 30 {
            (bytes, worst_ticks, before) = (0, 0, duel.stats());
        }
        while duel.game.server.budget(duel.peer).unwrap().queued_bytes < 100_000
            && duel.game.server.send(duel.peer, &blob).is_ok()
        {}
        duel.send(&Loose { serial: tick });
        for message in duel.play(1) {
            match message {
                FromServer::Loose(it) => {
                    worst_ticks = worst_ticks.max((tick + 1).saturating_sub(it.serial));
                }
                _ => bytes += 4000,
            }
        }
    }
    let after = duel.stats();
    let lost_share = (after.lost_packets - before.lost_packets) as f64
        / (after.sent.count - before.sent.count) as f64;
    Outcome { bytes_per_s: bytes * 2 / seconds as usize, worst_ticks, lost_share }
}

fn narrow_link(one_way_ms: u32, bytes_per_s: usize, queue_ms: u32) -> Conditions {
    Conditions::default().delay(MS * one_way_ms).bottleneck(bytes_per_s as u64 * 8, MS * queue_ms)
}

#[test]
fn a_deep_queue_stays_short_while_the_link_is_filled() {
    for (one_way_ms, rate) in [(5, 1_000_000), (25, 250_000), (40, 60_000), (120, 500_000)] {
        let outcome = saturate(&mut Duel::new(1, narrow_link(one_way_ms, rate, 1000)), 40);
        assert!(outcome.bytes_per_s > rate * 3 / 4, "{one_way_ms} ms: {outcome:?}");
        // Besides the path, a message may find a whole packet ahead of it.
        let unavoidable = one_way_ms * 60 / 1000 + (1500 * 60 / rate) as u32;
        assert!(outcome.worst_ticks <= unavoidable + 4, "{one_way_ms} ms: {outcome:?}");
    }
}

#[test]
fn random_loss_and_jitter_are_not_taken_for_congestion() {
    for (loss, jitter_ms, least) in [(0.05, 0, 380_000), (0.2, 0, 260_000), (0.0, 15, 380_000)] {
        let conditions = narrow_link(40, 500_000, 200).loss(loss).jitter(MS * jitter_ms);
        let outcome = saturate(&mut Duel::new(1, conditions), 20);
        assert!(outcome.bytes_per_s > least, "{loss}, {jitter_ms} ms: {outcome:?}");
    }
}

#[test]
fn a_queue_too_short_to_show_delay_is_not_flooded() {
    let outcome = saturate(&mut Duel::new(1, narrow_link(25, 500_000, 12)), 30);
    assert!(outcome.bytes_per_s > 250_000 && outcome.lost_share < 0.2, "{outcome:?}");
}

#[test]
fn changes_of_rate_and_route_are_followed() {
    let mut duel = Duel::new(1, narrow_link(25, 1_000_000, 500));
    saturate(&mut duel, 4);
    duel.set_conditions(narrow_link(25, 150_000, 500));
    let outcome = saturate(&mut duel, 6);
    assert!(outcome.bytes_per_s > 110_000 && outcome.worst_ticks <= 6, "slower: {outcome:?}");
    duel.set_conditions(narrow_link(25, 1_000_000, 500));
    let outcome = saturate(&mut duel, 8);
    assert!(outcome.bytes_per_s > 800_000, "faster: {outcome:?}");
    duel.set_conditions(narrow_link(90, 1_000_000, 500));
    let outcome = saturate(&mut duel, 10);
    assert!(outcome.bytes_per_s > 600_000, "longer: {outcome:?}");
    let outcome = saturate(&mut duel, 80);
    assert!(outcome.bytes_per_s > 750_000 && outcome.worst_ticks <= 11, "settled: {outcome:?}");
}

#[test]
fn two_downloads_share_the_servers_uplink() {
    let mut game = Match::<Deliveries>::new(1, ServerConfig::default()).unwrap();
    let peers = [(); 2].map(|()| game.join(ClientConfig::default(), link(50)).1);
    game.network.set_uplink(game.server_node(), narrow_link(0, 600_000, 300));
    let (blob, mut got) = (HeavyBlob { bytes: filling(4000) }, [0, 0]);
    for tick in 0..1800 {
        // The second starts when the first has the link to itself.
        for &peer in &peers[..if tick < 300 { 1 } else { 2 }] {
            while game.server.send(peer, &blob).is_ok() {}
        }
        game.tick();
        for (client, got) in game.clients.iter_mut().zip(&mut got) {
            *got += std::iter::from_fn(|| client.poll_event()).count() * usize::from(tick >= 1200);
        }
    }
    let rates = got.map(|count| count * 4000 / 10);
    assert!(rates.iter().all(|&rate| rate > 120_000) && rates[0] + rates[1] > 480_000, "{rates:?}");
}

#[test]
fn the_rate_cap_holds_and_shows_in_the_budget() {
    let mut duel = Duel::new(1, link(50));
    for cap in [2000, 30_000, 400_000] {
        duel.game.server.set_rate_cap(duel.peer, Some(cap));
        saturate(&mut duel, 4);
        let before = duel.stats().sent.bytes;
        saturate(&mut duel, 10);
        let rate = (duel.stats().sent.bytes - before) as f64 / 10.0 / f64::from(cap);
        assert!((0.95..1.03).contains(&rate), "{cap}: {rate}");
        assert_eq!(duel.stats().budget.bytes_per_second, u64::from(cap));
    }
}

#[test]
fn bulk_and_input_both_progress_in_either_order_on_any_budget() {
    for (cap, is_bulk_first) in [(3000, true), (3000, false), (60_000, true), (60_000, false)] {
        let mut duel =
            Duel::configured(1, link(50), ConnectionConfig::default().rate_cap(Some(cap)));
        let (mut blobs, mut inputs) = (0, 0);
        for serial in 0..600 {
            let blob = HeavyBlob { bytes: filling(2000) };
            let mut messages = [FromServer::HeavyBlob(blob), FromServer::Line(Line { serial })];
            messages.rotate_left(usize::from(!is_bulk_first));
            messages.iter().for_each(|message| _ = duel.game.server.send(duel.peer, message));
            for message in duel.play(1) {
                *if matches!(message, FromServer::Line(_)) { &mut inputs } else { &mut blobs } += 1;
            }
        }
        assert!(inputs > 570 && blobs > cap * 7 / 2000, "{cap}: {inputs} and {blobs}");
    }
}

#[test]
fn busy_channels_share_by_priority() {
    let mut duel = Duel::new(1, narrow_link(25, 200_000, 200));
    for _ in 0..1000 {
        duel.send(&HeavyBlob { bytes: filling(1000) });
        duel.send(&FavouredBlob { bytes: filling(1000) });
    }
    let got = duel.play(240);
    let favoured = got.iter().filter(|it| matches!(it, FromServer::FavouredBlob(_))).count();
    let ratio = favoured as f64 / (got.len() - favoured) as f64;
    assert!((3.6..4.4).contains(&ratio), "{favoured} of {}", got.len());
}

#[test]
fn a_silent_receiver_that_polls_at_10_hz_acks_200_datagrams_a_tick() {
    let mut duel = Duel::new(1, Conditions::default().delay(MS * 5));
    let (server, client) = (duel.game.server_node(), duel.game.client_node(0));
    // The receiver's windows allow 400 KB a channel between its polls, which is 300 datagrams.
    let (mut sent, mut got, mut most_in_a_tick) = (0, 0, 0);
    let bytes = filling(1400);
    for tick in 0..420 {
        if tick < 360 {
            for _ in 0..50 {
                let (server, peer, bytes) = (&mut duel.game.server, duel.peer, || bytes.clone());
                let outcomes = [
                    server.send(peer, &HeavyBlob { bytes: bytes() }),
                    server.send(peer, &FavouredBlob { bytes: bytes() }),
                    server.send(peer, &LineBlob { bytes: bytes() }),
                    server.send(peer, &LootBlob { bytes: bytes() }),
                ];
                sent += outcomes.iter().flatten().count();
            }
        }
        let Match { network, server: endpoint, clients, tick_length, .. } = &mut duel.game;
        let before = network.uplink_stats(server).sent_datagrams;
        network.step(*tick_length, &mut [(server, endpoint)]);
        most_in_a_tick = most_in_a_tick.max(network.uplink_stats(server).sent_datagrams - before);
        if tick % 6 == 0 {
            network.receive(client, &mut clients[0]);
            got += std::iter::from_fn(|| clients[0].poll_event()).count();
            network.send(client, &mut clients[0]);
        }
    }
    let stats = duel.stats();
    assert!(most_in_a_tick >= 200 && got == sent, "{most_in_a_tick}; {got} of {sent}");
    assert_eq!((stats.resent_bytes, stats.redundant_bytes, stats.lost_packets), (0, 0, 0));
}

#[test]
fn redundancy_comes_and_goes_with_the_loss() {
    let mut duel = Duel::new(1, link(50));
    let mut copies_at = |loss| {
        duel.set_conditions(link(50).loss(loss));
        let mut before = 0;
        for tick in 0..3600 {
            before = if tick == 1800 { duel.stats().redundant_bytes } else { before };
            duel.send(&Loose { serial: tick });
            duel.client().send(&Loose { serial: tick }).unwrap();
            if tick % 6 == 0 {
                duel.send(&LineBlob { bytes: filling(99) });
            }
            duel.play(1);
        }
        (duel.stats().redundant_bytes - before) as f64 / (300.0 * 100.0)
    };
    let copies = [0.0, 0.1, 0.2, 0.0].map(&mut copies_at);
    assert_eq!(copies.map(f64::round), [0.0, 2.0, 3.0, 0.0], "{copies:?}");
    assert_eq!((copies[0], copies[3]), (0.0, 0.0));
}

#[test]
fn a_lone_lost_message_is_repeated_without_more_traffic() {
    let mut duel = Duel::new(1, link(50));
    duel.play(200);
    let mut is_first = true;
    duel.game.network.set_tap(move |datagram| {
        let is_it = datagram.bytes.len() > 300 && std::mem::take(&mut is_first);
        if is_it { Verdict::Drop } else { Verdict::Pass }
    });
    duel.send(&LineBlob { bytes: filling(300) });
    assert_eq!(duel.play(24).len(), 1);
}
