//! Nothing waits long behind something else, however much of that there is.

use sendtable::sim::{Conditions, Match};
use sendtable::{Entry, Id, PeerId};

use crate::support::matches::*;
use crate::support::protocols::crowded::*;
use crate::support::{client_events, link, messages, ms};

fn narrow(kbit: u64) -> Conditions {
    link(30).bottleneck(kbit * 1000, ms(100))
}

fn tick(game: &Match<Crowded>) -> u32 {
    game.server.tick().0 as u32
}

fn noise(bytes: usize, seed: u32, index: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(u64::from(seed) << 32 | index as u64).fill(&mut noise);
    noise
}

/// Entities and entries that change in every tick, and say in which.
#[derive(Default)]
struct Load {
    /// Each with its bytes of noise.
    units: Vec<(Id<Unit>, usize)>,
    pages: Vec<(Entry<Pages>, usize)>,
    scores: Vec<Entry<Scores>>,
}

/// The greatest age in ticks of any of them, in any frame.
#[derive(Debug, Default)]
struct Ages {
    units: u32,
    pages: u32,
    scores: u32,
}

impl Load {
    fn units(mut self, game: &mut Match<Crowded>, count: usize, bytes: usize) -> Self {
        let unit = Unit { tick: tick(game), noise: Vec::new() };
        self.units.extend((0..count).map(|_| (game.server.spawn(unit.clone()).unwrap(), bytes)));
        self
    }

    fn owned_by(self, game: &mut Match<Crowded>, peer: PeerId) -> Self {
        self.units.iter().for_each(|&(id, _)| game.server.set_owner(id, peer).unwrap());
        self
    }

    fn pages(mut self, game: &mut Match<Crowded>, count: usize, bytes: usize) -> Self {
        self.pages.extend((0..count).map(|n| (game.server.intern(&n.to_string()).unwrap(), bytes)));
        self
    }

    fn scores(mut self, game: &mut Match<Crowded>, count: usize) -> Self {
        self.scores.extend((0..count).map(|n| game.server.intern(&n.to_string()).unwrap()));
        self
    }

    fn change(&self, game: &mut Match<Crowded>) {
        let tick = tick(game);
        for (index, &(id, bytes)) in self.units.iter().enumerate() {
            game.server.set(id, Unit { tick, noise: noise(bytes, tick, index) }).unwrap();
        }
        for (index, &(entry, bytes)) in self.pages.iter().enumerate() {
            let page = Page { tick, noise: noise(bytes, !tick, index) };
            game.server.set_data(entry, &page).unwrap();
        }
        self.scores.iter().for_each(|&entry| game.server.set_data(entry, &tick).unwrap());
    }

    fn play(&self, game: &mut Match<Crowded>, ticks: u32) -> Ages {
        let mut ages = Ages::default();
        for _ in 0..ticks {
            self.change(game);
            game.tick();
            let (now, client) = (tick(game), &mut game.clients[0]);
            client_events(client);
            let age = |ticks: &mut dyn Iterator<Item = Option<u32>>| {
                ticks.map(|tick| now - tick.unwrap_or(0)).max().unwrap_or(0)
            };
            let mut units = self.units.iter().map(|it| client.get(it.0).map(|unit| unit.tick));
            let mut pages = self.pages.iter().map(|it| client.data(it.0).map(|page| page.tick));
            ages.units = ages.units.max(age(&mut units));
            ages.pages = ages.pages.max(age(&mut pages));
            ages.scores = ages.scores.max(age(&mut self.scores.iter().map(|&it| client.data(it))));
        }
        ages
    }

    fn settled_ages(&self, game: &mut Match<Crowded>) -> Ages {
        self.play(game, 600);
        self.play(game, 600)
    }
}

#[test]
fn units_keep_moving_through_a_flood_of_spawns_and_one_of_despawns() {
    for kbit in [256, 2000] {
        let (mut game, _) = pair::<Crowded>(1, narrow(kbit));
        let load = Load::default().units(&mut game, 20, 4);
        load.play(&mut game, 120);

        let prop = Unit { tick: 0, noise: noise(6, 0, 0) };
        let flood =
            Vec::from_iter((0..10 * kbit).map(|_| game.server.spawn(prop.clone()).unwrap()));
        let ages = load.play(&mut game, 240);
        assert!(ages.units <= 15, "{kbit} kbit/s, spawns: {ages:?}");
        assert!(flood.iter().all(|&id| game.clients[0].contains(id)));

        flood.iter().for_each(|&id| game.server.despawn(id).unwrap());
        let ages = load.play(&mut game, 120);
        assert!(ages.units <= 15, "{kbit} kbit/s, despawns: {ages:?}");
        assert_eq!(game.clients[0].ids::<Unit>().len(), 20);
    }
}

