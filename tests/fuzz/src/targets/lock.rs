//! A lock beside today's schema: read, served and added to.

use std::fs;
use std::path::Path;

use sendtable_codegen::__private::{Lock, Project, load, parse};
use sendtable_schema::{Detail, Versions, export, prepared, to_toml};
use toml::{Table, Value};

use crate::files::Numbered;
use crate::translation::Way;
use crate::{Target, input, repository};

pub const TARGET: Target = Target { name: "lock", run, seeds, max_bytes: 1 << 30 };

/// The first part is the lock, and the second today's schema.
fn run(input: &[u8]) {
    let parts: Vec<_> = input::split(input).collect();
    let read = |text: &[u8]| {
        Lock::beside(Path::new("0.toml"), &Numbered(&[text])).map_err(|error| error.to_string())
    };
    let mut text = parts[0].to_vec();
    let lock = read(&text).or_else(|error| {
        text = with_true_fingerprints(&text).ok_or(error)?;
        read(&text)
    });
    let Ok(Lock { released, .. }) = lock else { return };
    let today = load(Path::new("1.toml"), &Numbered(&parts)).map(|loaded| loaded.schema);
    let today = today.unwrap_or_else(|_| released.last().unwrap().clone());
    let versions = Versions::new(today, released.clone()).map_err(|error| error.to_string());
    let Ok(versions) = versions else { return };
    let today = &versions.current().schema;
    // What TypeScript embeds must translate as well as what it was made from.
    let embedded = prepared::write(&versions);
    let copy = prepared::read(&embedded).unwrap();
    assert_eq!(prepared::write(&copy), embedded);
    for old in &[&versions, &copy][text.len() % 2].served()[1..] {
        let ways = Way::both(old.translation.as_ref().unwrap(), &old.schema, today);
        ways.iter().for_each(Way::check_samples);
    }
    if released.iter().all(|it| it.version != today.version) {
        check_release(&text, &to_toml(&export(today, Detail::Wire)));
    }
}

/// A fingerprint would refuse nearly every change to its version.
fn with_true_fingerprints(text: &[u8]) -> Option<Vec<u8>> {
    let mut lock: Table = str::from_utf8(text).ok()?.parse().ok()?;
    for version in lock.iter_mut().filter_map(|(_, value)| value.as_table_mut()) {
        version.remove("fingerprint").filter(|_| !version.contains_key("include"))?;
        let fingerprint = parse(&version.to_string()).ok()?.fingerprint();
        version.insert("fingerprint".into(), Value::String(format!("{fingerprint:016x}")));
    }
    Some(lock.to_string().into_bytes())
}

/// A release leaves a lock that opens, with one version more.
fn check_release(lock: &[u8], schema: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.toml");
    fs::write(&path, schema).unwrap();
    fs::write(path.with_extension("lock"), lock).unwrap();
    let before = Project::open(&path).unwrap();
    assert!(before.release().unwrap());
    let after = Project::open(&path).unwrap();
    assert_eq!(after.lock.released.len(), before.lock.released.len() + 1);
}

fn seeds() -> Vec<Vec<u8>> {
    let read = |path: &Path| fs::read(path).unwrap_or_default();
    let mut seeds: Vec<_> = (repository::files("lock").iter())
        .map(|lock| input::join(&[read(lock), read(&lock.with_extension("toml"))]))
        .collect();
    let folder = tempfile::tempdir().unwrap();
    for (number, [old, new]) in repository::schema_pairs().into_iter().enumerate() {
        let path = folder.path().join(format!("{number}.toml"));
        fs::write(&path, old).unwrap();
        Project::open(&path).unwrap().release().unwrap();
        seeds.push(input::join(&[read(&path.with_extension("lock")), new.clone()]));
        fs::write(&path, new).unwrap();
        if Project::open(&path).and_then(|project| project.release()).is_ok() {
            seeds.push(read(&path.with_extension("lock")));
        }
    }
    seeds
}
