//! Requests, each of which has exactly one result.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::sim::Match;
use sendtable::{
    CallError, ClientEvent, DropReason, Endpoint, PeerId, Reply, Request, SendError, Server,
    ServerEvent,
};

use crate::support::matches::{client_config, empty_match, pair, run};
use crate::support::protocols::shop::*;
use crate::support::{SECOND, client_events, link, messages, ms, server_events};

/// Takes the server's events, and returns the purchases among them.
fn purchases(game: &mut Match<Shop>) -> Vec<Request<Buy>> {
    let purchase = |event| match event {
        ServerEvent::Message { message: FromClient::Buy(request), .. } => Some(request),
        _ => None,
    };
    server_events(&mut game.server).into_iter().filter_map(purchase).collect()
}

#[test]
fn a_handler_answers_at_once_or_later() {
    struct Till(Vec<Request<Buy>>);

    impl ServerHandler for Till {
        fn on_buy(&mut self, server: &mut Server<Shop>, peer: PeerId, request: Request<Buy>) {
            match request.message.item {
                1 => self.0.push(request),
                _ => server.reply(peer, request.call, &Outcome::NoStock).unwrap(),
            }
        }

        fn on_echo(&mut self, _: &mut Server<Shop>, _: PeerId, _: Request<Echo>) {}

        fn on_echo_reply(&mut self, _: &mut Server<Shop>, _: PeerId, _: Reply<Echo, u32>) {}
    }

    let ((mut game, peer), mut till) = (pair::<Shop>(1, link(20)), Till(Vec::new()));
    let [slow, quick] = [1, 2].map(|item| game.clients[0].call(&Buy { item }, SECOND).unwrap());
    run(&mut game, 5);
    till.dispatch(&mut game.server);
    run(&mut game, 20);
    let reply = |call, answer| FromServer::BuyReply(Reply { call, result: Ok(answer) });
    assert_eq!(messages(&mut game.clients[0]), [reply(quick, Outcome::NoStock)]);

    for price in [30, 40] {
        game.server.reply(peer, till.0[0].call, &Outcome::Sold { price }).unwrap();
    }
    run(&mut game, 120);
    assert_eq!(messages(&mut game.clients[0]), [reply(slow, Outcome::Sold { price: 30 })]);
    assert_eq!(game.clients[0].stats().unwrap().drops.get(DropReason::Unasked), 1);
}

#[test]
fn a_call_times_out_on_time_and_its_late_answer_is_dropped() {
    let (mut game, peer) = pair::<Shop>(2, link(20));
    let (began, call) = (game.now(), game.clients[0].call(&Buy { item: 1 }, ms(100)).unwrap());
    run(&mut game, 5);
    assert!(messages(&mut game.clients[0]).is_empty());
    assert!(game.clients[0].next_deadline().unwrap() <= began + ms(100));
    run(&mut game, 3);
    let timed_out = Reply { call, result: Err(CallError::TimedOut) };
    assert_eq!(messages(&mut game.clients[0]), [timed_out.into()]);

    let request = purchases(&mut game).remove(0);
    game.server.reply(peer, request.call, &Outcome::NoStock).unwrap();
    run(&mut game, 20);
    assert!(messages(&mut game.clients[0]).is_empty());
}

#[test]
fn a_lost_session_ends_each_call_before_it_is_reported() {
    let (mut game, peer) = pair::<Shop>(3, link(20));
    let up = game.clients[0].call(&Buy { item: 1 }, std::time::Duration::MAX).unwrap();
    let down = game.server.call(peer, &Echo { number: 1 }, 60 * SECOND).unwrap();
    game.server.disconnect(peer, "closing");
    run(&mut game, 60);

    let lost = FromServer::from(Reply { call: up, result: Err(CallError::SessionLost) });
    let events = client_events(&mut game.clients[0]);
    assert!(
        matches!(&events[..], [.., ClientEvent::Message(it), ClientEvent::Disconnected(_)] if *it == lost),
        "{events:?}"
    );
    let lost = FromClient::from(Reply { call: down, result: Err(CallError::SessionLost) });
    let events = server_events(&mut game.server);
    assert!(
        matches!(&events[..], [.., ServerEvent::Message { message, .. }, ServerEvent::Disconnected { .. }] if *message == lost),
        "{events:?}"
    );

    assert_eq!(game.clients[0].call(&Buy { item: 1 }, SECOND), Err(SendError::NotConnected));
    assert!(game.server.call(peer, &Echo { number: 1 }, SECOND).is_err());
    game.run_for(61 * SECOND);
    assert!(client_events(&mut game.clients[0]).is_empty());
    assert!(server_events(&mut game.server).is_empty());
}

