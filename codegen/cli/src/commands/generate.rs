//! `sendtable generate`.

use std::io::Write;
use std::path::{Path, PathBuf};

use sendtable_codegen::__private::{Disk, Files, load, write_if_changed};
use sendtable_codegen::Builder;

use crate::failure::{Failure, Result};

/// Write the Rust code for a schema
#[derive(clap::Args)]
pub struct Generate {
    /// The schema file
    schema: PathBuf,
    /// Write to this file, if its text would change, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How the code reaches the runtime
    #[arg(long, value_name = "PATH", default_value = "::sendtable")]
    crate_path: String,
    /// Add a derive to every type; may be repeated
    #[arg(long, value_name = "PATH")]
    derive: Vec<String>,
}

impl Generate {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let builder = self.derive.iter().fold(Builder::new(), Builder::derive);
        let code = builder.crate_path(&self.crate_path).generate(&self.schema)?;
        let Some(output) = &self.output else { return Ok(out.write_all(code.as_bytes())?) };
        self.check_not_input(output)?;
        Ok(write_if_changed(output, &code)?)
    }

    fn check_not_input(&self, output: &Path) -> Result {
        let (sources, lock) =
            (load(&self.schema, &Disk)?.sources, self.schema.with_extension("lock"));
        if sources
            .paths()
            .chain([&*lock])
            .any(|input| Disk.identity(input) == Disk.identity(output))
        {
            let output = output.display();
            return Err(Failure::Usage(format!(
                "{output} is part of the schema; write the code to another file"
            )));
        }
        Ok(())
    }
}
