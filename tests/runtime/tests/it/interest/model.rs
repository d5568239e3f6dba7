//! Random play with teams, fog, families and players who rejoin, under every link fault.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use fastrand::Rng;
use sendtable::__tools::PacketFormat;
use sendtable::{
    Admission, EntityError, EntityId, GroupId, PeerId, Playback, ServerEvent, Tick, Timeline,
    ViewOrigin, Viewer, Visibility,
};

use super::oracle::{Held, Origin, Party, State, World};
use super::*;
use crate::support::random_faults;

const PLAYERS: usize = 4;

/// After changing replication, run this with `SENDTABLE_SEEDS=3000`.
#[test]
fn nothing_hidden_arrives_and_no_family_is_torn() {
    let seeds = std::env::var("SENDTABLE_SEEDS").map_or(120, |count| count.parse().unwrap());
    let counts = (0..seeds).map(play).fold([0; 3], |sum, it| [0, 1, 2].map(|at| sum[at] + it[at]));
    println!("states, relatives and seats given back: {counts:?}");
    assert!(counts.iter().all(|&count| count > seeds / 2), "{counts:?}");
}

#[derive(Clone, Copy, Debug, Default)]
struct Player {
    peer: Option<PeerId>,
    client: usize,
    is_format_1: bool,
    is_on_display: bool,
    is_away: bool,
    joined_at: u64,
}

struct Model {
    seed: u64,
    random: Rng,
    game: Match<Fog>,
    players: [Player; PLAYERS],
    groups: [GroupId; 3],
    world: World,
    /// By tick.
    past: BTreeMap<u64, World>,
    /// The last tick in which each entity went from one family to another.
    moved_at: BTreeMap<EntityId, u64>,
    /// Who each alarm was for.
    alarms: Vec<BTreeSet<usize>>,
    /// For each player, the ticks of the states that have been checked, and of the last frame's.
    checked: [BTreeMap<EntityId, u64>; PLAYERS],
    last_ticks: [BTreeMap<EntityId, u64>; PLAYERS],
    counts: [u64; 3],
}

fn play(seed: u64) -> [u64; 3] {
    let mut random = Rng::with_seed(seed);
    let config = server_config()
        .history_ticks([4, 64][random.usize(..2)])
        .admission(Admission::Ask)
        .max_peers(PLAYERS)
        .hold_seats(SECOND);
    let mut game = Match::<Fog>::new(seed, config).unwrap();
    let groups = [(); 3].map(|()| game.server.create_group());
    let recorder = seed.is_multiple_of(4).then(|| game.server.record(Vec::new()));
    let (players, world, past, moved_at, alarms, checked, last_ticks, counts) = Default::default();
    let mut model = Model {
        seed,
        random,
        game,
        players,
        groups,
        world,
        past,
        moved_at,
        alarms,
        checked,
        last_ticks,
        counts,
    };
    (0..PLAYERS).for_each(|player| model.dial(player));
    for _ in 0..240 {
        (0..model.random.u32(..5)).for_each(|_| model.act());
        model.tick();
    }
    if let Some(recorder) = recorder {
        model.check_demo(recorder.finish().unwrap());
    }
    model.players.iter_mut().for_each(|player| player.is_away = false);
    let mut agreed_ticks = 0;
    while agreed_ticks < 20 {
        model.game.heal();
        model.tick();
        agreed_ticks = if model.all_agree() { agreed_ticks + 1 } else { 0 };
        assert!(model.past.len() < 1800, "seed {seed}: no lasting agreement");
    }
    model.counts
}

impl Model {
    /// Each attempt comes from a new address. Any earlier client falls silent.
    fn dial(&mut self, player: usize) {
        if let Some(old) = self.game.clients.get(PLAYERS - 1).map(|_| self.players[player].client) {
            self.game.network.set_conditions(self.game.client_node(old), link(1).loss(1.0));
        }
        let is_format_1 = self.random.u8(..3) == 0;
        let is_on_display = !is_format_1 && self.random.bool();
        let config = client_config()
            .credential(vec![player as u8])
            .timeline(if is_on_display { Timeline::Display } else { Timeline::Arrival })
            .newest_packet_format(if is_format_1 {
                PacketFormat::V1
            } else {
                PacketFormat::NEWEST
            });
        let client = self.game.add_client(config, random_faults(&mut self.random));
        let peer = self.players[player].peer;
        self.players[player] =
            Player { peer, client, is_format_1, is_on_display, is_away: false, joined_at: 0 };
        self.checked[player].clear();
    }

