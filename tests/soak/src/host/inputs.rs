//! What a server does with inputs: it moves pilots, spawns shots and checks rewinds.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::PeerId;

use super::{HISTORY_TICKS, Host};
use crate::client::v2::protocol::{Command, Pilot, Shot};
use crate::counts::{Counts, Event};
use crate::ledger::Ledger;
use crate::simulation::RELAY_SEAT;
use crate::witness::MAX_BLEND_TICKS;

/// The longest glide of the game's, and the longest gap that a display blends over.
const LOOK_BACK_TICKS: u64 = (super::play::MAX_GLIDE + MAX_BLEND_TICKS) as u64;

/// The updates of a larger family can exceed the small packets of a slow link.
const FAMILY_IN_A_PACKET: usize = 2;

impl Host {
    pub(super) fn take_inputs(&mut self, rng: &mut Rng, ledger: &Ledger, counts: &mut Counts) {
        let seats = Vec::from_iter(self.seats.keys().copied().filter(|&seat| seat != RELAY_SEAT));
        for seat in seats {
            let Some(peer) = self.peer(seat) else { continue };
            while let Some(next) = self.server.poll_input::<Command>(peer) {
                let session = self.sessions.get_mut(&peer).unwrap();
                assert_eq!(next.number, session.last_input + next.missed + 1, "seat {seat}");
                assert_eq!(u64::from(next.input.number), next.number, "seat {seat}");
                session.last_input = next.number;
                session.missed_inputs += next.missed;
                counts.note(Event::Input);
                counts.add(Event::MissedInput, next.missed);

                if next.input.fire && rng.u8(..5) > 0 {
                    let shot = Shot { input: next.input.number };
                    let id = self.server.spawn_for(peer, next.number, shot).unwrap();
                    self.shots.push_back((self.server.tick().0 + 10, id));
                }
                // An older display time has been moved up to the oldest that the server has.
                let tick = self.server.tick().0;
                if next.display_time + HISTORY_TICKS as f64 > tick as f64 {
                    let gap = std::mem::replace(&mut session.rewound_at, tick)..tick;
                    if gap.start + LOOK_BACK_TICKS < gap.end {
                        session.outage = gap;
                    }
                    self.check_rewind(peer, &next.input, ledger, counts);
                }
            }
            self.move_pilot(seat, peer);
        }
    }

    fn move_pilot(&mut self, seat: usize, peer: PeerId) {
        let session = &self.sessions[&peer];
        let pilot = Pilot { steps: session.last_input as f64, missed: session.missed_inputs };
        match &mut self.seats.get_mut(&seat).unwrap().pilot {
            Some(id) => self.server.set(*id, pilot).unwrap(),
            none => {
                let id = *none.insert(self.server.spawn(pilot).unwrap());
                self.server.set_owner(id, peer).unwrap();
                self.server.set_visible(id, peer, true).unwrap();
            }
        }
    }

    /// A rewind must equal the display, outside the cases that docs/features/prediction.md lists.
    fn check_rewind(&self, peer: PeerId, command: &Command, ledger: &Ledger, counts: &mut Counts) {
        let mut berths = self.berths.iter().flatten();
        let Some(berth) = berths.find(|it| u64::from(it.id) == command.target) else { return };
        let (session, tick) = (&self.sessions[&peer], self.server.tick().0);
        let since = u64::from(command.target_changed_at).saturating_sub(LOOK_BACK_TICKS);
        if since + HISTORY_TICKS <= tick || since < session.connected_at {
            return;
        }
        let rights = |tick| {
            let record = ledger.find(tick, berth.state.berth, command.target)?;
            let has = |seats: u32| seats >> session.seat & 1 == 1;
            let family = || ledger.family(tick, record.root);
            let is_large = family().count() > FAMILY_IN_A_PACKET || family().any(|it| it.is_large);
            (has(record.viewers) && !is_large).then_some((record.owner, record.team))
        };
        let now = rights(ledger.newest);
        // Members that left in an outage are sent with the family until their removal is acked.
        let has_large_backlog = || {
            let start =
                session.outage.start.saturating_sub(HISTORY_TICKS).max(session.connected_at);
            let families = (start..tick).filter(|&it| ledger.remembers(it)).filter_map(|tick| {
                Some(
                    ledger.family(tick, ledger.find(tick, berth.state.berth, command.target)?.root),
                )
            });
            let seen = families.flatten().filter(|it| it.viewers >> session.seat & 1 == 1);
            let members = BTreeMap::from_iter(seen.map(|it| (it.body.id, it.is_large)));
            members.len() > FAMILY_IN_A_PACKET || members.values().any(|&is_large| is_large)
        };
        if now.is_some()
            && (since..tick).all(|tick| rights(tick) == now)
            && !(since <= session.outage.end && has_large_backlog())
        {
            let rewound = self.server.rewind(peer, berth.id).map(|ship| ship.odometer);
            assert_eq!(
                rewound,
                Some(command.target_odometer),
                "seat {} in {tick}: {command:?}{}",
                session.seat,
                ledger.history(berth.state.berth, command.target, command.target_changed_at.into())
            );
            counts.note(Event::Rewind);
        }
    }
}
