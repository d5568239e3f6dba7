//! Playing, pausing and seeking.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sendtable::__tools::demo::Inspector;
use sendtable::{
    Client, ClientConfig, ClientEvent, DemoOrigin, EntityId, Playback, Server, ServerConfig, Tick,
    Time,
};

use crate::demo::game::{Game, Recording, View, events};
use crate::demo::{TICK, open};
use crate::support::messages;
use crate::support::protocols::skirmish::{
    Assets, Blast, Chat, ClientHandler, Player, Score, Skirmish,
};

#[test]
fn a_servers_demo_plays_back_every_state_and_broadcast() {
    for seed in 0..4 {
        let Recording { demo, ticks } = Recording::new(seed, 900);
        let mut playback = open::<Skirmish>(&demo);
        let info = playback.info();
        assert_eq!((info.first_tick, info.last_tick), (Tick(101), Tick(1000)));
        assert_eq!((info.origin, info.tick_rate, info.is_complete), (DemoOrigin::Server, 60, true));
        for (tick, (view, said)) in ticks {
            assert_eq!((playback.tick(), playback.is_finished()), (Tick(tick), tick == 1000));
            assert_eq!(View::of_client(playback.client()), view, "seed {seed}, tick {tick}");
            assert_eq!(messages(playback.client_mut()), said, "seed {seed}, tick {tick}");
            playback.advance(TICK).unwrap();
        }
    }
}

#[test]
fn seeking_to_any_tick_equals_playing_up_to_it() {
    let Recording { demo, ticks } = Recording::new(5, 1000);
    assert!(Inspector::open(Cursor::new(&demo)).unwrap().keyframes() >= 3);
    // A long delay makes the display depend on ticks from before the keyframe.
    let delay = Duration::from_millis(90);
    let config = ClientConfig::default().interpolation_delay(delay..=delay);
    let open = || Playback::<Skirmish, _>::with_config(Cursor::new(&demo), config.clone()).unwrap();
    let details = |client: &Client<Skirmish>| {
        let with_ticks: Vec<_> =
            client.ids::<Player>().into_iter().map(|id| client.get_with_tick(id)).collect();
        (client.interpolated_all::<Player>(), with_ticks, client.changed_since::<Assets>(Tick(500)))
    };
    let (mut straight, mut played) = (open(), BTreeMap::new());
    for &tick in ticks.keys() {
        straight.play_to(Tick(tick)).unwrap();
        played.insert(tick, details(straight.client()));
    }
    let (mut order, mut playback): (Vec<_>, _) = (ticks.keys().copied().collect(), open());
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    for tick in order {
        playback.seek(Tick(tick)).unwrap();
        assert_eq!(playback.tick(), Tick(tick));
        assert_eq!(View::of_client(playback.client()), ticks[&tick].0, "tick {tick}");
        assert_eq!(details(playback.client()), played[&tick], "tick {tick}");
        assert_eq!(messages(playback.client_mut()), ticks[&tick].1, "tick {tick}");
    }
}

/// A game that knows only what its handlers are told.
#[derive(Default)]
struct Scene {
    entities: BTreeSet<EntityId>,
    assets: BTreeMap<sendtable::Entry<Assets>, u8>,
    levels: Vec<sendtable::Level>,
    chats: usize,
}

impl ClientHandler for Scene {
    fn on_chat(&mut self, client: &mut Client<Skirmish>, chat: Chat) {
        client.send(&chat).unwrap();
        self.chats += 1;
    }

    fn on_blast(&mut self, _: &mut Client<Skirmish>, _: Blast) {}

    fn on_score(&mut self, _: &mut Client<Skirmish>, _: Score) {}

    fn level_started(&mut self, _: &mut Client<Skirmish>, level: sendtable::Level) {
        self.assets.clear();
        self.levels.push(level);
    }

    fn entity_event(&mut self, _: &mut Client<Skirmish>, event: sendtable::EntityEvent) {
        use sendtable::EntityChange::{Despawned, Spawned};
        match event.of::<Player>() {
            Some(Spawned { .. }) => assert!(self.entities.insert(event.id())),
            Some(Despawned { .. }) => assert!(self.entities.remove(&event.id())),
            Some(_) => assert!(self.entities.contains(&event.id())),
            None => {}
        }
    }

