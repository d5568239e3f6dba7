//! The fast path for light traffic.

use super::*;

type Poll = fn(&mut Connection, Time, &mut [u8], &mut dyn Replicator) -> Option<Packet>;

/// Every packet of a seeded game that is mostly one ordered channel, and the final statistics.
fn play(seed: u64, poll: Poll) -> (Vec<Vec<u8>>, [ConnectionStats; 2]) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let loss = [0.0, 0.002, 0.05][seed as usize % 3];
    let Pair { mut now, mut a, mut b } = Pair::new(delayed().loss(loss), seed);
    let (mut packets, mut out) = (Vec::new(), [0; MAX_DATAGRAM_BYTES]);
    for _ in 0..1500 {
        for (side, share) in [(&mut a, 0.7), (&mut b, 0.03)] {
            if rng.f64() < share {
                let channel = if rng.u8(..30) == 0 { rng.u8(..5) } else { ORDERED };
                let longest = if rng.u8(..20) == 0 { 2500 } else { 60 };
                side.connection.send(&vec![channel; rng.usize(1..longest)], None).unwrap();
            }
            while let Some(packet) = poll(&mut side.connection, now, &mut out, &mut side.replicator)
            {
                side.link.send_labelled(now, packet.number, &out[..packet.len + OVERHEAD]);
                packets.push(out[..packet.len].to_vec());
            }
        }
        now += MS * rng.u32(..30);
        a.receive(now, &mut b.link);
        b.receive(now, &mut a.link);
    }
    assert!(b.messages.len() > 900);
    (packets, [a, b].map(|side| side.connection.stats()))
}

#[test]
fn the_fast_path_changes_no_packet_and_no_statistic() {
    for seed in 0..24 {
        let (short, long) =
            (play(seed, Connection::poll_transmit), play(seed, Connection::transmit));
        assert_eq!(short.0.iter().zip(&long.0).position(|(a, b)| a != b), None, "seed {seed}");
        assert_eq!(short.1, long.1, "seed {seed}");
    }
}
