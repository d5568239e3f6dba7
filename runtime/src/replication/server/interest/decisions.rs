//! Whether a peer or a group sees an entity, and which of its fields.
//!
//! A family is decided as a whole, by its root's settings. A peer's own setting comes first, then
//! those of its groups, of which a hiding one wins, and then the entity's [`Visibility`].

use sendtable_schema::{Audience, Visibility};

use super::{Closeness, Group, Outlook, Seat, locate, nearby_point};
use crate::replication::server::Common;
use crate::replication::server::kinds::Point;
use crate::replication::server::store::StoredEntity;
use crate::replication::{EntitySlot, Exposure, GroupId, PeerSlot};

impl Common {
    /// How close a family is to a peer that sees it. Distances are those of the last ended tick.
    #[inline]
    pub(in crate::replication::server) fn closeness(
        &self,
        peer: PeerSlot,
        seat: &Seat,
        members: &[EntitySlot],
    ) -> Option<Closeness> {
        let root = self.store.entity(members[0])?;
        let of_groups = root.group_settings.iter().filter(|(group, _)| seat.groups.contains(group));
        let setting = seat.setting(members[0]).or_else(|| of_groups.map(|&(_, it)| it).min());
        let is_own = |&member: &EntitySlot| {
            self.store
                .entity(member)
                .is_some_and(|it| it.owner == Some(peer) || seat.is_on_team(it))
        };
        match (setting, root.visibility) {
            (Some(true), _) | (None, Visibility::All) => Some(Closeness::Near),
            (None, Visibility::Nearby) if members.iter().any(is_own) => Some(Closeness::Near),
            (None, Visibility::Nearby) if !self.interest.vacated.contains(members[0]) => {
                let outlooks = self.interest.outlooks_of(seat);
                outlooks.filter_map(|outlook| outlook.views.closeness(members[0])).max()
            }
            _ => None,
        }
    }

    /// Which of an entity's fields a peer gets.
    #[inline]
    pub(in crate::replication::server) fn audience(
        &self,
        peer: PeerSlot,
        seat: &Seat,
        entity: &StoredEntity,
    ) -> Audience {
        if entity.owner == Some(peer) {
            Audience::Owner
        } else if seat.is_on_team(entity) {
            Audience::Team
        } else {
            Audience::Others
        }
    }

    /// Whether a peer is to see an entity, by the settings as they are now.
    pub(in crate::replication::server) fn is_visible(
        &self,
        slot: EntitySlot,
        peer: PeerSlot,
    ) -> bool {
        let (Some(seat), members) = (self.interest.seat(peer), self.store.relatives(&slot)) else {
            return false;
        };
        self.closeness(peer, seat, members).is_some()
            || self.newcomer(members[0]).is_some_and(|(root, point)| {
                let is_hidden = |&(group, _): &(GroupId, bool)| seat.groups.contains(&group);
                seat.setting(members[0]).is_none()
                    && !root.group_settings.iter().any(is_hidden)
                    && self.interest.outlooks_of(seat).any(|outlook| self.reaches(outlook, point))
            })
    }

    /// Which groups see an entity, as a member with no settings of its own would.
    pub(in crate::replication::server) fn exposure(
        &self,
        slot: EntitySlot,
        exposure: &mut Exposure,
    ) {
        let members = self.store.relatives(&slot);
        let (Some(entity), Some(root)) = (self.store.entity(slot), self.store.entity(members[0]))
        else {
            return;
        };
        (exposure.is_public, exposure.team) = (root.visibility == Visibility::All, entity.team);
        exposure.exceptions.clear();
        if root.visibility == Visibility::Nearby {
            let teams = members.iter().filter_map(|&member| self.store.entity(member)?.team);
            let newcomer = self.newcomer(members[0]);
            let is_known = !self.interest.vacated.contains(members[0]);
            let watching = self.interest.groups.iter().filter(|(_, Group { outlook, .. })| {
                is_known && outlook.views.closeness(members[0]).is_some()
                    || newcomer.is_some_and(|(_, point)| self.reaches(outlook, point))
            });
            exposure.exceptions.extend(teams.chain(watching.map(|(&group, _)| group)));
        }
        for &(group, is_shown) in &root.group_settings {
            exposure.exceptions.retain(|&it| it != group);
            exposure.exceptions.extend((is_shown != exposure.is_public).then_some(group));
        }
        exposure.exceptions.sort_unstable();
        exposure.exceptions.dedup();
    }

    /// A root and its place, if views will first look for it when this tick ends.
    fn newcomer(&self, root: EntitySlot) -> Option<(&StoredEntity, Point)> {
        let entity =
            self.store.entity(root).filter(|_| self.interest.space.point(root).is_none())?;
        Some((entity, nearby_point(Some(entity), &self.kinds)?))
    }

    fn reaches(&self, outlook: &Outlook, point: Point) -> bool {
        outlook.views.reach(point, |origin| locate(origin, &self.store, &self.kinds).flatten())
    }
}
