//! Entities that are attached to each other. The model test has them on bad links.

use sendtable::{EntityError, Relay, RelayConfig, Visibility};

use super::*;
use crate::support::protocols::galaxy::{Galaxy, Star};
use crate::support::pump_relay;

#[test]
fn a_family_is_seen_as_its_root_is_and_goes_with_it() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    let (id, turret) =
        (game.server.spawn(ship(0.0)).unwrap(), game.server.spawn(Turret::default()).unwrap());
    game.server.attach(turret, id).unwrap();
    game.server.create_view(peer, turret, 1.0).unwrap();
    settle(&mut game);
    assert!(game.clients[0].contains(turret) && game.server.parent(turret) == Some(id.into()));

    game.server.detach(turret).unwrap();
    settle(&mut game);
    assert!(!game.clients[0].contains(turret), "it is visible to none again");

    game.server.attach(turret, id).unwrap();
    assert_eq!(game.server.attach(id, turret), Err(EntityError::OwnAncestor));
    game.server.despawn(id).unwrap();
    assert!(!game.server.contains(turret));
}

#[test]
fn a_family_has_at_most_256_members() {
    let (mut game, peer) = pair::<Galaxy>(1, link(10).loss(0.2));
    let mut star = || game.server.spawn(Star { position: [1.0, 2.0] }).unwrap();
    let (root, others, last) = (star(), [(); 255].map(|()| star()), star());
    others.into_iter().for_each(|id| game.server.attach(id, root).unwrap());
    assert_eq!(game.server.attach(last, others[7]), Err(EntityError::FamilyTooLarge));
    game.server.set_visible(root, peer, true).unwrap();
    run_until(&mut game, 300, |game| !game.clients[0].ids::<Star>().is_empty());
    assert_eq!(game.clients[0].ids::<Star>().len(), 256);
}

#[test]
fn a_relays_spectator_gets_whole_families() {
    let mut game = empty_match::<Fog>(1);
    let config = RelayConfig::default()
        .upstream(client_config().insecure_seed(1))
        .downstream(server_config().insecure_seed(2));
    let mut relay = Relay::new::<Fog>(config).unwrap();
    let mut spectator = Client::<Fog>::new(client_config().insecure_seed(3)).unwrap();
    let bad = link(20).loss(0.2).reordering(0.2, ms(50)).size_limit(600);
    let [up, down, home] = [bad, link(0), bad].map(|conditions| game.network.add(conditions));
    relay.connect(game.network.address(game.server_node()));
    spectator.connect(game.network.address(down));

    let ids = [(); 24].map(|()| game.server.spawn(ship(0.0)).unwrap());
    for pair in 0..12 {
        game.server.attach(ids[12 + pair], ids[pair]).unwrap();
        game.server.set_visibility(ids[pair], Visibility::All).unwrap();
    }
    let mut checked = 0;
    for step in 0..500_u16 {
        let cargo: Vec<_> = (0..60).map(|at| step.wrapping_mul(at * 2 + 101) as u8).collect();
        ids.into_iter()
            .for_each(|id| game.server.update(id, |it| it.cargo.clone_from(&cargo)).unwrap());
        server_events(&mut game.server);
        game.tick();
        let network = &mut game.network;
        pump_relay(network, &mut relay, up, down);
        network.receive(home, &mut spectator);
        network.send(home, &mut spectator);
        client_events(&mut spectator);
        for pair in 0..12 {
            assert_eq!(spectator.get(ids[pair]), spectator.get(ids[12 + pair]), "step {step}");
            checked += u32::from(spectator.contains(ids[pair]));
        }
    }
    assert!(checked > 2000, "{checked}");
}
