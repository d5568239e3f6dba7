//! `--master`, with a real master on a thread.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::AtomicBool;

use sendtable::{Carrier, Server, ServerConfig, Ticker, Udp};
use sendtable_online::Listing;
use sendtable_online::host::{Host, HostConfig, HostStatus};
use sendtable_online::master::Instance;

use crate::{Running, arena, assert_prints};

#[allow(dead_code)]
mod protocol_v1 {
    sendtable::include_protocol!("arena_v1");
}

/// It runs until the tests end.
pub fn start_master() -> String {
    let any = "127.0.0.1:0";
    let master = Instance::from_arguments(["master", "--listen", any, "--http", any]).unwrap();
    let address = master.address().to_string();
    std::thread::spawn(|| master.run(&AtomicBool::new(false)).unwrap());
    address
}

fn host(master: &str, flags: &[&str]) -> (Running, String) {
    let mut command = arena(&["server", "--bind=127.0.0.1:0", "--seconds=100", "--master", master]);
    let mut server = Running(command.args(flags).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let code = lines.find_map(|line| Some(line.ok()?.strip_prefix("join code ")?.to_owned()));
    (server, code.unwrap())
}

#[test]
fn a_player_picks_a_listed_server_or_gives_the_code_of_an_unlisted_one() {
    let master = &start_master();
    assert_prints(&["client", "--master", master], 1, &["lists no arena server"]);
    let (_listed, listed) = host(master, &["--title", "Friday\x1b[2J", "--bots", "1"]);
    let (_unlisted, unlisted) = host(master, &["--unlisted"]);

    let mut client = arena(&["client", "--master", master, "--seconds", "3"]);
    let client = client.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut client = client.spawn().unwrap();
    client.stdin.take().unwrap().write_all(b"2\r\n1\r\n").unwrap();
    let output = client.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    for part in [&listed, "/16", "foundry", "Friday?[2J", "from 1 to 1", "round trip"] {
        assert!(
            output.status.success() && text.contains(part) && !text.contains(&unlisted),
            "{text}"
        );
    }

    let by_code = ["client", "--master", master, &unlisted, "--seconds", "3"];
    assert_prints(&by_code, 0, &["path        public address", "round trip"]);
    assert_prints(&["client", "--master", master, "00000-00000"], 1, &["no game has this code"]);
    assert_prints(&["client", "--master", master, "127.0.0.1:1"], 1, &["a join code is"]);
    assert_prints(&["client", &unlisted], 1, &["needs --master"]);
    assert_prints(&["server", "--unlisted"], 2, &["--master"]);
    assert_prints(&["server", "--master", "nowhere"], 2, &["not a host and a port"]);
}

#[test]
fn a_player_is_offered_a_server_of_an_older_version() {
    let master = &start_master();
    let mut server = Server::<protocol_v1::Arena>::new(ServerConfig::default()).unwrap();
    let mut listing = Listing::default();
    listing.name = "Last year's".into();
    let (udp, config) =
        (Udp::bind("127.0.0.1:0").unwrap(), HostConfig::new(master.parse().unwrap()));
    let (host, mut socket) = Host::start(udp, &server, config, &listing).unwrap();
    let mut ticker = Ticker::new(60);
    let is_registered = (0..3600).any(|_| {
        socket.receive(&mut server, ticker.wait()).unwrap();
        matches!(host.status(), HostStatus::Registered { .. })
    });
    assert!(is_registered);
    assert_prints(&["client", "--master", master], 0, &["Last year's"]);
}
