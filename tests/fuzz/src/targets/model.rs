//! A model's file, and then a game that is played with it.

use std::sync::Arc;

use sendtable::sim::{Conditions, Network};
use sendtable::{ClientConfig, Encryption, ServerConfig};
use sendtable_schema::coder_model::CoderModel;

use crate::Target;
use crate::game::{Game, Guest, Host, WIDE};
use crate::models::{WIDE_MODEL, wide_with};
use crate::net::TICK;

pub const TARGET: Target = Target { name: "model", run, seeds, max_bytes: 64 << 20 };

/// The input is a file without its checksum.
fn run(input: &[u8]) {
    let checksum = ring::digest::digest(&ring::digest::SHA256, input);
    let Ok(model) = CoderModel::read(&[input, &checksum.as_ref()[..8]].concat()) else { return };
    assert_eq!(CoderModel::new(model.kinds().iter()).unwrap().kinds(), model.kinds());

    let (versions, mut network) = (wide_with(model), Network::new(1));
    let [server, client] =
        [0, 2].map(|ticks| network.add(Conditions::default().delay(TICK * ticks)));
    let mut host = Host::new(
        &WIDE,
        ServerConfig::default().encryption(Encryption::Off).versions(Arc::clone(&versions)),
    );
    let config = ClientConfig::default().encryption(Encryption::Off).versions(versions);
    let mut guest = Guest::new(&WIDE, config, &[network.address(server)]);
    for _ in 0..60 {
        host.tick(network.now());
        guest.tick(network.now());
        network.step(TICK, &mut [(server, host.endpoint()), (client, guest.endpoint())]);
    }
    // Whatever a valid model says, the client reads what the server wrote.
    assert!(guest.is_synced() && host.server.peer_count() == 1);
}

fn seeds() -> Vec<Vec<u8>> {
    vec![WIDE_MODEL.bytes()[..WIDE_MODEL.bytes().len() - 8].to_vec()]
}
