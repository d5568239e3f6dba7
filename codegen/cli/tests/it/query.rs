//! `sendtable query`, against servers on loopback.

use std::net::UdpSocket;
use std::sync::Arc;

use sendtable::__tools::ServerEndpoint;
use sendtable::query::{Player, Status};
use sendtable::{ServerConfig, Ticker, Udp};
use sendtable_schema::Versions;

use crate::{CHAT, Folder, Outcome};

fn query_a_server(options: &[&str]) -> Outcome {
    let schema = sendtable_codegen::__private::parse(CHAT).unwrap();
    let versions = Arc::new(Versions::new(schema, Vec::new()).unwrap());
    let mut server = ServerEndpoint::new(versions, ServerConfig::default()).unwrap();
    let mut status = Status::default();
    status.info.name = "Red\x1b[31m\u{9b}room".into();
    (status.info.players, status.info.max_players) = (1, 8);
    status.players.push(Player::new("ada\x07"));
    status.rules = (0..200).map(|number| (format!("rule{number}"), "on\r".into())).collect();
    server.answer_queries(&status).unwrap();

    let mut socket = Udp::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().to_string();
    std::thread::scope(|scope| {
        let arguments = [&["query", &address, "--timeout", "30"], options].concat();
        let command = scope.spawn(move || Folder::new().run(&arguments));
        let mut ticker = Ticker::new(500);
        while !command.is_finished() {
            let now = ticker.wait();
            socket.receive(&mut server, now).and(socket.send(&mut server, now)).unwrap();
        }
        command.join().unwrap()
    })
}

fn is_harmless(text: &str) -> bool {
    text.chars().all(|character| character == '\n' || !character.is_control())
}

#[test]
fn it_prints_info_players_and_rules_as_harmless_text() {
    let out = query_a_server(&[]).success();
    for part in ["name      Red", "players   1 of 8", "0:00  ada", "rule199 = on"] {
        assert!(out.contains(part), "{out}");
    }
    assert!(is_harmless(&out), "{out:?}");
}

#[test]
fn its_json_keeps_the_text_exactly() {
    let out = query_a_server(&["--json"]).success();
    let value: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!(value["info"]["name"], "Red\x1b[31m\u{9b}room");
    assert_eq!(value["players"][0]["name"], "ada\x07");
    assert_eq!(value["rules"].as_object().unwrap().len(), 200);
    assert!(is_harmless(&out), "{out:?}");
}

#[test]
fn silence_is_a_finding_and_a_bad_call_is_not() {
    let (silent, folder) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Folder::new());
    let address = silent.local_addr().unwrap().to_string();
    folder.run(&["query", &address, "--timeout", "0.05"]).assert_fails(1, "no answer in time");
    folder.run(&["query", "127.0.0.1:port"]).assert_fails(2, "cannot resolve");
    folder.run(&["query", &address, "--timeout", "0"]).assert_fails(2, "above zero");
}
