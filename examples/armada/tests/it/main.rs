//! Runs the program over loopback and without a terminal.

use std::process::{Command, Output};

fn armada(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_armada")).args(arguments).output().unwrap()
}

#[test]
fn a_bot_plays_rejoins_and_prints_its_chart() {
    let output = armada(&["--seconds", "4"]);
    let chart = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(["░", "Timber", "Hulls [100, 100"].iter().all(|part| chart.contains(part)), "{chart}");
}

#[test]
fn mistakes_are_named() {
    for (arguments, status, cause) in
        [(["--bots", "16"], 2, "--bots"), (["--listen", "x"], 1, "cannot listen on x")]
    {
        let output = armada(&arguments);
        assert_eq!(output.status.code(), Some(status));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
