//! The TOML front end: a file and those it includes, merged into one tree and validated.

mod constants;
mod expressions;
mod rust_syntax;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sendtable_schema::tree::{Data, Node, Pair, Span};
use sendtable_schema::{Diagnostic, Schema, quoted};

pub(crate) use self::expressions::resolve;
pub(crate) use self::rust_syntax::ModulePath;
pub(crate) use self::tree::parse as parse_tree;
use crate::paths::shown_path;
use crate::sources::{Disk, Files, Sources};
use crate::{Error, model};

const MAX_INCLUDE_DEPTH: usize = 32;

/// A valid schema with the files that its spans refer to.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The schema.
    pub schema: Schema,
    /// Its files, the first being the one that was named.
    pub sources: Sources,
}

/// Reads the schema at `path`, and the model beside it.
pub fn load(path: &Path, files: &dyn Files) -> Result<Loaded, Error> {
    let mut loaded = load_without_model(path, files)?;
    if let Some(model) = model::read(&model::model_path(path), files)? {
        loaded.schema.coder_model = Some(model.into());
    }
    Ok(loaded)
}

/// The same, whatever lies beside it.
pub fn load_without_model(path: &Path, files: &dyn Files) -> Result<Loaded, Error> {
    let bytes = files.read(path).map_err(|error| Error::io("read", path, error))?;
    load_bytes(path, &bytes, files)
}

/// Reads a schema from text, as if it were `schema.toml` in the current folder.
pub fn parse(text: &str) -> Result<Schema, Error> {
    Ok(load_bytes(Path::new("schema.toml"), text.as_bytes(), &Disk)?.schema)
}

fn load_bytes(path: &Path, bytes: &[u8], files: &dyn Files) -> Result<Loaded, Error> {
    let mut loader = Loader {
        files,
        sources: Sources::default(),
        pairs: Vec::new(),
        mistakes: Vec::new(),
        seen: BTreeSet::new(),
        open: Vec::new(),
    };
    loader.add(path, bytes);
    let Loader { sources, pairs, mut mistakes, .. } = loader;
    // With a file missing or half read, the validator would report all that it declares as unknown.
    if mistakes.is_empty() {
        let root = Node::from(Data::Map(pairs));
        rust_syntax::check(&root, &mut mistakes);
        match resolve(root) {
            Ok(schema) if mistakes.is_empty() => return Ok(Loaded { schema, sources }),
            Ok(_) => {}
            Err(more) => mistakes.extend(more),
        }
    }
    Err(Error::mistakes(sources, mistakes))
}

struct Loader<'a> {
    files: &'a dyn Files,
    sources: Sources,
    pairs: Vec<Pair>,
    mistakes: Vec<Diagnostic>,
    seen: BTreeSet<PathBuf>,
    /// The files being read, outermost first: each one's identity and its path as reached.
    open: Vec<(PathBuf, PathBuf)>,
}

impl Loader<'_> {
    fn add(&mut self, path: &Path, bytes: &[u8]) {
        let identity = self.files.identity(path);
        self.seen.insert(identity.clone());
        let file = self.sources.add(path, bytes).map_err(|mistake| vec![mistake]);
        let pairs = match file.and_then(|file| parse_tree(self.sources.text(file), file)) {
            Ok(Node { data: Data::Map(pairs), .. }) => pairs,
            Ok(_) => Vec::new(),
            Err(mistakes) => return self.mistakes.extend(mistakes),
        };
        self.open.push((identity, path.into()));
        for pair in pairs {
            match &pair.value.data {
                _ if pair.key != "include" => self.pairs.push(pair),
                Data::List(items) => items.iter().for_each(|item| self.include(path, item)),
                _ => self.include(path, &pair.value),
            }
        }
        self.open.pop();
    }

    fn include(&mut self, from: &Path, item: &Node) {
        let Data::Text(written) = &item.data else {
            let help = "write `include = [\"common.toml\"]`";
            return self.error(item.span, "`include` must hold paths in quotes".into(), help);
        };
        // A schema written on Windows must also build elsewhere.
        let path = from.parent().unwrap_or(from).join(written.replace('\\', "/"));
        let identity = self.files.identity(&path);
        let shown = |path: &Path| quoted(&shown_path(path));
        if let Some(start) = self.open.iter().position(|(open, _)| *open == identity) {
            let cycle = self.open[start..].iter().chain([&self.open[start]]);
            let cycle: Vec<_> = cycle.map(|(_, path)| shown(path)).collect();
            let message = format!("the files include each other: {}", cycle.join(" -> "));
            self.error(
                item.span,
                message,
                "remove this include; every file already sees the whole schema",
            );
        } else if self.open.len() > MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep");
            self.error(item.span, message, "list the files in the first one");
        } else if !self.seen.contains(&identity) {
            match self.files.read(&path) {
                Ok(bytes) => self.add(&path, &bytes),
                Err(error) => {
                    let message = format!("cannot read {}: {error}", shown(&path));
                    self.error(
                        item.span,
                        message,
                        "a path is relative to the file that includes it",
                    );
                }
            }
        }
    }

    fn error(&mut self, span: Span, message: String, help: &str) {
        self.mistakes.push(Diagnostic::new(span, message, help));
    }
}
