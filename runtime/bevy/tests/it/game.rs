//! The protocol and the two `App`s that every test uses.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use sendtable::sim::{Conditions, Impaired};
use sendtable::{ClientConfig, EntityId, InProcess, PeerId, ServerConfig};
use sendtable_bevy::*;

sendtable::protocol! {
    pub protocol Space { max_entities = 8 }
    channel Events { delivery = "ordered" }
    message Say { from = "both", channel = Events }
    message Hit { from = "server", channel = Events, timing = "display" }
    entity Ship;
    entity Turret;
    input Steer;
}

#[derive(Clone, Debug, PartialEq, sendtable::Wire)]
pub struct Say {
    #[sendtable(max = 1000)]
    pub number: u16,
}

#[derive(Clone, Debug, PartialEq, sendtable::Wire)]
pub struct Hit {
    pub target: EntityId,
}

#[derive(Clone, Debug, Default, PartialEq, Component, sendtable::Entity)]
pub struct Ship {
    #[sendtable(min = -1000, max = 1000, step = 0.25, interpolate)]
    pub x: f32,
    #[sendtable(to = "owner")]
    pub fuel: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Component, sendtable::Entity)]
pub struct Turret {
    pub ammo: u8,
}

#[derive(Clone, Debug, sendtable::Input)]
pub struct Steer {
    #[sendtable(min = -1, max = 1)]
    pub direction: i8,
}

pub fn ship(x: f32) -> Ship {
    Ship { x, fuel: 0 }
}

fn step(ship: &mut Ship, steer: &Steer) {
    ship.x += f32::from(steer.direction);
}

fn obey(mut inputs: MessageReader<InputReceived<Steer>>, mut ships: Query<(&Owner, &mut Ship)>) {
    for InputReceived { peer, input, .. } in inputs.read() {
        for (_, mut ship) in ships.iter_mut().filter(|(owner, _)| owner.0 == *peer) {
            step(&mut ship, input);
        }
    }
}

/// A tick at the server's 50 Hz, which is not Bevy's default rate.
pub const TICK: Duration = Duration::from_millis(20);

pub fn server_plugin() -> ServerPlugin<Space> {
    ServerPlugin::default().entity::<Ship>().entity::<Turret>().input::<Steer>()
}

pub fn client_plugin() -> ClientPlugin<Space> {
    let plugin = ClientPlugin::default().entity::<Ship>().entity::<Turret>();
    plugin.predicted(step).input(Steer { direction: 0 })
}

/// A server and a client that is connecting to it, 40 ms away.
pub fn endpoints() -> (NetServer<Space>, NetClient<Space>) {
    let (server_end, client_end) = InProcess::pair();
    let address = client_end.address();
    let link = Impaired::new(client_end, Conditions::default().delay(2 * TICK), 1);
    let mut client = NetClient::new(ClientConfig::default().insecure_seed(2), link).unwrap();
    client.connect(address);
    let config = ServerConfig::default().tick_rate(50).insecure_seed(3);
    (NetServer::new(config, server_end).unwrap(), client)
}

/// What a system has noted.
#[derive(Resource)]
struct Log<T: Send + Sync + 'static>(Vec<T>);

/// Notes what `pick` makes of each message that a reader in `schedule` gets.
pub fn record<M: Message, T: Send + Sync + 'static>(
    app: &mut App,
    schedule: impl ScheduleLabel,
    pick: fn(&M) -> Option<T>,
) {
    let system = move |mut messages: MessageReader<M>, mut log: ResMut<Log<T>>| {
        log.0.extend(messages.read().filter_map(pick));
    };
    app.insert_resource(Log::<T>(Vec::new())).add_systems(schedule, system);
}

pub fn recorded<T: Send + Sync + 'static>(app: &mut App) -> Vec<T> {
    std::mem::take(&mut app.world_mut().resource_mut::<Log<T>>().0)
}

pub fn errors(app: &mut App) -> Vec<String> {
    recorded(app)
}

pub fn app(plugin: impl Plugin) -> App {
    let mut app = App::new();
    app.add_plugins((plugin, TimePlugin));
    record(&mut app, Last, |error: &NetError| Some(error.to_string()));
    app
}

pub fn update(app: &mut App, elapsed: Duration) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(elapsed));
    app.update();
}

pub struct Game {
    pub server: App,
    pub client: App,
}

impl Game {
    pub fn connecting() -> Self {
        let (mut game, (server, client)) =
            (Self { server: app(server_plugin()), client: app(client_plugin()) }, endpoints());
        game.server.insert_resource(server).add_systems(FixedUpdate, obey);
        game.client.insert_resource(client);
        game
    }

    pub fn joined() -> Self {
        let mut game = Self::connecting();
        game.run(100);
        assert!(game.net_client().is_synced());
        game
    }

    pub fn frame(&mut self, elapsed: Duration) {
        update(&mut self.server, elapsed);
        update(&mut self.client, elapsed);
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.frame(TICK));
    }

    /// What `look` sees after each of these frames.
    pub fn watch<T>(
        &mut self,
        frames: usize,
        elapsed: Duration,
        mut look: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        let frame = |_| {
            self.frame(elapsed);
            look(self)
        };
        (0..frames).map(frame).collect()
    }

    pub fn net_server(&mut self) -> Mut<'_, NetServer<Space>> {
        self.server.world_mut().resource_mut()
    }

    pub fn net_client(&mut self) -> Mut<'_, NetClient<Space>> {
        self.client.world_mut().resource_mut()
    }

    pub fn peer(&mut self) -> PeerId {
        self.net_server().peers()[0]
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.server.world_mut().spawn(bundle).id()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(entity)
    }

    pub fn id(&self, entity: Entity) -> EntityId {
        self.server.world().resource::<EntityMap>().id(entity).unwrap()
    }

    /// The client's copy of one of the server's entities.
    pub fn copy(&self, entity: Entity) -> Option<EntityRef<'_>> {
        let copy = self.client.world().resource::<EntityMap>().entity(self.id(entity))?;
        Some(self.client.world().entity(copy))
    }

    pub fn shown<E: Component + Clone>(&mut self) -> Vec<E> {
        let world = self.client.world_mut();
        world.query::<&E>().iter(world).cloned().collect()
    }
}

/// An error that a test has not asked for fails it.
impl Drop for Game {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!((errors(&mut self.server), errors(&mut self.client)), (vec![], vec![]));
        }
    }
}

/// The frames without their repeats.
pub fn phases<T: PartialEq>(mut frames: Vec<T>) -> Vec<T> {
    frames.dedup();
    frames
}
