//! State frames and control messages of replication, in frames that are always well formed.

use fastrand::Rng;
use miniz_oxide::{deflate, inflate};
use sendtable_schema::Side;

use crate::Target;
use crate::game::GENTLE_ACTIONS;
use crate::input::{self, Step, step};
use crate::net::frames::{self, Frame};
use crate::net::{self, Scene, Session};

pub const TARGET: Target = Target { name: "snapshot", run, seeds, max_bytes: 64 << 20 };

const TICK: u8 = 0;
const ACT: u8 = 1;
const STATE: u8 = 2;
/// The payload is one message on replication's channel.
const MESSAGE: u8 = 3;
/// The payload is a table's copy before it is compressed.
const COPY: u8 = 4;
/// Acks some of the victim's last packets, and so loses the others.
const ACK: u8 = 5;

/// The first byte of the control message that holds a table snapshot.
const ENTRIES: u8 = 1;
const CHUNK_BYTES: usize = 1400;
/// The guest's action that starts a demo.
const RECORD: u8 = 10;

struct Peer {
    session: Session,
    channel: u8,
    offset: u64,
}

impl Peer {
    fn new(scene: Scene) -> Self {
        let session = Session::new(scene);
        let channel = session.channels + u8::from(scene.victim() == Side::Client);
        Self { session, channel, offset: 0 }
    }

    fn play(&mut self, step: Step<'_>) {
        let (Step { operation, argument, payload }, session) = (step, &mut self.session);
        match operation % (ACK + 1) {
            TICK => session.tick(net::wait(argument)),
            ACT => session.act(step),
            STATE => session.send(&frames::state(&payload[..payload.len().min(CHUNK_BYTES)])),
            MESSAGE => self.send(payload),
            COPY => self
                .send(&[&[ENTRIES, argument], &deflate::compress_to_vec(payload, 0)[..]].concat()),
            _ => {
                let sent = session.victims_number.saturating_sub(u64::from(argument >> 4));
                let count =
                    if argument & 15 == 0 { sent } else { sent.min(u64::from(argument & 15)) };
                if sent > 0 {
                    session.send(&frames::ack(sent - 1, count));
                }
            }
        }
    }

    fn send(&mut self, message: &[u8]) {
        for chunk in [&frames::varint(message.len() as u64), message].concat().chunks(CHUNK_BYTES) {
            self.session.send(&frames::data(self.channel, self.offset, chunk));
            self.offset += chunk.len() as u64;
        }
    }
}

fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return };
    play_all(Scene::direct(first.operation), steps);
}

pub(super) fn play_all<'a>(scene: Scene, steps: impl Iterator<Item = Step<'a>>) {
    let mut peer = Peer::new(scene);
    steps.for_each(|step| peer.play(step));
    peer.session.finish();
}

fn seeds() -> Vec<Vec<u8>> {
    (0..Scene::COUNT * 4).map(Scene::direct).map(record).collect()
}

/// What an honest peer sends. Its other frames reach the victim only while the seed is made.
pub(super) fn record(scene: Scene) -> Vec<u8> {
    let number = scene.number;
    let (mut peer, rng) = (Peer::new(scene), &mut Rng::with_seed(number.into()));
    let (mut parts, mut channel) = (vec![step(number, 0, &[])], Channel::default());
    if number.is_multiple_of(3) && scene.victim() == Side::Client {
        parts.push(step(ACT, RECORD, &[]));
    }
    while parts.len() < 40 || !gets_synced(scene, &parts) {
        for packet in peer.session.honest_tick(rng) {
            let mut rest = &packet[..];
            while let Some(frame) = frames::take(&mut rest) {
                match frame {
                    Frame::Ack => parts.push(step(ACK, 0, &[])),
                    Frame::State(bytes) => parts.push(step(STATE, 0, bytes)),
                    Frame::Data { channel: number, offset, bytes }
                        if number == u64::from(peer.channel) =>
                    {
                        parts.extend(channel.take(offset as usize, bytes));
                    }
                    _ => {}
                }
            }
            peer.session.send(&packet);
        }
        for part in [step(ACT, rng.u8(4..GENTLE_ACTIONS), &[rng.u8(..)]), step(TICK, 0, &[])] {
            input::steps(&part).for_each(|step| peer.play(step));
            parts.push(part);
        }
        assert!(parts.len() < 400, "the steps of seed {number} do not get through");
    }
    input::join(&parts)
}

fn gets_synced(scene: Scene, parts: &[Vec<u8>]) -> bool {
    let mut peer = Peer::new(scene);
    input::steps(&input::join(&parts[1..])).any(|step| {
        peer.play(step);
        peer.session.victim.is_synced()
    })
}

/// An honest peer's channel, and how much of it has been turned into steps.
#[derive(Default)]
struct Channel {
    bytes: Vec<u8>,
    taken: usize,
}

impl Channel {
    fn take(&mut self, offset: usize, bytes: &[u8]) -> Vec<Vec<u8>> {
        self.bytes.extend(bytes.iter().skip(self.bytes.len() - offset));
        let next = || {
            let mut rest = &self.bytes[self.taken..];
            let len = frames::take_varint(&mut rest)? as usize;
            let message = rest.split_off(..len)?;
            self.taken = self.bytes.len() - rest.len();
            Some(match *message {
                [ENTRIES, table, ref copy @ ..] => {
                    step(COPY, table, &inflate::decompress_to_vec(copy).unwrap())
                }
                _ => step(MESSAGE, 0, message),
            })
        };
        std::iter::from_fn(next).collect()
    }
}