    fn act(&mut self) {
        let (player, group) = (self.random.usize(..PLAYERS), self.random.usize(..3));
        let (server, world) = (&mut self.game.server, &mut self.world);
        let peer = self.players[player].peer;
        let id = self.random.choice(world.entities.keys()).copied();
        match (self.random.u32(..1000), id, peer) {
            (0, ..) => {
                server.change_level("next").unwrap();
                world.entities.clear();
                world.views.clear();
            }
            (1..3, ..) => {
                server.remove_group(self.groups[group]);
                world.forget(Party::Group(self.groups[group]));
                self.groups[group] = server.create_group();
            }
            (3..7, ..) => self.dial(player),
            (7..11, ..) => {
                self.game.clients[self.players[player].client].disconnect("");
                self.players[player].is_away = true;
            }
            (11..15, _, Some(peer)) => server.set_snapshot_interval(peer, self.random.u32(1..4)),
            (15..55, _, Some(peer)) => {
                world.members.insert((self.groups[group], player));
                server.join_group(self.groups[group], peer).unwrap();
            }
            (55..95, _, Some(peer)) => {
                world.members.remove(&(self.groups[group], player));
                server.leave_group(self.groups[group], peer).unwrap();
            }
            (95..110, ..) => {
                let alarm = Alarm { serial: self.alarms.len() as u32 };
                server.send_to_group(self.groups[group], &alarm).unwrap();
                let members = world.members.iter().filter(|it| it.0 == self.groups[group]);
                self.alarms.push(members.map(|it| it.1).collect());
            }
            (110..200, ..) | (_, None, _) => self.spawn(),
            (200..550, Some(id), _) => self.arrange(id, player, self.groups[group]),
            (_, Some(id), _) => self.change(id),
        }
    }

    fn spawn(&mut self) {
        if self.world.entities.len() > 36 {
            return;
        }
        let position = [(); 2].map(|()| f32::from(self.random.i8(-30..30)));
        let ship = Ship { position, ..ship(0.0) };
        let mut parent = self.game.server.spawn(ship.clone()).unwrap().untyped();
        let held = |state, parent, visibility| Held {
            state,
            parent,
            visibility,
            owner: None,
            team: None,
            settings: BTreeMap::new(),
        };
        self.world.entities.insert(parent, held(State::Ship(ship), None, Visibility::Nearby));
        for _ in 0..self.random.u8(..4) {
            let turret = Turret { aim: 1, ammo: 20 };
            let id = self.game.server.spawn(turret.clone()).unwrap().untyped();
            self.game.server.attach(id, parent).unwrap();
            let held = held(State::Turret(turret), Some(parent), Visibility::None);
            self.world.entities.insert(id, held);
            parent = if self.random.bool() { id } else { parent };
        }
    }

    fn change(&mut self, id: EntityId) {
        let (server, random) = (&mut self.game.server, &mut self.random);
        match &mut self.world.entities.get_mut(&id).unwrap().state {
            State::Ship(ship) => {
                match random.u8(..40) {
                    0..5 => ship.orders = random.u32(1..),
                    5..10 => ship.code = random.u32(1..),
                    10 => ship.cargo = (0..random.usize(..2500)).map(|_| random.u8(..)).collect(),
                    11..14 => ship.cargo.clear(),
                    _ => ship.position = ship.position.map(|it| it + f32::from(random.i8(-6..=6))),
                }
                server.set(server.typed(id).unwrap(), ship.clone()).unwrap();
            }
            State::Turret(turret) => {
                *(if random.bool() { &mut turret.aim } else { &mut turret.ammo }) = random.u16(1..);
                server.set(server.typed(id).unwrap(), turret.clone()).unwrap();
            }
        }
    }

