//! Tests of fingerprints, the comparison of versions, and play between releases.

mod conversions;
mod fingerprint;
mod fleet;
mod front_ends;
mod history;
mod play;
mod random;
mod rules;

use std::path::Path;

use sendtable_codegen::__private::Project;
use sendtable_schema::Schema;

fn parse(text: &str) -> Schema {
    sendtable_codegen::__private::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

fn load(path: &Path) -> Schema {
    Project::open(path).unwrap().schema().clone()
}
