//! A schema together with its lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use sendtable_schema::{Schema, Versions, quoted};

use crate::Error;
use crate::front::toml::{Loaded, load};
use crate::lock::Lock;
use crate::paths::shown_path;
use crate::sources::{Disk, Sources};

/// A valid schema that agrees with its lock.
#[derive(Debug)]
pub struct Project {
    /// The current version and those that it serves.
    pub versions: Versions,
    /// The schema's files.
    pub sources: Sources,
    /// Its lock, which may not exist yet.
    pub lock: Lock,
}

impl Project {
    /// Reads the schema at `path` and its lock. This fails if a released version has changed or a
    /// served one cannot be translated.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let Loaded { schema, sources } = load(path, &Disk)?;
        let lock = Lock::beside(path, &Disk)?;
        match Versions::new(schema, lock.released.clone()) {
            Ok(versions) => Ok(Self { versions, sources, lock }),
            Err(error) => {
                let (path, lock) = (shown_path(path), shown_path(&lock.path));
                let error = error.located(|span| sources.locate(span).to_string());
                Err(Error::finding(format!("{path} does not agree with {lock}: {error}")))
            }
        }
    }

    /// The current version.
    pub fn schema(&self) -> &Schema {
        &self.versions.current().schema
    }

    /// What builds, and is probably not meant.
    pub fn warnings(&self) -> Vec<String> {
        let schema = self.schema();
        let stale = schema.coder_model.iter().flat_map(|model| {
            let is_used = |name: &&str| {
                schema.entities.iter().any(|it| it.name == *name && model.kind(it).is_some())
            };
            model.kinds().iter().map(|kind| kind.name.as_str()).filter(move |name| !is_used(name))
        });
        let stale = stale.map(|name| format!("the model is for a {} that the schema no longer has, so that part goes unused; run `sendtable train` again", quoted(name)));
        self.missing_oldest().into_iter().chain(stale).collect()
    }

    fn missing_oldest(&self) -> Option<String> {
        let schema = self.schema();
        let oldest = schema.oldest.filter(|&oldest| oldest < schema.version)?;
        self.lock.released.iter().all(|released| released.version != oldest).then(|| {
            let lock = shown_path(&self.lock.path);
            format!("`oldest` is {oldest}, but {lock} holds no such version, so its peers cannot connect")
        })
    }

    /// Adds the current version to the lock, and says whether it was new. One that is already there
    /// stays as it was released, because the schema may since have dropped its hints.
    pub fn release(&self) -> Result<bool, Error> {
        let schema = self.schema();
        let is_new = self.lock.released.iter().all(|released| released.version != schema.version);
        if is_new {
            write_if_changed(&self.lock.path, self.lock.text_with(schema))?;
        }
        Ok(is_new)
    }
}

/// Replaces a file in one step, so that a full disk or a crash leaves the old one. A file that
/// already holds `contents` is left alone, so that nothing rebuilds.
pub fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    let bytes = contents.as_ref();
    let failed = |error| Error::io("write", path, error);
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes).map_err(failed);
    }
    if fs::read(&target).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let temporary = target.with_added_extension(format!("{}.tmp", std::process::id()));
    let replace = || -> io::Result<()> {
        let mut file = File::create(&temporary)?;
        file.write_all(bytes)?;
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.sync_all()?;
        drop(file);
        fs::rename(&temporary, &target)
    };
    replace().inspect_err(|_| _ = fs::remove_file(&temporary)).map_err(failed)
}
