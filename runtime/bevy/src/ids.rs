//! Which Bevy entity is which replicated entity.

use std::collections::BTreeMap;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use sendtable::EntityId;

use crate::NetError;

/// A replicated entity's id, which is the same on the server and on every client.
///
/// The plugins insert it: the server's in [`Replicate`](crate::ServerSystems::Replicate). A server
/// that needs the id sooner calls [`spawn`](sendtable::Server::spawn) or
/// [`spawn_for`](sendtable::Server::spawn_for) itself, and inserts this beside the component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Component)]
#[component(immutable, clone_behavior = Ignore, on_insert = link, on_discard = unlink)]
pub struct NetId(pub EntityId);

/// Finds the Bevy entity for an id, such as a `ref` in a message, and the reverse.
#[derive(Debug, Default, Resource)]
pub struct EntityMap {
    /// Sorted, so that a game with a seed despawns in the same order in every run.
    entities: BTreeMap<EntityId, Entity>,
    ids: EntityHashMap<EntityId>,
}

impl EntityMap {
    /// The entity with this [`NetId`].
    pub fn entity(&self, id: impl Into<EntityId>) -> Option<Entity> {
        self.entities.get(&id.into()).copied()
    }

    /// An entity's [`NetId`].
    pub fn id(&self, entity: Entity) -> Option<EntityId> {
        self.ids.get(&entity).copied()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (EntityId, Entity)> {
        self.entities.iter().map(|(&id, &entity)| (id, entity))
    }
}

/// The ids that have lost their Bevy entity. Only a server has this.
#[derive(Default, Resource)]
pub(crate) struct Released(pub Vec<EntityId>);

fn link(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(&NetId(id)) = world.get(entity) else { return };
    let Some(mut map) = world.get_resource_mut::<EntityMap>() else { return };
    if *map.entities.entry(id).or_insert(entity) == entity {
        map.ids.insert(entity, id);
    } else {
        world.write_message(NetError::DuplicateId(entity).logged());
        world.commands().entity(entity).try_remove::<NetId>();
    }
}

fn unlink(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(mut map) = world.get_resource_mut::<EntityMap>() else { return };
    let Some(id) = map.ids.remove(&entity) else { return };
    map.entities.remove(&id);
    if let Some(mut released) = world.get_resource_mut::<Released>() {
        released.0.push(id);
    }
}
