//! A match that uses what packet format 2 and demo format 2 add, in a version with a model.

mod guest;
mod host;
mod script;
mod witness;

use std::io::Cursor;
use std::time::Duration;

use sendtable::__tools::PacketFormat;
use sendtable::{ClientConfig, DemoOrigin, Playback, Protocol, Tick, Time, Timeline};

use self::guest::Guest;
use self::host::Host;
use self::script::{LENGTH, TICK_RATE, is_dead};
use self::witness::{View, Witness};
use crate::formats::link::{Link, Sender, Traffic};
use crate::support::far_end;
use crate::support::protocols::convoy::Convoy;

/// Never replace these files; a new format adds others.
const PACKETS: &str = include_str!("../../../../../formats/fixtures/format-2.packets");
const DEMO: &[u8] = include_bytes!("../../../../../formats/fixtures/format-2.demo");

struct Session {
    host: Host,
    guest: Guest,
    /// What the server recorded.
    demo: Vec<u8>,
    packets: String,
}

fn play(traffic: Traffic<'_>) -> Session {
    let (mut host, mut guest) = (Host::new(), Guest::new());
    guest.client.connect(far_end());
    let recorder = host.server.record(Vec::new());
    let mut link = Link::open(PacketFormat::V2, traffic, &mut host.server, &mut guest.client);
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
    guest.witness.assert_complete();
    assert_eq!(host.inputs, script::INPUTS);
    assert_eq!(host.log.join(", "), "connected, ready, synced, quote 7, closed");
    assert_eq!(
        guest.log.join(", "),
        "guess 5 is a shell: true, guess 10 is a shell: false, quoted Ok(700), \
         redirected to https://example.com/next"
    );
}

fn watch(demo: &[u8], view: View) {
    let config = ClientConfig::default().timeline(Timeline::Display);
    let mut playback = Playback::<Convoy, _>::with_config(Cursor::new(demo), config).unwrap();
    let info = playback.info();
    assert_eq!((info.format, info.origin, info.is_complete), (2, DemoOrigin::Server, true));
    let mut witness = Witness::new(view);
    if view == View::Team {
        playback.seek(Tick(2)).unwrap();
        playback.view_as(playback.groups()[0]).unwrap();
        while playback.client_mut().poll_event().is_some() {}
    }
    while !playback.is_finished() {
        playback.advance(Duration::from_secs(1) / TICK_RATE).unwrap();
        while let Some(event) = playback.client_mut().poll_event() {
            witness.hear(playback.client(), event);
        }
        witness.look(playback.client());
    }
    witness.assert_complete();
}

#[test]
fn each_side_accepts_the_others_committed_packets() {
    assert_complete(&play(Traffic::Recorded(PACKETS)));
}

#[test]
fn the_committed_demo_plays_whole_and_as_its_team_saw_it() {
    watch(DEMO, View::Everything);
    watch(DEMO, View::Team);
}

#[test]
fn the_committed_lock_and_model_keep_their_fingerprints() {
    let versions = Convoy::versions().unwrap();
    let prints = Vec::from_iter(versions.served().iter().map(|it| it.fingerprint));
    assert_eq!(prints, [0xd1f4_247b_16e2_e3f9, 0x98f3_c6e0_bcf6_1b28]);
}

/// Leaves both recordings in `target/tmp`, from where a new format takes its fixtures.
#[test]
fn todays_packets_and_demo_replay_as_they_played() {
    let live = play(Traffic::Live(is_dead));
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/convoy.packets"), &live.packets).unwrap();
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/convoy.demo"), &live.demo).unwrap();
    assert_complete(&live);
    assert_complete(&play(Traffic::Recorded(&live.packets)));
    watch(&live.demo, View::Everything);
}
