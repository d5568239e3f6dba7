//! Keeps the server's families the same as Bevy's hierarchy.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use sendtable::{EntityId, Protocol};

use crate::error::{Errors, Failing, NetError};
use crate::{EntityMap, NetId, NetServer};

/// Bevy does not refuse a cycle of `ChildOf`, so the search for an ancestor needs an end.
const MAX_DEPTH: usize = 1024;

/// The parent that the plugin has attached each child to. The game's own calls are not among them.
#[derive(Default, Resource)]
pub(super) struct Links(BTreeMap<EntityId, EntityId>);

fn replicated_ancestor(
    entity: Entity,
    parents: &Query<&ChildOf>,
    map: &EntityMap,
) -> Option<EntityId> {
    parents.iter_ancestors(entity).take(MAX_DEPTH).find_map(|ancestor| map.id(ancestor))
}

/// Every old link goes before any new one is made, so that a parent and its child can swap places.
pub(super) fn detach<P: Protocol>(
    mut server: If<ResMut<NetServer<P>>>,
    parents: Query<&ChildOf>,
    map: Res<EntityMap>,
    mut links: ResMut<Links>,
    mut errors: Errors,
) {
    links.0.retain(|&child, &mut parent| {
        let Some(entity) = map.entity(child) else { return false };
        let holds = replicated_ancestor(entity, &parents, &map) == Some(parent);
        if !holds {
            errors.check(server.detach(child), |error| NetError::Entity { entity, error });
        }
        holds
    });
}

pub(super) fn attach<P: Protocol>(
    mut server: If<ResMut<NetServer<P>>>,
    children: Query<(Entity, &NetId), With<ChildOf>>,
    parents: Query<&ChildOf>,
    map: Res<EntityMap>,
    mut links: ResMut<Links>,
    mut failing: Local<Failing>,
    mut errors: Errors,
) {
    failing.begin_tick();
    for (entity, &NetId(child)) in &children {
        let Some(parent) = replicated_ancestor(entity, &parents, &map) else { continue };
        if links.0.get(&child) == Some(&parent) {
            continue;
        }
        match server.attach(child, parent) {
            Ok(()) => {
                links.0.insert(child, parent);
            }
            Err(error) if failing.insert(entity) => {
                errors.report(NetError::Entity { entity, error });
            }
            Err(_) => {}
        }
    }
}
