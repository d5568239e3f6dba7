//! Runs the example as its readers would, over loopback.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

fn chat(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chat"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// Stops the process even if the test fails.
struct Running(Child);

impl Running {
    fn lines(&mut self) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.0.stdout.take().unwrap()).lines().map(Result::unwrap)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn with_no_arguments_two_clients_talk_and_leave() {
    let output = chat(&[]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success());
    for line in ["[bob] ada: Anyone here?", "[ada] bob: Loud and clear.", "[server] bob left"] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_separate_client_talks_to_a_separate_server_and_escapes_stay_text() {
    let mut server = Running(chat(&["server", "127.0.0.1:0"]).spawn().unwrap());
    let mut log = server.lines();
    let address = log.next().unwrap().rsplit(' ').next().unwrap().to_owned();

    let mut client = Running(chat(&["client", &address, "eve"]).spawn().unwrap());
    let (mut keyboard, mut screen) = (client.0.stdin.take().unwrap(), client.lines());
    keyboard.write_all(b"a\x1b[2Jb\n").unwrap();
    assert_eq!(screen.next().unwrap(), "[eve] eve: a\u{FFFD}[2Jb");
    drop(keyboard);

    assert!(client.0.wait().unwrap().success());
    assert_eq!(log.next().unwrap(), "[server] eve joined");
    assert_eq!(log.next().unwrap(), "[server] eve left (closed by the peer: \"bye\")");
}
