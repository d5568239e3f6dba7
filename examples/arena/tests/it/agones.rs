//! `arena server --agones`, beside a mock sidecar.

#[allow(dead_code, reason = "the client's own tests use the rest")]
#[path = "../../../../runtime/online/tests/agones/mock/mod.rs"]
mod mock;

use std::io::{BufRead, BufReader, Lines, Read};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::json;

use self::mock::{Sidecar, eventually};
use crate::{Running, arena, assert_prints};

const PORT: &str = "AGONES_SDK_HTTP_PORT";

struct Server {
    process: Running,
    lines: Lines<BufReader<ChildStdout>>,
    address: String,
}

impl Server {
    fn start(sidecar: &Sidecar, flags: &[&str]) -> Self {
        let mut command = arena(&["server", "--agones", "--bind=127.0.0.1:0", "--seconds=100"]);
        command.args(flags).env(PORT, sidecar.port.to_string()).stdout(Stdio::piped());
        let mut process = Running(command.spawn().unwrap());
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let mut server = Self { process, lines, address: String::new() };
        server.address = server.line_after("listening on ");
        server
    }

    fn line_after(&mut self, start: &str) -> String {
        let rest = |line: std::io::Result<String>| Some(line.ok()?.strip_prefix(start)?.to_owned());
        self.lines.find_map(rest).unwrap_or_else(|| panic!("no line starts with {start:?}"))
    }

    fn assert_ends(&mut self, sidecar: &Sidecar) {
        eventually(|| self.process.0.try_wait().unwrap().is_some());
        assert!(self.process.0.wait().unwrap().success());
        assert_eq!(sidecar.state(), "Shutdown");
    }
}

fn terminate(process: &Running) {
    let kill = format!("kill -TERM {}", process.0.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn on_sigterm_a_server_refuses_newcomers_and_ends_when_its_player_has_left() {
    let sidecar = Sidecar::new(None);
    let mut server = Server::start(&sidecar, &[]);
    server.line_after("no answer from the Agones sidecar");
    sidecar.listen();
    eventually(|| sidecar.state() == "Ready");
    let annotations = sidecar.world().resource["object_meta"]["annotations"].clone();
    let key = annotations["agones.dev/sdk-public-key"].as_str().unwrap();
    key.parse::<sendtable::PublicKey>().unwrap();

    let mut client = arena(&["client", &server.address, "--seconds=100"]);
    let mut client = Running(client.stdout(Stdio::piped()).spawn().unwrap());
    assert_eq!(server.line_after("allocated at "), "192.0.2.1, port 7042");
    eventually(|| sidecar.players() == "1");

    terminate(&server.process);
    server.line_after("draining");
    assert_prints(&["client", &server.address], 1, &["this server is closing"]);
    let pings = sidecar.count("/health");
    eventually(|| sidecar.count("/health") > pings);
    assert_eq!(sidecar.state(), "Allocated");

    terminate(&client);
    client.0.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    assert!(client.0.wait().unwrap().success());
    server.assert_ends(&sidecar);
}

#[test]
fn a_server_that_is_allocated_to_nobody_ends_after_a_round_and_bots_do_not_count() {
    let sidecar = Sidecar::new(None);
    sidecar.listen();
    let mut server = Server::start(&sidecar, &["--round=1", "--bots=2"]);
    eventually(|| sidecar.state() == "Ready");
    sidecar.update(|resource| resource["status"]["state"] = json!("Allocated"));
    server.assert_ends(&sidecar);
    assert_eq!((sidecar.count("/allocate"), sidecar.players()), (0, json!("0")));
}

#[test]
fn the_flags_of_the_fleet_are_known_and_need_a_sidecar() {
    let manifest = std::fs::read_to_string("../../runtime/online/deploy/fleet.yaml").unwrap();
    let list = manifest.lines().find_map(|line| line.trim().strip_prefix("args: ")).unwrap();
    let list = list.replace("[::]:27015", "127.0.0.1:0");
    let arguments: Vec<&str> = serde_json::from_str(&list).unwrap();
    for (port, expected) in [(None, "is not set"), (Some("http"), "must be a port")] {
        let mut command = arena(&arguments);
        let output = command.env_remove(PORT).envs(port.map(|port| (PORT, port))).output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && text.contains(expected), "{text}");
    }
}

#[test]
fn a_server_gives_the_master_the_address_from_agones_and_leaves_the_list_to_drain() {
    let node = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    node.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    let sidecar = Sidecar::new(None);
    sidecar.world().resource["status"]["address"] = json!("127.0.0.1");
    sidecar.world().resource["status"]["ports"][0]["port"] =
        json!(node.local_addr().unwrap().port());
    sidecar.listen();
    let master = &crate::master::start_master();
    let mut server = Server::start(&sidecar, &["--master", master]);
    let code = server.line_after("join code ");
    assert_eq!(node.recv(&mut [0; 64]).unwrap(), 21, "the master's probe");

    let mut player = arena(&["client", "--master", master, &code, "--seconds", "100"]);
    let _player = Running(player.stdout(Stdio::null()).spawn().unwrap());
    server.line_after("allocated at ");
    terminate(&server.process);
    eventually(|| crate::run(&["client", "--master", master]).1.contains("lists no arena server"));
    assert!(server.process.0.try_wait().unwrap().is_none());
}