#[test]
fn a_despawn_and_a_new_owner_do_not_wait_for_a_flood_of_spawns() {
    let (mut game, peer) = pair::<Crowded>(1, narrow(256));
    let load = Load::default().units(&mut game, 3, 4).owned_by(&mut game, peer);
    let doomed = game.server.spawn(Unit { tick: 0, noise: Vec::new() }).unwrap();
    load.play(&mut game, 60);
    (0..20_000).for_each(|n| _ = game.server.spawn(Unit { tick: n, noise: Vec::new() }).unwrap());
    load.play(&mut game, 30);

    game.server.despawn(doomed).unwrap();
    game.server.set_owner(load.units[0].0, None).unwrap();
    let ages = load.play(&mut game, 15);
    assert!(ages.units <= 10 && !game.clients[0].contains(doomed), "{ages:?}");
    assert!(game.server.state_stats(peer).unwrap().waiting_entities > 10_000);
}

#[test]
fn a_spawn_does_not_wait_for_a_crowd_in_play() {
    let (mut game, _) = pair::<Crowded>(1, narrow(256));
    let load = Load::default().units(&mut game, 2000, 30);
    assert!(load.play(&mut game, 420).units > 120);
    let model = game.server.intern("rocket").unwrap();
    let id = game.server.spawn(Prop { model, score: Entry::NULL }).unwrap();
    load.play(&mut game, 12);
    assert!(game.clients[0].contains(id));
}

#[test]
fn busy_entries_take_turns_with_each_other_and_with_entities() {
    for (count, cap, most_ticks) in [(40, 8000, 20), (200, 16_000, 20), (3000, 30_000, 110)] {
        let (mut game, peer) = pair::<Crowded>(1, link(30));
        game.server.set_rate_cap(peer, Some(cap));
        let ages = Load::default()
            .scores(&mut game, count)
            .units(&mut game, 20, 8)
            .settled_ages(&mut game);
        assert!(ages.scores <= most_ticks && ages.units <= 20, "{count} entries: {ages:?}");
    }
}

#[test]
fn a_small_table_does_not_wait_for_a_large_one() {
    let (mut game, _) = pair::<Crowded>(1, narrow(128));
    let ages =
        Load::default().scores(&mut game, 4000).pages(&mut game, 2, 4).settled_ages(&mut game);
    assert!(ages.scores > 60 && ages.pages <= 15, "{ages:?}");
}

#[test]
fn items_of_any_size_share_the_link_with_what_the_peer_owns() {
    // Those of a few hundred bytes fit a packet, but not the room that two others leave.
    for bytes in [100, 230, 330, 450, 600, 3000] {
        let (mut game, peer) = pair::<Crowded>(1, narrow(2000));
        let load = Load::default().units(&mut game, 60, bytes).owned_by(&mut game, peer);
        let load = load.units(&mut game, 6, bytes).pages(&mut game, 6, bytes).scores(&mut game, 6);
        let ages = load.settled_ages(&mut game);
        assert!(ages.units.max(ages.pages) <= 180 && ages.scores <= 30, "{bytes} bytes: {ages:?}");
    }
}

#[test]
fn entries_pass_entities_that_are_larger_than_a_packet() {
    let (mut game, _) = pair::<Crowded>(1, narrow(2000));
    let load = Load::default().units(&mut game, 16, 16_000).scores(&mut game, 2);
    let ages = load.pages(&mut game, 2, 3000).settled_ages(&mut game);
    assert!(ages.scores <= 10 && ages.pages <= 120 && ages.units <= 180, "{ages:?}");
}

#[test]
fn an_entry_that_is_rewritten_after_each_end_tick_arrives_as_it_was_published() {
    for (settling_ticks, page_bytes) in [(0, 0), (30, 0), (0, 3000), (30, 3000)] {
        let (mut game, peer) = pair::<Crowded>(1, link(30));
        let load = Load::default().scores(&mut game, 1).pages(&mut game, 1, page_bytes);
        let (score, page) = (load.scores[0], load.pages[0].0);
        run(&mut game, settling_ticks);
        let id = game.server.spawn(Prop { model: Entry::NULL, score }).unwrap();
        game.server.send(peer, &Ping { tick: 0, score }).unwrap();
        let (start, mut pings) = (tick(&game), 0);
        for _ in 0..120 {
            let ended = tick(&game);
            game.server.end_tick(game.now());
            load.change(&mut game);
            game.exchange(game.tick_length);
            let client = &mut game.clients[0];
            pings += messages(client).len();
            let seen = [client.data(score), client.data(page).map(|page| page.tick)];
            assert!(seen.iter().all(|&seen| seen < Some(ended)), "{seen:?} in tick {ended}");
            if ended > start + 30 {
                assert!(seen.iter().all(|&seen| seen > Some(ended - 20)), "{seen:?} in {ended}");
                assert!(client.contains(id) && pings == 1);
            }
        }
    }
}
