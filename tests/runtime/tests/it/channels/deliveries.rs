//! Each delivery's promise.

use sendtable::{Codec, DisconnectReason, SendError};

use super::*;
use crate::support::protocols::crowd;

const COUNT: u32 = 200_000;

fn hostile_path() -> Conditions {
    link(50).jitter(MS * 10).loss(0.2).duplication(0.1).reordering(0.2, MS * 80)
}

fn rises(serials: &[u32]) -> bool {
    serials.is_sorted_by(|low, high| low < high)
}

fn sorted(serials: &[u32]) -> Vec<u32> {
    let mut serials = serials.to_vec();
    serials.sort_unstable();
    serials
}

/// Two messages of each type a tick take the packet number past 16 bits.
#[test]
fn every_promise_holds_through_200_000_messages() {
    let mut duel = Duel::new(1, hostile_path());
    let mut got: [Vec<u32>; 7] = Default::default();
    let mut sort = |messages| {
        for message in messages {
            match message {
                FromServer::Loose(Loose { serial }) => got[0].push(serial),
                FromServer::Aim(Aim { serial }) => got[1].push(serial),
                FromServer::Step(Step { serial }) => got[2].push(serial),
                FromServer::Loot(Loot { serial }) => got[3].push(serial),
                FromServer::Line(Line { serial }) => got[4].push(serial),
                FromServer::Score(Score { serial }) => got[5].push(serial),
                FromServer::Health(Health { serial }) => got[6].push(serial),
                other => panic!("{other:?}"),
            }
        }
    };
    for serial in 0..COUNT {
        duel.send(&Loose { serial });
        duel.send(&Aim { serial });
        duel.send(&Loot { serial });
        duel.send(&Line { serial });
        duel.send(&Score { serial });
        if serial % 1000 == 0 {
            duel.send(&Step { serial });
            duel.send(&Health { serial });
        }
        if serial % 2 == 1 {
            sort(duel.play(1));
        }
    }
    sort(duel.play(300));

    assert!(duel.stats().sent.count > 1 << 16);
    let [loose, aim, step, loot, line, score, health] = got;
    assert!(rises(&sorted(&loose)) && !rises(&loose));
    assert!((150_000..170_000).contains(&loose.len()), "{}", loose.len());
    assert!(rises(&aim) && aim.len() > 120_000, "{}", aim.len());
    // A rare type is not discarded for the sake of a frequent one on its channel.
    assert!(rises(&step) && step.len() > 145, "{}", step.len());
    assert!(sorted(&loot).into_iter().eq(0..COUNT) && !rises(&loot));
    assert!(line.into_iter().eq(0..COUNT));
    assert!(rises(&score) && score.last() == Some(&(COUNT - 1)));
    assert!(health.into_iter().eq((0..COUNT).step_by(1000)));
}

#[test]
fn all_255_channels_and_the_ack_share_packets() {
    let mut game = Match::<crowd::Crowd>::new(1, ServerConfig::default()).unwrap();
    let (_, peer) = game.join(ClientConfig::default(), link(50));
    game.run_for(MS * 300);
    let before = game.server.stats(peer).unwrap().sent.count;
    let mut sent: Vec<_> = (0..255).map(|id| crowd::FromServer::decode(&[id]).unwrap()).collect();
    sent.iter().for_each(|message| game.server.send(peer, message).unwrap());
    game.tick();
    assert!(game.server.stats(peer).unwrap().sent.count - before <= 2);
    game.run_for(MS * 100);
    while let Some(ClientEvent::Message(message)) = game.clients[0].poll_event() {
        sent.remove(sent.iter().position(|it| *it == message).unwrap());
    }
    assert_eq!(sent, []);
}

#[test]
fn a_tick_of_every_delivery_is_one_packet() {
    let mut duel = Duel::new(1, link(50));
    duel.play(20);
    let before = duel.stats().sent.count;
    for serial in 0..100 {
        duel.client().send(&Line { serial }).unwrap();
        duel.send(&Loose { serial });
        duel.send(&Aim { serial });
        duel.send(&Loot { serial });
        duel.send(&Line { serial });
        duel.send(&Score { serial });
        duel.play(1);
    }
    assert_eq!(duel.stats().sent.count - before, 100);
}

#[test]
fn an_empty_message_sent_three_times_arrives_three_times() {
    let mut duel = Duel::new(1, link(50));
    (0..3).for_each(|_| duel.send(&Nudge {}));
    assert_eq!(duel.play(10), [const { FromServer::Nudge(Nudge {}) }; 3]);
}

#[test]
fn sizes_around_a_fragment_and_the_maximum_arrive_or_are_refused() {
    type Wrap = fn(Vec<u8>) -> FromServer;
    let kinds: [(Wrap, usize); 4] = [
        (|bytes| FromServer::LooseBlob(LooseBlob { bytes }), 8192),
        (|bytes| FromServer::LootBlob(LootBlob { bytes }), 1 << 18),
        (|bytes| FromServer::LineBlob(LineBlob { bytes }), 1 << 18),
        (|bytes| FromServer::ScoreBlob(ScoreBlob { bytes }), 1 << 18),
    ];
    let config = ConnectionConfig::default().max_datagram_bytes(1200);
    let mut duel = Duel::configured(1, link(50), config);
    for (wrap, limit) in kinds {
        for size in (120..135).chain(1140..1205).chain([limit - 1, limit, limit + 1]) {
            let (blob, small) = (wrap(filling(size)), FromServer::Line(Line { serial: 1 }));
            let outcome = duel.game.server.send(duel.peer, &blob);
            assert_eq!(outcome.is_ok(), size <= limit, "{size}: {outcome:?}");
            assert!(!matches!(outcome, Err(SendError::Full { .. })));
            duel.send(&small);
            let got = duel.play(if size > 2000 { 120 } else { 8 });
            assert!(got.contains(&small) && got.contains(&blob) == outcome.is_ok(), "{size}");
            assert_eq!(got.len(), 1 + usize::from(outcome.is_ok()));
        }
    }
}

#[test]
fn a_large_latest_value_that_keeps_changing_still_arrives() {
    let mut duel = Duel::new(1, link(50).loss(0.1).bottleneck(1_000_000, MS * 100));
    let mut arrived = 0;
    for _ in 0..600 {
        duel.send(&ScoreBlob { bytes: filling(30_000) });
        arrived += duel.play(1).len();
    }
    assert!(arrived > 15, "{arrived}");
    assert!(duel.stats().channels.iter().all(|channel| channel.queued_bytes < 200_000));
}

#[test]
fn a_close_follows_the_last_message_when_the_first_datagram_is_lost() {
    let mut duel = Duel::new(1, link(50));
    let message = LineBlob { bytes: filling(5000) };
    duel.send(&message);
    duel.game.server.disconnect(duel.peer, "goodbye");
    let mut is_first = true;
    duel.game.network.set_tap(move |datagram| {
        match datagram.bytes.len() > 1000 && std::mem::take(&mut is_first) {
            true => sendtable::sim::Verdict::Drop,
            false => sendtable::sim::Verdict::Pass,
        }
    });
    duel.game.run_for(MS * 1000);
    let events = duel.client_events();
    assert_eq!(events[0], ClientEvent::Message(FromServer::LineBlob(message)));
    assert!(
        matches!(&events[1..], [ClientEvent::Disconnected(DisconnectReason::Remote(text))] if text == "goodbye"),
        "{:?}",
        &events[1..]
    );
}
