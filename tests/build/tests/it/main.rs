//! Builds small crates with the real Cargo, and counts how often their build script runs.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::SystemTime;

use sendtable_codegen::__private::Project;
use tempfile::TempDir;

const SCRIPT: &str = env!("CARGO_BIN_EXE_build-script");
const ARENA: &str = r#"
include = ["parts/common.toml"]
protocol = { name = "Arena", version = 1 }
message.Say = { from = "client", channel = "Events", fields = [{ name = "text", type = "string", max = 9 }] }
"#;
const COMMON: &str = "channel.Events.delivery = \"ordered\"\n";

struct Crate(TempDir);

impl Crate {
    fn new() -> Self {
        let this = Self(TempDir::new().unwrap());
        this.write("Cargo.toml", "[package]\nname = \"game\"\nedition = \"2024\"\n[workspace]\n");
        this.write("src/lib.rs", "");
        this.write("arena.toml", ARENA);
        this.write("parts/common.toml", COMMON);
        let script = format!(
            r#"use std::io::Write;
            fn main() {{
                let mut runs = std::fs::File::options().append(true).create(true).open("runs").unwrap();
                runs.write_all(b"x").unwrap();
                let status = std::process::Command::new({SCRIPT:?}).arg("arena.toml").status().unwrap();
                std::process::exit(status.code().unwrap());
            }}"#
        );
        this.write("build.rs", &script);
        this
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        // The file system's own clock is coarse enough to tie with the last build.
        self.set_modified(name, SystemTime::now());
    }

    fn set_modified(&self, name: &str, time: SystemTime) {
        File::options().write(true).open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    fn release(&self) {
        assert!(Project::open(&self.path("arena.toml")).unwrap().release().unwrap());
    }

    fn check(&self) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["check", "--offline", "--target-dir", "target"])
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// Builds, and says whether the script ran.
    fn reruns(&self) -> bool {
        _ = fs::remove_file(self.path("runs"));
        let output = self.check();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        self.path("runs").exists()
    }

    /// Runs the script alone, with this folder as `OUT_DIR`.
    fn script(&self, schemas: &[&str]) -> Output {
        Command::new(SCRIPT)
            .args(schemas)
            .current_dir(&self.0)
            .env("OUT_DIR", self.0.path())
            .output()
            .unwrap()
    }
}

fn failure(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn only_the_schema_its_includes_and_its_lock_regenerate() {
    let game = Crate::new();
    assert!(game.reruns());
    assert!(!game.reruns(), "a second build");
    game.write("neighbour.toml", "");
    game.write("parts/neighbour.toml", "");
    assert!(!game.reruns(), "a neighbour");
    game.write("parts/common.toml", &format!("{COMMON}# edited\n"));
    assert!(game.reruns(), "an included file");

    game.release();
    assert_eq!(game.reruns(), cfg!(unix), "a first lock");
    game.write("arena.toml", &ARENA.replace("version = 1", "version = 2"));
    assert!(game.reruns(), "the schema");
    assert!(!game.reruns(), "a second build with a lock");
    game.release();
    assert!(game.reruns(), "the lock");

    game.write(
        "arena.toml",
        &ARENA.replace("version = 1", "version = 2").replace("max = 9", "max = 99"),
    );
    let said = failure(game.check());
    for part in ["version 2 is released", "Say.text", "raise `version` to 3"] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn a_model_beside_the_schema_is_picked_up() {
    let game = Crate::new();
    assert!(game.reruns());
    let model = include_bytes!("../../../formats/fixtures/format-1.netmodel");
    fs::write(game.path("arena.netmodel"), model).unwrap();
    game.set_modified("arena.netmodel", SystemTime::now());
    assert_eq!(game.reruns(), cfg!(unix));
    let said = String::from_utf8(game.script(&["arena.toml"]).stdout).unwrap();
    assert!(
        said.contains("rerun-if-changed=arena.netmodel")
            && said.contains("warning=the model is for"),
        "{said}"
    );
}

#[test]
fn the_output_is_written_only_when_it_changes() {
    let game = Crate::new();
    let was_written = || {
        assert!(game.script(&["arena.toml"]).status.success());
        let modified = fs::metadata(game.path("arena.sendtable.rs")).unwrap().modified().unwrap();
        game.set_modified("arena.sendtable.rs", SystemTime::UNIX_EPOCH);
        modified != SystemTime::UNIX_EPOCH
    };
    assert!(was_written());
    game.write("arena.toml", &format!("# A comment.\n{ARENA}"));
    assert!(!was_written());
    game.write("arena.toml", &ARENA.replace("text", "line"));
    assert!(was_written());
}

#[test]
fn a_mistake_fails_the_script_with_its_source_line() {
    let game = Crate::new();
    game.write("parts/common.toml", &COMMON.replace("ordered", "orderd"));
    let said = failure(game.script(&["arena.toml"]));
    for part in ["\nerror: `delivery` must be", "common.toml:1:27", "did you mean `ordered`?"] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn two_schemas_with_one_stem_are_refused() {
    let game = Crate::new();
    game.write("parts/arena.toml", "protocol.name = \"Lobby\"");
    assert!(game.script(&["arena.toml", "./arena.toml"]).status.success());
    assert!(failure(game.script(&["arena.toml", "parts/arena.toml"])).contains("one file stem"));
}

#[test]
fn compiling_outside_a_build_script_says_what_to_call() {
    let output = Command::new(SCRIPT).arg("arena.toml").env_remove("OUT_DIR").output().unwrap();
    assert!(failure(output).contains("call `compile` from build.rs"));
}
