//! Generated code on a connection.

use std::time::Duration;

use sendtable::sim::{Conditions, Match, Network};
use sendtable::{
    Client, ClientConfig, ClientEvent, Endpoint, PeerId, Protocol, Server, ServerConfig,
    ServerEvent,
};
use test_codec::{cases, chat};

#[path = "../../../../examples/chat-derive/src/protocol.rs"]
mod chat_derive;

/// A server of one front end passes a line back to a client of the other.
macro_rules! talk {
    ($server:ident, $client:ident) => {{
        let mut network = Network::new(1);
        let [host, guest] = [(); 2].map(|()| network.add(Conditions::default()));
        let mut server = Server::<$server::Chat>::new(ServerConfig::default()).unwrap();
        let mut client = Client::<$client::Chat>::new(ClientConfig::default()).unwrap();
        client.connect(network.address(host));
        client.send(&$client::Say { text: "héllo".into() }).unwrap();

        let mut heard = Vec::new();
        for _ in 0..60 {
            let endpoints: &mut [(_, &mut dyn Endpoint)] =
                &mut [(host, &mut server), (guest, &mut client)];
            network.step(Duration::from_millis(16), endpoints);
            while let Some(event) = server.poll_event() {
                if let ServerEvent::Message { message: $server::FromClient::Say(say), .. } = event {
                    server
                        .broadcast(&$server::Line { name: "ada".into(), text: say.text })
                        .unwrap();
                }
            }
            while let Some(event) = client.poll_event() {
                if let ClientEvent::Message($client::FromServer::Line(line)) = event {
                    heard.push(format!("{}: {}", line.name, line.text));
                }
            }
        }
        heard
    }};
}

#[test]
fn the_two_chat_examples_talk_to_each_other() {
    assert_eq!(chat::Chat::fingerprint().unwrap(), chat_derive::Chat::fingerprint().unwrap());
    assert_eq!(talk!(chat, chat_derive), ["ada: héllo"]);
    assert_eq!(talk!(chat_derive, chat), ["ada: héllo"]);
}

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
