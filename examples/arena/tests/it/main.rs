//! Runs the program as its readers would, over loopback and without a terminal.

#[cfg(unix)]
mod agones;
mod master;

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use sendtable::query;

fn arena(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.args(arguments).stdin(Stdio::null());
    command
}

/// The exit status, and all that was printed.
fn run(arguments: &[&str]) -> (i32, String) {
    let output = arena(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
fn assert_prints(arguments: &[&str], status: i32, parts: &[&str]) {
    let (code, text) = run(arguments);
    assert!(code == status && parts.iter().all(|part| text.contains(part)), "{code}: {text}");
}

/// Stops the process even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_local_match_prints_a_summary_and_its_demo_plays_whole_or_cut() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.demo");
    let demo = path.to_str().unwrap();
    let summary = ["maps        foundry", "you ", "Vega ", "Lyra v1 ", "round trip", "Effects"];
    let flags = ["--bots", "2", "--old-bots", "1", "--lag", "50", "--loss", "5", "--record", demo];
    assert_prints(&flags, 0, &summary);
    assert_prints(&["play", demo], 0, &summary[..4]);
    assert_prints(&["play", demo, "--seconds", "1"], 0, &["played      1.0 s"]);

    let bytes = std::fs::read(demo).unwrap();
    std::fs::write(demo, &bytes[..bytes.len() * 3 / 4]).unwrap();
    assert_prints(&["play", demo], 1, &["Vega ", "truncated"]);
}

#[test]
fn a_server_answers_queries_and_a_separate_client_records_what_it_sees() {
    let mut server = arena(&["server", "--bind", "127.0.0.1:0", "--bots", "1", "--seconds", "50"]);
    let mut server = Running(server.stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = line.strip_prefix("listening on ").unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("seen.demo");
    let demo = path.to_str().unwrap();
    let scores = ["Vega ", "a\u{FFFD}[2J "];
    assert_prints(&["client", address, "--name", "a\x1b[2J", "--record", demo], 0, &scores);
    assert_prints(&["play", demo], 0, &scores);

    let (address, timeout) = (address.parse().unwrap(), Duration::from_secs(10));
    let info = query::info(address, timeout).unwrap();
    assert_eq!((info.map.as_str(), info.bots, info.max_players), ("foundry", 1, 16));
    let players = query::players(address, timeout).unwrap();
    let bot = players.iter().find(|player| player.name == "Vega").unwrap();
    assert!(bot.connected_for > Duration::ZERO);
}

#[test]
fn mistakes_are_named() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = silent.local_addr().unwrap().to_string();
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("no/such.demo");
    let missing = missing.to_str().unwrap();

    assert_prints(&["--loss", "100"], 2, &["--loss", "below 100"]);
    assert_prints(&["--seconds", "NaN"], 2, &["--seconds"]);
    assert_prints(&["--bots", "16"], 2, &["--bots"]);
    assert_prints(&["--bots", "8", "--old-bots", "8"], 2, &["at most 15"]);
    assert_prints(&["play", missing, "--lag", "5"], 2, &["--lag does not apply"]);
    assert_prints(&["play", missing], 1, &["cannot play", missing]);
    assert_prints(&["play", "Cargo.toml"], 1, &["cannot play Cargo.toml", "demo"]);
    assert_prints(&["--record", missing], 1, &["cannot create", missing]);
    assert_prints(&["server", "--bind", &taken], 1, &["cannot bind", &taken]);
    assert_prints(&["client", &taken, "--seconds", "0.2"], 1, &["no answer from", &taken]);
    assert_prints(&["client", "127.0.0.1"], 1, &["cannot reach 127.0.0.1"]);
}
