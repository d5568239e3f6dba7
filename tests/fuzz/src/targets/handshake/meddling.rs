//! A real client and a real server, which can resume, with the fuzzer as the network between them.

use std::time::Duration;

use sendtable::{Admission, ClientConfig, ResumeToken, SecretKey, ServerConfig, Time};

use super::{ENCRYPTED, MEDDLING, encryption};
use crate::game::{Game, Guest, Host, V3};
use crate::input::{self, Step, step};
use crate::net::{self, checksummed};
use crate::protocols::v3::Raid;

const ASKS: u8 = 2;
const SHORT_HEADERS: u8 = 4;
const LASTING_KEY: u8 = 8;
const JOINS_LATE: u8 = 16;

const TICK: u8 = 0;
/// Delivers all that waits. The argument is the client's address.
const PASS: u8 = 1;
const LOSE: u8 = 2;
/// Delivers an earlier datagram, with the payload as a mask. It may get a new checksum.
const REPLAY: u8 = 3;
const FORGE: u8 = 4;
/// The payload is a mask for the client's last token.
const RESUME: u8 = 5;
const RESTART: u8 = 6;
const CLIENT_ACT: u8 = 7;
const SERVER_ACT: u8 = 8;

fn host(flags: u8) -> Host<Raid> {
    let config = ServerConfig::default()
        .encryption(encryption(flags))
        .admission(if flags & ASKS == 0 { Admission::Open } else { Admission::Ask })
        .short_headers(flags & SHORT_HEADERS != 0)
        .max_peers(2);
    let config = if flags & ASKS == 0 { config } else { config.hold_seats(Duration::from_secs(5)) };
    let is_keyed = flags & (LASTING_KEY | ENCRYPTED) == LASTING_KEY | ENCRYPTED;
    Host::new(&V3, if is_keyed { config.key(SecretKey::from_bytes([5; 32])) } else { config })
}

fn masked(bytes: &[u8], mask: &[u8]) -> Vec<u8> {
    bytes.iter().zip(mask.iter().chain([&0].into_iter().cycle())).map(|(a, b)| a ^ b).collect()
}

/// Returns whether a session was resumed.
pub fn run<'a>(flags: u8, steps: impl Iterator<Item = Step<'a>>) -> bool {
    let config = ClientConfig::default().encryption(encryption(flags));
    let (server, config) = (net::address(0), config.early_join(flags & JOINS_LATE == 0));
    let (mut host, mut guest) = (host(flags), Guest::new(&V3, config, &[server]));
    // Each datagram says whether it is for the server. Those from `passed` on are waiting.
    let (mut all, mut passed) = (Vec::<(bool, Vec<u8>)>::new(), 0);
    let (mut now, mut token, mut was_resumed) = (Time::ZERO, Vec::new(), false);
    for Step { operation, argument, payload } in steps {
        let mut deliver = |(is_up, mut datagram): (bool, Vec<u8>), client: u8| match is_up {
            true => host.endpoint().handle_datagram(now, net::address(client & 3), &mut datagram),
            false => guest.endpoint().handle_datagram(now, server, &mut datagram),
        };
        match operation % (SERVER_ACT + 1) {
            TICK => {
                now += net::wait(argument);
                host.tick(now);
                host.requests.drain(..).for_each(|request| _ = host.server.accept(request));
                guest.tick(now);
            }
            operation @ (PASS | LOSE) => {
                let waiting = all[passed..].iter().filter(|_| operation == PASS);
                waiting.for_each(|datagram| deliver(datagram.clone(), argument));
                passed = all.len();
            }
            operation @ (REPLAY | FORGE) => {
                let Some((is_up, old)) = all.iter().nth_back(usize::from(argument >> 2)) else {
                    continue;
                };
                let mut datagram = masked(old, payload);
                if operation == FORGE {
                    datagram = checksummed(&datagram[..datagram.len().saturating_sub(4)]);
                }
                deliver((*is_up, datagram), argument);
            }
            RESUME => {
                let token = ResumeToken::from_bytes(&masked(&token, payload));
                token.into_iter().for_each(|token| guest.client.resume([server], token));
            }
            RESTART => host = self::host(flags),
            CLIENT_ACT => guest.act(argument, payload.first().copied().unwrap_or(0)),
            _ => host.act(argument, payload.first().copied().unwrap_or(0)),
        }
        all.extend(net::drain(guest.endpoint(), now).into_iter().map(|(_, it)| (true, it)));
        all.extend(net::drain(host.endpoint(), now).into_iter().map(|(_, it)| (false, it)));
        token = guest.client.resume_token().map_or(token, |it| it.to_bytes().to_vec());
        let peers = host.server.peers();
        was_resumed |= peers.iter().any(|&peer| host.server.resumed_peer(peer).is_some());
    }
    guest.finish();
    was_resumed
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |flags| {
        let play = |client| vec![[step(PASS, client, &[]), step(TICK, 0, &[])]; 7].concat();
        let mut parts = [vec![step(MEDDLING, flags, &[])], play(0)].concat();
        parts.extend([step(REPLAY, 9, &[0; 8]), step(RESUME, 0, &[0; 4]), step(TICK, 0, &[])]);
        parts.extend([step(FORGE, 1, &[0; 120])].into_iter().chain(play(1)));
        let was_resumed = run(flags, input::steps(&input::join(&parts[1..])));
        assert_eq!(was_resumed, flags & ENCRYPTED != 0, "{flags}");
        parts.extend([step(RESTART, 0, &[]), step(TICK, 190, &[])].into_iter().chain(play(1)));
        input::join(&parts)
    };
    (0..16).map(seed).collect()
}
