//! A link between a server and a client that writes down their data packets, or replaces them with
//! those of a recording. Each line of that is a tick, the sender, the packet's number and its frames.

use std::fmt::Write;

use sendtable::__tools::PacketFormat;
use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Time};

use crate::support::{far_end, hex, unhex};

/// In the order of the last byte of their secrets in docs/wire/packets.md.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    Client,
    Server,
}

/// Which packets arrive.
pub enum Traffic<'a> {
    /// Those that are sent, unless this says that a sender's are lost in a tick.
    Live(fn(Sender, u8) -> bool),
    /// Each side plays its part, but hears this recording in place of the other.
    Recorded(&'a str),
}

/// A data packet without its protection.
struct Packet {
    number: u16,
    frames: Vec<u8>,
}

pub struct Link<'a> {
    format: PacketFormat,
    traffic: Traffic<'a>,
    /// The nonce and then the connection id, as the welcome gives them.
    secret: Vec<u8>,
    /// The number of each sender's last packet.
    newest: [u16; 2],
    /// The packets that have arrived.
    pub recording: String,
}

fn sent(endpoint: &mut dyn Endpoint, now: Time) -> Vec<Vec<u8>> {
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    let next = || endpoint.poll_transmit(now, &mut buffer).map(|it| buffer[..it.len].to_vec());
    std::iter::from_fn(next).take(100).collect()
}

/// Has a leading ack name every packet up to `newest`. How many packets it takes to say something
/// is each release's choice, so the recorded numbers need not exist today.
fn replace_ack(frames: &[u8], newest: u16) -> Vec<u8> {
    let varints = match frames[0] {
        0x40..0x60 => 2 + 2 * usize::from(frames[0] & 31),
        0x10..0x20 => 1,
        _ => return frames.to_vec(),
    };
    let last = (3..).filter(|&at| frames[at] < 0x80).nth(varints - 1).unwrap();
    let [low, high] = newest.to_le_bytes();
    let run = if newest < 0x80 { vec![low] } else { vec![low | 0x80, (newest >> 7) as u8] };
    [&[0x40, low, high, 0], &run[..], &frames[last + 1..]].concat()
}

impl<'a> Link<'a> {
    /// Completes the handshake of a client that is connecting without encryption.
    pub fn open(
        format: PacketFormat,
        traffic: Traffic<'a>,
        server: &mut dyn Endpoint,
        client: &mut dyn Endpoint,
    ) -> Self {
        let mut link =
            Self { format, traffic, secret: Vec::new(), newest: [0; 2], recording: String::new() };
        for _ in 0..3 {
            link.carry(client, server, Time::ZERO);
            link.carry(server, client, Time::ZERO);
        }
        link
    }

    /// Takes what one side sends in a tick, and gives the other what arrives.
    pub fn cross(
        &mut self,
        t: u8,
        now: Time,
        sender: Sender,
        from: &mut dyn Endpoint,
        to: &mut dyn Endpoint,
    ) {
        let live = self.carry(from, to, now);
        live.iter().for_each(|packet| self.newest[sender as usize] = packet.number);
        let head = format!("{t} {sender:?} ");
        let arriving = match self.traffic {
            Traffic::Live(is_dead) if is_dead(sender, t) => Vec::new(),
            Traffic::Live(_) => live,
            Traffic::Recorded(text) => {
                let lines = text.lines().filter_map(|it| it.strip_prefix(&head)?.split_once(' '));
                Vec::from_iter(lines.map(|(number, frames)| Packet {
                    number: number.parse().unwrap(),
                    frames: replace_ack(&unhex(frames), self.newest[1 - sender as usize]),
                }))
            }
        };
        for packet in arriving {
            writeln!(self.recording, "{head}{} {}", packet.number, hex(&packet.frames)).unwrap();
            to.handle_datagram(now, far_end(), &mut self.seal(sender, &packet));
        }
    }

    fn seal(&self, sender: Sender, packet: &Packet) -> Vec<u8> {
        let (id, [low, high]) = (&self.secret[16..], packet.number.to_le_bytes());
        let (header, mask) = match self.format {
            PacketFormat::V1 => ([&[0], id, &[low, high]].concat(), 0),
            _ => ([&[0x40 | high], id, &[low]].concat(), u32::from(packet.number)),
        };
        let bytes = [&header[..], &packet.frames].concat();
        let crc = crc32c::crc32c(&[&self.secret[..], &[sender as u8], &bytes].concat());
        [&bytes[..], &(crc ^ mask).to_le_bytes()].concat()
    }

    /// Passes the handshake on as it is, and returns the data packets.
    fn carry(&mut self, from: &mut dyn Endpoint, to: &mut dyn Endpoint, now: Time) -> Vec<Packet> {
        let mut packets = Vec::new();
        for mut bytes in sent(from, now) {
            let (number, frames) = match &bytes[..] {
                [0, _, _, _, _, low, high, rest @ ..] => ([*low, *high], rest),
                [high @ 0x40..0x80, _, _, _, _, low, rest @ ..] => ([*low, high - 0x40], rest),
                _ => {
                    if bytes[0] == 0x82 {
                        self.secret = [&bytes[5..21], &bytes[1..5]].concat();
                    }
                    to.handle_datagram(now, far_end(), &mut bytes);
                    continue;
                }
            };
            let frames = frames[..frames.len() - 4].to_vec();
            packets.push(Packet { number: u16::from_le_bytes(number), frames });
        }
        packets
    }
}
