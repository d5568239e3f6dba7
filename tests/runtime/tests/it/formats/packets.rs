//! The match's data packets. Each line is a tick, the sender, the packet's number and its frames.

use std::fmt::Write;

use crate::formats::script::{is_downlink_dead, is_uplink_dead};
use crate::formats::session::{self, Packet, Sender, Session};
use crate::support::{hex, unhex};

/// Never replace this file; a new format adds another.
const FORMAT_1: &str = include_str!("../../../../formats/fixtures/format-1.packets");

/// Plays the match with today's code on both sides, and lists the packets that arrive.
pub fn record() -> (Session, String) {
    let mut text = String::new();
    let session = session::play(|t, sender, mut packets| {
        let is_dead = if sender == Sender::Server { is_downlink_dead } else { is_uplink_dead };
        if is_dead(t) {
            packets.clear();
        }
        for Packet { number, frames } in &packets {
            writeln!(text, "{t} {sender:?} {number} {}", hex(frames)).unwrap();
        }
        packets
    });
    (session, text)
}

/// Has a leading ack name every packet up to `newest`. How many packets it takes to say something
/// is each release's choice, so the recorded numbers need not exist today.
fn replace_ack(frames: &[u8], newest: u16) -> Vec<u8> {
    if frames[0] >> 5 != 0b010 {
        return frames.to_vec();
    }
    let varints = 2 + 2 * usize::from(frames[0] & 31);
    let last = (3..).filter(|&at| frames[at] < 0x80).nth(varints - 1).unwrap();
    let [low, high] = newest.to_le_bytes();
    let run = if newest < 0x80 { vec![low] } else { vec![low | 0x80, (newest >> 7) as u8] };
    [&[0x40, low, high, 0], &run[..], &frames[last + 1..]].concat()
}

/// Each side plays its part, but hears the recording in place of the other.
fn replay(text: &str) -> Session {
    let mut newest = [0; 2];
    session::play(|t, sender, live| {
        live.iter().for_each(|packet| newest[sender as usize] = packet.number);
        let head = format!("{t} {sender:?} ");
        let lines = text.lines().filter_map(|line| line.strip_prefix(&head)?.split_once(' '));
        Vec::from_iter(lines.map(|(number, frames)| Packet {
            number: number.parse().unwrap(),
            frames: replace_ack(&unhex(frames), newest[1 - sender as usize]),
        }))
    })
}

fn assert_complete(Session { host, guest, .. }: &Session) {
    guest.witness.assert_complete(&[], &["door despawned", "hero despawned"]);
    assert_eq!(host.inputs, 31);
    assert_eq!(
        host.log.join(", "),
        "connected, ready, synced, hello, offered spray Some(8), got a smiley, accepted, delivered, \
         cancelled: no thanks, accepted, ready, synced, closed"
    );
    assert_eq!(
        guest.log.join(", "),
        "accepted, delivered, offered map Some(1500), got the map: true, offered advert Some(1), \
         offered stream None, cancelled: off air, game over"
    );
}

#[test]
fn each_side_accepts_the_others_committed_packets() {
    assert_complete(&replay(FORMAT_1));
}

/// Leaves the recording in `target/tmp`, from where a new format takes its fixture.
#[test]
fn todays_packets_replay_as_they_played() {
    let (live, text) = record();
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/showcase.packets"), &text).unwrap();
    let again = replay(&text);
    assert_eq!(live.guest.witness.log, again.guest.witness.log);
    assert_eq!((live.guest.log, live.host.log), (again.guest.log, again.host.log));
}
