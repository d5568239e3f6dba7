//! A dialling client, and a hostile server that has heard its hellos.

use sendtable::{ClientConfig, Protocol, ResumeToken, SecretKey, Time};
use sendtable_schema::Side;

use super::{DIALLING, ENCRYPTED, NONCE, encryption, noise, split_hello, stream_state};
use crate::game::{Game, Guest, V3};
use crate::input::{self, Step, step};
use crate::net::{self, Seal, checksummed, data_header_len, format_of};
use crate::protocols::v1;

const SEVERAL_ADDRESSES: u8 = 2;
const PINNED: u8 = 4;
const LONG_CREDENTIAL: u8 = 8;
const RESUMES: u8 = 16;
/// Only for the seeds.
const FORMAT_2: u8 = 32;

const TICK: u8 = 0;
/// The payloads of these three are what follows the nonce, before any encryption and checksum.
const CHALLENGE: u8 = 1;
const REFUSAL: u8 = 2;
const WELCOME: u8 = 3;
const CONTROL: u8 = 4;
const DATA: u8 = 5;
const FORGOTTEN: u8 = 6;
const ACT: u8 = 7;
const STREAM: u8 = 8;
const CHECKSUMMED: u8 = 9;
const RAW: u8 = 10;

const SERVER_KEY: [u8; 32] = [5; 32];

#[derive(Default)]
struct Puppet {
    hello: Vec<u8>,
    seal: Option<Seal>,
    number: u64,
}

impl Puppet {
    fn write(&mut self, operation: u8, payload: &[u8], flags: u8) -> Option<Vec<u8>> {
        let nonce = self.hello.get(NONCE)?;
        self.number += 1;
        Some(match operation {
            CHALLENGE => checksummed(&[&[0x81], nonce, payload].concat()),
            REFUSAL => [b"\xD4STR", nonce, payload].concat(),
            WELCOME => {
                let (id, mut body) = (*payload.first_chunk()?, payload.to_vec());
                self.seal = Some(Seal::salted(nonce, id, Side::Server, format_of(payload)));
                if flags & ENCRYPTED != 0 {
                    let (prologue, rest) = split_hello(&self.hello);
                    let builder = noise(prologue).local_private_key(&SERVER_KEY).unwrap();
                    let mut state = builder.build_responder().unwrap();
                    state.read_message(&rest[..32], &mut []).unwrap();
                    body.resize(payload.len() + 96, 0);
                    state.write_message(payload, &mut body).ok()?;
                    self.seal = Some(Seal::keyed(
                        &state.dangerously_get_raw_split().1,
                        id,
                        format_of(payload),
                    ));
                }
                checksummed(&[&[0x82], &id[..], nonce, &body].concat())
            }
            CONTROL => self.seal.as_ref()?.control(self.number, payload),
            DATA => self.seal.as_ref()?.data(self.number, payload),
            FORGOTTEN => [&[0x83], &self.seal.as_ref()?.id[..], payload].concat(),
            CHECKSUMMED => checksummed(payload),
            _ => payload.to_vec(),
        })
    }
}

/// Returns whether the client got as far as sending data.
pub fn run<'a>(flags: u8, steps: impl Iterator<Item = Step<'a>>) -> bool {
    let credential = vec![7; if flags & LONG_CREDENTIAL == 0 { 2 } else { 1000 }];
    let mut config = ClientConfig::default().encryption(encryption(flags)).credential(credential);
    if flags & (PINNED | ENCRYPTED) == PINNED | ENCRYPTED {
        config = config.server_key(SecretKey::from_bytes(SERVER_KEY).public_key());
    }
    let servers = [0, 1, 4].map(net::address);
    let count = if flags & SEVERAL_ADDRESSES == 0 { 1 } else { servers.len() };
    let mut guest = Guest::new(&V3, config.early_join(true).max_redirects(2), &servers[..count]);
    if flags & RESUMES != 0 {
        guest
            .client
            .resume(servers[..count].iter().copied(), ResumeToken::from_bytes(&[1; 65]).unwrap());
    }
    let (mut puppet, mut now, mut has_sent_data) = (Puppet::default(), Time::ZERO, false);
    for Step { operation, argument, payload } in steps {
        let from = net::address(argument);
        match operation % (RAW + 1) {
            TICK => {
                now += net::wait(argument);
                guest.tick(now);
            }
            ACT => guest.act(argument, payload.first().copied().unwrap_or(0)),
            STREAM => guest.endpoint().handle_stream(from, stream_state(argument)),
            operation => {
                let Some(mut datagram) = puppet.write(operation, payload, flags) else { continue };
                guest.endpoint().handle_datagram(now, from, &mut datagram);
            }
        }
        for (_, datagram) in net::drain(guest.endpoint(), now) {
            has_sent_data |= data_header_len(&datagram).is_some();
            if datagram[0] == 0xD3 {
                puppet.hello = datagram;
            }
        }
    }
    guest.finish();
    has_sent_data
}

pub fn seeds() -> Vec<Vec<u8>> {
    let greeting = |flags: u8| {
        let (tag, terms) = if flags & FORMAT_2 == 0 {
            (0, &[][..])
        } else {
            (u64::from_le_bytes(*b"format 2"), &[2; 17][..])
        };
        let params =
            [&[1, 2, 3, 4], &(v1::Raid::fingerprint().unwrap() ^ tag).to_le_bytes()[..], terms]
                .concat();
        [step(TICK, 160, &[]), step(CHALLENGE, 0, &[9; 20]), step(WELCOME, 0, &params)]
    };
    let loopback = b"\0\0\0\0\0\0\0\0\0\0\xff\xff\x7f\0\0\x01\xe8\x03";
    let redirect = [&b"\x05\x38\x02\0\0"[..], loopback, &[3], &[6; 32], b"hi"].concat();
    let endings = [
        vec![step(DATA, 0, &redirect), step(TICK, 160, &[]), step(REFUSAL, 0, &[1; 9])],
        [
            &[
                step(FORGOTTEN, 0, &[]),
                step(RAW, 0, &[&[0x87, 1, 2, 3, 4], &[2; 16][..]].concat()),
                step(ACT, 12, &[]),
            ],
            &greeting(0)[..],
            &[step(CONTROL, 0, b"\x04\x03\x07\0\0\0\0\0\0\0\0no")],
        ]
        .concat(),
    ];
    let seed = |flags| {
        let mut parts = [&[step(DIALLING, flags, &[])], &greeting(flags)[..]].concat();
        parts.extend([step(CONTROL, 0, &[2]), step(FORGOTTEN, 0, &[])]);
        parts.extend(greeting(flags));
        parts.extend([step(CONTROL, 0, &[3]), step(DATA, 0, &[1]), step(TICK, 160, &[])]);
        parts.push(step(CONTROL, 0, &[5; 9]));
        parts.extend(endings[usize::from(flags / 2 % 2)].clone());
        assert!(run(flags, input::steps(&input::join(&parts[1..]))), "{flags} does not connect");
        input::join(&parts)
    };
    (0..64).map(seed).collect()
}
