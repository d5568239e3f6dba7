//! Demos across versions of a protocol, and the committed demo that every release must play.

use std::io::Cursor;

use sendtable::sim::{Conditions, Match};
use sendtable::{
    Client, ClientConfig, ClientEvent, DemoError, Playback, Server, ServerConfig, Tick, Time,
};

use crate::demo::{TICK, open};
use crate::support::protocols::{rewrite, v1, v3};

/// `record_raid` as format 1 wrote it. Never replace this file; a new format adds another.
const FORMAT_1: &[u8] = include_bytes!("../../../../demo/fixtures/format-1.demo");

const LEVEL: &str = "</script><img src=x onerror=alert(1)>\u{1b}]0;owned\u{7}";

/// Twelve seconds of version 1 with two levels, whose texts are out to get a page or a terminal.
fn record_raid() -> Vec<u8> {
    let mut server = Server::<v1::Raid>::new(ServerConfig::default().first_generation(1)).unwrap();
    let recorder = server.record(Vec::new());
    let player = |tick: u16| v1::Player {
        x: f32::from(tick % 100) / 2.0,
        hp: (tick / 10) as u8,
        ammo: 30,
        gold: 12,
        mass: 250.0,
    };
    let mut id = server.spawn(player(0)).unwrap();
    for tick in 1..=720 {
        if tick == 400 {
            server.change_level(LEVEL).unwrap();
            id = server.spawn(player(tick)).unwrap();
        }
        server.set(id, player(tick)).unwrap();
        match tick % 120 {
            10 => {
                let sound =
                    server.intern::<v1::Sounds>(&format!("<b>{}</b>\u{9b}2J", tick / 240)).unwrap();
                server.broadcast(&v1::Bang { sound, by: id }).unwrap();
            }
            20 => _ = server.broadcast(&v1::Say { text: "\u{1b}[2J<i>".into() }).unwrap(),
            30 => _ = server.broadcast(&v1::Taunt { number: 1 }).unwrap(),
            40 => {
                let (weapon, hit) = (v1::Weapon::Sling, v1::Hit { damage: 40, part: 2 });
                let shot = v1::Shot {
                    serial: tick,
                    weapon,
                    hit,
                    spread: 1,
                    range: 9,
                    slots: [4, 5],
                    team: 1,
                };
                server.broadcast(&shot).unwrap();
            }
            50 => _ = server.spawn(v1::Decal { shape: 3 }).unwrap(),
            90 => server.ids::<v1::Decal>().into_iter().for_each(|id| server.despawn(id).unwrap()),
            _ => {}
        }
        server.end_tick(Time::ZERO);
    }
    recorder.finish().unwrap()
}

#[test]
fn the_committed_demo_of_version_1_plays_in_version_3() {
    let mut playback = open::<v3::Raid>(FORMAT_1);
    let info = playback.info();
    assert_eq!((info.format, info.version, info.last_tick), (1, 1, Tick(720)));
    let check = |client: &Client<v3::Raid>, tick: u16| {
        let [(_, pilot)] = &client.entities::<v3::Pilot>()[..] else { panic!("tick {tick}") };
        let expected = (f32::from(tick % 100) / 2.0, (tick / 10) as u8, 30, 12, 100.0);
        assert_eq!((pilot.x, pilot.health, pilot.ammo, pilot.gold, pilot.mass), expected);
        assert_eq!(client.level().unwrap().name, if tick < 400 { "" } else { LEVEL });
    };
    let mut heard = Vec::new();
    for tick in 1..=720 {
        check(playback.client(), tick);
        while let Some(event) = playback.client_mut().poll_event() {
            let ClientEvent::Message(message) = event else { continue };
            heard.push(tick % 120);
            match message {
                v3::FromServer::Bang(bang) => {
                    let sound = playback.client().text(bang.sound).unwrap();
                    assert_eq!(*sound, format!("<b>{}</b>\u{9b}2J", tick / 240));
                    assert!(playback.client().contains(bang.by));
                }
                v3::FromServer::Say(say) => assert_eq!(say.text, "\u{1b}[2J<i>"),
                v3::FromServer::Fire(fire) => assert_eq!(
                    (fire.serial, fire.weapon, fire.hit.damage, fire.team),
                    (tick, v3::Weapon::Handgun, 40, Some(1))
                ),
                v3::FromServer::Vote(_) => panic!("version 1 has no votes"),
            }
        }
        playback.advance(TICK).unwrap();
    }
    assert_eq!(heard, [10, 20, 40].repeat(6));
    for (tick, sounds) in [(700, 1), (350, 2), (100, 1), (405, 0)] {
        playback.seek(Tick(tick.into())).unwrap();
        check(playback.client(), tick);
        assert_eq!(playback.client().entries::<v3::Assets>().len(), sounds);
    }
}

#[test]
fn a_demo_that_needs_nothing_new_is_format_1_after_its_preamble() {
    let (demo, path) = (record_raid(), concat!(env!("CARGO_TARGET_TMPDIR"), "/raid.demo"));
    std::fs::write(path, &demo).unwrap();
    assert!(
        demo[16..] == FORMAT_1[16..],
        "{path} differs from the fixture, so it needs a new format number"
    );
}

#[test]
fn a_demo_that_cannot_be_translated_is_refused_with_the_diff() {
    let error = Playback::<rewrite::Raid, _>::open(Cursor::new(FORMAT_1)).unwrap_err();
    assert!(matches!(error, DemoError::OtherVersion { version: 1, .. }));
    assert!(error.to_string().contains("breaking[field-added] Say.mood"), "{error}");
}

#[test]
fn a_client_records_an_older_server_in_its_own_version() {
    let mut net = Match::<v1::Raid>::new(1, ServerConfig::default()).unwrap();
    let (node, mut client) = (
        net.network.add(Conditions::default()),
        Client::<v3::Raid>::new(ClientConfig::default()).unwrap(),
    );
    client.connect(net.network.address(net.server_node()));
    let recorder = client.record(Vec::new());
    let id = net.server.spawn(v1::Player { x: 0.0, hp: 1, ammo: 2, gold: 3, mass: 4.0 }).unwrap();
    net.server.spawn(v1::Decal { shape: 1 }).unwrap();
    for tick in 0..60 {
        while net.server.poll_event().is_some() {}
        net.server.update(id, |player| player.hp = tick).unwrap();
        net.network.send(node, &mut client);
        net.tick();
        net.network.receive(node, &mut client);
    }
    let demo = recorder.finish().unwrap();
    let mut playback = open::<v3::Raid>(&demo);
    playback.play_to(Tick(u64::MAX)).unwrap();
    assert_eq!((client.version(), playback.info().version), (Some(1), 3));
    assert_eq!(client.entities::<v3::Pilot>()[0].1.health, 59);
    assert_eq!(playback.client().entities::<v3::Pilot>(), client.entities());
}
