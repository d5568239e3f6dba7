//! What a build script calls.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sendtable_schema::{printable, quoted};

use crate::Error;
use crate::emit::rust::{self, Formatting};
use crate::front::toml::ModulePath;
use crate::model::model_path;
use crate::paths::shown_path;
use crate::project::{Project, write_if_changed};
use crate::sources::{Disk, Files};

/// Generates the code for a schema file from `build.rs`, with the default options.
///
/// See [`Builder::compile`].
pub fn compile(schema: impl AsRef<Path>) -> Result<(), Error> {
    Builder::new().compile(schema)
}

/// Options for generating code.
///
/// ```no_run
/// sendtable_codegen::Builder::new()
///     .crate_path("engine::net")
///     .derive("serde::Serialize")
///     .compile("arena.toml")?;
/// # Ok::<(), sendtable_codegen::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    crate_path: Option<String>,
    derives: Vec<String>,
    shared: Vec<(PathBuf, String)>,
}

impl Builder {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how the generated code reaches the runtime, if that is renamed in `Cargo.toml` or
    /// re-exported by another crate. The default is `::sendtable`.
    pub fn crate_path(mut self, path: impl Into<String>) -> Self {
        self.crate_path = Some(path.into());
        self
    }

    /// Adds a derive to every generated type, beside those that the schema asks for.
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(path.into());
        self
    }

    /// Takes the types that an included file declares from `module`, which holds the code of
    /// another schema that includes it, so that the two share them.
    ///
    /// Entities, the input, tables and whatever names one of them stay each protocol's own. A type
    /// that is a key only in this schema needs `Eq`, `PartialOrd` and `Ord` in its `derive`.
    ///
    /// ```no_run
    /// sendtable_codegen::compile("lobby.toml")?;
    /// sendtable_codegen::Builder::new().types_from("common.toml", "crate::lobby").compile("game.toml")?;
    /// # Ok::<(), sendtable_codegen::Error>(())
    /// ```
    pub fn types_from(mut self, include: impl Into<PathBuf>, module: impl Into<String>) -> Self {
        self.shared.push((include.into(), module.into()));
        self
    }

    /// Generates the code into `OUT_DIR`, where `sendtable::include_protocol!` finds it by the
    /// schema's file stem. A relative path starts at the package's folder.
    ///
    /// Cargo is told to run the script again when the schema, a file that it includes, its lock or
    /// its model changes. The output is written only if it differs.
    ///
    /// # Errors
    ///
    /// As [`generate`](Self::generate), and if this is not a build script, the output cannot be
    /// written, or the script already compiled another schema with this stem.
    pub fn compile(&self, schema: impl AsRef<Path>) -> Result<(), Error> {
        let schema = schema.as_ref();
        let folder = env::var_os("OUT_DIR").map(PathBuf::from).ok_or_else(|| {
            Error::usage(
                "OUT_DIR is not set: call `compile` from build.rs, and `generate` elsewhere",
            )
        })?;
        let project = Project::open(schema)?;
        let stem = folder.join(schema.file_stem().unwrap_or_default());
        let output = stem.with_added_extension("sendtable.rs");
        claim(&output, schema)?;
        write_if_changed(&output, &self.source(&project, Formatting::Indented)?)?;

        let beside =
            [project.lock.path.clone(), model_path(schema)].into_iter().filter_map(|path| {
                let folder =
                    stem.with_added_extension(path.extension()?).with_added_extension("watch");
                if path.exists() { Some(path) } else { watch_for(&path, folder) }
            });
        for path in project.sources.paths().map(PathBuf::from).chain(beside) {
            println!("cargo::rerun-if-changed={}", printable(&path.to_string_lossy()));
        }
        for warning in project.warnings() {
            println!("cargo::warning={}", printable(&warning));
        }
        Ok(())
    }

    /// Returns the formatted code for a schema. It depends on nothing but the options and the
    /// contents of the schema, its lock and its model.
    ///
    /// # Errors
    ///
    /// If an option is not a Rust path or names a file that is not included, a file cannot be read,
    /// the schema has mistakes, a released version has changed, or a served version cannot be
    /// translated.
    pub fn generate(&self, schema: impl AsRef<Path>) -> Result<String, Error> {
        self.source(&Project::open(schema.as_ref())?, Formatting::Pretty)
    }

    fn source(&self, project: &Project, formatting: Formatting) -> Result<String, Error> {
        let parse = |what: &str, source: &str| match syn::parse_str(source) {
            Ok(ModulePath(path)) => Ok(path),
            Err(_) => {
                Err(Error::usage(format!("the {what} {} is not a Rust path", quoted(source))))
            }
        };
        let share = |(include, module): &(PathBuf, String)| {
            let mut included = (0..).zip(project.sources.paths()).skip(1);
            let found = included.find(|(_, path)| Disk.identity(path) == Disk.identity(include));
            let missing =
                || Error::usage(format!("the schema does not include {}", shown_path(include)));
            Ok((found.ok_or_else(missing)?.0, parse("module", module)?))
        };
        let options = rust::Options {
            shared: self.shared.iter().map(share).collect::<Result<_, Error>>()?,
            crate_path: parse("crate path", self.crate_path.as_deref().unwrap_or("::sendtable"))?,
            derives: self.derives.iter().map(|it| parse("derive", it)).collect::<Result<_, _>>()?,
            released: project.lock.released.clone(),
            formatting,
        };
        Ok(rust::source(project.schema(), &options))
    }
}

/// Refuses to let a second schema overwrite the output of a first.
fn claim(output: &Path, schema: &Path) -> Result<(), Error> {
    static OWNERS: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    let schema = Disk.identity(schema);
    let mut owners = OWNERS.lock().unwrap_or_else(PoisonError::into_inner);
    let owner = owners.entry(output.into()).or_insert_with(|| schema.clone());
    if *owner == schema {
        return Ok(());
    }
    let (first, second) = (owner.display(), schema.display());
    Err(Error::usage(format!(
        "{first} and {second} have one file stem, which names their code; rename one"
    )))
}

/// Makes `folder` change when `missing` appears.
///
/// Told to watch a missing file, Cargo rebuilds every time, and told to watch its folder, it
/// rebuilds for every neighbour. But in a watched folder it skips a link that leads nowhere.
#[cfg(unix)]
fn watch_for(missing: &Path, folder: PathBuf) -> Option<PathBuf> {
    use std::fs;

    let link = folder.join("link");
    fs::create_dir_all(&folder).ok()?;
    _ = fs::remove_file(&link);
    std::os::unix::fs::symlink(std::path::absolute(missing).ok()?, link).ok()?;
    fs::File::open(&folder).ok()?.set_modified(std::time::UNIX_EPOCH).ok()?;
    Some(folder)
}

/// Links need privileges here, so a first lock is noticed with the schema's next change.
#[cfg(not(unix))]
fn watch_for(_missing: &Path, _folder: PathBuf) -> Option<PathBuf> {
    None
}
