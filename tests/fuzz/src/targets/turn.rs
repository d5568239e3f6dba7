//! A TURN server's replies to a player's allocation.

use std::net::SocketAddr;

use sendtable::fuzzing::Datagram;
use sendtable::{Time, Udp};
use sendtable_online::fuzzing::{Relay, RelayState};

use crate::input::{self, Step, step};
use crate::net::turn::{self, SIGNED, TurnServer};
use crate::{Target, net};

pub const TARGET: Target = Target { name: "turn", run, seeds, max_bytes: 4 << 20 };

/// The argument is how long to wait, and the payload's first byte how many times.
const WAIT: u8 = 0;
const REPLY: u8 = 1;
const RAW: u8 = 2;
const SEND: u8 = 3;
const BIND_CHANNEL: u8 = 4;
const RELEASE: u8 = 5;

const HOSTS: [&str; 2] = ["192.0.2.1:27015", "[2001:db8::1]:27015"];

fn run(input: &[u8]) {
    play(input);
}

/// Returns how many of the host's datagrams came through an open allocation.
fn play(input: &[u8]) -> usize {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return 0 };
    let host: SocketAddr = HOSTS[usize::from(first.operation % 2)].parse().unwrap();
    let mut udp = Udp::bind(Datagram::ANY_PORT).unwrap();
    let mut relay = Relay::allocate(&turn::credentials(), udp.local_addr(), host.ip());
    let (mut server, mut now, mut count) = (TurnServer::default(), Time::ZERO, 0);
    let mut is_bound = false;
    for Step { operation, argument, payload } in steps {
        let mut hear = |mut datagram: Vec<u8>| {
            let is_open = matches!(relay.state, RelayState::Open(_));
            count += usize::from(relay.unwrap(&mut datagram, now).is_some() && is_open);
        };
        match operation % (RELEASE + 1) {
            WAIT => {
                for _ in 0..=payload.first().map_or(0, |times| times % 16) {
                    now += net::wait(argument);
                    relay.poll(&mut udp, now);
                }
            }
            REPLY => hear(server.reply(argument, payload)),
            RAW => hear(payload.to_vec()),
            SEND => relay.send(&mut udp, host, &payload[..payload.len().min(1200)], now),
            // A route asks once.
            BIND_CHANNEL if !std::mem::replace(&mut is_bound, true) => {
                relay.bind_channel(host, now)
            }
            BIND_CHANNEL => {}
            _ => relay.release(now),
        }
        relay.poll(&mut udp, now);
        sendtable::Carrier::flush(&mut udp, &mut net::Nobody, now).unwrap();
        Datagram::take_sent().iter().for_each(|it| server.hear(&it.bytes));
    }
    relay.release_at_once(&mut udp, now);
    count
}

fn seeds() -> Vec<Vec<u8>> {
    let (pause, host) = (step(WAIT, 140, &[1]), HOSTS[0].parse().unwrap());
    let reply = |flags, message: Vec<u8>| [step(REPLY, flags, &message), pause.clone()];
    let mut parts = vec![step(0, 0, &[]), pause.clone()];
    parts.extend(reply(0, turn::challenge(3, 1)));
    parts.extend([3, 8].into_iter().flat_map(|method| reply(SIGNED, turn::success(method))));
    parts.extend(reply(0, turn::data(host, b"hello")));
    parts.extend([step(SEND, 0, b"hello"), step(BIND_CHANNEL, 0, &[]), pause.clone()]);
    parts.extend(reply(SIGNED, turn::success(9)));
    parts.extend([step(RAW, 0, b"\x40\0\0\x05hello"), step(SEND, 0, b"hello")]);
    assert_eq!(play(&input::join(&parts)), 2);
    let mut seeds = vec![input::join(&parts)];
    for (method, minutes) in [(8, 3), (9, 8), (4, 8), (4, 0)] {
        let mut parts = parts.clone();
        parts.push(if minutes == 0 { step(RELEASE, 0, &[]) } else { step(WAIT, 251, &[minutes]) });
        parts.push(pause.clone());
        parts.extend(reply(0, turn::challenge(method, 38)));
        parts.extend(reply(SIGNED, turn::success(method)));
        seeds.push(input::join(&parts));
    }
    parts[0] = step(1, 0, &[]);
    seeds.push(input::join(&parts));
    seeds
}
