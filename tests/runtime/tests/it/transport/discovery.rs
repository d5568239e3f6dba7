//! Discovery on real sockets, inside a network namespace that the test makes and that is connected
//! to nothing.

#![cfg(target_os = "linux")]

use std::process::Command;

use sendtable::query::{Discovery, Status};
use sendtable::{Service, Udp};

use crate::transport::loopback::*;

const OUTER: &str = "SENDTABLE_TEST_OUTER_NAMESPACE";

fn ip(arguments: &str) -> String {
    output_of(Command::new("ip").args(arguments.split(' ')))
}

/// The arguments that run one test of this program alone.
fn alone(test: &str) -> [String; 5] {
    let program = std::env::current_exe().unwrap().to_str().unwrap().to_owned();
    [&program, "--exact", test, "--include-ignored", "--nocapture"].map(str::to_owned)
}

#[test]
#[ignore = "needs unshare, ip and user namespaces"]
fn servers_are_found_by_broadcast_and_by_multicast() {
    let namespace = std::fs::read_link("/proc/self/ns/net").unwrap().into_os_string();
    let Some(outer) = std::env::var_os(OUTER) else {
        let test = alone("transport::discovery::servers_are_found_by_broadcast_and_by_multicast");
        let out = output_of(Command::new("unshare").arg("-rn").args(test).env(OUTER, namespace));
        return assert!(out.contains("1 passed"), "{out}");
    };
    assert_ne!(namespace, outer, "this must not run on a real network");
    assert_eq!(ip("-o link show up"), "", "this must not run on a real network");

    for arguments in [
        "link set lo up",
        "link add lan0 type veth peer name lan1",
        "link set lan1 up",
        "link set lan0 up",
        "address add 192.0.2.1/24 broadcast + dev lan0",
    ] {
        ip(arguments);
    }
    // A socket that is bound to one address hears only what is sent to that address.
    let mut binds =
        vec![("broadcast", "192.0.2.255:1"), ("group", "239.255.83.84:2"), ("any", "[::]:3")];
    if std::net::UdpSocket::bind("[::1]:0").is_ok() {
        ip("address add 2001:db8::1/64 dev lan0 nodad");
        binds.push(("six", "[::]:4"));
    }
    let mut services = Vec::new();
    for &(name, address) in &binds {
        // From here on, new sockets on [::] take no IPv4 unless they ask for it.
        std::fs::write("/proc/sys/net/ipv6/bindv6only", "1").ok();
        let socket = match name {
            "six" => Udp::from_socket(std::net::UdpSocket::bind(address).unwrap()).unwrap(),
            _ => Udp::bind(address).unwrap(),
        };
        if name != "six" {
            socket.join_discovery_group().unwrap();
        }
        let (mut server, mut status) = (new_server(), Status::default());
        status.info.name = name.to_owned();
        server.answer_queries(&status).unwrap();
        // The answer to a challenge is sent to the host's own address.
        let mut carriers = sendtable::Carriers::new().with(socket);
        if !address.starts_with('[') {
            let port = address.rsplit(':').next().unwrap();
            carriers.add(Udp::bind(format!("192.0.2.1:{port}")).unwrap());
        }
        services.push(Service::spawn(&mut server, carriers).unwrap());
    }

    let (mut search, mut names, mut polls) =
        (Discovery::start(&[1, 2, 3, 4]).unwrap(), Vec::new(), 0);
    wait_until(|| {
        polls += 1;
        if polls % 100 == 0 {
            search.ask_again().unwrap();
        }
        names.extend(search.poll().map(|found| found.info.name));
        assert!(polls < 5000, "found only {names:?}");
        names.len() == binds.len()
    });
    assert!(binds.iter().all(|(name, _)| names.iter().any(|found| found == name)), "{names:?}");
}
