//! `sendtable generate`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::__private::{Language, Project};
use sendtable_codegen::Builder;

use crate::failure::{Failure, Result, say};
use crate::output::Output;

/// Write the code for a schema
#[derive(clap::Args)]
pub struct Generate {
    /// The schema file
    schema: PathBuf,
    /// The language. For any but Rust, `--output` names a folder, and the file has the schema's stem
    #[arg(long, value_enum, default_value = "rust")]
    lang: Lang,
    #[command(flatten)]
    output: Output,
    /// How Rust code reaches the runtime [default: ::sendtable]
    #[arg(long, value_name = "PATH")]
    crate_path: Option<String>,
    /// Add a derive to every Rust type; may be repeated
    #[arg(long, value_name = "PATH")]
    derive: Vec<String>,
    /// Take an included file's types from the Rust module of another schema; may be repeated
    #[arg(long, value_names = ["INCLUDE", "MODULE"], num_args = 2)]
    types_from: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Lang {
    Rust,
    C,
    Cpp,
    Csharp,
    Typescript,
}

impl Generate {
    pub fn run(self, out: &mut dyn Write) -> Result {
        match self.lang {
            Lang::Rust => self.rust(out),
            Lang::C => self.binding(Language::C, out),
            Lang::Cpp => self.binding(Language::Cpp, out),
            Lang::Csharp => self.binding(Language::CSharp, out),
            Lang::Typescript => self.binding(Language::TypeScript, out),
        }
    }

    fn rust(self, out: &mut dyn Write) -> Result {
        let builder = self.derive.iter().fold(Builder::new(), Builder::derive);
        let shared = self.types_from.as_chunks().0.iter();
        let builder =
            shared.fold(builder, |builder, [include, module]| builder.types_from(include, module));
        let code =
            self.crate_path.iter().fold(builder, Builder::crate_path).generate(&self.schema)?;
        self.output.check_not_part_of(&self.schema)?;
        self.output.write(&code, out)
    }

    fn binding(self, language: Language, out: &mut dyn Write) -> Result {
        if self.crate_path.is_some() || !self.derive.is_empty() || !self.types_from.is_empty() {
            return Err(Failure::Usage(
                "--crate-path, --derive and --types-from are only for Rust".into(),
            ));
        }
        let project = Project::open(&self.schema)?;
        project.warnings().iter().for_each(|warning| say("warning", warning));
        if let Some(folder) = self.output.path() {
            let failed = |error| {
                Failure::Usage(format!("cannot make the folder {}: {error}", folder.display()))
            };
            fs::create_dir_all(folder).map_err(failed)?;
        }
        let stem = PathBuf::from(self.schema.file_stem().unwrap_or_default());
        let output = self.output.join(&stem.with_added_extension(language.extension()));
        output.check_not_part_of(&self.schema)?;
        output.write(&language.source(&project), out)
    }
}
