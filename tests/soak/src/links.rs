//! The links and addresses of clients.

use std::net::{Ipv4Addr, SocketAddr};

use fastrand::Rng;
use sendtable::sim::{Conditions, Network, Node, Schedule};
use sendtable::{Address, Endpoint, Time, Transmit};

use crate::counts::{Counts, Event};
use crate::ms;

/// A new address, from which [`seat_at`] can tell the seat.
pub fn address_for(seat: usize, rng: &mut Rng) -> SocketAddr {
    (Ipv4Addr::new(10, 1 + seat as u8, rng.u8(..), rng.u8(..)), rng.u16(1024..60_000)).into()
}

pub fn seat_at(address: Address) -> usize {
    let Some(SocketAddr::V4(socket)) = address.socket_addr() else { panic!("{address}") };
    usize::from(socket.ip().octets()[1] - 1)
}

pub fn good() -> Conditions {
    Conditions::default().delay(ms(30)).jitter(ms(5))
}

fn lossy(rng: &mut Rng) -> Conditions {
    let link = Conditions::default().delay(ms(rng.u64(15..120))).jitter(ms(rng.u64(..15)));
    link.loss(rng.f64() * 0.2)
        .bursts(1.0 + rng.f64() * 2.0)
        .duplication(rng.f64() * 0.05)
        .reordering(rng.f64() * 0.1, ms(120))
}

fn slow(rng: &mut Rng) -> Conditions {
    let link = Conditions::default().delay(ms(rng.u64(15..120))).loss(rng.f64() * 0.03);
    link.bottleneck(rng.u64(32_000..160_000), ms(rng.u64(100..2000)))
}

/// Gives a node a link that is lossy, slow, or each in turn.
pub fn spoil(network: &mut Network, node: Node, rng: &mut Rng, counts: &mut Counts) {
    match rng.u8(..4) {
        0 => {
            network.set_conditions(node, slow(rng));
            counts.note(Event::SlowLink);
        }
        1 => {
            let mut schedule = Schedule::new(good());
            for step in 1..12 {
                let next = [slow(rng), slow(rng), lossy(rng), good().size_limit(1000)];
                schedule = schedule.after(ms(step * 4000), next[rng.usize(..next.len())]);
            }
            network.play_uplink(node, schedule.clone());
            network.play_downlink(node, schedule);
            counts.note(Event::ChangingLink);
        }
        _ => network.set_conditions(node, lossy(rng)),
    }
}

/// Cuts one direction of a node's link, or both.
pub fn cut(network: &mut Network, node: Node, rng: &mut Rng) {
    let dead = Conditions::default().loss(1.0);
    match rng.u8(..3) {
        0 => network.set_uplink(node, dead),
        1 => network.set_downlink(node, dead),
        _ => network.set_conditions(node, dead),
    }
}

/// Takes the datagrams for a client that is not running.
pub struct ClosedPort;

impl Endpoint for ClosedPort {
    fn handle_datagram(&mut self, _: Time, _: Address, _: &mut [u8]) {}

    fn poll_transmit(&mut self, _: Time, _: &mut [u8]) -> Option<Transmit> {
        None
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }
}
