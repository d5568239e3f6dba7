//! One tick of a game that makes no sense and touches everything.

use std::time::Duration;

use fastrand::Rng;
use sendtable::{PeerId, Visibility};

use super::sight::VIEW_RADIUS;
use super::{Berth, Host};
use crate::client::v2::body;
use crate::client::v2::protocol::{
    Bang, Blow, Damage, Lights, Poll, Score, Ship, Sounds, Spark, Whisper,
};
use crate::counts::{Counts, Event};
use crate::ledger::{Body, TEAMS};
use crate::ms;

pub const MAX_GLIDE: u32 = 4;

const LARGE_LOG_BYTES: usize = 1800;

fn somewhere(rng: &mut Rng) -> [f32; 2] {
    [(); 2].map(|()| f32::from(rng.u8(..)))
}

impl Host {
    pub(super) fn play(&mut self, rng: &mut Rng, counts: &mut Counts) {
        for index in 0..self.berths.len() {
            // A quarter of the ships change only when something happens to them.
            if self.berths[index].is_some() && index % 4 != 3 {
                self.change(index, |ship| {
                    let axis = &mut ship.position[index % 2];
                    *axis = (*axis + 1.5) % 256.0;
                    ship.odometer += 8.0;
                });
            }
        }
        let index = rng.usize(..self.berths.len());
        let seat = rng.choice(self.seats.keys().copied());
        let player = seat.and_then(|seat| Some((seat, self.peer(seat)?)));
        match rng.u8(..4) {
            _ if self.berths[index].is_none() => self.spawn(index, rng),
            0 => self.change_fields(index, rng),
            1 => self.change_settings(index, player, rng, counts),
            2 => self.send_something(index, player, rng),
            _ => self.change_teams_and_views(index, player, rng),
        }
    }

    fn change(&mut self, index: usize, change: impl FnOnce(&mut Ship)) {
        let berth = self.berths[index].as_mut().unwrap();
        change(&mut berth.state);
        berth.state.changed_at = self.server.tick().0 as u32;
        self.server.set(berth.id, berth.state.clone()).unwrap();
    }

    fn spawn(&mut self, index: usize, rng: &mut Rng) {
        let state = Ship {
            server: self.number,
            berth: index as u8,
            changed_at: self.server.tick().0 as u32,
            position: somewhere(rng),
            odometer: 0.0,
            teleports: 0.0,
            hits: 0,
            hull: 600,
            shield: 400,
            orders: 1,
            cargo: 1,
            items: Default::default(),
            tags: Default::default(),
            lights: Lights::empty(),
            registration: rng.u128(..),
            cooldown: Duration::ZERO,
            log: Vec::new(),
        };
        self.berths[index] = Some(Berth {
            id: self.server.spawn(state.clone()).unwrap(),
            state,
            parent: None,
            visibility: Visibility::Nearby,
            shown_to: 0,
            hidden_from: 0,
            for_team: [None; TEAMS],
            owner: None,
            team: None,
            lag: 0,
        });
    }

    /// Returns the last states of all that went.
    fn despawn(&mut self, index: usize) -> Vec<Body> {
        self.server.despawn(self.berth(index).id).unwrap();
        let doomed =
            Vec::from_iter((0..self.berths.len()).filter(|&it| {
                self.berths[it].is_some() && self.ancestry(it).any(|it| it == index)
            }));
        let take = |index: usize| {
            self.teams.iter_mut().for_each(|team| _ = team.view.take_if(|view| view.1 == index));
            self.berths[index].take().map(|berth| body(berth.id, &berth.state))
        };
        doomed.into_iter().filter_map(take).collect()
    }

    fn change_fields(&mut self, index: usize, rng: &mut Rng) {
        let (choice, key) = (rng.u8(..10), rng.u8(..8));
        self.change(index, |ship| {
            ship.log.clear();
            match choice {
                0 => ship.teleports += 1.0,
                1 => {
                    let health = rng.u16(..=1000);
                    (ship.hull, ship.shield) = (health.min(600), health.saturating_sub(600));
                }
                2 | 3 => (ship.orders, ship.cargo) = (rng.u8(1..), rng.u8(1..)),
                4 | 5 => _ = (ship.items.insert(key, rng.u16(..)), ship.tags.remove(&key)),
                6 => _ = (ship.items.remove(&key), ship.tags.insert(key)),
                7 => {
                    (ship.lights, ship.cooldown) =
                        (Lights::from_bits(key).unwrap(), ms(rng.u64(..60_000)))
                }
                8 if key < 2 => ship.log.resize_with(LARGE_LOG_BYTES, || rng.u8(..)),
                _ => ship.registration = rng.u128(..),
            }
        });
        if choice == 0 {
            self.change(index, |ship| ship.position = somewhere(rng));
            self.server.teleport(self.berth(index).id).unwrap();
        }
    }

