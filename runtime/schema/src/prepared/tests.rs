//! Holds the prepared form to what released generators have written.

extern crate std;

use std::path::{Path, PathBuf};
use std::{fs, vec};

use super::*;

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

const RELEASED: &str = "../../tests/bindings/typescript/released";

fn embedded(name: &str) -> Vec<u8> {
    let code = fs::read_to_string(here(&format!("{RELEASED}/{name}.ts"))).unwrap();
    let numbers = code.split_once("embedded: new Uint8Array([").unwrap().1.split_once(']').unwrap();
    numbers.0.split(',').filter_map(|number| number.trim().parse().ok()).collect()
}

#[test]
fn released_code_is_read_as_it_was_written() {
    for name in ["ahead", "conformance", "everything", "fleet3"] {
        let bytes = embedded(name);
        let versions = read(&bytes).unwrap();
        for served in versions.served() {
            assert_eq!(served.schema.fingerprint(), served.fingerprint, "{name}");
        }
        assert!(write(&versions) == bytes, "{name}");
    }
}

#[test]
fn only_a_newer_format_or_damage_is_refused() {
    let bytes = embedded("ahead");
    for len in 0..bytes.len() {
        assert!(read(&bytes[..len]).unwrap_err().contains("not a protocol"));
    }
    let newer = [&MAGIC[..], &[FORMAT + 1], b"anything"].concat();
    assert!(read(&newer).unwrap_err().ends_with("upgrade the package"));
}

/// Each type that `prepared!` names, with what it writes in order, as in `enum Timing State Display`.
fn declarations() -> Vec<String> {
    let (mut found, mut paths) = (Vec::<String>::new(), vec![here("src")]);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let source = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        for rest in source.split(concat!("prepared", "! {")).skip(1) {
            let end = if rest.starts_with('\n') { "\n}" } else { "}" };
            let list = rest.split(end).next().unwrap();
            // What follows a semicolon is not written.
            let mut is_written = true;
            for piece in list.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_') {
                match piece.trim_end_matches(|it: char| !it.is_alphanumeric()) {
                    kind @ ("struct" | "enum") => {
                        found.push(kind.into());
                        is_written = true;
                    }
                    word if is_written && !word.is_empty() => {
                        *found.last_mut().unwrap() += &*format!(" {word}");
                    }
                    _ => {}
                }
                is_written &= !piece.ends_with(';');
            }
        }
    }
    found.sort();
    found
}

/// No generated file has every variant, so this catches what the first test cannot. A name that has
/// only been changed may be changed in the list too.
#[test]
fn fields_and_variants_keep_their_order() {
    let path = here(&format!("{RELEASED}/format-{FORMAT}.txt"));
    let listed = fs::read_to_string(path).unwrap_or_default();
    let found = declarations();
    assert!(listed.lines().eq(&found), "the form is now:\n{}\n", found.join("\n"));
}
