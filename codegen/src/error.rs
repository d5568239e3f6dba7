//! The one error of this package.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use sendtable_schema::{Diagnostic, printable};

use crate::paths::shown_path;
use crate::render::{Style, render};
use crate::sources::Sources;

/// Why no code was generated: mistakes in the schema, a conflict with its lock, a bad option, or
/// a file that could not be read or written.
///
/// `Display` and `Debug` both give the whole report, so a build script can return it from `main`.
pub struct Error(Box<Cause>);

enum Cause {
    Io { action: &'static str, path: PathBuf, source: io::Error },
    Mistakes { sources: Sources, mistakes: Vec<Diagnostic> },
    Finding(String),
    Usage(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path, source: io::Error) -> Self {
        Self(Box::new(Cause::Io { action, path: path.into(), source }))
    }

    pub(crate) fn mistakes(sources: Sources, mut mistakes: Vec<Diagnostic>) -> Self {
        mistakes.sort_by_key(|mistake| mistake.span);
        Self(Box::new(Cause::Mistakes { sources, mistakes }))
    }

    pub(crate) fn finding(text: String) -> Self {
        Self(Box::new(Cause::Finding(text)))
    }

    pub(crate) fn usage(text: impl Into<String>) -> Self {
        Self(Box::new(Cause::Usage(text.into())))
    }

    /// Whether the files were read, and what they say is wrong.
    #[doc(hidden)]
    pub fn is_finding(&self) -> bool {
        matches!(*self.0, Cause::Mistakes { .. } | Cause::Finding(_))
    }

    /// The report, starting with `error:`.
    #[doc(hidden)]
    pub fn render(&self, style: Style) -> String {
        match &*self.0 {
            Cause::Io { action, path, source } => {
                printable(&format!("error: cannot {action} {}: {source}", shown_path(path)))
            }
            Cause::Mistakes { sources, mistakes } => render(sources, mistakes, style),
            Cause::Finding(text) | Cause::Usage(text) => {
                format!("error: {}", text.lines().map(printable).collect::<Vec<_>>().join("\n"))
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Style::Plain))
    }
}

impl fmt::Debug for Error {
    // Returning from `main` prints `Error: ` first, so the report starts on a line of its own.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sendtable could not use the schema\n\n{self}")
    }
}

impl std::error::Error for Error {}
