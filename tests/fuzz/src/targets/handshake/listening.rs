//! A listening server, and hostile clients that can answer its challenges.

use sendtable::{Address, Admission, ClientConfig, Endpoint, ServerConfig, Time};
use sendtable_schema::Side;
use snow::HandshakeState;

use super::{ENCRYPTED, LISTENING, NONCE, encryption, noise, split_hello, stream_state};
use crate::game::{Game, Guest, Host, V1, V3};
use crate::input::{self, Step, step};
use crate::net::{self, Seal, checksummed, format_of};

const ASKS: u8 = 2;
const CROWDED: u8 = 4;
const CHALLENGES: u8 = 8;

const TICK: u8 = 0;
/// The payload is a prologue. A key, the last cookie, padding and the checksum are added.
const HELLO: u8 = 1;
const CONTROL: u8 = 2;
const DATA: u8 = 3;
const ANSWER_PATH: u8 = 4;
const DECIDE: u8 = 5;
const ACT: u8 = 6;
const STREAM: u8 = 7;
const RAW: u8 = 8;
/// From an address that never answers.
const SPOOFED: u8 = 9;
/// The payload follows the cookie in the puppet's later hellos.
const WISHES: u8 = 10;

#[derive(Default)]
struct Puppet {
    prologue: Vec<u8>,
    ephemeral: [u8; 32],
    noise: Option<HandshakeState>,
    cookie: [u8; 20],
    wishes: Vec<u8>,
    /// Its own and the server's.
    seals: Option<[Seal; 2]>,
    number: u64,
    token: Vec<u8>,
}

impl Puppet {
    fn hello(&mut self, prologue: &[u8], flags: u8) -> Vec<u8> {
        if self.prologue != prologue && flags & ENCRYPTED != 0 {
            let mut state = noise(prologue).build_initiator().unwrap();
            state.write_message(&[], &mut self.ephemeral).unwrap();
            self.noise = Some(state);
        }
        self.prologue = prologue.to_vec();
        let mut packet = [prologue, &self.ephemeral, &self.cookie, &self.wishes].concat();
        packet.resize(packet.len().max(252), 0);
        checksummed(&packet)
    }

    fn hear(&mut self, datagram: &[u8]) -> Option<()> {
        match datagram[0] {
            0x81 => self.cookie = datagram[17..37].try_into().unwrap(),
            0x82 => {
                let (id, body) =
                    (datagram[1..5].try_into().unwrap(), &datagram[21..datagram.len() - 4]);
                self.seals = Some(if let Some(noise) = &mut self.noise {
                    let mut params = [0; 29];
                    let len = noise.read_message(body, &mut params).ok()?;
                    <[_; 2]>::from(noise.dangerously_get_raw_split())
                        .map(|it| Seal::keyed(&it, id, format_of(&params[..len])))
                } else {
                    let nonce = self.prologue.get(NONCE)?;
                    [Side::Client, Side::Server]
                        .map(|side| Seal::salted(nonce, id, side, format_of(body)))
                });
            }
            _ => {
                let body = self.seals.as_ref()?[1].open_control(datagram)?;
                self.token = body.strip_prefix(&[5])?.to_vec();
            }
        }
        Some(())
    }

    fn seal(&mut self, operation: u8, payload: &[u8]) -> Option<Vec<u8>> {
        let [seal, _] = self.seals.as_ref()?;
        self.number += 1;
        Some(match operation {
            DATA => seal.data(self.number, payload),
            CONTROL => seal.control(self.number, payload),
            _ => seal.control(self.number, &[&[6], &self.token[..]].concat()),
        })
    }
}