    fn table_event(&mut self, client: &mut Client<Skirmish>, event: sendtable::TableEvent) {
        self.assets
            .extend(event.of::<Assets>().and_then(|entry| Some((entry, client.data(entry)?))));
    }
}

#[test]
fn handlers_can_follow_any_mix_of_seeking_and_playing() {
    let Recording { demo, .. } = Recording::new(6, 1000);
    let (mut playback, mut scene) = (open::<Skirmish>(&demo), Scene::default());
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..400 {
        match random.u8(..3) {
            0 => playback.seek(Tick(random.u64(..1200))).unwrap(),
            _ => playback.advance(TICK * random.u32(..30)).unwrap(),
        }
        if random.bool() {
            continue;
        }
        scene.dispatch(playback.client_mut());
        let client = playback.client();
        assert_eq!(scene.entities, client.ids::<Player>().into_iter().map(Into::into).collect());
        assert_eq!(scene.levels.last(), client.level().as_ref());
        for entry in client.entries::<Assets>() {
            assert_eq!(scene.assets.get(&entry).copied(), client.data(entry));
        }
    }
    assert!(scene.chats > 0 && scene.levels.len() > 2);
}

#[test]
fn a_seek_within_a_level_does_not_start_it_again() {
    let Recording { demo, ticks } = Recording::new(0, 20);
    assert_eq!(ticks[&101].0.level, ticks[&120].0.level);
    let mut playback = open::<Skirmish>(&demo);
    let is_level = |event: &String| event.starts_with("Level");
    assert!(events(playback.client_mut()).iter().any(is_level));
    for tick in [120, 110, 101, 0] {
        playback.seek(Tick(tick)).unwrap();
        assert!(!events(playback.client_mut()).iter().any(is_level), "tick {tick}");
    }
}

#[test]
fn a_seek_to_the_start_of_a_level_loads_no_other() {
    let Recording { demo, ticks } = Recording::new(5, 1000);
    let starts = ticks.iter().zip(ticks.values().skip(1)).filter(|(a, b)| a.1.0.level != b.0.level);
    let starts: Vec<_> = starts.map(|((tick, _), _)| tick + 1).collect();
    assert!(!starts.is_empty());
    let mut playback = open::<Skirmish>(&demo);
    for tick in starts.into_iter().rev() {
        playback.seek(Tick(tick)).unwrap();
        let heard = events(playback.client_mut());
        assert_eq!(heard.iter().filter(|event| event.starts_with("Level")).count(), 1);
    }
}

#[test]
fn speed_and_pause_govern_the_clock() {
    let Recording { demo, .. } = Recording::new(1, 400);
    let mut playback = open::<Skirmish>(&demo);
    for (speed, is_paused, tick) in [
        (1.0, false, 161),
        (0.5, false, 191),
        (9.0, true, 191),
        (f64::NAN, false, 191),
        (3.0, false, 371),
    ] {
        playback.set_speed(speed);
        playback.set_paused(is_paused);
        (0..100).for_each(|_| playback.advance(Duration::from_millis(10)).unwrap());
        assert_eq!(playback.tick(), Tick(tick), "speed {speed}");
    }
    playback.set_speed(f64::INFINITY);
    playback.advance(Duration::ZERO).unwrap();
    playback.advance(Duration::MAX).unwrap();
    assert!(playback.is_finished() && playback.client().is_connected());
    playback.seek(Tick(0)).unwrap();
    assert_eq!((playback.tick(), playback.is_finished()), (Tick(101), false));
}

