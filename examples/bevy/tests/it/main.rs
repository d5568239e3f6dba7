//! Runs the example as its readers would, over loopback.

use std::process::Command;

#[test]
fn the_ship_flies_to_its_goal_and_the_program_ends() {
    let output = Command::new(env!("CARGO_BIN_EXE_bevy-example")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let place = |line: &str| line.strip_prefix("the ship is at ").unwrap().parse().unwrap();
    let places: Vec<f32> = text.lines().map(place).collect();
    assert!(matches!(places[..], [first, .., 10.0] if first < 10.0), "{text}");
}
