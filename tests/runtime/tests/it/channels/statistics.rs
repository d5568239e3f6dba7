//! The statistics against what the simulator did.

use sendtable::{DropReason, PacketOutcome};

use super::*;

#[test]
fn the_bytes_equal_the_simulators_count() {
    let mut duel = Duel::new(1, link(50).loss(0.1).duplication(0.1).reordering(0.1, MS * 40));
    for serial in 0..600 {
        duel.send(&LineBlob { bytes: filling(4 + serial as usize * 3) });
        duel.client().send(&Loose { serial }).unwrap();
        duel.play(1);
    }
    let ends = [duel.stats(), duel.client().stats().unwrap()];
    assert!(ends[1].drops.get(DropReason::Replayed) > 20);
    for (stats, node) in ends.iter().zip([duel.game.server_node(), duel.game.client_node(0)]) {
        let (up, down) =
            (duel.game.network.uplink_stats(node), duel.game.network.downlink_stats(node));
        assert_eq!((stats.sent.count, stats.sent.bytes), (up.sent_datagrams, up.sent_bytes));
        assert_eq!(
            (stats.received.count, stats.received.bytes),
            (down.delivered_datagrams, down.delivered_bytes)
        );
    }
}

#[test]
fn delay_jitter_and_loss_are_measured() {
    let mut duel = Duel::new(1, link(50).jitter(MS * 10).loss(0.15));
    duel.game.tick_length = MS;
    let (mut loss, mut received_loss) = (0.0, 0.0);
    for serial in 0..1000 {
        duel.send(&Loose { serial });
        duel.client().send(&Loose { serial }).unwrap();
        duel.play(20);
        loss += duel.stats().loss / 1000.0;
        received_loss += duel.stats().received_loss / 1000.0;
    }
    let stats = duel.stats();
    assert!((MS * 92..MS * 110).contains(&stats.round_trip), "{:?}", stats.round_trip);
    assert!((MS * 3..MS * 13).contains(&stats.jitter), "{:?}", stats.jitter);
    assert!([loss, received_loss].iter().all(|it| (0.11..0.19).contains(it)), "{loss}");
    assert_eq!(duel.game.server.round_trip(duel.peer), Some(stats.round_trip));
}

#[test]
fn channels_and_message_types_are_counted_by_name() {
    let mut duel = Duel::new(1, link(50));
    (0..3).for_each(|serial| duel.send(&Line { serial }));
    (0..4).for_each(|serial| duel.send(&Score { serial }));
    duel.send(&LineBlob { bytes: filling(100) });
    duel.play(20);
    let (server, client) = (duel.stats(), duel.client().stats().unwrap());
    let rows = |types: &[sendtable::MessageStats]| -> Vec<_> {
        let row = |it: &sendtable::MessageStats| {
            format!("{} {} {}", it.name, it.traffic.count, it.traffic.bytes)
        };
        types.iter().map(row).collect()
    };
    assert_eq!(rows(&server.sent_messages), ["Line 3 15", "LineBlob 1 100", "Score 4 20"]);
    assert_eq!(rows(&client.received_messages), ["Line 3 15", "LineBlob 1 100", "Score 1 5"]);
    let index = |name| server.channels.iter().position(|it| &*it.name == name).unwrap();
    assert_eq!(server.channels[index("Ordered")].sent.bytes, 115);
    assert_eq!(client.channels[index("Ordered")].received.count, 4);
    let drops: Vec<_> = server.channels[index("Latest")].drops.iter().collect();
    assert_eq!((drops, server.drops.total()), (vec![(DropReason::Superseded, 3)], 3));
}

#[test]
fn the_net_graphs_of_both_sides_agree() {
    let mut duel = Duel::new(1, link(50).loss(0.2));
    for _ in 0..200 {
        duel.send(&LooseBlob { bytes: filling(100) });
        duel.play(1);
    }
    let (sent, received) =
        (duel.stats().sent_packets, duel.client().stats().unwrap().received_packets);
    assert_eq!((sent.len(), received.len()), (64, 64));
    let mut lost = 0;
    for packet in &sent[..40] {
        let twin = received.iter().find(|it| it.number == packet.number).unwrap();
        assert_eq!((packet.outcome, packet.message_bytes % 101), (twin.outcome, 0));
        match twin.outcome {
            PacketOutcome::Lost => lost += 1,
            _ => assert_eq!((twin.bytes, twin.message_bytes), (packet.bytes, packet.message_bytes)),
        }
    }
    assert!(sent.iter().filter(|packet| packet.message_bytes == 101).count() > 50);
    assert!(lost > 2 && sent[63].outcome == PacketOutcome::Unknown);
}

#[test]
fn choke_shows_when_data_waits() {
    let mut duel =
        Duel::configured(1, link(50), ConnectionConfig::default().rate_cap(Some(20_000)));
    let mut choke_at = |size| {
        for _ in 0..200 {
            duel.send(&LineBlob { bytes: filling(size) });
            duel.play(1);
        }
        duel.stats().choke
    };
    assert_eq!(choke_at(100), 0.0);
    assert!(choke_at(1000) > 0.8);
}