    fn change_settings(
        &mut self,
        index: usize,
        player: Option<(usize, PeerId)>,
        rng: &mut Rng,
        counts: &mut Counts,
    ) {
        let (id, root, team) = (self.berth(index).id, self.root(index), rng.usize(..TEAMS));
        let answer = [None, Some(true), Some(false)][rng.usize(..3)];
        match (rng.u8(..13), player) {
            (0, _) => _ = self.despawn(index),
            (1 | 2, _) => {
                let all = [Visibility::All, Visibility::All, Visibility::Nearby, Visibility::None];
                self.berth_mut(root).visibility = all[rng.usize(..all.len())];
                self.server.set_visibility(id, self.berth(root).visibility).unwrap();
            }
            (3 | 4, Some((seat, peer))) => {
                self.server.set_visible(id, peer, answer).unwrap();
                let Berth { shown_to, hidden_from, .. } = self.berth_mut(root);
                for (seats, is_set) in
                    [(shown_to, answer == Some(true)), (hidden_from, answer == Some(false))]
                {
                    *seats = *seats & !(1 << seat) | u32::from(is_set) << seat;
                }
            }
            (5, _) => {
                self.server.set_visible_to_group(id, self.teams[team].group, answer).unwrap();
                self.berth_mut(root).for_team[team] = answer;
            }
            (6 | 7, _) => {
                let owner = player.filter(|&(seat, _)| seat != crate::simulation::RELAY_SEAT);
                self.server.set_owner(id, owner.map(|it| it.1)).unwrap();
                self.berth_mut(index).owner = owner.map(|it| it.0);
            }
            (8, _) => {
                let team = answer.map(|_| team);
                self.server.set_team(id, team.map(|team| self.teams[team].group)).unwrap();
                self.berth_mut(index).team = team;
            }
            (9 | 10, _) if self.berth(index).parent.is_some() => {
                self.server.detach(id).unwrap();
                self.berth_mut(index).parent = None;
            }
            (9 | 10, _) => {
                let parent = rng.usize(..self.berths.len());
                if self.berths[parent].is_some() && self.root(parent) != index {
                    self.server.attach(id, self.berth(parent).id).unwrap();
                    self.berth_mut(index).parent = Some(parent);
                }
            }
            (11, _) => {
                let ticks = rng.u32(1..=MAX_GLIDE);
                if rng.bool() {
                    self.server.set_update_interval(id, ticks).unwrap();
                    self.berth_mut(root).lag = MAX_GLIDE.into();
                } else {
                    self.server.set_glide(id, ticks).unwrap();
                }
                counts.note(Event::Glide);
            }
            _ => self.server.set_priority(id, 0.5 + rng.f32() * 4.0).unwrap(),
        }
    }

    fn change_teams_and_views(
        &mut self,
        index: usize,
        player: Option<(usize, PeerId)>,
        rng: &mut Rng,
    ) {
        let (id, team) = (self.berth(index).id, rng.usize(..TEAMS));
        let Some((seat, peer)) = player else { return };
        let (server, seat) = (&mut self.server, self.seats.get_mut(&seat).unwrap());
        match rng.u8(..12) {
            0 => {
                if let Some(old) = seat.team.replace(team) {
                    server.leave_group(self.teams[old].group, peer).unwrap();
                }
                server.join_group(self.teams[team].group, peer).unwrap();
            }
            1 | 2 => match (&mut seat.view, somewhere(rng)) {
                (Some((view, at)), point) => {
                    server.set_view(*view, point, VIEW_RADIUS).unwrap();
                    *at = point;
                }
                (none, point) => {
                    *none = Some((server.create_view(peer, point, VIEW_RADIUS).unwrap(), point))
                }
            },
            3 => {
                let team = &mut self.teams[team];
                let view = server.create_view(team.group, id, VIEW_RADIUS).unwrap();
                if let Some((old, _)) = team.view.replace((view, index)) {
                    server.remove_view(old);
                }
            }
            4 => server.set_snapshot_interval(peer, [1, 1, 1, 2, 3][rng.usize(..5)]),
            _ => {}
        }
    }

    fn send_something(&mut self, index: usize, player: Option<(usize, PeerId)>, rng: &mut Rng) {
        let (ship, team) = (self.berth(index).id, rng.usize(..TEAMS));
        match (rng.u8(..10), player) {
            (0..4, _) => {
                self.change(index, |ship| ship.hits += 1);
                let Ship { server, berth, hits, .. } = self.berth(index).state;
                let blow = Blow { ship, server, berth, hits, at: self.server.tick() };
                match rng.bool() {
                    true => self.server.send_to_viewers(ship, &Spark { blow }).unwrap(),
                    false => self.server.send_to_viewers(ship, &Damage { blow }).unwrap(),
                };
                if rng.u8(..20) == 0 {
                    let last = self.despawn(index);
                    self.last_states.extend(last);
                }
            }
            (4, _) => {
                let text = format!("{}{}", self.server.level().name, rng.u8(..8));
                let sound = self.server.intern_with::<Sounds>(&text, &rng.u8(..)).unwrap();
                self.server.broadcast(&Bang { sound, by: ship }).unwrap();
            }
            (5, _) => {
                let whisper = Whisper { seats: self.members(Some(team)) };
                self.server.send_to_group(self.teams[team].group, &whisper).unwrap();
            }
            (6, _) => {
                self.teams[team].points += 1;
                let score = Score { team: team as u8, points: self.teams[team].points };
                self.server.broadcast(&score).unwrap();
            }
            (7, Some((_, peer))) if self.server.peer_version(peer) != Some(1) => {
                let question = rng.u32(..);
                let call = self.server.call(peer, &Poll { question }, ms(2000)).unwrap();
                self.sessions.get_mut(&peer).unwrap().questions.insert(call, question);
            }
            _ => self.speak(),
        }
    }
}
