//! Runs the programs of docs/guide.md, which this package's build script has extracted.

mod engines;
mod readme;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

fn stage(number: u32) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(number.to_string())
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn assert_prints_what_the_guide_shows(program: &str, number: u32) {
    let mut child = Command::new(program).stdout(Stdio::piped()).spawn().unwrap();
    // The guide's loop has no time limit, so a broken one must be stopped from here.
    let has_ended = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        child.try_wait().unwrap().is_some()
    });
    if !has_ended {
        child.kill().unwrap();
    }
    let output = child.wait_with_output().unwrap();
    let promised = fs::read_to_string(stage(number).join("output.txt")).unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), promised);
    assert!(output.status.success());
}

#[test]
fn messages() {
    assert_prints_what_the_guide_shows(env!("CARGO_BIN_EXE_guide-messages"), 1);
}

#[test]
fn entities_and_tables() {
    assert_prints_what_the_guide_shows(env!("CARGO_BIN_EXE_guide-entities"), 2);
}

#[test]
fn inputs_and_prediction() {
    assert_prints_what_the_guide_shows(env!("CARGO_BIN_EXE_guide-inputs"), 3);
}

#[test]
fn the_build_script_writes_the_file_that_the_crate_includes() {
    let out = tempfile::tempdir().unwrap();
    let mut script = Command::new(env!("CARGO_BIN_EXE_guide-build-script"));
    let output = script.current_dir(stage(1)).env("OUT_DIR", out.path()).output().unwrap();
    assert!(output.status.success());
    let code = fs::read_to_string(out.path().join("dungeon.sendtable.rs")).unwrap();
    assert!(code.contains("pub struct Hello"));
}

#[test]
fn the_manifest_names_each_package_at_its_path() {
    let read = |path: PathBuf| fs::read_to_string(path).unwrap().parse::<toml::Table>().unwrap();
    let manifest = read(stage(1).join("Cargo.toml"));
    for (section, name) in
        [("dependencies", "sendtable"), ("build-dependencies", "sendtable-codegen")]
    {
        let path = manifest[section][name]["path"].as_str().unwrap();
        let package =
            read(checkout().join(path.strip_prefix("../sendtable/").unwrap()).join("Cargo.toml"));
        assert_eq!(package["package"]["name"].as_str(), Some(name));
    }
}
