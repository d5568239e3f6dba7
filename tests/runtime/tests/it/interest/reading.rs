//! Reading a world without copying it.

use super::*;
use crate::support::protocols::galaxy::{Galaxy, Star};

#[test]
fn iterating_gives_what_the_lists_give_and_allocates_nothing_the_second_time() {
    let (mut game, peer) = pair::<Galaxy>(1, link(20));
    game.server.create_view(peer, [0.0, 0.0], 8000.0).unwrap();
    let ids = Vec::from_iter(
        (0..200_u8).map(|x| game.server.spawn(Star { position: [x.into(), 0.0] }).unwrap()),
    );
    for _ in 0..120 {
        ids.iter()
            .step_by(2)
            .for_each(|&id| game.server.update(id, |it| it.position[1] += 1.0).unwrap());
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now + ms(5));
        client_events(client);
        let (mut newest, mut shown) = (Vec::new(), Vec::new());
        client.for_each(|id, star: &Star| newest.push((id, star.clone())));
        client.for_each_interpolated(|id, star: &Star| {
            assert_eq!(client.interpolated(id).as_ref(), Some(star));
            shown.push((id, star.clone()));
        });
        assert_eq!((newest, shown), (client.entities(), client.interpolated_all()));
    }
    let mut count = 0;
    let used = allocation_counter::measure(|| {
        game.clients[0].for_each(|_, _: &Star| count += 1);
        game.clients[0].for_each_interpolated(|_, _: &Star| count += 1);
        game.server.for_each(|_, _: &Star| count += 1);
    });
    assert_eq!((count, used.count_total), (600, 0));
}

#[test]
fn a_state_with_a_list_is_decoded_once() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    let id = game.server.spawn(Ship { cargo: vec![7; 100], ..ship(0.0) }).unwrap();
    game.server.set_owner(id, peer).unwrap();
    settle(&mut game);
    let read = || game.clients[0].for_each(|_, ship: &Ship| assert_eq!(ship.cargo, [7; 100]));
    let counts = [(); 2].map(|()| allocation_counter::measure(read).count_total);
    assert!(counts[0] > 0 && counts[1] == 0, "{counts:?}");
}

#[test]
fn single_needs_exactly_one() {
    let (mut game, _) = pair::<Fog>(1, link(10));
    for (round, is_single) in [(1, true), (2, false)] {
        let id = game.server.spawn(Rules { round }).unwrap();
        settle(&mut game);
        let expected = is_single.then_some((id, Rules { round }));
        assert_eq!((game.server.single(), game.clients[0].single()), (expected.clone(), expected));
    }
    assert_eq!(game.clients[0].single::<Ship>(), None);
}
