//! Keeps a Bevy entity for each entity on display.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use sendtable::Input;

use crate::{EntityMap, NetClient, NetId};

/// On a client: marks the entities that it owns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Component)]
pub struct Owned;

/// Present if the owned entities of kind `E` are predicted.
#[derive(Resource)]
pub(super) struct Predicted<E: sendtable::Entity>(pub PhantomData<E>);

/// The entities that are on display in this frame.
#[derive(Default, Resource)]
pub(super) struct Shown(EntityHashSet);

pub(super) fn begin_frame(mut shown: ResMut<Shown>) {
    shown.0.clear();
}

pub(super) fn show<E>(
    client: If<Res<NetClient<E::Protocol>>>,
    predicted: Option<Res<Predicted<E>>>,
    map: Res<EntityMap>,
    mut entities: Query<(&mut E, Has<Owned>)>,
    mut shown: ResMut<Shown>,
    mut commands: Commands,
) where
    E: sendtable::Entity + Component<Mutability = Mutable> + PartialEq,
{
    client.for_each_interpolated(|id, state: &E| {
        let is_owned = client.owns(id);
        let entity = map.entity(id).unwrap_or_else(|| commands.spawn_empty().id());
        shown.0.insert(entity);
        let Ok((mut component, was_owned)) = entities.get_mut(entity) else {
            // One bundle, so that an observer of any part finds the others.
            let bundle = (NetId(id.untyped()), state.clone());
            if is_owned {
                commands.entity(entity).try_insert((bundle, Owned));
            } else {
                commands.entity(entity).try_insert(bundle);
            }
            return;
        };
        if is_owned && !was_owned {
            commands.entity(entity).try_insert(Owned);
        } else if was_owned && !is_owned {
            commands.entity(entity).try_remove::<Owned>();
        }
        if !(is_owned && predicted.is_some()) && *component != *state {
            E::clone_from(&mut component, state);
        }
    });
}

pub(super) fn predict<E, I>(step: fn(&mut E, &I)) -> ScheduleConfigs<ScheduleSystem>
where
    E: sendtable::Entity + Component<Mutability = Mutable> + PartialEq,
    I: Input<Protocol = E::Protocol>,
{
    let system = move |client: If<Res<NetClient<E::Protocol>>>,
                       mut owned: Query<(&NetId, &mut E), With<Owned>>| {
        for (&NetId(id), mut component) in &mut owned {
            if let Some(state) = client.typed(id).and_then(|id| client.predict_blended(id, step)) {
                component.set_if_neq(state);
            }
        }
    };
    system.into_configs()
}

pub(super) fn despawn(map: Res<EntityMap>, shown: Res<Shown>, mut commands: Commands) {
    for (_, entity) in map.iter().filter(|(_, entity)| !shown.0.contains(entity)) {
        commands.entity(entity).try_despawn();
    }
}