    /// Changes who sees an entity.
    fn arrange(&mut self, id: EntityId, player: usize, group: GroupId) {
        let Self { game: Match { server, .. }, world, random, .. } = self;
        let (root, has_position) = (world.root(id), world.position(id).is_some());
        let (party, viewer) = match self.players[player].peer.filter(|_| random.bool()) {
            Some(peer) => (Party::Player(player), Viewer::from(peer)),
            None => (Party::Group(group), Viewer::from(group)),
        };
        let peer = self.players[player].peer.filter(|_| party == Party::Player(player));
        let mut moved = Vec::new();
        match random.u8(..100) {
            0..14 => {
                server.despawn(id).unwrap();
                world.subtree(id).iter().for_each(|id| _ = world.entities.remove(id));
            }
            14..30 => {
                let setting = [None, None, Some(false), Some(true)][random.usize(..4)];
                match peer {
                    Some(peer) => server.set_visible(id, peer, setting).unwrap(),
                    None => server.set_visible_to_group(id, group, setting).unwrap(),
                }
                let settings = &mut world.entities.get_mut(&root).unwrap().settings;
                settings.remove(&party);
                settings.extend(setting.map(|it| (party, it)));
            }
            30..38 => {
                let nearby = if has_position { Visibility::Nearby } else { Visibility::All };
                let new = [Visibility::All, Visibility::None, nearby, nearby][random.usize(..4)];
                server.set_visibility(id, new).unwrap();
                world.entities.get_mut(&root).unwrap().visibility = new;
            }
            38..50 => {
                server.set_owner(id, peer).unwrap();
                world.entities.get_mut(&id).unwrap().owner = peer.map(|_| party);
            }
            50..66 => {
                let team = (random.u8(..4) > 0).then_some(group);
                server.set_team(id, team).unwrap();
                world.entities.get_mut(&id).unwrap().team = team.map(Party::Group);
            }
            66..72 => {
                let parent = *random.choice(world.entities.keys()).unwrap();
                if world.ancestors(parent).any(|it| it == id) {
                    return assert_eq!(server.attach(id, parent), Err(EntityError::OwnAncestor));
                }
                server.attach(id, parent).unwrap();
                world.entities.get_mut(&id).unwrap().parent = Some(parent);
                moved = world.subtree(id);
            }
            72..78 => {
                server.detach(id).unwrap();
                world.entities.get_mut(&id).unwrap().parent = None;
                moved = world.subtree(id);
            }
            78..83 => {
                let view = random.choice(world.views.keys()).copied();
                view.inspect(|&view| server.remove_view(view))
                    .map(|view| world.views.remove(&view));
            }
            _ => {
                // No distance between whole coordinates comes close to these, or to 1.1 of them.
                let radius = [10.3, 20.3, 33.7][random.usize(..3)];
                let point = [(); 2].map(|()| f32::from(random.i8(-30..30)));
                let (origin, theirs) = match has_position && random.bool() {
                    true => (Origin::Entity(id), ViewOrigin::from(id)),
                    false => (Origin::Point(point), ViewOrigin::from(point)),
                };
                match random.choice(world.views.iter_mut()).filter(|_| random.bool()) {
                    Some((&view, old)) => {
                        server.set_view(view, theirs, radius).unwrap();
                        *old = (old.0, origin, radius);
                    }
                    None => {
                        let view = server.create_view(viewer, theirs, radius).unwrap();
                        world.views.insert(view, (party, origin, radius));
                    }
                }
            }
        }
        self.moved_at.extend(moved.into_iter().map(|id| (id, server.tick().0)));
    }

