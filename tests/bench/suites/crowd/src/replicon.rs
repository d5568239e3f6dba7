//! bevy_replicon with its own visibility, on links that lose nothing and with no transport.
//!
//! It has no notion of distance. Who gains and loses sight of what is worked out before the timing
//! starts, so it pays only for being told.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::backend::channels::ClientChannel;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use sendtable::Time;
use serde::{Deserialize, Serialize};

use crate::crowd::Walker;
use crate::game::{Route, Subject};
use crate::script::{OUTER_RADIUS, RADIUS, Script, TICK, distance};

/// The 52 bits of a state.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Packed([u8; 7]);

impl Packed {
    fn of(Walker { position, heading, health }: &Walker) -> Self {
        let [x, y] = position.map(|it| (it * 32.0) as u64);
        let bits = x | y << 17 | u64::from(*heading) << 34 | u64::from(*health) << 44;
        Self(*bits.to_le_bytes().first_chunk().unwrap())
    }

    fn state(self) -> Walker {
        let bits = self.0.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Walker {
            position: [0, 17].map(|at| (bits >> at & 0x1_ffff) as f32 / 32.0),
            heading: (bits >> 34 & 0x3ff) as u16,
            health: (bits >> 44) as u8,
        }
    }
}

/// One tick's work for the server's systems.
#[derive(Resource)]
struct Orders {
    bit: FilterBit,
    moves: Vec<(Entity, Packed)>,
    /// Each a connection, an entity, and whether that sees this from now on.
    sightings: Vec<(Entity, Entity, bool)>,
}

fn obey(
    orders: Res<Orders>,
    mut walkers: Query<&mut Packed>,
    mut peers: Query<&mut ClientVisibility>,
) {
    for &(entity, state) in &orders.moves {
        *walkers.get_mut(entity).unwrap() = state;
    }
    for &(connection, entity, is_visible) in &orders.sightings {
        peers.get_mut(connection).unwrap().set(entity, orders.bit, is_visible);
    }
}

struct Remote {
    app: App,
    route: Route,
    connection: Entity,
    /// By entity.
    sees: Vec<bool>,
}

pub struct Replicon {
    script: Rc<Script>,
    server: App,
    entities: Vec<Entity>,
    remotes: Vec<Remote>,
}

fn app(plugins: bevy::app::PluginGroupBuilder) -> App {
    let mut app = App::new();
    let plugins = plugins.set(RepliconSharedPlugin { auth_method: AuthMethod::None });
    app.add_plugins((TimePlugin, StatesPlugin, plugins));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK)).replicate::<Packed>().finish();
    app
}

impl Replicon {
    pub fn start(script: Rc<Script>) -> Box<dyn Subject> {
        let serving = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
        let mut server = app(serving.disable::<ClientPlugin>().disable::<ClientMessagePlugin>());
        let world = server.add_systems(Update, obey).world_mut();
        let bit = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        world.insert_resource(Orders { bit, moves: Vec::new(), sightings: Vec::new() });
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let spawn = |state| world.spawn((Replicated, Packed::of(&state))).id();
        let entities: Vec<_> = script.states(0).into_iter().map(spawn).collect();
        let remote = |peer| {
            let plugins = RepliconPlugins.build().disable::<ServerPlugin>();
            let mut app = app(plugins.disable::<ServerMessagePlugin>());
            app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
            let connection = world.spawn(ConnectedClient { max_size: 1452 }).id();
            Remote {
                app,
                route: Route::new(peer, 0.0),
                connection,
                sees: vec![true; entities.len()],
            }
        };
        let remotes = (0..script.case.peers).map(remote).collect();
        Box::new(Self { script, server, entities, remotes })
    }

    fn give_orders(&mut self, step: usize) {
        let (states, mut orders) =
            (self.script.states(step), self.server.world_mut().resource_mut::<Orders>());
        let moves =
            self.script.movers.iter().map(|&it| (self.entities[it], Packed::of(&states[it])));
        (orders.moves, orders.sightings) = (moves.collect(), Vec::new());
        for (peer, remote) in self.remotes.iter_mut().enumerate() {
            let eye = &states[self.script.avatar(peer)];
            for ((state, sees), &entity) in states.iter().zip(&mut remote.sees).zip(&self.entities)
            {
                let reach = if *sees && step > 1 { OUTER_RADIUS } else { RADIUS };
                if std::mem::replace(sees, distance(eye, state) <= reach) != *sees {
                    orders.sightings.push((remote.connection, entity, *sees));
                }
            }
        }
    }
}

impl Subject for Replicon {
    fn tick(&mut self, now: Time, step: usize) -> Duration {
        self.give_orders(step);
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for Remote { route, connection, .. } in &mut self.remotes {
            while let Some(ack) = route.up.receive(now) {
                messages.insert_received(*connection, ClientChannel::MutationAcks, ack);
            }
        }

        let start = Instant::now();
        self.server.update();
        let time = start.elapsed();

        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (connection, channel, message) in messages.drain_sent() {
            let remote = self.remotes.iter_mut().find(|it| it.connection == connection).unwrap();
            remote.route.down.send(now, &[&[channel as u8], &message[..]].concat());
        }
        for Remote { app, route, .. } in &mut self.remotes {
            let mut messages = app.world_mut().resource_mut::<ClientMessages>();
            while let Some(message) = route.down.receive(now) {
                messages.insert_received(usize::from(message[0]), Bytes::from(message).slice(1..));
            }
            app.update();
            for (_, ack) in app.world_mut().resource_mut::<ClientMessages>().drain_sent() {
                route.up.send(now, &ack);
            }
        }
        time
    }

    fn view(&self, peer: usize) -> HashMap<usize, Walker> {
        let world = self.remotes[peer].app.world();
        let copies = world.resource::<ServerEntityMap>().to_client();
        let held =
            |(index, entity)| Some((index, world.get::<Packed>(*copies.get(entity)?)?.state()));
        self.entities.iter().enumerate().filter_map(held).collect()
    }

    fn sent_wire_bytes(&self) -> u64 {
        self.remotes.iter().map(|remote| remote.route.down.stats().sent_wire_bytes()).sum()
    }

    fn server_heap_bytes(self: Box<Self>) -> usize {
        bench_heap::held_by(self.server)
    }
}
