//! A server's uplink that carries other flows too.

use std::collections::VecDeque;

use sendtable::sim::Node;
use sendtable::{Address, Endpoint, PeerId, Time, TransferId, Transmit};

use super::*;

const SEGMENT_BYTES: usize = 1400;

/// Both ends of a download that halves its window on loss, and yields to nothing else.
struct LossBased {
    node: Node,
    to: Address,
    window: f64,
    slow_start_end: f64,
    /// The segments in flight, by number.
    sent: VecDeque<u32>,
    next: u32,
    cut_at: u32,
}

impl LossBased {
    fn new(game: &mut Match<Crowded>, round_trip_ms: u64) -> Self {
        // The way there takes the whole round trip, and an arrival is its own ack.
        let node = game.network.add(link(round_trip_ms));
        let (to, sent) = (game.network.address(node), VecDeque::new());
        Self { node, to, window: 4.0, slow_start_end: f64::MAX, sent, next: 0, cut_at: 0 }
    }
}

impl Endpoint for LossBased {
    fn handle_datagram(&mut self, _: Time, _: Address, datagram: &mut [u8]) {
        let number = u32::from_le_bytes(*datagram.first_chunk().unwrap());
        while let Some(earlier) = self.sent.pop_front_if(|it| *it <= number) {
            if earlier == number {
                let is_starting = self.window < self.slow_start_end;
                self.window += if is_starting { 1.0 } else { 1.0 / self.window };
            } else if earlier >= self.cut_at {
                self.window = (self.window / 2.0).max(4.0);
                (self.slow_start_end, self.cut_at) = (self.window, self.next);
            }
        }
    }

    fn poll_transmit(&mut self, _: Time, buffer: &mut [u8]) -> Option<Transmit> {
        if self.sent.len() as f64 >= self.window {
            return None;
        }
        buffer[..4].copy_from_slice(&self.next.to_le_bytes());
        self.sent.push_back(self.next);
        self.next += 1;
        Some(Transmit::new(self.to, SEGMENT_BYTES))
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }
}

/// Clients that each download without end.
struct Downloads {
    game: Match<Crowded>,
    transfers: Vec<(PeerId, TransferId, Option<TransferId>)>,
    kbit: u64,
    round_trip_ms: u64,
}

#[derive(Debug)]
struct Use {
    link_percent: u64,
    /// The p95 of what the first client's round trip was above that of the empty link.
    queue_ms: u64,
}

impl Downloads {
    fn new(clients: usize, kbit: u64, round_trip_ms: u64, queue_ms: u64) -> Self {
        let mut game = empty_match::<Crowded>(1);
        let join = |_| game.join(client_config(), link(round_trip_ms / 2)).1;
        let peers = Vec::from_iter((0..clients).map(join));
        game.network.set_uplink(game.server_node(), narrow(kbit, 0, queue_ms));
        let open = |peer| (peer, game.server.open_transfer(peer, "map", None).unwrap(), None);
        Self { transfers: peers.into_iter().map(open).collect(), game, kbit, round_trip_ms }
    }

    fn play(&mut self, span_s: u64, mut rival: Option<&mut LossBased>) -> Use {
        let Self { game, transfers, .. } = self;
        let (mut buffer, mut bytes, mut round_trips) = (vec![0; 1 << 16], 0, Vec::new());
        for _ in 0..60 * span_s {
            for (client, (peer, writing, reading)) in game.clients.iter_mut().zip(&mut *transfers) {
                while game.server.write_transfer(*peer, *writing, &buffer).unwrap() > 0 {}
                for event in client_events(client) {
                    if let ClientEvent::Transfer(TransferEvent::Offered { id, .. }) = event {
                        client.accept_transfer(id).unwrap();
                        *reading = Some(id);
                    }
                }
                while let Some(read @ 1..) =
                    reading.map(|id| client.read_transfer(id, &mut buffer).unwrap())
                {
                    bytes += read as u64;
                }
            }
            if let Some(rival) = &mut rival {
                game.network.receive(rival.node, *rival);
                game.network.send(game.server_node(), *rival);
            }
            game.tick();
            round_trips.push(game.server.stats(transfers[0].0).unwrap().round_trip);
        }
        round_trips.sort_unstable();
        let p95_ms = round_trips[round_trips.len() * 95 / 100].as_millis() as u64;
        Use {
            link_percent: 100 * 8 * bytes / (1000 * self.kbit * span_s),
            queue_ms: p95_ms.saturating_sub(self.round_trip_ms),
        }
    }
}

#[test]
fn a_download_competes_with_a_loss_based_flow_until_that_is_gone() {
    let links = [(6000, 40, 300), (3000, 100, 150), (4000, 30, 1000)];
    let shares = links.map(|(kbit, round_trip_ms, queue_ms)| {
        let mut link = Downloads::new(1, kbit, round_trip_ms, queue_ms);
        link.play(5, None);
        let mut rival = LossBased::new(&mut link.game, round_trip_ms);
        link.play(20, Some(&mut rival));
        let beside = link.play(40, Some(&mut rival));
        link.play(5, None);
        let after = link.play(10, None);
        assert!(after.link_percent >= 70 && after.queue_ms <= 100, "{kbit} kbit/s: {after:?}");
        beside.link_percent
    });
    // One link's share swings with the moments of the other flow's losses.
    assert!((16..50).contains(&(shares.iter().sum::<u64>() / 3)), "{shares:?}");
}

#[test]
fn downloads_do_not_take_each_other_for_loss_based_flows() {
    for (clients, kbit, round_trip_ms, queue_ms) in
        [(2, 1500, 30, 2000), (5, 3000, 120, 2000), (16, 8000, 50, 150)]
    {
        let mut link = Downloads::new(clients, kbit, round_trip_ms, queue_ms);
        link.play(10, None);
        let shared = link.play(60, None);
        assert!(shared.link_percent >= 70 && shared.queue_ms <= 100, "{clients}: {shared:?}");
    }
}

#[test]
fn many_downloads_empty_the_queue_that_a_loss_based_flow_has_left() {
    for (clients, kbit, queue_ms) in [(14, 7000, 250), (9, 2500, 600), (28, 4000, 400)] {
        let mut link = Downloads::new(clients, kbit, 40, queue_ms);
        link.play(5, None);
        let mut rival = LossBased::new(&mut link.game, 50);
        let beside = link.play(40, Some(&mut rival));
        link.play(queue_ms / 15, None);
        let after = link.play(20, None);
        assert!(beside.queue_ms > queue_ms / 2, "{clients}: {beside:?}");
        assert!(after.link_percent >= 70 && after.queue_ms <= 100, "{clients}: {after:?}");
    }
}

#[test]
fn downloads_near_the_least_rate_do_not_fill_a_deep_queue() {
    let mut link = Downloads::new(36, 1500, 50, 1200);
    link.play(60, None);
    let shared = link.play(60, None);
    assert!(shared.link_percent >= 70 && shared.queue_ms < 600, "{shared:?}");
}
