use std::net::SocketAddr;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use sendtable::{ClientConfig, Udp};
use sendtable_bevy::{ClientPlugin, CurrentInput, NetClient, Owned};

use crate::protocol::{Ship, Space, Steer};

pub fn app(socket: Udp, server: SocketAddr) -> Result<App> {
    let mut client = NetClient::<Space>::new(ClientConfig::default(), socket)?;
    client.connect(server);
    let plugin = ClientPlugin::<Space>::default().predicted(crate::fly);
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin.input(Steer { direction: 0 })))
        .insert_resource(client)
        .add_systems(FixedUpdate, steer)
        .add_systems(Update, draw);
    Ok(app)
}

fn steer(ship: Single<&Ship, With<Owned>>, mut input: ResMut<CurrentInput<Steer>>) {
    input.0.direction = if ship.x < 10.0 { 1 } else { 0 };
}

fn draw(ships: Query<&Ship, Changed<Ship>>, mut exit: MessageWriter<AppExit>) {
    for ship in &ships {
        println!("the ship is at {:.2}", ship.x);
        if ship.x == 10.0 {
            exit.write(AppExit::Success);
        }
    }
}
