//! The handshake settles on the newest packet format that both sides speak.

use std::sync::{Arc, Mutex};

use sendtable::__tools::PacketFormat::{self, V1, V2};
use sendtable::__tools::{ClientEndpoint, ServerEndpoint};
use sendtable::sim::{Datagram, Network, Verdict};
use sendtable::{ClientConfig, Encryption, Protocol, ServerConfig, ServerEvent};

use crate::support::protocols::ping::Ping;
use crate::support::{MS, link};

struct Outcome {
    on_server: Option<PacketFormat>,
    on_client: Option<PacketFormat>,
    hellos: usize,
    millis: usize,
}

struct Sides {
    server: PacketFormat,
    client: PacketFormat,
}

/// Connects over a link whose owner may rewrite each hello, up to its checksum.
fn connect(newest: Sides, encryption: Encryption, rewrite: fn(&mut [u8])) -> Outcome {
    let versions = Ping::versions().unwrap();
    let config = ServerConfig::default().encryption(encryption).newest_packet_format(newest.server);
    let mut server = ServerEndpoint::new(Arc::clone(&versions), config).unwrap();
    let config = ClientConfig::default().encryption(encryption).newest_packet_format(newest.client);
    let mut client = ClientEndpoint::new(versions, config).unwrap();

    let mut network = Network::new(1);
    let (server_node, client_node) = (network.add(link(0)), network.add(link(10)));
    let hellos = Arc::new(Mutex::new(0));
    let counted = Arc::clone(&hellos);
    network.set_tap(move |Datagram { bytes, .. }| {
        if bytes[0] == 0xD3 {
            *counted.lock().unwrap() += 1;
            let (hello, checksum) = bytes.split_last_chunk_mut().unwrap();
            rewrite(hello);
            *checksum = crc32c::crc32c(hello).to_le_bytes();
        }
        Verdict::Pass
    });

    client.connect(network.address(server_node));
    let (mut on_server, mut millis) = (None, 0);
    while !client.is_connected() && millis < 2000 {
        network.step(MS, &mut [(server_node, &mut server), (client_node, &mut client)]);
        if let Some(ServerEvent::Connected { peer }) = server.poll_event(|_| Some(())) {
            on_server = server.packet_format(peer);
        }
        millis += 1;
    }
    let hellos = *hellos.lock().unwrap();
    Outcome { on_server, on_client: client.packet_format(), hellos, millis }
}

#[test]
fn both_sides_take_the_newest_common_format_and_the_first_takes_no_longer_than_it_did() {
    for encryption in [Encryption::On, Encryption::Off] {
        let first = connect(Sides { server: V1, client: V1 }, encryption, |_| {});
        for (server, client, common) in [(V1, V1, V1), (V1, V2, V1), (V2, V1, V1), (V2, V2, V2)] {
            let outcome = connect(Sides { server, client }, encryption, |_| {});
            let case = format!("{server:?} server, {client:?} client, {encryption:?}");
            assert_eq!([outcome.on_server, outcome.on_client], [Some(common); 2], "{case}");
            let expected = if common == V1 { (2, first.millis) } else { (1, first.millis * 2 / 3) };
            assert_eq!((outcome.hellos, outcome.millis), expected, "{case}");
        }
    }
}

#[test]
fn nobody_on_the_path_can_force_the_first_format_on_an_encrypted_session() {
    let outcome = connect(Sides { server: V2, client: V2 }, Encryption::On, |hello| {
        let tag = hello.windows(8).position(|entry| entry == b"format 2").unwrap();
        hello[tag] ^= 1;
    });
    assert!(outcome.hellos >= 2);
    assert_eq!([outcome.on_server, outcome.on_client], [None; 2]);
}
