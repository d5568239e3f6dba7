//! Keeps the server's owners the same as the `Owner` components.

use bevy_ecs::prelude::*;
use sendtable::{PeerId, Protocol};

use crate::error::{Errors, NetError};
use crate::{EntityMap, NetId, NetServer};

/// On the server: the peer that gets an entity's `to = "owner"` fields, and can predict it.
///
/// The component stays when that peer leaves, so that the game can find what it had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Component)]
pub struct Owner(pub PeerId);

/// The replicated entities that have lost their `Owner` since the last tick.
#[derive(Default, Resource)]
pub(super) struct Disowned(Vec<Entity>);

pub(super) fn note_removal(
    removal: On<Remove, Owner>,
    map: Res<EntityMap>,
    mut disowned: ResMut<Disowned>,
) {
    if map.id(removal.entity).is_some() {
        disowned.0.push(removal.entity);
    }
}

type OwnerOrIdChanged = Or<(Changed<Owner>, Changed<NetId>)>;

pub(super) fn update<P: Protocol>(
    mut server: If<ResMut<NetServer<P>>>,
    owned: Query<(Entity, &NetId, &Owner), OwnerOrIdChanged>,
    unowned: Query<&NetId, Without<Owner>>,
    mut disowned: ResMut<Disowned>,
    mut errors: Errors,
) {
    let lost = disowned.0.drain(..);
    let lost = lost.filter_map(|entity| Some((entity, unowned.get(entity).ok()?.0, None)));
    let given = owned.iter().map(|(entity, id, owner)| (entity, id.0, Some(owner.0)));
    for (entity, id, owner) in lost.chain(given) {
        errors.check(server.set_owner(id, owner), |error| NetError::Entity { entity, error });
    }
}
