//! Where a command's text goes.

use std::io::Write;
use std::path::{Path, PathBuf};

use sendtable_codegen::__private::{Disk, Files, load, model_path, write_if_changed};

use crate::failure::{Failure, Result};

// A shell's `>` will not do everywhere: Windows PowerShell's writes UTF-16.
#[derive(clap::Args)]
pub struct Output {
    /// Write to this file, if its text would change, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    /// Takes the path for a folder, and names a file in it.
    pub fn join(&self, file: &Path) -> Self {
        Self { output: self.path().map(|folder| folder.join(file)) }
    }

    pub fn write(&self, text: &str, out: &mut dyn Write) -> Result {
        match &self.output {
            Some(file) => Ok(write_if_changed(file, text)?),
            None => Ok(out.write_all(text.as_bytes())?),
        }
    }

    /// Fails if writing would replace one of the schema's files, its lock or its model.
    pub fn check_not_part_of(&self, schema: &Path) -> Result {
        let Some(output) = &self.output else { return Ok(()) };
        let (sources, lock) = (load(schema, &Disk)?.sources, schema.with_extension("lock"));
        let identity = Disk.identity(output);
        if sources
            .paths()
            .chain([&*lock, &model_path(schema)])
            .any(|input| Disk.identity(input) == identity)
        {
            let text = format!("{} is part of the schema; write to another file", output.display());
            return Err(Failure::Usage(text));
        }
        Ok(())
    }
}
