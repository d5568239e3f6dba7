//! A server and its seats on a network that misbehaves from a seed.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use fastrand::Rng;
use sendtable::sim::{Conditions, Network, Node};
use sendtable::{DisconnectReason, Time};

use crate::soak::guest::{AnyGuest, Guest};
use crate::soak::host::Host;
use crate::soak::{Counts, SEATS, TICK_RATE};
use crate::support::ms;
use crate::support::protocols::{v1, v2, v3};

/// The first seat of each release keeps one session throughout, so a leak within a session shows.
const RESIDENTS: usize = 3;

pub struct Soak {
    rng: Rng,
    network: Network,
    host: Host,
    host_node: Node,
    seats: Vec<Seat>,
    pub counts: Counts,
}

struct Seat {
    node: Node,
    guest: Box<dyn AnyGuest>,
    /// While nobody is in the seat, when they come back.
    returns_at: Option<Time>,
    outage_ends_at: Option<Time>,
    /// An outage starts only on a link that has worked for a while, or two would add up.
    is_rested_at: Time,
}

fn guest(seat: usize, rng: &mut Rng) -> Box<dyn AnyGuest> {
    let releases = [Guest::<v1::Raid>::boxed, Guest::<v2::Raid>::boxed, Guest::<v3::Raid>::boxed];
    releases[seat % releases.len()](seat as u8, rng.u64(..))
}

fn conditions(rng: &mut Rng) -> Conditions {
    let link = Conditions::default().delay(ms(rng.u64(15..120))).jitter(ms(rng.u64(..15)));
    link.loss(rng.f64() * 0.2)
        .bursts(1.0 + rng.f64() * 2.0)
        .duplication(rng.f64() * 0.05)
        .reordering(rng.f64() * 0.1, ms(120))
}

impl Soak {
    pub fn new(seed: u64) -> Self {
        let (mut rng, mut network) = (Rng::with_seed(seed), Network::new(seed));
        let seats = Vec::from_iter((0..SEATS).map(|seat| Seat {
            node: network.add(Conditions::default()),
            guest: guest(seat, &mut rng),
            returns_at: Some(Time::ZERO),
            outage_ends_at: None,
            is_rested_at: Time::ZERO + Duration::from_secs(10),
        }));
        let (host, host_node) = (Host::new(rng.u64(..)), network.add(Conditions::default()));
        Self { rng, network, host, host_node, seats, counts: Counts::default() }
    }

    pub fn spoil_links(&mut self) {
        for seat in self.seats.iter().filter(|seat| seat.outage_ends_at.is_none()) {
            self.network.set_conditions(seat.node, conditions(&mut self.rng));
        }
    }

    /// Plays under every fault.
    pub fn storm_for_a_second(&mut self) {
        for _ in 0..TICK_RATE {
            if self.rng.u32(..TICK_RATE) == 0 {
                self.mishap();
            }
            self.host.play(&mut self.rng);
            self.tick(true);
        }
    }

    /// Lets everyone come back and the dead sessions time out, and then demands agreement.
    pub fn settle(&mut self) {
        for ticks in 0.. {
            // An outage of just under the timeout can still end a session before a packet gets by.
            let now = self.network.now();
            let is_back = |seat: &Seat| now >= seat.is_rested_at && seat.guest.is_synced();
            if self.seats.iter().all(is_back) && self.host.is_settled() {
                break;
            }
            assert!(ticks < 60 * TICK_RATE, "not everyone is back at {now:?}");
            self.host.play(&mut self.rng);
            self.tick(true);
        }
        self.network.heal();
        self.host.speak();
        (0..3 * TICK_RATE).for_each(|_| self.tick(false));
        for (index, seat) in (0..).zip(&self.seats) {
            let (seen, truth) = (seat.guest.picture(), self.host.picture(index));
            assert_eq!(seen, truth, "seat {index} at {:?}", self.network.now());
            self.counts.compared_entities += seen.players.len() as u64;
        }
    }

    pub fn seconds(&self) -> u64 {
        (self.network.now() - Time::ZERO).as_secs()
    }

    fn mishap(&mut self) {
        let (now, index) = (self.network.now(), self.rng.usize(..SEATS));
        let (seat, rng) = (&mut self.seats[index], &mut self.rng);
        let is_visitor = index >= RESIDENTS && seat.returns_at.is_none();
        match rng.u8(..20) {
            0..3 if is_visitor => seat.guest.leave(),
            3 if is_visitor => self.host.kick(index as u8),
            4 | 5 if is_visitor => {
                // A crash: the server hears nothing, and the next client may get the same port.
                seat.guest = guest(index, rng);
                seat.returns_at = Some(now + Duration::from_millis(rng.u64(..25_000)));
                self.counts.crashes += 1;
            }
            6..10 if now >= seat.is_rested_at => {
                // Only a visitor's outage may outlast the timeout of 20 s.
                let longest = if index < RESIDENTS { 10_000 } else { 25_000 };
                let end = now + Duration::from_millis(rng.u64(100..longest));
                let dead = Conditions::default().loss(1.0);
                match rng.u8(..3) {
                    0 => self.network.set_uplink(seat.node, dead),
                    1 => self.network.set_downlink(seat.node, dead),
                    _ => self.network.set_conditions(seat.node, dead),
                }
                (seat.outage_ends_at, seat.is_rested_at) =
                    (Some(end), end + Duration::from_secs(10));
                self.counts.outages += 1;
            }
            10 | 11 => self.network.change_port(seat.node),
            12 | 13 => {
                let ip = Ipv4Addr::new(10, 1 + index as u8, rng.u8(..), rng.u8(..));
                self.network
                    .change_address(seat.node, SocketAddr::from((ip, rng.u16(1024..60_000))));
            }
            14 => {
                self.host.change_map();
                self.counts.maps += 1;
            }
            _ => {}
        }
    }

    fn tick(&mut self, is_talking: bool) {
        let (now, server) = (self.network.now(), self.network.address(self.host_node));
        self.host.server.end_tick(now);
        self.network.send(self.host_node, &mut self.host.server);
        for (index, seat) in self.seats.iter_mut().enumerate() {
            if seat.outage_ends_at.take_if(|end| now >= *end).is_some() {
                self.network.set_conditions(seat.node, conditions(&mut self.rng));
            }
            if seat.returns_at.take_if(|at| now >= *at).is_some() {
                seat.guest.connect(server);
            }
            self.network.receive(seat.node, seat.guest.endpoint());
            if let Some(reason) = seat.guest.tick(now, is_talking && self.rng.u8(..8) == 0) {
                use DisconnectReason::{Forgotten, Local, NoAnswer, Remote, TimedOut};
                let is_expected =
                    matches!(reason, Local | Remote(_) | TimedOut | Forgotten | NoAnswer);
                assert!(is_expected && index >= RESIDENTS, "seat {index} at {now:?}: {reason}");
                self.counts.timeouts += u64::from(reason == TimedOut);
                seat.returns_at = Some(now + Duration::from_millis(self.rng.u64(..5_000)));
            }
            self.network.send(seat.node, seat.guest.endpoint());
        }
        self.network.advance(Duration::from_secs(1) / TICK_RATE);
        self.network.receive(self.host_node, &mut self.host.server);
        self.host.listen(&mut self.counts);
    }
}
