//! Who may see what, worked out from the game's own copy of the settings by the rules in
//! docs/features/interest.md.

use sendtable::Visibility;

use super::{Berth, Host};
use crate::client::v2::body;
use crate::counts::{Counts, Event};
use crate::ledger::{Record, Row, Seats};

pub const VIEW_RADIUS: f32 = 80.0;

/// A ship leaves a view a tenth further out than it enters. The rest allows for rounding.
const OUTER_RADIUS: f32 = VIEW_RADIUS * 1.1 + 0.01;
const INNER_RADIUS: f32 = VIEW_RADIUS - 0.01;

impl Host {
    pub(super) fn berth(&self, index: usize) -> &Berth {
        self.berths[index].as_ref().unwrap()
    }

    pub(super) fn berth_mut(&mut self, index: usize) -> &mut Berth {
        self.berths[index].as_mut().unwrap()
    }

    /// A ship, its parent and so on.
    pub(super) fn ancestry(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.berth(index).parent)
    }

    pub(super) fn root(&self, index: usize) -> usize {
        self.ancestry(index).last().unwrap()
    }

    pub(super) fn members(&self, team: Option<usize>) -> Seats {
        let members = self.seats.iter().filter(|(_, seat)| team.is_some() && seat.team == team);
        members.map(|(index, _)| 1 << index).sum()
    }

    /// The row of the tick that has just ended. Panics if the server's `is_visible` disagrees.
    pub(super) fn survey(&self, counts: &mut Counts) -> Row {
        let peers = Vec::from_iter(self.seats.keys().filter_map(|&it| Some((it, self.peer(it)?))));
        std::array::from_fn(|index| {
            let (berth, root) = (self.berths.get(index)?.as_ref()?, self.root(index));
            let [by_right, required, allowed] =
                [-1.0, INNER_RADIUS, OUTER_RADIUS].map(|radius| self.audience(root, radius));
            let mut viewers = 0;
            for &(seat, peer) in &peers {
                let is_visible = self.server.is_visible(berth.id, peer);
                let bound = if is_visible { allowed } else { required };
                assert_eq!(is_visible, bound >> seat & 1 == 1, "{:?} for seat {seat}", berth.state);
                viewers |= Seats::from(is_visible) << seat;
            }
            counts.add(Event::SeenByDistance, (viewers & !by_right).count_ones());
            Some(Record {
                body: body(berth.id, &berth.state),
                last_state: None,
                root: root as u8,
                allowed,
                viewers,
                owner: berth.owner.map_or(0, |seat| 1 << seat),
                team: self.members(berth.team),
                lag: self.berth(root).lag,
                is_large: !berth.state.log.is_empty(),
            })
        })
    }

    /// Who sees a family, if views reach as far as `radius`.
    fn audience(&self, root: usize, radius: f32) -> Seats {
        let berth = self.berth(root);
        let by_default = match berth.visibility {
            Visibility::All => Seats::MAX,
            Visibility::Nearby => self.near(root, radius),
            _ => 0,
        };
        let teams_with = |answer| -> Seats {
            let teams = berth.for_team.iter().enumerate().filter(|it| *it.1 == Some(answer));
            teams.map(|(team, _)| self.members(Some(team))).sum()
        };
        let by_team = (by_default | teams_with(true)) & !teams_with(false);
        (by_team | berth.shown_to) & !berth.hidden_from
    }

    fn near(&self, root: usize, radius: f32) -> Seats {
        let [x, y] = self.berth(root).state.position;
        let reaches = |from: [f32; 2]| (from[0] - x).hypot(from[1] - y) <= radius;
        let mut seats = 0;
        for (index, member) in self.berths.iter().enumerate() {
            if let Some(member) = member.as_ref().filter(|_| self.root(index) == root) {
                seats |= member.owner.map_or(0, |seat| 1 << seat) | self.members(member.team);
            }
        }
        for (index, team) in self.teams.iter().enumerate() {
            if team
                .view
                .is_some_and(|(_, from)| reaches(self.berth(self.root(from)).state.position))
            {
                seats |= self.members(Some(index));
            }
        }
        for (index, seat) in &self.seats {
            seats |= Seats::from(seat.view.is_some_and(|(_, from)| reaches(from))) << index;
        }
        seats
    }
}
