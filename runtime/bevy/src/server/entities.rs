//! Keeps the server's entities the same as their components.

use bevy_ecs::prelude::*;
use sendtable::Protocol;

use crate::error::{Errors, Failing, NetError};
use crate::ids::Released;
use crate::{EntityMap, NetId, NetServer};

/// An observer, because Bevy forgets `RemovedComponents` after frames with no fixed step.
pub(super) fn release<E: Component>(removal: On<Remove, E>, mut commands: Commands) {
    commands.entity(removal.entity).try_remove::<NetId>();
}

/// Despawns in Bevy what the server no longer has, as after a change of level.
pub(super) fn despawn_gone<P: Protocol>(
    server: Option<Res<NetServer<P>>>,
    map: Res<EntityMap>,
    mut commands: Commands,
) {
    for (id, entity) in map.iter() {
        if !server.as_ref().is_some_and(|server| server.contains(id)) {
            commands.entity(entity).try_despawn();
        }
    }
}

pub(super) fn despawn_released<P: Protocol>(
    server: Option<ResMut<NetServer<P>>>,
    map: Res<EntityMap>,
    mut released: ResMut<Released>,
) {
    let released = released.0.drain(..);
    let Some(mut server) = server else { return };
    for id in released.filter(|&id| map.entity(id).is_none()) {
        // It fails only for one that has already gone, with its parent or its level.
        let _ = server.despawn(id);
    }
}

/// Exclusive, so that the system of another kind sees the ids that this one has given.
pub(super) fn spawn<E: sendtable::Entity + Component>(
    world: &mut World,
    new: &mut QueryState<(Entity, &E), Without<NetId>>,
    mut failing: Local<Failing>,
) {
    failing.begin_tick();
    if !world.contains_resource::<NetServer<E::Protocol>>() {
        return;
    }
    let new: Vec<_> = new.iter(world).map(|(entity, state)| (entity, state.clone())).collect();
    for (entity, state) in new {
        // An observer of an earlier `NetId` may have removed anything.
        let Some(mut server) = world.get_resource_mut::<NetServer<E::Protocol>>() else { return };
        match server.spawn(state) {
            Ok(id) => match world.get_entity_mut(entity) {
                Ok(mut entity) if entity.contains::<E>() => {
                    entity.insert(NetId(id.untyped()));
                }
                _ => world.resource_mut::<Released>().0.push(id.untyped()),
            },
            Err(error) if failing.insert(entity) => {
                world.write_message(NetError::Entity { entity, error }.logged());
            }
            Err(_) => {}
        }
    }
}

pub(super) fn change<E: sendtable::Entity + Component>(
    mut server: If<ResMut<NetServer<E::Protocol>>>,
    entities: Query<(Entity, &NetId, Ref<E>)>,
    mut failing: Local<Failing>,
    mut errors: Errors,
) {
    failing.begin_tick();
    for (entity, &NetId(id), state) in &entities {
        if !state.is_changed() && !failing.failed_last_tick(entity) {
            continue;
        }
        let result = match server.typed::<E>(id) {
            Some(id) => {
                server.set(id, E::clone(&state)).map_err(|error| NetError::Entity { entity, error })
            }
            None if server.contains(id) => Err(NetError::TwoKinds(entity)),
            None => Ok(()),
        };
        if let Err(error) = result
            && failing.insert(entity)
        {
            errors.report(error);
        }
    }
}
