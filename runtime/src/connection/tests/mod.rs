//! Two connections joined by simulated links, for what the public API cannot reach.

mod fast_path;
mod golden;
mod hostile;
mod model;
mod replicator;

use std::collections::HashSet;
use std::time::Duration;

use sendtable_schema::Delivery;

use super::*;
use crate::sim::{Conditions, Link};

const MS: Duration = Duration::from_millis(1);
const TICK: Duration = Duration::from_nanos(16_666_667);
const OVERHEAD: usize = 23;
const MAX_SIZE: usize = 20_000;

// Each is a channel and the id of a message on it. Five more ids repeat the channels.
const UNRELIABLE: u8 = 0;
const SEQUENCED: u8 = 1;
const UNORDERED: u8 = 2;
const ORDERED: u8 = 3;
const LATEST: u8 = 4;

fn connection(is_stream: bool) -> Connection {
    connection_in(PacketFormat::NEWEST, is_stream)
}

fn connection_in(format: PacketFormat, is_stream: bool) -> Connection {
    use Delivery::*;
    let channels = [Unreliable, Sequenced, Unordered, Ordered, Latest]
        .map(|delivery| ChannelSpec { delivery, priority: 1, max_size: MAX_SIZE });
    let routes: Vec<_> = (0..10).map(|id| Route { id, channel: (id % 5) as u8 }).collect();
    let layout = Arc::new(ChannelLayout::new(&channels, 8, &routes, &routes));
    let path = Path { format, overhead_bytes: OVERHEAD, is_stream, round_trip: None };
    Connection::new(Time::ZERO, &ConnectionConfig::default(), layout, path)
}

/// The replicator of a connection that carries messages alone.
struct MessagesOnly;

impl Replicator for MessagesOnly {
    fn demand(&self) -> Demand {
        Demand::Nothing
    }

    fn write(&mut self, _: Time, _: u64, _: &mut [u8]) -> usize {
        0
    }

    fn acked(&mut self, _: u64) {}

    fn lost(&mut self, _: u64) {}

    fn read(&mut self, _: Time, _: u64, _: &[u8]) -> Result<(), FrameRejection> {
        Err(FrameRejection::Violation("state in a protocol that has none"))
    }

    fn dependency_state(&mut self, _: DependencyToken, _: u64) -> DependencyState {
        DependencyState::Met
    }

    fn release(&mut self, _: DependencyToken) {}

    fn read_internal(&mut self, _: Time, _: InternalChannel, _: &[u8]) -> Result<(), &'static str> {
        Err("state in a protocol that has none")
    }

    fn internal_acked(&mut self, _: InternalChannel, _: u64) {}
}

/// Sends a state frame whenever told to, and records what it is told.
#[derive(Default)]
struct MockReplicator {
    state_frames_due: usize,
    state_bytes: usize,
    dependency_state: Option<DependencyState>,
    is_skipping: bool,
    written: Vec<u64>,
    acked: Vec<u64>,
    lost: Vec<u64>,
    read: Vec<u64>,
    released: Vec<DependencyToken>,
    internal: Vec<Vec<u8>>,
    internal_acked: u64,
}

impl Replicator for MockReplicator {
    fn demand(&self) -> Demand {
        if self.state_frames_due > 0 { Demand::Packet } else { Demand::Nothing }
    }

    fn write(&mut self, _: Time, number: u64, out: &mut [u8]) -> usize {
        self.state_frames_due -= 1;
        self.written.push(number);
        out.fill(number as u8);
        self.state_bytes.clamp(1, out.len())
    }

    fn acked(&mut self, number: u64) {
        self.acked.push(number);
    }

    fn lost(&mut self, number: u64) {
        self.lost.push(number);
    }

    fn read(&mut self, _: Time, number: u64, _: &[u8]) -> Result<(), FrameRejection> {
        if self.is_skipping {
            return Err(FrameRejection::Skip);
        }
        self.read.push(number);
        Ok(())
    }

    fn dependency_state(&mut self, _: DependencyToken, _: u64) -> DependencyState {
        self.dependency_state.unwrap_or(DependencyState::Met)
    }

    fn release(&mut self, dependency: DependencyToken) {
        self.released.push(dependency);
    }

    fn read_internal(
        &mut self,
        _: Time,
        _: InternalChannel,
        message: &[u8],
    ) -> Result<(), Violation> {
        self.internal.push(message.to_vec());
        Ok(())
    }

    fn internal_acked(&mut self, _: InternalChannel, position: u64) {
        self.internal_acked = position;
    }
}

struct Side {
    connection: Connection,
    replicator: MockReplicator,
    link: Link<u64>,
    seen: HashSet<u64>,
    messages: Vec<Vec<u8>>,
    close_cause: Option<CloseCause>,
}

impl Side {
    fn new(conditions: Conditions, seed: u64, is_stream: bool) -> Self {
        Self {
            connection: connection(is_stream),
            replicator: MockReplicator::default(),
            link: Link::labelled(conditions, seed),
            seen: HashSet::new(),
            messages: Vec::new(),
            close_cause: None,
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.connection.next_deadline(&self.replicator)
    }

    fn transmit(&mut self, now: Time) {
        let mut out = [0; MAX_DATAGRAM_BYTES];
        while let Some(packet) = self.connection.poll_transmit(now, &mut out, &mut self.replicator)
        {
            self.link.send_labelled(now, packet.number, &out[..packet.len + OVERHEAD]);
        }
        assert!(self.deadline().is_none_or(|at| at > now), "a deadline that would spin");
    }

    fn receive(&mut self, now: Time, link: &mut Link<u64>) {
        while let Some(arrival) = link.receive_labelled(now) {
            if self.seen.insert(arrival.label) {
                let plaintext = &arrival.bytes[..arrival.bytes.len() - OVERHEAD];
                self.connection.receive(now, arrival.label, plaintext, &mut self.replicator);
            }
        }
        while let Some(event) = self.connection.poll_event() {
            match event {
                ConnectionEvent::Message(message) => self.messages.push(message.to_vec()),
                ConnectionEvent::Transfer(_) => {}
                ConnectionEvent::Ended(close_cause) => self.close_cause = Some(close_cause),
            }
        }
    }
}

struct Pair {
    now: Time,
    a: Side,
    b: Side,
}

impl Pair {
    fn new(conditions: Conditions, seed: u64) -> Self {
        let side = |seed| Side::new(conditions, seed, false);
        Self { now: Time::ZERO, a: side(2 * seed), b: side(2 * seed + 1) }
    }

    fn step(&mut self, span: Duration) {
        self.a.transmit(self.now);
        self.b.transmit(self.now);
        self.now += span;
        self.a.receive(self.now, &mut self.b.link);
        self.b.receive(self.now, &mut self.a.link);
    }

    fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| self.step(TICK));
    }

    /// Wakes only when a side or a link asks to.
    fn run_on_deadlines(&mut self, span: Duration) {
        let end = self.now + span;
        while self.now < end {
            let [a, b] = [&self.a, &self.b].map(|it| [it.deadline(), it.link.next_deadline()]);
            let next = a.into_iter().chain(b).flatten().fold(end, Time::min);
            self.now = self.now.max(next);
            self.step(Duration::ZERO);
        }
    }

    fn set_conditions(&mut self, conditions: Conditions) {
        self.a.link.set_conditions(conditions);
        self.b.link.set_conditions(conditions);
    }
}

fn delayed() -> Conditions {
    Conditions::default().delay(MS * 30)
}
