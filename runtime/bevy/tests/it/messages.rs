//! Messages in both directions.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sendtable::{ClientEvent, ServerEvent};
use sendtable_bevy::*;

use crate::game::*;

fn on_server(event: &NetServerEvent<Space>) -> Option<u16> {
    match &event.0 {
        ServerEvent::Message { message: FromClient::Say(say), .. } => Some(say.number),
        _ => None,
    }
}

fn on_client(event: &NetClientEvent<Space>) -> Option<u16> {
    match &event.0 {
        ClientEvent::Message(FromServer::Say(say)) => Some(say.number),
        _ => None,
    }
}

fn say_in_turn<M: Message>(wrap: fn(Say) -> M) -> impl FnMut(MessageWriter<M>) {
    let mut numbers = 0..50;
    move |mut writer| {
        writer.write_batch(numbers.next().map(|number| wrap(Say { number })));
    }
}

#[test]
fn every_message_is_read_once_however_many_steps_a_frame_has() {
    use bevy_ecs::schedule::ScheduleLabel;

    for writer in [Update.intern(), FixedUpdate.intern()] {
        for elapsed in [TICK / 7, TICK, TICK * 3] {
            let mut game = Game::joined();
            game.server.add_systems(writer, say_in_turn(ToClients::<Space>::all));
            game.client.add_systems(writer, say_in_turn(ToServer::<Space>::new));
            record(&mut game.server, FixedUpdate, on_server);
            record(&mut game.server, Update, |event| on_server(event).map(u32::from));
            record(&mut game.client, FixedUpdate, on_client);
            record(&mut game.client, Update, |event| on_client(event).map(u32::from));
            game.watch(450, elapsed, |_| ());
            for app in [&mut game.server, &mut game.client] {
                assert_eq!(recorded::<u16>(app), Vec::from_iter(0..50), "{writer:?} {elapsed:?}");
                assert_eq!(recorded::<u32>(app), Vec::from_iter(0..50), "{writer:?} {elapsed:?}");
            }
        }
    }
}

#[test]
fn a_message_goes_only_to_its_recipients() {
    let mut game = Game::joined();
    record(&mut game.client, Update, on_client);
    let peer = game.peer();
    game.server.world_mut().write_message_batch([
        ToClients::<Space>::one(peer, Say { number: 1 }),
        ToClients::all_except(peer, Say { number: 2 }),
        ToClients::all(Say { number: 3 }),
    ]);
    game.run(20);
    assert_eq!(recorded::<u16>(&mut game.client), [1, 3]);
}

#[test]
fn a_hit_finds_the_target_that_it_destroyed() {
    #[derive(Default, Resource)]
    struct Struck(Vec<Option<Ship>>);

    let mut game = Game::joined();
    let explode = |mut events: MessageReader<NetClientEvent<Space>>,
                   map: Res<EntityMap>,
                   ships: Query<&Ship>,
                   mut struck: ResMut<Struck>| {
        for event in events.read() {
            if let ClientEvent::Message(FromServer::Hit(hit)) = &event.0 {
                struck.0.push(map.entity(hit.target).and_then(|it| ships.get(it).ok().cloned()));
            }
        }
    };
    game.client.init_resource::<Struck>().add_systems(Update, explode);
    let entity = game.spawn(ship(5.0));
    game.run(20);
    let target = game.id(entity);
    game.server.world_mut().write_message(ToClients::<Space>::all(Hit { target }));
    game.edit(entity).despawn();
    game.run(20);
    assert_eq!(game.client.world().resource::<Struck>().0, [Some(ship(5.0))]);
    assert_eq!(game.shown::<Ship>(), []);
}
