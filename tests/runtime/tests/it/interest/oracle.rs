//! Who is to see what, worked out the slow way from the manual's rules.

use std::collections::{BTreeMap, BTreeSet};

use sendtable::{EntityId, GroupId, ViewId, Visibility};

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Ship(Ship),
    Turret(Turret),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    Player(usize),
    Group(GroupId),
}

#[derive(Clone, Debug)]
pub struct Held {
    pub state: State,
    pub owner: Option<Party>,
    pub team: Option<Party>,
    pub parent: Option<EntityId>,
    pub visibility: Visibility,
    pub settings: BTreeMap<Party, bool>,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Entity(EntityId),
    Point([f32; 2]),
}

#[derive(Clone, Debug, Default)]
pub struct World {
    pub entities: BTreeMap<EntityId, Held>,
    pub members: BTreeSet<(GroupId, usize)>,
    pub views: BTreeMap<ViewId, (Party, Origin, f32)>,
    in_sight: BTreeSet<(Party, EntityId)>,
}

impl World {
    pub fn ancestors(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        std::iter::successors(Some(id), |id| self.entities[id].parent)
    }

    pub fn root(&self, id: EntityId) -> EntityId {
        self.ancestors(id).last().unwrap()
    }

    pub fn subtree(&self, top: EntityId) -> Vec<EntityId> {
        self.entities.keys().copied().filter(|&id| self.ancestors(id).any(|it| it == top)).collect()
    }

    pub fn position(&self, id: EntityId) -> Option<[f32; 2]> {
        match &self.entities[&self.root(id)].state {
            State::Ship(ship) => Some(ship.position),
            State::Turret(_) => None,
        }
    }

    pub fn forget(&mut self, party: Party) {
        self.views.retain(|_, view| view.0 != party);
        self.in_sight.retain(|it| it.0 != party);
        self.members.retain(|it| ![Party::Group(it.0), Party::Player(it.1)].contains(&party));
        for held in self.entities.values_mut() {
            held.settings.remove(&party);
            held.owner.take_if(|it| *it == party);
            held.team.take_if(|it| *it == party);
        }
    }

    pub fn end_tick(&mut self) {
        let Self { views, entities, .. } = self;
        views
            .retain(|_, view| !matches!(view.1, Origin::Entity(id) if !entities.contains_key(&id)));
        let mut in_sight = BTreeSet::new();
        for &(party, origin, radius) in self.views.values() {
            let centre = match origin {
                Origin::Entity(id) => self.position(id),
                Origin::Point(point) => Some(point),
            };
            for (&id, held) in &self.entities {
                if let (Some([x, y]), State::Ship(ship)) = (centre, &held.state)
                    && (held.parent, held.visibility) == (None, Visibility::Nearby)
                {
                    let reach = if self.in_sight.contains(&(party, id)) { 1.1 } else { 1.0 };
                    let distance = (x - ship.position[0]).hypot(y - ship.position[1]);
                    in_sight.extend((distance <= reach * radius).then_some((party, id)));
                }
            }
        }
        self.in_sight = in_sight;
    }

    /// A party itself, and then its groups.
    fn parties(&self, party: Party) -> Vec<Party> {
        let groups = self.members.iter().filter(|it| Party::Player(it.1) == party);
        std::iter::once(party).chain(groups.map(|it| Party::Group(it.0))).collect()
    }

    pub fn is_visible(&self, id: EntityId, party: Party) -> bool {
        let (root, parties) = (self.root(id), self.parties(party));
        let Held { settings, visibility, .. } = &self.entities[&root];
        let of_groups = parties[1..].iter().filter_map(|it| settings.get(it)).min();
        let has_stake = |member: &EntityId| {
            let Held { owner, team, .. } = &self.entities[member];
            owner.iter().chain(team).any(|it| parties.contains(it))
        };
        settings.get(&party).or(of_groups).copied().unwrap_or_else(|| match visibility {
            Visibility::All => true,
            Visibility::Nearby => {
                parties.iter().any(|&it| self.in_sight.contains(&(it, root)))
                    || self.subtree(root).iter().any(has_stake)
            }
            _ => false,
        })
    }

    /// An entity without the fields that are not for a party.
    pub fn state_for(&self, id: EntityId, party: Party) -> State {
        let held = &self.entities[&id];
        let is_owner = held.owner == Some(party);
        let is_ally = is_owner || held.team.is_some_and(|it| self.parties(party).contains(&it));
        match held.state.clone() {
            State::Ship(it) => State::Ship(Ship {
                orders: if is_ally { it.orders } else { 0 },
                code: if is_owner { it.code } else { 0 },
                ..it
            }),
            State::Turret(it) => {
                State::Turret(Turret { ammo: if is_ally { it.ammo } else { 0 }, ..it })
            }
        }
    }

    pub fn seen_by(&self, party: Party) -> BTreeMap<EntityId, State> {
        let visible = self.entities.keys().filter(|&&id| self.is_visible(id, party));
        visible.map(|&id| (id, self.state_for(id, party))).collect()
    }
}