    fn tick(&mut self) {
        self.world.end_tick();
        self.past.insert(self.game.server.tick().0, self.world.clone());
        self.game.tick();
        while let Some(event) = self.game.server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => {
                    let index = usize::from(request.credential[0]);
                    let player = &mut self.players[index];
                    let address = self.game.network.address(self.game.client_node(player.client));
                    let server = &mut self.game.server;
                    if request.address != address {
                        server.refuse(request.id, "");
                        continue;
                    }
                    player.joined_at = server.tick().0;
                    if let Some(old) = player.peer {
                        player.peer = Some(server.accept_as(request.id, old).unwrap());
                        self.counts[2] += 1;
                    } else {
                        player.peer = Some(server.accept(request.id).unwrap());
                    }
                }
                ServerEvent::SeatExpired { peer } => {
                    assert!(!self.game.server.is_seat_held(peer));
                    let player = self.players.iter().position(|it| it.peer == Some(peer)).unwrap();
                    self.players[player].peer = None;
                    self.world.forget(Party::Player(player));
                }
                _ => {}
            }
        }
        (0..PLAYERS).for_each(|player| self.check(player));
    }

    fn check(&mut self, index: usize) {
        let (player, party, seed) = (self.players[index], Party::Player(index), self.seed);
        let now = self.game.now();
        let client = &mut self.game.clients[player.client];
        let display_tick = client.begin_frame(now).display_time as u64;
        for serial in alarms(client) {
            assert!(self.alarms[serial as usize].contains(&index), "seed {seed}: alarm {serial}");
        }
        if client.state() == sendtable::ClientState::Disconnected {
            if !player.is_away || self.random.u8(..60) == 0 {
                self.dial(index);
            }
            return;
        }
        let held = read(client);

        let checked = &mut self.checked[index];
        for (&id, (state, tick)) in
            held.iter().filter(|(id, it)| checked.insert(**id, it.1) != Some(it.1))
        {
            // Whose team it was on before this session has no bearing on what the client gets.
            let tick = &player.joined_at.max(*tick);
            let context = format!("seed {seed}, player {index}, {id:?} of tick {tick}");
            let later = || self.past.range(tick..).map(|(_, world)| world);
            let expected = self.past[tick].state_for(id, party);
            // One that leaves its team and the client's sight at once ends in its public state.
            let has_left =
                later().any(|it| !it.entities.contains_key(&id) || !it.is_visible(id, party));
            let is_public = *state == self.past[tick].state_for(id, Party::Player(PLAYERS));
            assert!(*state == expected || has_left && is_public, "{context}: {state:?}");
            let mut unchanged = later().take_while(|it| {
                it.entities.contains_key(&id) && it.state_for(id, party) == expected
            });
            assert!(unchanged.any(|it| it.is_visible(id, party)), "{context}: it was hidden");
            self.counts[0] += 1;
        }
        // On the display's timeline, one that has left is held until it has been shown to its end.
        let ticks = match player.is_on_display {
            true => shown_ticks(client),
            false => held.iter().map(|(&id, (_, tick))| (id, *tick)).collect(),
        };
        if !player.is_format_1
            && std::mem::replace(&mut self.last_ticks[index], ticks.clone()) != ticks
        {
            self.check_families(index, &ticks, player.is_on_display.then_some(display_tick));
        }
    }

    /// Each entity's relatives are there, in states of the same tick. A display has each from its
    /// spawn to its despawn, whatever states it has of the others.
    fn check_families(
        &mut self,
        player: usize,
        ticks: &BTreeMap<EntityId, u64>,
        display_tick: Option<u64>,
    ) {
        for (&id, &tick) in ticks {
            let world =
                &self.past[&display_tick.map_or(tick, |it| it.clamp(tick, self.past.len() as u64))];
            // One that is on screen already stays there while its new family is on its way.
            let since = if display_tick.is_some() { 0 } else { tick };
            let has_stayed = |id: &EntityId| self.moved_at.get(id).is_none_or(|&at| at <= since);
            let is_there = world.entities.contains_key(&id)
                && (display_tick.is_none() || world.is_visible(id, Party::Player(player)));
            if !has_stayed(&id) || !is_there {
                continue;
            }
            for relative in
                world.subtree(world.root(id)).iter().filter(|it| **it != id && has_stayed(it))
            {
                let (seed, now, found) = (self.seed, self.past.len(), ticks.get(relative));
                assert!(
                    found.is_some_and(|&found| found == tick || display_tick.is_some()),
                    "seed {seed}, tick {now}: player {player} has {id:?} of {tick} and {relative:?} of {found:?}"
                );
                self.counts[1] += 1;
            }
        }
    }

    fn all_agree(&self) -> bool {
        self.players.iter().enumerate().all(|(index, player)| {
            let client = &self.game.clients[player.client];
            client.is_connected()
                && client.is_synced()
                && states(client) == self.world.seen_by(Party::Player(index))
        })
    }

    fn check_demo(&self, demo: Vec<u8>) {
        let mut playback = Playback::<Fog, _>::open(Cursor::new(demo)).unwrap();
        for group in self.groups {
            playback.view_as(group).unwrap();
            playback.seek(Tick(1)).unwrap();
            // A group that came later would have seen what is public.
            for (&tick, world) in &self.past {
                playback.play_to(Tick(tick)).unwrap();
                client_events(playback.client_mut());
                let (seed, seen) = (self.seed, world.seen_by(Party::Group(group)));
                assert_eq!(states(playback.client()), seen, "seed {seed}, {group:?} in {tick}");
            }
        }
    }
}

fn read(client: &Client<Fog>) -> BTreeMap<EntityId, (State, u64)> {
    let mut all = BTreeMap::new();
    for id in client.ids::<Ship>() {
        all.extend(client.get_with_tick(id).map(|(it, at)| (id.into(), (State::Ship(it), at.0))));
    }
    for id in client.ids::<Turret>() {
        all.extend(client.get_with_tick(id).map(|(it, at)| (id.into(), (State::Turret(it), at.0))));
    }
    all
}

fn states(client: &Client<Fog>) -> BTreeMap<EntityId, State> {
    read(client).into_iter().map(|(id, (state, _))| (id, state)).collect()
}

fn shown_ticks(client: &Client<Fog>) -> BTreeMap<EntityId, u64> {
    let mut all = BTreeMap::new();
    for id in client.ids::<Ship>() {
        all.extend(client.interpolated_with_tick(id).map(|(_, at)| (id.into(), at.0)));
    }
    for id in client.ids::<Turret>() {
        all.extend(client.interpolated_with_tick(id).map(|(_, at)| (id.into(), at.0)));
    }
    all
}
