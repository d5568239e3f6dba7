//! Clients that others wrote, against our servers on loopback.

use std::process::Command;

use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Service, Time};

use crate::support::hex;
use crate::transport::loopback::*;
use crate::transport::queries::{serve, status};

fn python(script: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg(format!("{}/outside/{script}", env!("CARGO_MANIFEST_DIR"))).env("PYTHONUTF8", "1");
    command
}

#[test]
#[ignore = "needs python3 with python-a2s"]
fn python_a2s_reads_info_players_and_200_rules() {
    let (_service, address) = serve(Some(&status()));
    let out = output_of(python("a2s_client.py").arg(address.port().to_string()));
    let mut expected = String::from("info Café\u{FFFD}Frag|foundry|2/32|ctf\u{FFFD},eu\n");
    expected += "player ada|12|1.5\nplayer b\u{FFFD}b|-3|1.5\n";
    expected.extend((0..200).map(|n| format!("rule rule_{n:03}=value\u{FFFD}{n:012}\n")));
    assert_eq!(out, expected);
}

#[test]
#[ignore = "needs gamedig on the PATH"]
fn gamedig_reads_info_players_and_200_rules() {
    let (_service, address) = serve(Some(&status()));
    let arguments = ["--type", "protocol-valve", "--requestRules", "--givenPortOnly"];
    let out = output_of(Command::new("gamedig").args(arguments).arg(address.to_string()));
    let fixed = [
        "\"name\":\"Café\u{FFFD}Frag\"",
        "\"map\":\"foundry\"",
        "\"maxplayers\":32",
        "{\"name\":\"ada\",\"raw\":{\"score\":12,\"time\":1.5}}",
        "{\"name\":\"b\u{FFFD}b\",\"raw\":{\"score\":-3,\"time\":1.5}}",
    ];
    let rules = (0..200).map(|n| format!("\"rule_{n:03}\":\"value\u{FFFD}{n:012}\""));
    for part in fixed.map(String::from).into_iter().chain(rules) {
        assert!(out.contains(&part), "{part} is not in {out}");
    }
}

#[test]
#[ignore = "needs python3 with websockets"]
fn pythons_websockets_upgrades_and_has_its_hello_answered() {
    let (mut server, (tcp, address)) = (new_server(), listen());
    let _service = Service::spawn(&mut server, tcp).unwrap();
    let (mut client, mut buffer) = (new_client(), [0; MAX_DATAGRAM_BYTES]);
    client.connect(address);
    let len = client.poll_transmit(Time::ZERO, &mut buffer).unwrap().len;
    let arguments = [address.port().to_string(), hex(&buffer[..len])];
    let out = output_of(python("websocket_client.py").args(arguments));
    // A welcome that echoes the hello's nonce after the connection id, and then a normal close.
    assert!(out.starts_with("82") && out[10..].starts_with(&hex(&buffer[6..22])), "{out}");
    assert!(out.ends_with("closed 1000\n"), "{out}");
}