#[test]
fn slow_motion_blends_between_ticks() {
    let mut server = Server::<Skirmish>::new(ServerConfig::default()).unwrap();
    let recorder = server.record(Vec::new());
    let model = server.intern::<Assets>("ship").unwrap();
    let player = Player { position: [0.0; 2], health: 1, ammo: 1, model, items: vec![] };
    let id = server.spawn(player).unwrap();
    for tick in 1..=20_u8 {
        server.update(id, |player| player.position[0] = tick.into()).unwrap();
        server.end_tick(Time::ZERO);
    }
    let demo = recorder.finish().unwrap();
    let mut playback = open::<Skirmish>(&demo);
    playback.seek(Tick(10)).unwrap();
    playback.set_speed(0.25);
    for quarter in 1..=8 {
        playback.advance(TICK).unwrap();
        let frame = playback.client_mut().begin_frame(Time::ZERO);
        let (shown, expected) =
            (playback.client().interpolated(id).unwrap(), 9.0 + f64::from(quarter) / 4.0);
        assert!((frame.display_time - expected).abs() < 0.02 && frame.ticks_due == 0, "{frame:?}");
        assert!((f64::from(shown.position[0]) - expected).abs() < 0.02, "{shown:?}");
    }
}

#[test]
fn playback_waits_for_a_game_that_does_not_poll() {
    let Recording { demo, ticks } = Recording::new(2, 900);
    let config = ClientConfig::default().max_state_bytes(64 << 10);
    let mut playback = Playback::<Skirmish, _>::with_config(Cursor::new(&demo), config).unwrap();
    let (mut heard, mut rounds) = (Vec::new(), 0);
    while !playback.is_finished() {
        playback.play_to(Tick(u64::MAX)).unwrap();
        heard.extend(messages(playback.client_mut()));
        rounds += 1;
    }
    assert!(rounds > 1);
    assert_eq!(heard, ticks.into_values().flat_map(|(_, said)| said).collect::<Vec<_>>());
}

#[test]
fn recording_a_playback_cuts_a_clip() {
    let Recording { demo, ticks } = Recording::new(3, 500);
    let mut playback = open::<Skirmish>(&demo);
    playback.seek(Tick(300)).unwrap();
    let recorder = playback.client_mut().record(Vec::new());
    playback.play_to(Tick(400)).unwrap();
    let clip = recorder.finish().unwrap();
    let mut playback = open::<Skirmish>(&clip);
    assert_eq!((playback.info().first_tick, playback.info().last_tick), (Tick(300), Tick(400)));
    assert!(matches!(playback.client_mut().poll_event(), Some(ClientEvent::Connected)));
    messages(playback.client_mut());
    for tick in 301..=400 {
        playback.play_to(Tick(tick)).unwrap();
        assert_eq!(
            (View::of_client(playback.client()), messages(playback.client_mut())),
            ticks[&tick]
        );
    }
}

/// A source that counts the bytes read from it.
struct Counted<'a>(Cursor<&'a [u8]>, &'a AtomicUsize);

impl Read for Counted<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(out).inspect(|&len| _ = self.1.fetch_add(len, Ordering::Relaxed))
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn a_demo_ten_times_as_long_needs_no_more_reading_to_seek_nor_memory_to_scan() {
    let [short, long] = [1_500, 15_000].map(|ticks| {
        let mut server = Server::new(ServerConfig::default().first_generation(1)).unwrap();
        let (recorder, mut game) = (server.record(Vec::new()), Game::new(7));
        for _ in 0..ticks {
            game.step(&mut server);
            server.end_tick(Time::ZERO);
        }
        let (demo, read) = (recorder.finish().unwrap(), AtomicUsize::new(0));
        let mut playback =
            Playback::<Skirmish, _>::open(Counted(Cursor::new(&demo), &read)).unwrap();
        (1..=50).for_each(|step| playback.seek(Tick(ticks * (step * 31 % 53) / 53)).unwrap());
        let scan = allocation_counter::measure(|| {
            let mut inspector = Inspector::open(Cursor::new(&demo)).unwrap();
            while inspector.next_frame(u64::MAX, &mut |_| {}).unwrap().is_some() {}
        });
        (read.load(Ordering::Relaxed), scan.bytes_max)
    });
    assert!(long.0 < 2 * short.0 && long.1 < 2 * short.1, "{short:?} and {long:?}");
}
