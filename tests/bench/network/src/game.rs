//! Two ends at 60 Hz in virtual time. Each sends a state, usually every tick, and an action every third.

use std::sync::LazyLock;
use std::time::Duration;

use sendtable::Time;
use sendtable::sim::{Conditions, HEADER_BYTES, Link, Schedule};

use crate::rival::Rival;
use crate::{ACTION_BYTES, End, Kind, STATE_BYTES, Subject, TICK};

const MILLISECOND: Duration = Duration::from_millis(1);

/// A download repeats after this many bytes.
const PERIOD: usize = 251;
static PATTERN: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..1 << 21).map(|index| (index % PERIOD) as u8).collect());

#[derive(Clone, Copy)]
pub(crate) enum Flow {
    Subject,
    Rival(u64),
}

/// What one end received since the record was last taken.
#[derive(Default)]
pub struct Record {
    pub state_delays: Vec<Duration>,
    pub action_delays: Vec<Duration>,
    /// In each tick: the age of its entities, or without any of its newest state message.
    pub state_ages: Vec<Duration>,
    /// What crossed the link towards it, with IP and UDP headers.
    pub arrived_bytes: u64,
}

pub struct Player<E> {
    end: E,
    link: Link<Flow>,
    /// Datagrams that have arrived, and wait for the next service.
    socket: Vec<Vec<u8>>,
    tick_at: Time,
    serviced_at: Time,
    ticks: u32,
    ticks_per_state: u32,
    actions_received: u32,
    newest_state_at: Time,
    bulk_sent: usize,
    pub bulk_received: usize,
    pub record: Record,
}

impl<E: End> Player<E> {
    fn new(end: E, link: Link<Flow>, tick_at: Time) -> Self {
        Self {
            end,
            link,
            socket: Vec::new(),
            tick_at,
            serviced_at: Time::ZERO,
            ticks: 0,
            ticks_per_state: 1,
            actions_received: 0,
            newest_state_at: Time::ZERO,
            bulk_sent: 0,
            bulk_received: 0,
            record: Record::default(),
        }
    }

    /// All that it has sent, with IP and UDP headers.
    pub fn sent_bytes(&self) -> u64 {
        self.link.stats().sent_wire_bytes()
    }

    /// How many of its datagrams a full queue has dropped, and how many it has sent.
    pub fn overflow(&self) -> (u64, u64) {
        (self.link.stats().overflowed, self.link.stats().sent_datagrams)
    }

    fn due_at(&mut self, has_deadlines: bool) -> Time {
        let deadline = has_deadlines.then(|| self.end.deadline()).flatten();
        deadline.map_or(self.tick_at, |at| at.max(self.serviced_at + MILLISECOND).min(self.tick_at))
    }

    fn service(&mut self, now: Time, is_playing: bool, bulk_end: usize) {
        self.serviced_at = now;
        self.end.advance(now);
        self.socket.drain(..).for_each(|mut datagram| self.end.handle(&mut datagram));
        let is_tick = now >= self.tick_at;
        if is_tick {
            self.tick_at += TICK;
            if is_playing {
                self.play(now);
            }
        }
        self.end.poll(|kind, bytes| {
            if kind == Kind::Bulk {
                let expected = &PATTERN[self.bulk_received % PERIOD..];
                assert!(expected.starts_with(bytes), "a damaged download");
                self.bulk_received += bytes.len();
                return;
            }
            let sent_at = Time::from_nanos(u64::from_le_bytes(*bytes.first_chunk().unwrap()));
            let serial = u32::from_le_bytes(*bytes[8..].first_chunk().unwrap());
            if kind == Kind::Ordered {
                assert_eq!(bytes, &message::<ACTION_BYTES>(sent_at, self.actions_received)[1..]);
                self.actions_received += 1;
                self.record.action_delays.push(now - sent_at);
            } else {
                assert_eq!(bytes, &message::<STATE_BYTES>(sent_at, serial)[1..]);
                self.record.state_delays.push(now - sent_at);
                self.newest_state_at = self.newest_state_at.max(sent_at);
            }
        });
        if is_tick && is_playing {
            self.record.state_ages.push(self.end.tick().unwrap_or(now - self.newest_state_at));
        }
        while self.bulk_sent < bulk_end
            && self.end.is_connected()
            && let rest = &PATTERN[self.bulk_sent % PERIOD..]
            && let rest = &rest[..rest.len().min(bulk_end - self.bulk_sent)]
            && let taken @ 1.. = self.end.send(Kind::Bulk, rest)
        {
            self.bulk_sent += taken;
        }
        self.end.transmit(|datagram| self.link.send_labelled(now, Flow::Subject, datagram));
    }