/// An argument's low three bits are the address, and the next three the puppet that speaks there.
/// Returns whether anyone got in.
pub fn run<'a>(flags: u8, steps: impl Iterator<Item = Step<'a>>) -> bool {
    let admission = if flags & ASKS == 0 { Admission::Open } else { Admission::Ask };
    let places = if flags & CROWDED == 0 { 8 } else { 2 };
    let config = ServerConfig::default()
        .encryption(encryption(flags))
        .admission(admission)
        .always_challenge(flags & CHALLENGES != 0);
    let mut host = Host::new(&V3, config.max_peers(places / 2).max_pending(places));
    let mut puppets: [Puppet; 8] = Default::default();
    let (mut now, mut was_joined) = (Time::ZERO, false);
    let (spoofed, mut spoofed_bytes) = (Address::udp(([127, 0, 0, 9], 9).into()), 0_usize);
    for Step { operation, argument, payload } in steps {
        let (from, puppet) = (net::address(argument), &mut puppets[usize::from(argument >> 3 & 7)]);
        let mut deliver = |from, mut it: Vec<u8>| host.server.handle_datagram(now, from, &mut it);
        match operation % (WISHES + 1) {
            WISHES => puppet.wishes = payload.to_vec(),
            TICK => {
                now += net::wait(argument);
                host.tick(now);
            }
            HELLO => deliver(from, puppet.hello(payload, flags)),
            operation @ (CONTROL | DATA | ANSWER_PATH) => {
                puppet.seal(operation, payload).into_iter().for_each(|it| deliver(from, it));
            }
            DECIDE => match host.requests.pop() {
                Some(request) if argument % 2 == 0 => _ = host.server.accept(request),
                Some(request) => host.server.refuse(request, &String::from_utf8_lossy(payload)),
                None => {}
            },
            ACT => host.act(argument, payload.first().copied().unwrap_or(0)),
            STREAM => host.server.handle_stream(from, stream_state(argument)),
            RAW => deliver(from, payload.to_vec()),
            _ => {
                let datagram = match argument % 3 {
                    0 => checksummed(payload),
                    1 => puppet.seal(CONTROL, payload).unwrap_or_default(),
                    _ => puppet.seal(DATA, payload).unwrap_or_default(),
                };
                spoofed_bytes += datagram.len();
                deliver(spoofed, datagram);
            }
        }
        for (to, datagram) in net::drain(&mut host.server, now) {
            if to == spoofed {
                let left = spoofed_bytes.checked_sub(datagram.len());
                spoofed_bytes = left.expect("an unproved address gets no more than came from it");
            } else {
                puppet.hear(&datagram);
            }
        }
        assert!(host.server.pending_count() <= places && host.server.peer_count() <= places / 2);
        was_joined |= host.server.peer_count() > 0;
    }
    was_joined
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |flags| {
        let config = ClientConfig::default().encryption(encryption(flags));
        let mut guest = Guest::new(&V1, config, &[net::address(0)]);
        let (_, hello) = net::drain(guest.endpoint(), Time::ZERO).remove(0);
        let mut parts = vec![step(LISTENING, flags, &[]), step(WISHES, 0o15, &[3; 33])];
        let hellos = |at, nonce| {
            let mut prologue = split_hello(&hello).0.to_vec();
            prologue[NONCE.start] = nonce;
            [step(HELLO, at, &prologue), step(HELLO, at, &prologue)]
        };
        parts.extend([hellos(0o00, 1), hellos(0o15, 2)].concat());
        // In a crowded table, a third hello could push the first out before it has joined.
        parts.push(step(CONTROL, 0o00, b"\x01\x07\x00\x00\x02\x00hi\x01\x00\x00"));
        parts.extend(hellos(0o22, 3));
        parts.extend([
            step(RAW, 0, &[0x86; 21]),
            step(CONTROL, 0o15, b"\x01\xc2\x01\x01hi"),
            step(CONTROL, 0o15, &[&b"\x01\xc2\x01\x00"[..], &[7; 448]].concat()),
            step(TICK, 0, &[]),
            step(DECIDE, 0, &[]),
            step(DECIDE, 1, b"no"),
            step(DATA, 0o02, &[1]),
            step(ANSWER_PATH, 0o02, &[]),
            step(SPOOFED, 0, &hello[..hello.len() - 4]),
            step(DATA, 0o02, b"\x05\x04\x00bye"),
            step(TICK, 240, &[]),
        ]);
        assert!(run(flags, input::steps(&input::join(&parts[1..]))), "{flags} gets nobody in");
        input::join(&parts)
    };
    (0..16).map(seed).collect()
}
