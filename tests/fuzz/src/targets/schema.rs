//! Schemas as TOML and in the binary form: validated, exported, emitted and compared.

use std::fs;
use std::path::Path;

use sendtable_codegen::__private::{Language, Project, load, parse};
use sendtable_codegen::Builder;
use sendtable_schema::{Detail, Rule, Schema, compare, export, flat, is_unprintable, to_toml};

use crate::files::Numbered;
use crate::translation::Way;
use crate::{Target, input, repository};

pub const TARGET: Target = Target { name: "schema", run, seeds, max_bytes: 1 << 30 };

/// The first byte of the binary form.
const BINARY: u8 = 1;

/// Each part is a file, and the first two are an older and a newer schema.
fn run(input: &[u8]) {
    let parts: Vec<_> = input::split(input).collect();
    match [0, 1].map(|number| read(&parts, number)) {
        [Some(old), Some(new)] => check_diff(&old, &new),
        [Some(schema), None] => check_schema(&schema, parts[0].first() != Some(&BINARY)),
        _ => {}
    }
}

fn read(parts: &[&[u8]], number: usize) -> Option<Schema> {
    if let bytes @ [BINARY, ..] = parts.get(number)? {
        return Schema::from_binary(bytes).ok();
    }
    let loaded = load(Path::new(&format!("{number}.toml")), &Numbered(parts));
    let report = loaded.as_ref().err().map(ToString::to_string).unwrap_or_default();
    assert!(!report.contains(|c| c != '\n' && is_unprintable(c)), "{report:?}");
    loaded.ok().map(|loaded| loaded.schema)
}

fn check_schema(schema: &Schema, is_from_text: bool) {
    let binary = schema.to_binary();
    let embedded = Schema::from_binary(&binary).unwrap();
    assert_eq!((embedded.fingerprint(), embedded.to_binary()), (schema.fingerprint(), binary));

    // Only the TOML front end checks the syntax of Rust types and derives.
    let text = to_toml(&export(schema, Detail::Full));
    let wire = to_toml(&export(schema, Detail::Wire));
    // The binary form can hold expressions that no text gives, such as a field called `0`.
    if is_from_text || !wire.contains("grade = {") {
        assert_eq!(parse(&wire).unwrap().fingerprint(), schema.fingerprint());
    }
    if parse(&text).is_ok() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("schema.toml");
        fs::write(&path, &text).unwrap();
        Builder::new().generate(&path).unwrap();
        let project = Project::open(&path).unwrap();
        let languages = [Language::C, Language::Cpp, Language::CSharp, Language::TypeScript];
        languages[text.len() % languages.len()].source(&project);
        flat::load(&flat::embed(project.schema(), &[])).unwrap();
    }
}

fn check_diff(old: &Schema, new: &Schema) {
    let comparison = compare(old, &[], new);
    let report = comparison.report.to_string();
    if old.fingerprint() == new.fingerprint() {
        let changes = &comparison.report.changes;
        assert!(changes.iter().all(|it| it.rule == Rule::ConversionInvalid), "{report}");
    } else {
        assert!(!comparison.report.changes.is_empty());
    }
    assert!(comparison.report.only_breaking().changes.iter().all(|it| it.remedy.is_some()));
    if let Some(translation) = &comparison.translation {
        Way::both(translation, old, new).iter().for_each(Way::check_samples);
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> = repository::schema_pairs().iter().map(|it| input::join(it)).collect();
    for path in repository::files("toml") {
        let text = fs::read(&path).unwrap();
        if path.components().any(|it| it.as_os_str() == "rules") {
            continue;
        } else if let Some(schema) = read(&[&text], 0) {
            seeds.extend([schema.to_binary(), input::join(&[text.clone(), text.clone()])]);
        }
        seeds.push(text);
    }
    seeds.push(b"include = [\"2.toml\"]\n%%\n\n%%\n[protocol]\nname = \"Included\"".to_vec());
    seeds
}
