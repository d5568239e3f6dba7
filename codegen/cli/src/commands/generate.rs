//! `sendtable generate`.

use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::Builder;

use crate::failure::Result;
use crate::output::Output;

/// Write the Rust code for a schema
#[derive(clap::Args)]
pub struct Generate {
    /// The schema file
    schema: PathBuf,
    #[command(flatten)]
    output: Output,
    /// How the code reaches the runtime
    #[arg(long, value_name = "PATH", default_value = "::sendtable")]
    crate_path: String,
    /// Add a derive to every type; may be repeated
    #[arg(long, value_name = "PATH")]
    derive: Vec<String>,
    /// Take an included file's types from the module of another schema; may be repeated
    #[arg(long, value_names = ["INCLUDE", "MODULE"], num_args = 2)]
    types_from: Vec<String>,
}

impl Generate {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let builder = self.derive.iter().fold(Builder::new(), Builder::derive);
        let shared = self.types_from.as_chunks().0.iter();
        let builder =
            shared.fold(builder, |builder, [include, module]| builder.types_from(include, module));
        let code = builder.crate_path(&self.crate_path).generate(&self.schema)?;
        self.output.check_not_part_of(&self.schema)?;
        self.output.write(&code, out)
    }
}
