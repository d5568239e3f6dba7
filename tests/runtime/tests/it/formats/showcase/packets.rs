//! The match's data packets.

use std::time::Duration;

use sendtable::__tools::PacketFormat;
use sendtable::Time;

use crate::formats::link::{Link, Sender, Traffic};
use crate::formats::showcase::guest::Guest;
use crate::formats::showcase::host::Host;
use crate::formats::showcase::script::{LENGTH, TICK_RATE, is_dead};
use crate::support::far_end;
use crate::support::protocols::showcase::Say;

/// Never replace this file; a new format adds another.
const FORMAT_1: &str = include_str!("../../../../../formats/fixtures/format-1.packets");

pub struct Session {
    pub host: Host,
    pub guest: Guest,
    /// What the client recorded.
    pub demo: Vec<u8>,
    packets: String,
}

pub fn play(traffic: Traffic<'_>) -> Session {
    let (mut host, mut guest) = (Host::new(), Guest::new());
    guest.client.connect(far_end());
    let recorder = guest.client.record(Vec::new());
    let mut link = Link::open(PacketFormat::V1, traffic, &mut host.server, &mut guest.client);
    guest.client.record_message(&Say { text: "before any level".into() }).unwrap();

    for t in 0..LENGTH {
        let now = Time::ZERO + Duration::from_secs(t.into()) / TICK_RATE;
        host.tick(t, now);
        link.cross(t, now, Sender::Server, &mut host.server, &mut guest.client);
        guest.tick(t, now);
        link.cross(t, now, Sender::Client, &mut guest.client, &mut host.server);
    }
    Session { host, guest, demo: recorder.finish().unwrap(), packets: link.recording }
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
    assert_complete(&play(Traffic::Recorded(FORMAT_1)));
}

#[test]
fn todays_packets_replay_as_they_played() {
    let live = play(Traffic::Live(is_dead));
    let again = play(Traffic::Recorded(&live.packets));
    assert_eq!(live.guest.witness.log, again.guest.witness.log);
    assert_eq!((live.guest.log, live.host.log), (again.guest.log, again.host.log));
}
