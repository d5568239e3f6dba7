//! The trained coder's model, which lies beside its schema.

use std::io;
use std::path::{Path, PathBuf};

use sendtable_schema::coder_model::CoderModel;

use crate::Error;
use crate::paths::shown_path;
use crate::sources::Files;

/// Where the model of the schema at `path` is, or would be.
pub fn model_path(schema: &Path) -> PathBuf {
    schema.with_extension("netmodel")
}

/// The model at `path`, unless there is no such file.
pub(crate) fn read(path: &Path, files: &dyn Files) -> Result<Option<CoderModel>, Error> {
    let bytes = match files.read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        result => result.map_err(|error| Error::io("read", path, error))?,
    };
    CoderModel::read(&bytes).map(Some).map_err(|error| {
        Error::finding(format!(
            "cannot use {}: {error}\nhelp: restore it from version control, or run `sendtable train` again",
            shown_path(path)
        ))
    })
}
