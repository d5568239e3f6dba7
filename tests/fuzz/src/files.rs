//! Schema files that exist only in memory, so that no `include` reaches the disk.

use std::io;
use std::path::{Path, PathBuf};

use sendtable_codegen::__private::Files;

/// The files `0`, `1` and so on, with any extension.
pub struct Numbered<'a>(pub &'a [&'a [u8]]);

impl Files for Numbered<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let number = path.file_stem().and_then(|stem| stem.to_str()?.parse::<usize>().ok());
        let bytes = number.and_then(|number| self.0.get(number));
        bytes.map(|bytes| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.file_stem().unwrap_or_default().into()
    }
}
