//! Two servers, their relays and their clients on one simulated network.

use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use sendtable::sim::{Conditions, Network, Node};
use sendtable::{ClientConfig, Relay, RelayConfig, RelayEvent, ServerConfig, Time};

use crate::client::v2::protocol::Convoy;
use crate::client::{NewPlayer, Player, v1, v2, v3};
use crate::counts::{Counts, Event};
use crate::host::{Demos, Host};
use crate::ledger::Ledger;
use crate::witness::{Context, Role};
use crate::{TICK_RATE, links, ms};

pub const MAIN: usize = 0;
pub const ANNEX: usize = 1;

/// Each server's relay has this seat there.
pub const RELAY_SEAT: usize = 0;

/// The network's step. A tick takes two.
const STEP: Duration = Duration::from_millis(500 / TICK_RATE as u64);
pub const TICK: Duration = Duration::from_millis(1000 / TICK_RATE as u64);

const CROWD: usize = 14;

pub struct Soak {
    pub rng: Rng,
    pub network: Network,
    pub counts: Counts,
    pub sites: [Site; 2],
    pub ledgers: [Ledger; 2],
    pub guests: Vec<Guest>,
    pub demos: Demos,
    /// The mishaps that are left until all have had their turn.
    pub deck: Vec<crate::mishaps::Mishap>,
}

/// A server and its relay.
pub struct Site {
    pub host: Host,
    pub node: Node,
    pub next_tick_at: Time,
    /// Until then it does nothing at all.
    pub stalled_until: Time,
    /// Until then its ticks take this long.
    pub slowdown: (Time, Duration),
    relay: Relay,
    pub upstream: Node,
    downstream: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    /// Keeps one session throughout, so that a leak within a session shows.
    Resident,
    /// Leaves in every way, and comes back.
    Visitor,
    /// Watches through this site's relay.
    Spectator(usize),
    /// Comes for a few seconds of each round.
    Crowd,
}

pub struct Guest {
    pub habit: Habit,
    pub role: Role,
    pub node: Node,
    pub new_player: NewPlayer,
    /// `None` while its program is not running.
    pub player: Option<Box<dyn Player>>,
    pub connects_at: Option<Time>,
    pub next_frame_at: Time,
    pub outage_ends_at: Option<Time>,
    /// An outage or a pause starts only after a rest, or two would add up to a timeout.
    pub is_rested_at: Time,
}

fn new_relay(server: sendtable::Address, rng: &mut Rng) -> Relay {
    let upstream =
        ClientConfig::default().credential([RELAY_SEAT as u8]).insecure_seed(rng.u64(..));
    let downstream = ServerConfig::default().insecure_seed(rng.u64(..));
    let config = RelayConfig::default().upstream(upstream).downstream(downstream).delay(ms(1000));
    let mut relay = Relay::new::<Convoy>(config).unwrap();
    relay.connect(server);
    relay
}

impl Soak {
    pub fn new(seed: u64, mut ledgers: [Ledger; 2], released: NewPlayer) -> Self {
        let (mut rng, mut network) = (Rng::with_seed(seed), Network::new(seed));
        let mut sites = [MAIN, ANNEX].map(|index| {
            let [node, upstream, downstream] = [(); 3].map(|()| network.add(Conditions::default()));
            network.change_address(upstream, links::address_for(RELAY_SEAT, &mut rng));
            // The bytes are the same with any number, and a busy machine is slow to wake a thread.
            let threads = if index == MAIN && seed % 20 == 1 { 2 } else { 1 };
            Site {
                host: Host::new(index as u16, threads, &mut rng, &mut ledgers[index]),
                node,
                next_tick_at: Time::ZERO,
                stalled_until: Time::ZERO,
                slowdown: (Time::ZERO, TICK),
                relay: new_relay(network.address(node), &mut rng),
                upstream,
                downstream,
            }
        });
        let regulars: [(Habit, NewPlayer, Event); 10] = [
            (Habit::Resident, v2::on_display, Event::TrainedState),
            (Habit::Resident, v3::on_arrival, Event::UpgradedState),
            (Habit::Resident, released, Event::ReleasedState),
            (Habit::Visitor, v2::on_arrival, Event::TrainedState),
            (Habit::Visitor, v3::on_display, Event::UpgradedState),
            (Habit::Visitor, released, Event::ReleasedState),
            (Habit::Visitor, v2::in_format_1, Event::Format1State),
            (Habit::Visitor, v1::player, Event::DowngradedState),
            (Habit::Spectator(MAIN), v2::on_display, Event::TrainedState),
            (Habit::Spectator(ANNEX), released, Event::ReleasedState),
        ];
        let crowd = regulars[3..8].iter().cycle().take(CROWD).map(|it| (Habit::Crowd, it.1, it.2));
        let guests = (1..).zip(regulars.into_iter().chain(crowd));
        let guests = Vec::from_iter(guests.map(|(index, (habit, new_player, counted_as))| {
            let is_spectator = matches!(habit, Habit::Spectator(_));
            let seat = if is_spectator { RELAY_SEAT } else { index };
            let node = network.add(links::good());
            network.change_address(node, links::address_for(seat, &mut rng));
            Guest {
                habit,
                role: Role { seat, is_spectator, is_released: false, counted_as, seed: 0 },
                node,
                new_player,
                player: None,
                connects_at: (habit != Habit::Crowd).then_some(Time::ZERO),
                next_frame_at: Time::ZERO,
                outage_ends_at: None,
                is_rested_at: Time::ZERO + ms(10_000),
            }
        }));
        let (demos, counts) = (Demos::new(&mut sites[MAIN].host), Counts::default());
        Self { rng, network, counts, sites, ledgers, guests, demos, deck: Vec::new() }
    }

