//! What goes wrong during a storm.

use sendtable::Redirect;

use crate::counts::Event;
use crate::host::Host;
use crate::simulation::{ANNEX, Habit, MAIN, Soak, TICK};
use crate::{TICK_RATE, links, ms};

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Leave,
    Kick,
    Crash,
    Redirect,
    Outage,
    NewLink,
    NewPort,
    NewAddress,
    ClientPause,
    ClientHitch,
    RelayLink,
    ServerPause,
    ServerStall,
    ServerSlowdown,
    Level,
}

/// Mishaps are dealt from this, shuffled, so that even a short run has them all.
const DECK: [(Mishap, usize); 15] = [
    (Mishap::Leave, 3),
    (Mishap::Kick, 1),
    (Mishap::Crash, 2),
    (Mishap::Redirect, 4),
    (Mishap::Outage, 8),
    (Mishap::NewLink, 6),
    (Mishap::NewPort, 3),
    (Mishap::NewAddress, 3),
    (Mishap::ClientPause, 4),
    (Mishap::ClientHitch, 12),
    (Mishap::RelayLink, 2),
    (Mishap::ServerPause, 2),
    (Mishap::ServerStall, 2),
    (Mishap::ServerSlowdown, 2),
    (Mishap::Level, 2),
];

impl Soak {
    /// Plays this second of a round.
    pub fn storm(&mut self, second: u32) {
        let now = self.network.now();
        let crowd = self.guests.iter_mut().filter(|guest| guest.habit == Habit::Crowd);
        match second {
            0 => {
                for guest in self.guests.iter().filter(|guest| guest.habit != Habit::Crowd) {
                    links::spoil(&mut self.network, guest.node, &mut self.rng, &mut self.counts);
                }
            }
            5 => crowd.for_each(|guest| guest.connects_at = Some(now)),
            9 => crowd.filter_map(|guest| guest.player.as_mut()).for_each(|player| player.leave()),
            20 => self.demos.start_clip(&mut self.sites[MAIN].host),
            30 => self.demos.check_clip(&self.ledgers[MAIN], &mut self.counts),
            40 => {
                let host = &mut self.sites[ANNEX].host;
                *host = Host::new(host.number + 1, 1, &mut self.rng, &mut self.ledgers[ANNEX]);
                self.counts.note(Event::Restart);
            }
            _ => {}
        }
        self.play_for_a_second(true, true);
    }

    /// One step in a second has one, on average.
    pub fn maybe_mishap(&mut self) {
        if self.rng.u32(..2 * TICK_RATE) > 0 {
            return;
        }
        if self.deck.is_empty() {
            self.deck.extend(DECK.iter().flat_map(|&(it, times)| std::iter::repeat_n(it, times)));
            self.rng.shuffle(&mut self.deck);
        }
        let mishap = self.deck.pop().unwrap();
        self.befall_a_server(mishap);
        self.befall_a_guest(mishap);
    }

    fn befall_a_server(&mut self, mishap: Mishap) {
        let (now, rng) = (self.network.now(), &mut self.rng);
        let index = [MAIN, MAIN, ANNEX][rng.usize(..3)];
        let (site, end) = (&mut self.sites[index], now + ms(rng.u64(100..3000)));
        let event = match mishap {
            Mishap::RelayLink => {
                return links::spoil(&mut self.network, site.upstream, rng, &mut self.counts);
            }
            Mishap::ServerPause => {
                site.next_tick_at = end;
                Event::ServerPause
            }
            Mishap::ServerStall => {
                site.stalled_until = end;
                Event::ServerStall
            }
            Mishap::ServerSlowdown => {
                site.slowdown = (end + ms(2000), TICK * rng.u32(3..6) / 2);
                Event::ServerSlowdown
            }
            Mishap::Level => {
                site.host.change_level(&mut self.ledgers[index]);
                Event::Level
            }
            _ => return,
        };
        self.counts.note(event);
    }

    fn befall_a_guest(&mut self, mishap: Mishap) {
        let addresses = self.sites.each_ref().map(|site| self.network.address(site.node));
        let (now, rng) = (self.network.now(), &mut self.rng);
        let guests = self.guests.iter_mut().filter(|guest| match mishap {
            _ if guest.habit == Habit::Crowd => false,
            Mishap::Leave | Mishap::Kick | Mishap::Crash | Mishap::Redirect => {
                guest.habit == Habit::Visitor && guest.connects_at.is_none()
            }
            Mishap::Outage | Mishap::ClientPause => now >= guest.is_rested_at,
            Mishap::NewLink => guest.outage_ends_at.is_none(),
            _ => true,
        });
        let Some(guest) = rng.choice(Vec::from_iter(guests)) else { return };
        let seat = guest.role.seat;
        let hosts = self.sites.iter_mut().map(|site| &mut site.host).enumerate();
        let sessions = hosts.filter_map(|(index, host)| Some((index, host.peer(seat)?, host)));
        // Only a visitor may be away for longer than the timeout of 20 s.
        let absence = ms(rng.u64(100..if guest.habit == Habit::Visitor { 25_000 } else { 8000 }));
        match mishap {
            Mishap::Leave => guest.player.iter_mut().for_each(|player| player.leave()),
            Mishap::Kick => sessions.for_each(|(_, peer, host)| {
                host.server.disconnect(peer, "kicked");
                self.counts.note(Event::Kick);
            }),
            // The server hears nothing, and the next client gets the same port.
            Mishap::Crash => {
                (guest.player, guest.connects_at) = (None, Some(now + absence));
                self.counts.note(Event::Crash);
            }
            Mishap::Redirect => sessions.for_each(|(index, peer, host)| {
                let to = Redirect::to(addresses[1 - index]).with_credential([seat as u8]).unwrap();
                host.server.redirect(peer, &to.with_server_key(host.server.public_key().unwrap()));
            }),
            Mishap::Outage => {
                links::cut(&mut self.network, guest.node, rng);
                guest.outage_ends_at = Some(now + absence);
                guest.is_rested_at = now + absence + ms(10_000);
                self.counts.note(Event::Outage);
            }
            Mishap::NewLink => links::spoil(&mut self.network, guest.node, rng, &mut self.counts),
            Mishap::NewPort => self.network.change_port(guest.node),
            Mishap::NewAddress => {
                self.network.change_address(guest.node, links::address_for(seat, rng))
            }
            Mishap::ClientPause => {
                guest.next_frame_at = now + absence;
                guest.is_rested_at = now + absence + ms(10_000);
                self.counts.note(Event::ClientPause);
            }
            Mishap::ClientHitch => {
                guest.next_frame_at = guest.next_frame_at.max(now + ms(rng.u64(75..500)));
                self.counts.note(Event::ClientHitch);
            }
            _ => {}
        }
    }
}
