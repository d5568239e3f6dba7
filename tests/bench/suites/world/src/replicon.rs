//! bevy_replicon on an ideal transport: one with no header, no time and no loss of what is reliable.
//!
//! Its components are the quantised bits, packed beforehand. It sends a changed component whole
//! and visits every component for every client, so one component is the fastest. Two are
//! smaller: what changes in most ticks, and the rest.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::backend::channels::{ClientChannel, ServerChannel};
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use sendtable::Time;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::game::{Route, Subject, TICK};
use crate::script::{PACKED_BYTES, Script, unpack};
use crate::world::Player;

/// The largest datagram that sendtable tries by default.
const MAX_MESSAGE_BYTES: usize = 1452;

type State = [u8; PACKED_BYTES];

/// A component that is a stretch of the packed state.
trait Part:
    Component<Mutability = bevy::ecs::component::Mutable> + PartialEq + Serialize + DeserializeOwned
{
    fn of(state: &State) -> Self;

    fn write(&self, state: &mut State);
}

macro_rules! part {
    ($name:ident, $start:expr, $end:expr) => {
        #[derive(Component, PartialEq, Serialize, Deserialize)]
        struct $name([u8; $end - $start]);

        impl Part for $name {
            fn of(state: &State) -> Self {
                Self(*state[$start..].first_chunk().unwrap())
            }

            fn write(&self, state: &mut State) {
                state[$start..$end].copy_from_slice(&self.0);
            }
        }
    };
}

const MOTION_BYTES: usize = 18;

part!(Whole, 0, PACKED_BYTES);
part!(Motion, 0, MOTION_BYTES);
part!(Status, MOTION_BYTES, PACKED_BYTES);

/// What is done with each kind of component.
struct PartFns {
    register: fn(&mut App),
    spawn: fn(&mut App, &[Entity], Script),
    read: fn(&World, Entity, &mut State),
    visit_all: fn(&mut World),
}

impl PartFns {
    fn of<P: Part>() -> Self {
        Self {
            register: |app| _ = app.replicate::<P>(),
            spawn: |app, entities, script| {
                app.add_systems(Update, advance::<P>);
                for (index, &entity) in entities.iter().enumerate() {
                    let state = &script.frames.packed[script.frame(index, 0)];
                    app.world_mut().entity_mut(entity).insert(P::of(state));
                }
            },
            read: |world, entity, state| world.get::<P>(entity).unwrap().write(state),
            visit_all: |world| {
                world.query::<&P>().iter(world).for_each(|it| _ = std::hint::black_box(it));
            },
        }
    }
}

/// The entity's place in the script.
#[derive(Component)]
struct Mover(usize);

#[derive(Resource)]
struct Progress {
    script: Script,
    step: usize,
}

fn advance<P: Part>(progress: Res<Progress>, mut movers: Query<(&Mover, &mut P)>) {
    let Progress { script, step } = *progress;
    for (mover, mut part) in &mut movers {
        part.set_if_neq(P::of(&script.frames.packed[script.frame(mover.0, step)]));
    }
}

pub struct Replicon {
    parts: Vec<PartFns>,
    server: App,
    entities: Vec<Entity>,
    /// The server's entity for each client, and the reverse.
    connections: Vec<Entity>,
    indices: EntityHashMap<usize>,
    clients: Vec<App>,
}

impl Replicon {
    pub fn whole(script: Script) -> Box<dyn Subject> {
        Box::new(Self::new(script, vec![PartFns::of::<Whole>()]))
    }

    pub fn split(script: Script) -> Box<dyn Subject> {
        Box::new(Self::new(script, vec![PartFns::of::<Motion>(), PartFns::of::<Status>()]))
    }

    fn new(script: Script, parts: Vec<PartFns>) -> Self {
        let plugins =
            || RepliconPlugins.set(RepliconSharedPlugin { auth_method: AuthMethod::None });
        let app = |plugins| {
            let mut app = App::new();
            app.add_plugins((TimePlugin, StatesPlugin, plugins));
            app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
            parts.iter().for_each(|part| (part.register)(&mut app));
            app.finish();
            app
        };

        let serving = plugins().set(ServerPlugin::new(PostUpdate));
        let mut server = app(serving.disable::<ClientPlugin>().disable::<ClientMessagePlugin>());
        server.insert_resource(Progress { script, step: 0 });
        let world = server.world_mut();
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let spawn = |index| match script.moves(index) {
            true => world.spawn((Replicated, Mover(index))).id(),
            false => world.spawn(Replicated).id(),
        };
        let entities: Vec<_> = script.entities().map(spawn).collect();
        let connect = |_| world.spawn(ConnectedClient { max_size: MAX_MESSAGE_BYTES }).id();
        let connections: Vec<_> = (0..script.case.clients).map(connect).collect();
        parts.iter().for_each(|part| (part.spawn)(&mut server, &entities, script));

        let client = |_| {
            let mut app = app(plugins().disable::<ServerPlugin>().disable::<ServerMessagePlugin>());
            app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
            app
        };
        let clients = connections.iter().map(client).collect();
        let indices = connections.iter().copied().zip(0..).collect();
        Self { parts, server, entities, connections, indices, clients }
    }
}

impl Subject for Replicon {
    /// It sends the whole world at once, and is steady when the acks flow.
    fn warm_up_ticks(&self) -> usize {
        40
    }

    fn collect(&mut self, now: Time, routes: &mut [Route]) {
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (route, &connection) in routes.iter_mut().zip(&self.connections) {
            while let Some(ack) = route.up.lossless.receive(now) {
                messages.insert_received(connection, ClientChannel::MutationAcks, ack);
            }
        }
    }

    fn serve(&mut self, _: Time, step: usize) {
        self.server.world_mut().resource_mut::<Progress>().step = step;
        self.server.update();
    }

    fn post(&mut self, now: Time, routes: &mut [Route]) {
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (connection, channel, message) in messages.drain_sent() {
            let way = &mut routes[self.indices[&connection]].down;
            let is_reliable = channel == usize::from(ServerChannel::Updates);
            if is_reliable { &mut way.lossless } else { &mut way.lossy }.send(now, &message);
        }
    }

    fn run_client(&mut self, now: Time, client: usize, route: &mut Route) {
        let app = &mut self.clients[client];
        let mut messages = app.world_mut().resource_mut::<ClientMessages>();
        while let Some(message) = route.down.lossless.receive(now) {
            messages.insert_received(ServerChannel::Updates, Bytes::from(message));
        }
        while let Some(message) = route.down.lossy.receive(now) {
            messages.insert_received(ServerChannel::Mutations, Bytes::from(message));
        }
        app.update();
        for (_, ack) in app.world_mut().resource_mut::<ClientMessages>().drain_sent() {
            route.up.lossless.send(now, &ack);
        }
    }

    /// It neither unpacks nor interpolates.
    fn draw(&mut self, _: Time, client: usize) {
        self.parts.iter().for_each(|part| (part.visit_all)(self.clients[client].world_mut()));
    }

    fn view(&mut self, client: usize) -> Vec<Player> {
        let world = self.clients[client].world();
        let copies = world.resource::<ServerEntityMap>().to_client();
        let read = |&copy| {
            let mut state = State::default();
            self.parts.iter().for_each(|part| (part.read)(world, copy, &mut state));
            unpack(&state)
        };
        self.entities.iter().filter_map(|entity| copies.get(entity)).map(read).collect()
    }

    fn server_heap_bytes(self: Box<Self>) -> usize {
        bench_heap::held_by(self.server)
    }
}
