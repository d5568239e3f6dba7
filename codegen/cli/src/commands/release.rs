//! `sendtable release`.

use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::__private::Project;
use sendtable_schema::printable;

use crate::failure::{Result, say};

/// Add the schema's version to its lock, after which its wire may not change
#[derive(clap::Args)]
pub struct Release {
    /// The schema file; the lock is beside it, ending in .lock
    schema: PathBuf,
}

impl Release {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let project = Project::open(&self.schema)?;
        for warning in project.warnings() {
            say("warning", &warning);
        }
        let (current, lock) =
            (project.versions.current(), printable(&project.lock.path.to_string_lossy()));
        let what = format!(
            "{} version {} (fingerprint {:016x})",
            current.schema.name, current.version, current.fingerprint
        );
        if project.release()? {
            writeln!(out, "released {what}; commit {lock}")?;
        } else {
            writeln!(out, "{what} is already in {lock}")?;
        }
        Ok(())
    }
}
