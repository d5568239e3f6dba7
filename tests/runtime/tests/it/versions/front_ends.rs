//! A protocol is the same version whether a schema file or derives declare it.

use std::time::Duration;

use sendtable::sim::{Conditions, Network};
use sendtable::{
    Client, ClientConfig, ClientEvent, Endpoint, Protocol, Server, ServerConfig, ServerEvent,
};

use crate::support::protocols::chat;

#[path = "../../../../../examples/chat-derive/src/protocol.rs"]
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
