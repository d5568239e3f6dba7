//! The processor time and memory that reliable messages cost, with no network in the way.

use std::time::{Duration, Instant};

use bench_network::{End, Kind, SMALL_BYTES, Subject, enet, kcp, ours, quinn, renet};
use bench_report::Report;
use sendtable::Time;

/// Longer than any subject delays an ack, so that every round has one.
const ROUND: Duration = Duration::from_millis(26);
const BATCHES: usize = 2000;
const BATCH_ROUNDS: u32 = 50;
const IDLE_PEERS: usize = 128;

struct Pair<S: Subject> {
    server: S::Server,
    client: S::Client,
    now: Time,
    buffer: [u8; 1500],
    sent: u64,
    received: u64,
}

fn carry(from: &mut impl End, to: &mut impl End, buffer: &mut [u8]) {
    from.transmit(|datagram| {
        let buffer = &mut buffer[..datagram.len()];
        buffer.copy_from_slice(datagram);
        to.handle(buffer);
    });
}

fn message(serial: u64) -> [u8; SMALL_BYTES] {
    let mut bytes = [7; SMALL_BYTES];
    bytes[8..16].copy_from_slice(&serial.to_le_bytes());
    bytes
}

impl<S: Subject> Pair<S> {
    fn connected(subject: &S) -> Self {
        let (server, client) = subject.pair(1);
        let mut pair =
            Self { server, client, now: Time::ZERO, buffer: [0; 1500], sent: 0, received: 0 };
        (0..100).for_each(|_| pair.round(0));
        assert!(pair.server.is_connected() && pair.client.is_connected());
        pair
    }

    /// The server sends, the client receives, time passes, the client acks and the server hears.
    fn round(&mut self, messages: u64) {
        for serial in self.sent..self.sent + messages {
            self.server.send(Kind::Ordered, &message(serial));
        }
        self.sent += messages;
        carry(&mut self.server, &mut self.client, &mut self.buffer);
        self.client.poll(|_, bytes| {
            assert_eq!(bytes, &message(self.received)[1..]);
            self.received += 1;
        });
        self.now += ROUND;
        self.server.advance(self.now);
        self.client.advance(self.now);
        carry(&mut self.client, &mut self.server, &mut self.buffer);
        self.server.poll(|_, _| unreachable!("the client sends no messages"));
    }
}

struct Trial {
    subject: &'static str,
    case: &'static str,
    idle_bytes: usize,
    batch: Box<dyn FnMut()>,
    times: Vec<Duration>,
    allocations: u64,
}

fn trial<S: Subject + 'static>(
    (name, case): (&'static str, &'static str),
    subject: &S,
    messages: u64,
) -> Trial {
    let mut idle = Pair::connected(subject);
    (0..200).for_each(|round| idle.round((round == 0).into()));
    let mut pair = Pair::connected(subject);
    let mut batch = move || {
        (0..BATCH_ROUNDS).for_each(|_| pair.round(messages));
        assert_eq!(pair.received, pair.sent, "{name} fell behind");
    };
    (0..20).for_each(|_| batch());
    Trial {
        subject: name,
        case,
        idle_bytes: bench_heap::held_by(Box::new(idle.server)),
        batch: Box::new(batch),
        times: Vec::with_capacity(BATCHES),
        allocations: 0,
    }
}

fn our_trial(case: &'static str, is_encrypted: bool, messages: u64) -> Trial {
    let subject = ours::Sendtable { is_encrypted };
    let idle_bytes = bench_heap::held_by(subject.idle_server(IDLE_PEERS)) / IDLE_PEERS;
    Trial { idle_bytes, ..trial(("sendtable", case), &subject, messages) }
}

fn main() {
    let quinn = quinn::Quinn::new(SMALL_BYTES);
    let mut trials = Vec::new();
    for (case, messages) in [("one", 1), ("sixteen", 16)] {
        trials.extend([
            our_trial(case, false, messages),
            trial(("kcp", case), &kcp::Kcp::FAST, messages),
            trial(("rusty_enet", case), &enet::Enet::DEFAULT, messages),
            trial(("renet", case), &renet::Renet::DEFAULT, messages),
            trial(("quinn-proto", case), &quinn, messages),
        ]);
    }
    trials.push(our_trial("one_encrypted", true, 1));

    for _ in 0..BATCHES {
        for trial in &mut trials {
            let (start, allocations) = (Instant::now(), bench_heap::allocations());
            (trial.batch)();
            trial.times.push(start.elapsed());
            trial.allocations += bench_heap::allocations() - allocations;
        }
    }

    let mut report = Report::default();
    for Trial { subject, case, idle_bytes, mut times, allocations, .. } in trials {
        times.sort_unstable();
        let round_ns = times[BATCHES / 2].as_nanos() as f64 / f64::from(BATCH_ROUNDS);
        let rounds = BATCHES as f64 * f64::from(BATCH_ROUNDS);
        report.add(subject, case, "round_ns", round_ns);
        report.add(subject, case, "allocations", allocations as f64 / rounds);
        report.add(subject, case, "idle_bytes", idle_bytes as f64);
    }
    report.print();
}
