//! A TOML copy of a derived protocol, for the `sendtable` command.

use std::path::Path;
use std::{env, fs};

use sendtable_schema::{Detail, export, to_toml};

use crate::Protocol;

const HEADER: &str = "# Exported from Rust types by `sendtable::check_export`. Do not edit.\n\n";

/// Checks a derived protocol as a whole, and keeps a schema file of it up to date. Call it from a
/// test, and commit the file: every `sendtable` command reads it.
///
/// ```no_run
/// # fn test<Arena: sendtable::Protocol>() {
/// sendtable::check_export::<Arena>("arena.toml");
/// # }
/// ```
///
/// A relative path starts at the current directory, which in a test is its package's.
///
/// # Panics
///
/// - If the protocol's types do not make a valid schema together.
/// - If it changes a released version, or cannot translate one that it serves. The file is written
///   first, so `sendtable diff` can explain.
/// - If a lock lies beside the file, and `protocol!` does not name one.
/// - If the file is out of date and the environment variable `CI` is set. It is then left alone.
/// - If the file exists and is not an export, or cannot be written.
#[track_caller]
pub fn check_export<P: Protocol>(path: impl AsRef<Path>) {
    let may_write = env::var_os("CI").is_none_or(|value| value.is_empty() || value == "false");
    if let Err(problem) = check::<P>(path.as_ref(), may_write) {
        panic!("{problem}");
    }
}

fn check<P: Protocol>(path: &Path, may_write: bool) -> Result<(), String> {
    let schema = P::schema().map_err(|error| error.to_string())?;
    let text = format!("{HEADER}{}", to_toml(&export(&schema, Detail::Full)));
    let updated = update(path, &text, may_write);
    let lock = path.with_extension("lock");
    if P::RELEASED.is_empty() && lock.exists() {
        return Err(format!(
            "`{}` ignores its lock: add `lock = {lock:?}` to `protocol!`",
            P::NAME
        ));
    }
    let model = path.with_extension("netmodel");
    if schema.coder_model.as_ref().map(|it| it.bytes()) != fs::read(&model).ok().as_deref() {
        return Err(format!(
            "`{}` and its export must have one model: give `protocol!` `model = {model:?}` exactly if that exists",
            P::NAME
        ));
    }
    P::versions().map_err(|error| error.to_string()).and(updated)
}

fn update(path: &Path, text: &str, may_write: bool) -> Result<(), String> {
    let shown = path.display();
    // Git may have changed the line ends.
    let old = fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
    match old.as_deref() {
        Ok(old) if old == text => Ok(()),
        Ok(old) if !old.is_empty() && !old.starts_with(HEADER) => {
            Err(format!("{shown} is not an export, so it stays as it is: choose another path"))
        }
        _ if may_write => {
            fs::write(path, text).map_err(|error| format!("cannot write {shown}: {error}"))
        }
        _ => Err(format!("{shown} is out of date: run this test without `CI` set, and commit it")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stale_export_is_rewritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("arena.toml");
        let [first, second] = ["one\n", "two\n"].map(|body| format!("{HEADER}{body}"));

        assert!(update(&path, &first, false).unwrap_err().contains("out of date"));
        update(&path, &first, true).unwrap();
        assert!(update(&path, &second, false).unwrap_err().contains("out of date"));
        assert_eq!(fs::read_to_string(&path).unwrap(), first);
        update(&path, &second, true).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), second);

        fs::write(&path, second.replace('\n', "\r\n")).unwrap();
        update(&path, &second, false).unwrap();

        fs::write(&path, "[protocol]").unwrap();
        assert!(update(&path, &second, true).unwrap_err().contains("not an export"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "[protocol]");
    }
}
