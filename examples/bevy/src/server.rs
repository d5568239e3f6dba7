use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use sendtable::{ServerConfig, ServerEvent, Udp};
use sendtable_bevy::{InputReceived, NetServer, NetServerEvent, Owner, ServerPlugin};

use crate::protocol::{Ship, Space, Steer};

pub fn app(socket: Udp) -> Result<App> {
    let plugin = ServerPlugin::<Space>::default().entity::<Ship>().input::<Steer>();
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin))
        .insert_resource(NetServer::<Space>::new(ServerConfig::default().tick_rate(60), socket)?)
        .add_systems(FixedUpdate, (launch, steer, scrap).chain());
    Ok(app)
}

fn launch(mut events: MessageReader<NetServerEvent<Space>>, mut commands: Commands) {
    for NetServerEvent(event) in events.read() {
        if let ServerEvent::Connected { peer } = *event {
            commands.spawn((Ship { x: 0.0 }, Owner(peer)));
        }
    }
}

fn steer(mut inputs: MessageReader<InputReceived<Steer>>, mut ships: Query<(&Owner, &mut Ship)>) {
    for InputReceived { peer, input, .. } in inputs.read() {
        for (_, mut ship) in ships.iter_mut().filter(|(owner, _)| owner.0 == *peer) {
            crate::fly(&mut ship, input);
        }
    }
}

fn scrap(server: Res<NetServer<Space>>, ships: Query<(Entity, &Owner)>, mut commands: Commands) {
    for (ship, _) in ships.iter().filter(|(_, owner)| !server.is_connected(owner.0)) {
        commands.entity(ship).despawn();
    }
}
