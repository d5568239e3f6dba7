//! Builds and runs the benchmark that its first argument names.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

fn suites(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn main() -> io::Result<ExitCode> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("suites");
    let names = suites(&folder)?;
    let mut args = env::args().skip(1);
    let Some(name) = args.next().filter(|name| names.contains(name)) else {
        eprintln!("usage: bench NAME [--json], where NAME is one of: {}", names.join(", "));
        return Ok(ExitCode::from(2));
    };
    let status = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["run", "--release", "--manifest-path"])
        .arg(folder.join(name).join("Cargo.toml"))
        .arg("--")
        .args(args)
        .status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
