//! `sendtable relay`, between a server and a spectator on loopback.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Stdio};
use std::sync::Arc;

use sendtable::__tools::{ClientEndpoint, ServerEndpoint};
use sendtable::{
    Admission, ClientConfig, ClientEvent, DisconnectReason, ServerConfig, ServerEvent, Ticker, Udp,
};
use sendtable_codegen::__private::Project;

use crate::{Folder, command};

const PING: &[u8] = &[0];

/// Ends the relay if the test does not get that far.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn it_shows_its_credential_passes_messages_on_and_reports_the_end() {
    let folder = Folder::new();
    let versions = Arc::new(Project::open(&folder.path().join("chat.toml")).unwrap().versions);
    let config = ServerConfig::default().admission(Admission::Ask);
    let mut server = ServerEndpoint::new(Arc::clone(&versions), config).unwrap();
    let [mut server_socket, mut socket] = [(); 2].map(|()| Udp::bind("127.0.0.1:0").unwrap());

    let (upstream, key) = (server_socket.local_addr(), server.public_key().unwrap());
    let arguments = format!(
        "relay chat.toml --upstream {upstream} --listen 127.0.0.1:0 --credential pass --server-key {key} --delay 0.05"
    );
    let mut command = command(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
    let mut relay = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let first = BufReader::new(relay.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let ["listening", "on", address, "with", "key", key] = first.split(' ').collect::<Vec<_>>()[..]
    else {
        panic!("{first}");
    };
    let config = ClientConfig::default().server_key(key.parse().unwrap());
    let mut spectator = ClientEndpoint::new(versions, config).unwrap();
    spectator.connect(address.parse::<SocketAddr>().unwrap());

    let (mut ticker, mut farewell, mut status) = (Ticker::new(100), String::new(), None);
    for _ in 0..6000 {
        let now = ticker.wait();
        server_socket.receive(&mut server, now).unwrap();
        socket.receive(&mut spectator, now).unwrap();
        if let Some(ServerEvent::JoinRequested(request)) = server.poll_event(|_| Some(())) {
            assert_eq!(request.credential, b"pass");
            server.accept(request.id).unwrap();
        }
        server.broadcast(PING).unwrap();
        while let Some(event) = spectator.poll_event(|message| Some(message == PING)) {
            match event {
                ClientEvent::Message(true) => server.disconnect_all("match over"),
                ClientEvent::Disconnected(DisconnectReason::Remote(text)) => farewell = text,
                _ => {}
            }
        }
        server.end_tick(now);
        server_socket.send(&mut server, now).unwrap();
        socket.send(&mut spectator, now).unwrap();
        status = relay.0.try_wait().unwrap();
        if status.is_some() && !farewell.is_empty() {
            break;
        }
    }
    assert!(
        farewell.contains("lost its upstream") && farewell.contains("match over"),
        "{farewell}"
    );
    assert_eq!(status.unwrap().code(), Some(1));
}

#[test]
fn wrong_calls_name_their_cause() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("--listen 127.0.0.1", "cannot listen on 127.0.0.1"),
        ("--listen 127.0.0.1:0 --delay nan", "a number of seconds"),
        ("--listen 127.0.0.1:0 --max-spectators 0", "max_peers"),
        ("--listen 127.0.0.1:0 --key-file chat.toml", "a key has 32"),
        ("--listen 127.0.0.1:0 --credential-file missing", "cannot read missing"),
    ] {
        let upstream = Udp::bind("127.0.0.1:0").unwrap();
        let arguments = format!("relay chat.toml --upstream {} {arguments}", upstream.local_addr());
        folder.run(&arguments.split(' ').collect::<Vec<_>>()).assert_fails(2, cause);
    }
}