    fn play(&mut self, now: Time) {
        if self.ticks.is_multiple_of(self.ticks_per_state) {
            self.end.send(Kind::Unreliable, &message::<STATE_BYTES>(now, self.ticks));
        }
        if self.ticks.is_multiple_of(3) {
            let action = message::<ACTION_BYTES>(now, self.ticks / 3);
            assert_eq!(self.end.send(Kind::Ordered, &action), ACTION_BYTES);
        }
        self.ticks += 1;
    }
}

/// A message that its receiver can check from the time and the serial number at its front.
pub fn message<const N: usize>(now: Time, serial: u32) -> [u8; N] {
    let mut bytes = std::array::from_fn(|index| (index as u32 * serial) as u8);
    bytes[1..9].copy_from_slice(&now.as_nanos().to_le_bytes());
    bytes[9..13].copy_from_slice(&serial.to_le_bytes());
    bytes
}

pub struct Game<S: Subject> {
    pub now: Time,
    pub server: Player<S::Server>,
    pub client: Player<S::Client>,
    /// Whether the ends are also serviced between ticks, when they ask to be.
    pub has_deadlines: bool,
    /// No more of a download is offered ahead of its reader. ENet takes all that it is offered.
    pub most_ahead_bytes: usize,
    is_playing: bool,
    download_bytes: usize,
    rival: Option<(Rival, Duration)>,
}

impl<S: Subject> Game<S> {
    /// Connects over the healed link, and then starts the game and the faults. The client's ticks
    /// are `phase` behind the server's.
    pub fn start(subject: &S, conditions: Conditions, seed: u64, phase: Duration) -> Self {
        let (server, client) = subject.pair(seed);
        let link = |direction| Link::labelled(conditions.healed(), 2 * seed + direction);
        let mut game = Self {
            now: Time::ZERO,
            server: Player::new(server, link(0), Time::ZERO + TICK),
            client: Player::new(client, link(1), Time::ZERO + TICK + phase),
            has_deadlines: false,
            most_ahead_bytes: 16 << 20,
            is_playing: false,
            download_bytes: 0,
            rival: None,
        };
        game.run_for(Duration::from_secs(1));
        while !game.is_connected() {
            assert!(game.now < Time::ZERO + Duration::from_secs(10), "no connection");
            game.step();
        }
        game.server.link.set_conditions(conditions);
        game.client.link.set_conditions(conditions);
        game.is_playing = true;
        game
    }

    pub fn is_connected(&self) -> bool {
        self.server.end.is_connected() && self.client.end.is_connected()
    }

    pub fn start_download(&mut self, bytes: usize) {
        self.download_bytes = bytes;
    }

    pub fn send_states_every(&mut self, ticks: u32) {
        (self.server.ticks_per_state, self.client.ticks_per_state) = (ticks, ticks);
    }

    pub fn play_links(&mut self, downlink: Schedule, uplink: Schedule) {
        self.server.link.play(self.now, downlink);
        self.client.link.play(self.now, uplink);
    }

    /// Starts a loss-based flow beside the server's, whose acks take this long to return.
    pub fn start_rival(&mut self, way_back: Duration) {
        self.rival = Some((Rival::new(self.now), way_back));
    }

    pub fn run_for(&mut self, span: Duration) {
        let end = self.now + span;
        while self.now < end && (!self.is_playing || self.is_connected()) {
            self.step();
        }
    }

    pub fn step(&mut self) {
        let server_at = self.server.due_at(self.has_deadlines);
        let client_at = self.client.due_at(self.has_deadlines);
        let rival_at = self.rival.is_some().then_some(self.now + MILLISECOND);
        let now = server_at.min(client_at).min(rival_at.unwrap_or(server_at)).max(self.now);
        self.now = now;
        while let Some(arrival) = self.server.link.receive_labelled(now) {
            if let (Flow::Rival(segment), Some((rival, back))) = (arrival.label, &mut self.rival) {
                rival.arrived(arrival.at, segment, *back);
            } else {
                self.client.record.arrived_bytes += (arrival.bytes.len() + HEADER_BYTES) as u64;
                self.client.socket.push(arrival.bytes);
            }
        }
        while let Some(arrival) = self.client.link.receive_labelled(now) {
            self.server.socket.push(arrival.bytes);
        }
        if let Some((rival, _)) = &mut self.rival {
            rival.run(now, &mut self.server.link);
        }
        if now >= server_at {
            let end = self.download_bytes.min(self.client.bulk_received + self.most_ahead_bytes);
            self.server.service(now, self.is_playing, end);
        }
        if now >= client_at {
            self.client.service(now, self.is_playing, 0);
        }
    }
}
