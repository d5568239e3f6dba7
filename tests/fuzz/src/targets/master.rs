//! The two parsers of `sendtable-online` that are not generated: Valve's master query, and probes.

use std::net::{Ipv4Addr, SocketAddrV4};

use self::probe::{Kind, Probe};
use self::valve::{MAX_ADDRESSES, Query};
use crate::Target;

// Both need only `std`, and the package would bring an HTTP server along.
#[path = "../../../../runtime/online/src/common/probe.rs"]
mod probe;
#[path = "../../../../runtime/online/src/master/valve/query.rs"]
mod valve;

pub const TARGET: Target = Target { name: "master", run, seeds, max_bytes: 1 << 20 };

fn run(input: &[u8]) {
    if let Some(probe) = Probe::parse(input) {
        assert_eq!(probe.to_bytes(), input);
    }
    if let Some(query) = Query::parse(input) {
        let servers = (1..=300).map(|n: u32| SocketAddrV4::new(Ipv4Addr::from(n * 14_000_000), 1));
        let later = servers.clone().filter(|&server| server > query.after).count();
        assert_eq!(query.reply(servers).len(), 6 + 6 * MAX_ADDRESSES.min(later + 1));
    }
}

fn seeds() -> Vec<Vec<u8>> {
    vec![
        Probe { kind: Kind::Knock, token: 7 }.to_bytes(),
        b"1\xFF0.0.0.0:0\0\0".to_vec(),
        b"1\x03192.0.2.1:27015\0\\gamedir\\arena\\map\\foundry\\full\\1\\empty\\1\\noplayers\\1\0"
            .to_vec(),
    ]
}
