//! The repository's own files, as material for seeds.

use std::fs;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 5] = ["codegen", "examples", "runtime", "schemas", "tests"];

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

/// Every file with this extension but Cargo's, in order of path.
pub fn files(extension: &str) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), FOLDERS.map(path).to_vec());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if ["Cargo", "corpus", "target"].iter().any(|it| path.file_stem().unwrap() == *it) {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it == extension) {
                found.push(path);
            }
        }
    }
    found.sort();
    found
}

/// The texts of an older and a newer schema, for each rule of the diff and each release.
pub fn schema_pairs() -> Vec<[Vec<u8>; 2]> {
    let pair = |new: PathBuf| {
        let old = match new.file_stem()?.to_str()? {
            "after" | "remedied" => "before.toml",
            "v2" => "v1.toml",
            "v3" => "v2.toml",
            "fleet2" => "fleet1.toml",
            "fleet3" => "fleet2.toml",
            "expressions" => "operands.toml",
            _ => return None,
        };
        Some([new.with_file_name(old), new].map(|path| fs::read(path).unwrap()))
    };
    files("toml").into_iter().filter_map(pair).collect()
}
