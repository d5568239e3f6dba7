//! The lock: every released version of a protocol, in the schema language.
//!
//! ```toml
//! format = 1
//!
//! [v1]
//! fingerprint = "8c1f3b0a5d6e7f20"
//!
//! [v1.protocol]                      # then the whole schema under `v1.`, without docs or Rust
//! ```

use std::io;
use std::path::{Path, PathBuf};

use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{Detail, Diagnostic, Schema, export, quoted, to_toml_under};

use crate::Error;
use crate::front::toml::{parse_tree, resolve};
use crate::sources::{Disk, Files, Sources};

const FORMAT: i128 = 1;
const RESTORE: &str =
    "a lock is written by `sendtable release` alone; restore it from version control";

/// A lock file's contents.
#[derive(Clone, Debug)]
pub struct Lock {
    /// Where it is, or would be.
    pub path: PathBuf,
    /// The released versions, oldest first.
    pub released: Vec<Schema>,
    /// `None` if there is no such file.
    text: Option<String>,
}

/// The versions in the lock at `path`, of which there are none if the file is missing.
pub fn read(path: &Path) -> Result<Vec<Schema>, Error> {
    Ok(Lock::read(path, &Disk)?.released)
}

impl Lock {
    /// Reads the lock of the schema at `path`.
    pub fn beside(path: &Path, files: &dyn Files) -> Result<Self, Error> {
        Self::read(&path.with_extension("lock"), files)
    }

    fn read(path: &Path, files: &dyn Files) -> Result<Self, Error> {
        let bytes = match files.read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { path: path.into(), released: Vec::new(), text: None });
            }
            result => result.map_err(|error| Error::io("read", path, error))?,
        };
        let mut sources = Sources::default();
        let file = sources.add(path, &bytes).map_err(|mistake| vec![mistake]);
        match file.and_then(|file| parse_tree(sources.text(file), file)).and_then(versions) {
            Ok(released) => {
                Ok(Self { path: path.into(), released, text: Some(sources.text(0).into()) })
            }
            Err(mistakes) => Err(Error::mistakes(sources, mistakes)),
        }
    }

    /// Whether the file exists.
    pub fn exists(&self) -> bool {
        self.text.is_some()
    }

    /// The releases after `old`, up to the version of `new`, newest first.
    pub fn between(&self, old: &Schema, new: &Schema) -> Vec<&Schema> {
        let is_between = |it: &&Schema| old.version < it.version && it.version <= new.version;
        self.released.iter().rev().filter(is_between).collect()
    }

    /// The lock's text with `schema` after the versions that it already holds, which stay as they are.
    pub(crate) fn text_with(&self, schema: &Schema) -> String {
        let head = format!(
            "# The released versions of a sendtable protocol, written by `sendtable release`.\n\
             # Commit this file, and do not edit it.\nformat = {FORMAT}"
        );
        let (before, version) = (self.text.as_deref().unwrap_or(&head).trim_end(), schema.version);
        let body = to_toml_under(&format!("v{version}."), &export(schema, Detail::Wire));
        format!(
            "{before}\n\n[v{version}]\nfingerprint = \"{:016x}\"\n\n{body}",
            schema.fingerprint()
        )
    }
}

fn versions(root: Node) -> Result<Vec<Schema>, Vec<Diagnostic>> {
    match root.get("format") {
        Some(Node { data: Data::Int(FORMAT), .. }) => {}
        Some(Node { data: Data::Int(format), span }) if *format > FORMAT => {
            let message =
                format!("the lock is in format {format}, and this release reads format {FORMAT}");
            return Err(vec![Diagnostic::new(*span, message, "update sendtable")]);
        }
        other => {
            let span = other.unwrap_or(&root).span;
            return Err(vec![Diagnostic::new(
                span,
                "this is not a sendtable lock: it has no `format = 1`",
                RESTORE,
            )]);
        }
    }
    let pairs = if let Data::Map(pairs) = root.data { pairs } else { Vec::new() };
    let entries = pairs.into_iter().filter(|pair| pair.key != "format");
    let mut released = entries.map(version).collect::<Result<Vec<_>, _>>()?;
    if released.is_empty() {
        return Err(vec![Diagnostic::new(root.span, "the lock holds no version", RESTORE)]);
    }
    released.sort_by_key(|schema| schema.version);
    Ok(released)
}

fn version(Pair { key, key_span, value }: Pair) -> Result<Schema, Vec<Diagnostic>> {
    let damaged = |span, message: String| vec![Diagnostic::new(span, message, RESTORE)];
    let (Some(recorded), Data::Map(mut pairs)) = (value.get("fingerprint").cloned(), value.data)
    else {
        return Err(damaged(
            key_span,
            format!("{} is not a version with a fingerprint", quoted(&key)),
        ));
    };
    pairs.retain(|pair| pair.key != "fingerprint");
    let schema = resolve(Node { span: key_span, data: Data::Map(pairs) }).map_err(|mistakes| {
        mistakes.into_iter().map(|it| Diagnostic { help: RESTORE.into(), ..it }).collect::<Vec<_>>()
    })?;
    if key != format!("v{}", schema.version) {
        return Err(damaged(
            key_span,
            format!("{} holds version {}", quoted(&key), schema.version),
        ));
    }
    if recorded.data != Data::Text(format!("{:016x}", schema.fingerprint())) {
        return Err(damaged(
            recorded.span,
            format!("version {} no longer has this fingerprint", schema.version),
        ));
    }
    Ok(schema)
}
