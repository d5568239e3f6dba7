//! How long a large schema takes to generate, beside how long its code takes to compile.
//!
//! Both happen in a scratch crate in Cargo's default debug profile, as in a user's first build.

mod schema;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use bench_report::Report;

/// The number of messages, and how often their code is compiled.
const CASES: [(usize, usize); 2] = [(200, 3), (2000, 1)];
const GENERATE_ROUNDS: usize = 5;

const GENERATOR: &str = r#"fn main() -> Result<(), sendtable_codegen::Error> {
    sendtable_codegen::compile(std::env::args().nth(1).unwrap())
}"#;

/// Uses every codec, so that the compiler leaves none out.
const GAME: &str = r#"
pub fn echo(bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    use sendtable::Codec;
    protocol::FromClient::decode(bytes).ok()?.encode(out).ok()?;
    protocol::FromServer::decode(bytes).ok()?.encode(out).ok()
}"#;

struct Scratch(PathBuf);

impl Scratch {
    fn new() -> Self {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        let scratch = Self(here.join("../../target/generate"));
        let package = |name: &str, dependency: &str, folder: &str| {
            let path = here.join("../../../..").join(folder);
            let manifest = format!(
                "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\n{dependency}.path = {path:?}\n"
            );
            scratch.write(&format!("{name}/Cargo.toml"), &manifest);
        };
        package("generator", "sendtable-codegen", "codegen");
        package("game", "sendtable", "runtime");
        scratch.write(
            "Cargo.toml",
            "[workspace]\nresolver = \"3\"\nmembers = [\"generator\", \"game\"]\n",
        );
        scratch.write("generator/src/main.rs", GENERATOR);
        scratch.write("game/src/lib.rs", "");
        scratch.time(cargo().args(["--package", "generator"]));
        scratch.time(cargo().args(["--package", "game"]));
        scratch
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a writable target folder");
        fs::write(path, text).expect("a writable target folder");
    }

    /// The milliseconds that a command takes.
    fn time(&self, command: &mut Command) -> f64 {
        let start = Instant::now();
        let output = command.current_dir(&self.0).output().expect("the command starts");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        start.elapsed().as_secs_f64() * 1000.0
    }

    fn generate(&self, messages: usize) -> f64 {
        _ = fs::remove_file(self.0.join(format!("m{messages}.sendtable.rs")));
        let mut generator = Command::new(self.0.join("target/debug/generator"));
        self.time(generator.arg(format!("m{messages}.toml")).env("OUT_DIR", &self.0))
    }

    /// Without the time that Cargo takes when there is nothing to do.
    fn compile(&self, messages: usize) -> f64 {
        self.write(
            "game/src/lib.rs",
            &format!("pub mod protocol {{ include!(\"../../m{messages}.sendtable.rs\"); }}{GAME}"),
        );
        // A compiler cache in front of rustc would be timed in its place.
        let build = || self.time(cargo().args(["--package", "game"]).env("RUSTC_WRAPPER", ""));
        build() - build()
    }
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["build", "--target-dir", "target"]).env("CARGO_INCREMENTAL", "0");
    cargo
}

fn main() {
    let scratch = Scratch::new();
    for (messages, _) in CASES {
        scratch.write(&format!("m{messages}.toml"), &schema::with_messages(messages));
    }
    let mut generate_ms = [f64::INFINITY; CASES.len()];
    for _ in 0..GENERATE_ROUNDS {
        for (least, (messages, _)) in generate_ms.iter_mut().zip(CASES) {
            *least = least.min(scratch.generate(messages));
        }
    }
    let mut report = Report::default();
    for ((messages, rounds), generate_ms) in CASES.into_iter().zip(generate_ms) {
        let compile_ms =
            (0..rounds).map(|_| scratch.compile(messages)).fold(f64::INFINITY, f64::min);
        let case = format!("messages{messages}");
        report.add("sendtable", &case, "generate_ms", generate_ms);
        report.add("sendtable", &case, "compile_ms", compile_ms);
    }
    report.print();
}