    /// Lets everyone come back and the dead sessions time out, heals the links, and then demands
    /// agreement.
    pub fn settle(&mut self) {
        for guest in self.guests.iter().filter(|guest| guest.outage_ends_at.is_none()) {
            self.network.set_conditions(guest.node, links::good());
        }
        self.sites
            .iter()
            .for_each(|site| self.network.set_conditions(site.upstream, links::good()));
        let mut calm_seconds = 0;
        for seconds in 0.. {
            self.play_for_a_second(true, false);
            // A client may not know yet that its session is over.
            let is_back =
                |guest: &Guest| guest.habit == Habit::Crowd || self.site_of(guest).is_some();
            let is_calm = self.guests.iter().all(is_back) && self.has_no_dead_session();
            calm_seconds = if is_calm { calm_seconds + 1 } else { 0 };
            if calm_seconds == 3 {
                break;
            }
            let away =
                Vec::from_iter(self.guests.iter().filter(|it| !is_back(it)).map(|it| it.role));
            assert!(seconds < 90, "{away:?} are not back at {:?}", self.network.now());
        }
        self.sites.iter_mut().for_each(|site| site.host.speak());
        (0..4).for_each(|_| self.play_for_a_second(false, false));

        for guest in self.guests.iter().filter(|guest| guest.habit != Habit::Crowd) {
            let (role, player) = (guest.role, guest.player.as_ref().unwrap());
            let site = self.site_of(guest).unwrap_or_else(|| panic!("{role:?} has dropped out"));
            let (seen, ledger) = (player.picture(), &self.ledgers[site]);
            let truth = self.sites[site].host.picture(role, seen.scores.is_some(), ledger);
            assert_eq!(seen, truth, "{role:?} in tick {}", ledger.newest);
            let behind = (ledger.newest as f64 - player.display_time()) / f64::from(TICK_RATE);
            let mut allowed = if role.is_spectator { 1.0..2.5 } else { 0.0..0.75 };
            if role.counted_as == Event::ReleasedState {
                // Its display runs on through a server's pause, and is ahead by as much afterwards.
                allowed.start -= 3.0;
            }
            assert!(allowed.contains(&behind), "{role:?} displays {behind} s behind");
            self.counts.add(Event::Agreement, seen.ships.len() as u64);
        }
    }

    /// Takes everyone to a level that has no ships yet.
    pub fn empty_the_level(&mut self) {
        for (site, ledger) in self.sites.iter_mut().zip(&mut self.ledgers) {
            site.host.change_level(ledger);
        }
        (0..3).for_each(|_| self.play_for_a_second(false, false));
    }

    pub fn finish(mut self) -> Counts {
        for guest in &self.guests {
            let links =
                [self.network.uplink_stats(guest.node), self.network.downlink_stats(guest.node)];
            links.iter().for_each(|link| self.counts.add(Event::QueueDrop, link.overflowed));
        }
        self.counts
    }

