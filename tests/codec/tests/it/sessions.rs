//! Generated code on a connection.

use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{ClientConfig, PeerId, Server, ServerConfig, ServerEvent};
use test_codec::cases;

#[test]
fn an_invalid_message_between_two_good_ones_costs_neither() {
    let mut game = Match::<cases::Cases>::new(1, ServerConfig::default()).unwrap();
    let (client, _) = game.join(ClientConfig::default(), Conditions::default());
    let small = |value| cases::Small { first: 0xff, level: cases::Level { value } };
    let outcomes = [1, 5, 4].map(|value| game.clients[client].send(&small(value)).is_ok());
    assert_eq!(outcomes, [true, false, true]);
    game.run_for(Duration::from_secs(1));

    let events = std::iter::from_fn(|| game.server.poll_event());
    let received = events.filter_map(|event| match event {
        ServerEvent::Message { message, .. } => Some(message),
        _ => None,
    });
    assert_eq!(received.collect::<Vec<_>>(), [small(1).into(), small(4).into()]);
}

mod lone {
    /// The only message, so that even its id takes no bits.
    #[derive(sendtable::Wire)]
    pub struct Ping;

    sendtable::protocol! {
        pub protocol Lone;
        channel Effects { delivery = "unreliable" }
        message Ping { from = "client", channel = Effects }
    }
}

#[test]
fn an_empty_message_sent_three_times_in_a_tick_is_three_calls() {
    struct Counter(u32);

    impl lone::ServerHandler for Counter {
        fn on_ping(&mut self, _: &mut Server<lone::Lone>, _: PeerId, _: lone::Ping) {
            self.0 += 1;
        }
    }

    let mut game = Match::<lone::Lone>::new(1, ServerConfig::default()).unwrap();
    let (client, _) = game.join(ClientConfig::default(), Conditions::default());
    (0..3).for_each(|_| game.clients[client].send(&lone::Ping).unwrap());
    game.run_for(Duration::from_millis(200));
    let mut counter = Counter(0);
    lone::ServerHandler::dispatch(&mut counter, &mut game.server);
    assert_eq!(counter.0, 3);
}