#[test]
fn a_call_can_be_made_while_connecting() {
    let mut game = empty_match::<Shop>(4);
    game.add_client(client_config(), link(20));
    game.add_client(client_config(), link(20).loss(1.0));
    let calls = [0, 1].map(|at| game.clients[at].call(&Buy { item: 7 }, 600 * SECOND).unwrap());
    game.run_for(30 * SECOND);
    assert_eq!(purchases(&mut game), [Request { call: calls[0], message: Buy { item: 7 } }]);
    let lost = Reply { call: calls[1], result: Err(CallError::SessionLost) };
    assert_eq!(messages(&mut game.clients[1]), [lost.into()]);
}

#[test]
fn one_peer_cannot_answer_for_another() {
    let (mut game, peer) = pair::<Shop>(5, link(20));
    crate::support::matches::join(&mut game, link(20));
    let call = game.server.call(peer, &Echo { number: 1 }, SECOND).unwrap();
    game.clients[1].reply(call, &666).unwrap();
    game.run_for(2 * SECOND);
    let message = Reply { call, result: Err(CallError::TimedOut) }.into();
    assert_eq!(server_events(&mut game.server), [ServerEvent::Message { peer, message }]);
}

#[test]
fn on_a_bad_link_every_call_of_either_side_has_one_result() {
    for seed in 0..8 {
        let conditions = link(40).jitter(ms(40)).loss(0.2);
        let ((mut game, peer), rng) = (pair::<Shop>(seed, conditions), &mut Rng::with_seed(seed));
        let (mut open, mut results) = ([BTreeMap::new(), BTreeMap::new()], [0; 3]);
        let mut end = |open: &mut BTreeMap<_, u32>, reply: Reply<Echo, u32>| {
            let number = open.remove(&reply.call).expect("a call has only one result");
            assert!(reply.result.is_err() || reply.result == Ok(!number));
            results[reply
                .result
                .map_or_else(|it| 1 + usize::from(it == CallError::SessionLost), |_| 0)] += 1;
        };
        for number in 0..600 {
            let calls = [
                game.clients[0].call(&Echo { number }, ms(rng.u64(..400))),
                game.server.call(peer, &Echo { number }, ms(rng.u64(..400))),
            ];
            open.iter_mut()
                .zip(calls)
                .for_each(|(open, call)| open.extend(call.map(|it| (it, number))));
            if number == 300 {
                game.clients[0].disconnect("bye");
            }
            game.tick();
            for message in messages(&mut game.clients[0]) {
                match message {
                    FromServer::Echo(it) => _ = game.clients[0].reply(it.call, &!it.message.number),
                    FromServer::EchoReply(reply) => end(&mut open[0], reply),
                    _ => {}
                }
            }
            for event in server_events(&mut game.server) {
                match event {
                    ServerEvent::Message { message: FromClient::Echo(it), .. } => {
                        _ = game.server.reply(peer, it.call, &!it.message.number);
                    }
                    ServerEvent::Message { message: FromClient::EchoReply(reply), .. } => {
                        end(&mut open[1], reply);
                    }
                    _ => {}
                }
            }
        }
        assert!(open.iter().all(BTreeMap::is_empty), "seed {seed}: {open:?}");
        assert!(results.iter().all(|&count| count > 0), "seed {seed}: {results:?}");
    }
}
