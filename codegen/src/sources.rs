//! The files that a schema was read from, so that a span can be shown.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use sendtable_schema::tree::Span;
use sendtable_schema::{Diagnostic, printable};

use crate::paths::shown_path;

const MAX_FILE_BYTES: u64 = 32 << 20;

/// Where files come from: the disk, or a commit.
pub trait Files {
    /// The whole of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// A path that is the same for every way to reach the file.
    fn identity(&self, path: &Path) -> PathBuf;
}

/// The file system.
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_bounded(File::open(path)?)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.into())
    }
}

/// All of a file, unless it is too large to be a schema or a lock.
pub fn read_bounded(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 32 MiB"));
    }
    Ok(bytes)
}

/// Files in the order they were read. A span's `file` counts them, and its ends are byte offsets.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<(PathBuf, String)>);

/// Where a span starts.
#[derive(Clone, Debug)]
pub struct Location {
    /// The file, as a report writes it.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

impl Sources {
    /// Decodes a file and returns its number. A byte order mark is dropped and every line ends in
    /// `\n`, so how an editor saved the file cannot reach a doc or a default.
    pub(crate) fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<u32, Diagnostic> {
        let file = self.0.len() as u32;
        let (text, is_whole) = decode(bytes);
        let text = text.replace("\r\n", "\n");
        let fault = text.find(char::REPLACEMENT_CHARACTER).filter(|_| !is_whole);
        self.0.push((path.into(), text));
        match fault {
            None => Ok(file),
            Some(at) => Err(Diagnostic::new(
                span(file, at..at + char::REPLACEMENT_CHARACTER.len_utf8()),
                "the file is not UTF-8",
                "save it as UTF-8",
            )),
        }
    }

    /// Every file's path.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(path, _)| path.as_path())
    }

    pub(crate) fn path(&self, file: u32) -> &Path {
        &self.0[file as usize].0
    }

    pub(crate) fn text(&self, file: u32) -> &str {
        &self.0[file as usize].1
    }

    /// The bytes of `span`, moved inside its file and onto characters.
    pub(crate) fn range(&self, span: Span) -> Range<usize> {
        let text = self.text(span.file);
        text.floor_char_boundary(span.start as usize)..text.ceil_char_boundary(span.end as usize)
    }

    /// Where a span of these files starts.
    pub fn locate(&self, span: Span) -> Location {
        let before = &self.text(span.file)[..self.range(span).start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Location {
            file: shown_path(self.path(span.file)),
            line: before.matches('\n').count() + 1,
            column: line.chars().count() + 1,
        }
    }
}

pub(crate) fn span(file: u32, range: Range<usize>) -> Span {
    Span { file, start: range.start as u32, end: range.end.max(range.start) as u32 }
}

/// The text of a file, and whether all of it could be read. PowerShell's `>` writes UTF-16.
fn decode(bytes: &[u8]) -> (String, bool) {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = bytes.as_chunks();
        let lone_surrogate = odd.iter().map(|_| 0xdc00);
        let units: Vec<_> = pairs.iter().copied().map(unit).chain(lone_surrogate).collect();
        (String::from_utf16_lossy(&units), String::from_utf16(&units).is_ok())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            (String::from_utf8_lossy(rest).into_owned(), str::from_utf8(rest).is_ok())
        }
    }
}