    /// The site at which a guest has the whole level, and a session that the server knows.
    fn site_of(&self, guest: &Guest) -> Option<usize> {
        let server = guest.player.as_ref()?.synced_with()?;
        let is_well =
            guest.outage_ends_at.is_none() && guest.next_frame_at <= self.network.now() + TICK;
        let index = self.sites.iter().position(|site| {
            [site.node, site.downstream].iter().any(|&node| self.socket(node) == server)
        })?;
        self.sites[index].host.peer(guest.role.seat).filter(|_| is_well).map(|_| index)
    }

    fn has_no_dead_session(&self) -> bool {
        let sessions: usize = self.sites.iter().map(|it| it.host.seats_in_session().count()).sum();
        let players =
            self.guests.iter().filter(|it| matches!(it.habit, Habit::Resident | Habit::Visitor));
        sessions == players.count() + self.sites.len()
    }

    pub fn socket(&self, node: Node) -> SocketAddr {
        self.network.address(node).socket_addr().unwrap()
    }

    pub fn play_for_a_second(&mut self, is_busy: bool, is_stormy: bool) {
        for _ in 0..2 * TICK_RATE {
            self.network.advance(STEP);
            if is_stormy {
                self.maybe_mishap();
            }
            for index in [MAIN, ANNEX] {
                self.step_server(index, is_busy);
                self.step_relay(index);
            }
            self.demos.write();
            (0..self.guests.len()).for_each(|index| self.step_guest(index, is_busy, is_stormy));
        }
    }

    fn step_server(&mut self, index: usize, is_busy: bool) {
        let (now, site) = (self.network.now(), &mut self.sites[index]);
        if now < site.stalled_until {
            return;
        }
        self.network.receive(site.node, &mut site.host.server);
        site.host.listen(&mut self.rng, &mut self.ledgers[index], &mut self.counts);
        if now >= site.next_tick_at {
            site.next_tick_at = now + if now < site.slowdown.0 { site.slowdown.1 } else { TICK };
            site.host.tick(now, is_busy, &mut self.rng, &mut self.ledgers[index], &mut self.counts);
        }
        self.ledgers[index].connected = site.host.connected_seats();
        self.network.send(site.node, &mut site.host.server);
    }

    fn step_relay(&mut self, index: usize) {
        let (network, site) = (&mut self.network, &mut self.sites[index]);
        if site.relay.is_finished() {
            site.relay = new_relay(network.address(site.node), &mut self.rng);
        }
        network.receive(site.upstream, site.relay.upstream());
        network.receive(site.downstream, site.relay.downstream());
        site.relay.update(network.now());
        while let Some(event) = site.relay.poll_event() {
            if let RelayEvent::UpstreamLost(loss) = event {
                assert_eq!(index, ANNEX, "the main server's relay: {loss}");
                self.counts.note(Event::UpstreamLost);
            }
        }
        network.send(site.upstream, site.relay.upstream());
        network.send(site.downstream, site.relay.downstream());
    }

    fn step_guest(&mut self, index: usize, is_busy: bool, is_stormy: bool) {
        let home = self.socket(match self.guests[index].habit {
            Habit::Spectator(site) => self.sites[site].downstream,
            _ => self.sites[MAIN].node,
        });
        let Self { network, rng, counts, ledgers, .. } = self;
        let (now, guest) = (network.now(), &mut self.guests[index]);
        if guest.outage_ends_at.take_if(|end| now >= *end).is_some() {
            match is_stormy {
                true => links::spoil(network, guest.node, rng, counts),
                false => network.set_conditions(guest.node, links::good()),
            }
        }
        if now < guest.next_frame_at {
            return;
        }
        guest.next_frame_at = now + STEP * rng.u32(1..=2);

        let mut context = Context { now, is_busy, rng, counts, ledgers };
        if guest.connects_at.take_if(|at| now >= *at).is_some() {
            let role = Role { seed: context.rng.u64(..), ..guest.role };
            guest
                .player
                .get_or_insert_with(|| (guest.new_player)(role))
                .connect(home, &mut context);
        }
        let Some(player) = &mut guest.player else {
            return network.receive(guest.node, &mut links::ClosedPort);
        };
        network.receive(guest.node, &mut **player);
        let ending = player.frame(&mut context);
        network.send(guest.node, &mut **player);
        match (ending, guest.habit) {
            (None, _) => {}
            (Some(reason), Habit::Resident | Habit::Spectator(MAIN)) => {
                panic!("{:?} at {now:?}: {reason}", guest.role)
            }
            (Some(_), Habit::Crowd) => guest.player = None,
            (Some(_), _) => guest.connects_at = Some(now + ms(rng.u64(..5000))),
        }
    }
}
