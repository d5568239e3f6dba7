//! Runs the match between a server and a client, over a link that decides what data arrives.

use std::time::Duration;

use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Time};

use crate::formats::guest::Guest;
use crate::formats::host::Host;
use crate::formats::script::{LENGTH, TICK_RATE};
use crate::support::far_end;
use crate::support::protocols::showcase::Say;

/// In the order of the last byte of their secrets in docs/wire/packets.md.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    Client,
    Server,
}

/// A data packet without its protection.
#[derive(Clone, Debug)]
pub struct Packet {
    pub number: u16,
    pub frames: Vec<u8>,
}

pub struct Session {
    pub host: Host,
    pub guest: Guest,
    /// What the client recorded.
    pub demo: Vec<u8>,
}

/// The nonce and then the connection id, as the welcome gives them.
#[derive(Default)]
struct Secret(Vec<u8>);

fn sent(endpoint: &mut dyn Endpoint, now: Time) -> Vec<Vec<u8>> {
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    let next = || endpoint.poll_transmit(now, &mut buffer).map(|it| buffer[..it.len].to_vec());
    std::iter::from_fn(next).take(100).collect()
}

impl Secret {
    fn seal(&self, sender: Sender, packet: &Packet) -> Vec<u8> {
        let bytes = [&[0], &self.0[16..], &packet.number.to_le_bytes(), &packet.frames].concat();
        let crc = crc32c::crc32c(&[&self.0[..], &[sender as u8], &bytes].concat());
        [&bytes[..], &crc.to_le_bytes()].concat()
    }

    /// Passes the handshake on as it is, and returns the data packets.
    fn carry(&mut self, from: &mut dyn Endpoint, to: &mut dyn Endpoint, now: Time) -> Vec<Packet> {
        let mut packets = Vec::new();
        for mut bytes in sent(from, now) {
            if bytes[0] == 0 {
                let number = u16::from_le_bytes([bytes[5], bytes[6]]);
                packets.push(Packet { number, frames: bytes[7..bytes.len() - 4].to_vec() });
                continue;
            } else if bytes[0] == 0x82 {
                self.0 = [&bytes[5..21], &bytes[1..5]].concat();
            }
            to.handle_datagram(now, far_end(), &mut bytes);
        }
        packets
    }
}

/// `link` takes a tick and what one side sent in it, and returns what the other side receives.
pub fn play(mut link: impl FnMut(u8, Sender, Vec<Packet>) -> Vec<Packet>) -> Session {
    let (mut host, mut guest, mut secret) = (Host::new(), Guest::new(), Secret::default());
    guest.client.connect(far_end());
    let recorder = guest.client.record(Vec::new());
    for _ in 0..3 {
        secret.carry(&mut guest.client, &mut host.server, Time::ZERO);
        secret.carry(&mut host.server, &mut guest.client, Time::ZERO);
    }
    guest.client.record_message(&Say { text: "before any level".into() }).unwrap();

    for t in 0..LENGTH {
        let now = Time::ZERO + Duration::from_secs(t.into()) / TICK_RATE;
        let mut cross = |sender, from: &mut dyn Endpoint, to: &mut dyn Endpoint| {
            for packet in link(t, sender, secret.carry(from, to, now)) {
                to.handle_datagram(now, far_end(), &mut secret.seal(sender, &packet));
            }
        };
        host.tick(t, now);
        cross(Sender::Server, &mut host.server, &mut guest.client);
        guest.tick(t, now);
        cross(Sender::Client, &mut guest.client, &mut host.server);
    }
    Session { host, guest, demo: recorder.finish().unwrap() }
}
