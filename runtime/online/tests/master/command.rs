//! Starting and stopping the program.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use sendtable_online::join::Filter;

use crate::support::game::browse;
use crate::support::master::{Files, KEY, Master, PROGRAM, Valkey};
use crate::support::{Running, until};

#[test]
fn mistakes_are_named() {
    let (files, taken) = (Files::new(), Master::start(&[]));
    let (short, empty) = (files.write("short", "abcd"), files.write("empty", ""));
    let any = "127.0.0.1:0";
    for (listen, http, flags, part) in [
        (&*taken.udp.to_string(), any, &[][..], "--listen 127.0.0.1:"),
        (any, &*taken.http.to_string(), &[], "--http 127.0.0.1:"),
        ("27900", any, &[], "--listen 27900"),
        (any, any, &["--key-file", &short], "64 hexadecimal digits"),
        (any, any, &["--key-file", "no-such-file"], "--key-file no-such-file"),
        (any, any, &["--tokens-file", &empty], "the file is empty"),
        (any, any, &["--tokens-file", &files.write("comment", "# none")], "no token"),
        (any, any, &["--store", "localhost:6379"], "redis://[:PASSWORD@]HOST[:PORT]"),
        (any, any, &["--turn", "127.0.0.1:3478"], "--turn-secret-file"),
        (any, any, &["--store", "http://:hunter2@127.0.0.1"], "--store"),
        (any, any, &["--timeout", "0"], "--timeout"),
    ] {
        let mut command = Command::new(PROGRAM);
        let output =
            command.args(["--listen", listen, "--http", http]).args(flags).output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && text.contains(part), "{flags:?}: {text}");
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
#[ignore = "needs valkey-server"]
fn a_store_that_wants_a_password_is_not_called_up() {
    let valkey = Valkey::start();
    let with_password = Master::start(&["--store", &valkey.url()]);
    until("the store is up", || with_password.metric("store_up") == 1);

    let mut command = Command::new(PROGRAM);
    command.args(["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--store"]);
    command.arg(valkey.url().replace(":sesame@", "")).stdout(Stdio::piped());
    let mut master = Running::spawn(&mut command);
    let mut lines = BufReader::new(master.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let line = lines.find(|line| line.starts_with("the store")).unwrap();
    assert!(line.contains("is down") && line.contains("NOAUTH"), "{line}");
}

#[test]
#[cfg(unix)]
fn a_terminated_master_sends_its_hosts_on_at_once() {
    use sendtable_online::host::HostConfig;

    use crate::support::game::{Hosted, named};
    use crate::support::{eventually, output_of};

    let mut masters = vec![Master::start(&[]), Master::start(&[])];
    let both = format!("{},{}", masters[0].udp, masters[1].udp).parse().unwrap();
    // No timeout can be what moves it.
    let config = HostConfig::new(both).timeout(std::time::Duration::from_secs(600));
    let hosted = Hosted::start(config, &named("moving"));
    let code = hosted.code();
    let holder = eventually("one has it", || masters.iter().position(|it| it.metric("hosts") == 1));
    let mut holder = masters.remove(holder);
    output_of(Command::new("sh").args(["-c", &format!("kill -TERM {}", holder.process.0.id())]));
    assert!(holder.process.0.wait().unwrap().success());
    until("the other has it", || masters[0].metric("hosts") == 1);
    assert!(masters[0].entry(code).is_some());
}

#[test]
fn a_key_file_may_hold_the_bytes_themselves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, KEY.to_bytes()).unwrap();
    let master = Master::start(&["--key-file", file.path().to_str().unwrap()]);
    let pinned = master.address().with_key(KEY.public_key());
    assert_eq!(browse(&pinned, Filter::default()).unwrap(), []);
}
