//! What a recording holds, and how it is written.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{
    ClientConfig, ClientEvent, DemoError, DemoOrigin, Playback, Server, ServerConfig, Tick, Time,
};

use crate::demo::game::{Game, View, events};
use crate::demo::{TICK, open};
use crate::support::messages;
use crate::support::protocols::skirmish::{Chat, Door, FromServer, Player, Skirmish};
use crate::support::protocols::talk::{self, Line, Talk};

#[test]
fn a_clients_demo_plays_back_its_events_tick_for_tick() {
    let mut net = Match::<Skirmish>::new(1, ServerConfig::default()).unwrap();
    let mut game = Game::new(1);
    net.add_client(ClientConfig::default(), Conditions::default());
    let recorder = net.clients[0].record(Vec::new());
    let mut live = Vec::new();
    for _ in 0..1200 {
        game.step(&mut net.server);
        game.favourite = net.server.peers().first().copied();
        net.tick();
        live.extend(events(&mut net.clients[0]));
    }
    let demo = recorder.finish().unwrap();
    let mut playback = open::<Skirmish>(&demo);
    assert_eq!(playback.info().origin, DemoOrigin::Client);
    let mut played = events(playback.client_mut());
    while !playback.is_finished() {
        playback.advance(TICK).unwrap();
        played.extend(events(playback.client_mut()));
    }
    for kind in [
        "Level",
        "Synced",
        "Table",
        "Message",
        "Spawned",
        "OwnershipGained",
        "OwnershipLost",
        "Hidden",
        "Despawned",
    ] {
        assert!(live.iter().any(|event| event.starts_with(kind)), "the game made no {kind}");
    }
    for (at, (played, live)) in played.iter().zip(&live).enumerate() {
        assert_eq!(played, live, "event {at}");
    }
    assert_eq!(played.len(), live.len());
}

#[test]
fn a_client_on_a_bad_link_records_what_it_saw_from_any_moment() {
    for seed in 0..8 {
        let mut net = Match::<Skirmish>::new(seed, ServerConfig::default()).unwrap();
        let link =
            Conditions::default().delay(3 * TICK).jitter(TICK).loss(0.15).reordering(0.1, 3 * TICK);
        let mut game = Game::new(seed);
        game.favourite = Some(net.join(ClientConfig::default(), link).1);
        for _ in 0..seed * 13 {
            game.step(&mut net.server);
            net.tick();
            messages(&mut net.clients[0]);
        }
        let recorder = net.clients[0].record(Vec::new());
        let (mut views, mut heard) = (Vec::new(), Vec::new());
        for _ in 0..600 {
            game.step(&mut net.server);
            net.tick();
            let client = &mut net.clients[0];
            heard.extend(messages(client));
            views.push((View::of_client(client), client.owned::<Player>()));
        }
        let demo = recorder.finish().unwrap();
        let (mut playback, mut played) = (open::<Skirmish>(&demo), Vec::new());
        // Late packets share a tick, so playback passes through most of the live views, in order.
        let (mut rest, mut seen) = (&views[..], BTreeMap::new());
        while !playback.is_finished() {
            playback.advance(TICK).unwrap();
            played.extend(messages(playback.client_mut()));
            let view = (View::of_client(playback.client()), playback.client().owned());
            if let Some(at) = rest.iter().position(|live| *live == view) {
                rest = &rest[at..];
                seen.insert(playback.tick(), view.0);
            }
        }
        assert!(seen.len() > 400, "seed {seed}: {} ticks agree", seen.len());
        assert_eq!(View::of_client(playback.client()), views[599].0, "seed {seed}");
        assert_eq!(played, heard, "seed {seed}");
        for (&tick, view) in seen.iter().rev().step_by(7) {
            playback.seek(tick).unwrap();
            assert_eq!(&View::of_client(playback.client()), view, "seed {seed}, {tick:?}");
        }
    }
}

#[test]
fn a_protocol_without_state_is_recorded_in_time() {
    let mut net = Match::<Talk>::new(1, ServerConfig::default()).unwrap();
    let (_, peer) = net.join(ClientConfig::default(), Conditions::default());
    let recorder = net.clients[0].record(Vec::new());
    for number in 0..3 {
        net.server.broadcast(&Line { number }).unwrap();
        for _ in 0..60 {
            net.tick();
            while net.clients[0].poll_event().is_some() {}
        }
    }
    net.server.disconnect(peer, "bye");
    net.run_for(10 * TICK);
    while net.clients[0].poll_event().is_some() {}
    assert!(recorder.is_stopped());

    let demo = recorder.finish().unwrap();
    let (mut playback, mut seconds) = (open::<Talk>(&demo), Vec::new());
    while !playback.is_finished() {
        playback.advance(TICK).unwrap();
        while let Some(event) = playback.client_mut().poll_event() {
            if let ClientEvent::Message(talk::FromServer::Line(line)) = event {
                seconds.push((line.number, (playback.tick().0 + 30) / 60));
            }
        }
    }
    assert_eq!(seconds, [(0, 0), (1, 1), (2, 2)]);
    assert_eq!(playback.info().duration().as_secs(), 3);
}

#[test]
fn a_server_records_its_broadcasts_and_keeps_whispers_private() {
    let mut net = Match::<Skirmish>::new(1, ServerConfig::default()).unwrap();
    let (_, peer) = net.join(ClientConfig::default(), Conditions::default());
    let recorders = [(); 2].map(|()| net.server.record(Vec::new()));
    let chat = |text: &str| FromServer::Chat(Chat { text: text.into() });
    net.server.broadcast(&chat("all")).unwrap();
    net.server.send(peer, &chat("whisper")).unwrap();
    net.server.broadcast_except(peer, &chat("others")).unwrap();
    net.server.record_message(&chat("posterity")).unwrap();
    net.run_for(Duration::from_secs(1));
    assert_eq!(messages(&mut net.clients[0]), ["all", "whisper"].map(chat));
    for recorder in recorders {
        let demo = recorder.finish().unwrap();
        let played = messages(open::<Skirmish>(&demo).client_mut());
        assert_eq!(played, ["all", "others", "posterity"].map(chat));
    }
}

#[test]
fn a_dropped_recorder_leaves_a_complete_demo_even_of_nothing() {
    let mut demo = Vec::new();
    drop(sendtable::Client::<Skirmish>::new(ClientConfig::default()).unwrap().record(&mut demo));
    let playback = open::<Skirmish>(&demo);
    assert!(playback.info().is_complete && playback.is_finished());
}

/// Takes as many bytes as it has room for, a few at a time.
struct Disk<'a> {
    bytes: Vec<u8>,
    room: &'a AtomicUsize,
}

impl Write for &mut Disk<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(100).min(self.room.load(Ordering::Relaxed) - self.bytes.len());
        self.bytes.extend(&bytes[..len]);
        if len == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(len) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_reaches_the_caller_and_loses_nothing() {
    let rooms = [(); 2].map(|()| AtomicUsize::new(3000));
    let [mut full, mut freed] = rooms.each_ref().map(|room| Disk { bytes: Vec::new(), room });
    let (mut server, mut game) =
        (Server::new(ServerConfig::default().first_generation(1)).unwrap(), Game::new(4));
    let whole = server.record(Vec::new());
    let (mut failing, mut retried) = (server.record(&mut full), server.record(&mut freed));
    let mut errors = Vec::new();
    for _ in 0..600 {
        game.step(&mut server);
        server.end_tick(Time::ZERO);
        errors.extend(failing.write().err().map(|error| error.kind()));
        if retried.write().is_err() {
            rooms[1].fetch_add(2000, Ordering::Relaxed);
        }
    }
    assert!(!errors.is_empty() && errors.iter().all(|&kind| kind == io::ErrorKind::StorageFull));
    assert_eq!(failing.finish().err().unwrap().kind(), io::ErrorKind::StorageFull);
    rooms[1].store(usize::MAX, Ordering::Relaxed);
    retried.finish().unwrap();
    assert_eq!(freed.bytes, whole.finish().unwrap());

    let mut playback = Playback::<Skirmish, _>::open(Cursor::new(&full.bytes)).unwrap();
    assert!(matches!(playback.play_to(Tick(600)), Err(DemoError::Truncated { .. })));
    assert!(playback.tick() > Tick(30));
}

#[test]
fn a_recorder_that_is_never_written_ends_at_its_limit() {
    let mut server = Server::<Skirmish>::new(ServerConfig::default().first_generation(1)).unwrap();
    let mut recorder = server.record(io::sink());
    let (chat, mut ticks) = (Chat { text: "x".repeat(127) }, 0);
    while !recorder.is_stopped() {
        (0..1000).for_each(|_| server.record_message(&chat).unwrap());
        server.end_tick(Time::ZERO);
        ticks += 1;
        assert!(ticks < 1100);
    }
    assert_eq!(recorder.write().unwrap_err().kind(), io::ErrorKind::OutOfMemory);
}

#[test]
fn a_clients_demo_keeps_every_tick_after_the_server_has_stalled() {
    let mut net = Match::<Skirmish>::new(1, ServerConfig::default()).unwrap();
    net.join(ClientConfig::default(), Conditions::default());
    let door = net.server.spawn(Door { open: false, sign: String::new() }).unwrap();
    net.run_for(10 * TICK);
    let (mut disk, mut live) = (Vec::new(), BTreeMap::new());
    let recorder = net.clients[0].record(&mut disk);
    for step in 0..300 {
        if step == 50 {
            // As when it loads a map: its connections go on, and its ticks do not.
            (0..120).for_each(|_| net.exchange(TICK));
            net.server.broadcast(&Chat { text: "loading".into() }).unwrap();
            net.exchange(10 * TICK);
            assert_eq!(messages(&mut net.clients[0]).len(), 1);
        }
        live.insert(net.server.tick(), step.to_string());
        net.server.update(door, |door| door.sign = step.to_string()).unwrap();
        net.tick();
    }
    recorder.finish().unwrap();
    let mut playback = open::<Skirmish>(&disk);
    let mut is_played = |(tick, sign): &(Tick, String)| {
        playback.play_to(*tick).unwrap();
        playback.client().get(door).unwrap().sign == *sign
    };
    // The message may be placed up to a quarter of a second late, and takes those ticks with it.
    let played = live.into_iter().filter(&mut is_played).count();
    assert!(played >= 300 - 16, "{played} ticks of 300");
}

#[test]
fn a_client_writes_what_it_has_and_counts_the_time_while_its_server_is_silent() {
    let mut net = Match::<Skirmish>::new(1, ServerConfig::default()).unwrap();
    net.join(ClientConfig::default(), Conditions::default());
    net.run_for(10 * TICK);
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/silent.demo");
    let mut recorder = net.clients[0].record(std::fs::File::create(path).unwrap());
    let door = net.server.spawn(Door { open: true, sign: String::new() }).unwrap();
    net.run_for(3 * TICK);
    (0..180).for_each(|_| net.exchange(TICK));
    recorder.write().unwrap();
    let unfinished = std::fs::read(path).unwrap();
    let mut playback = open::<Skirmish>(&unfinished);
    assert!(playback.play_to(Tick(u64::MAX)).is_err() && playback.client().contains(door));
    recorder.finish().unwrap();
    assert_eq!(open::<Skirmish>(&std::fs::read(path).unwrap()).info().duration().as_secs(), 2);
}
