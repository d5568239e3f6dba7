//! How a command fails, and what the user then sees.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use sendtable::DemoError;
use sendtable_codegen::__private::Style;
use sendtable_schema::printable;

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub enum Failure {
    /// The input was read, and it is wrong: status 1.
    Finding(String),
    /// The same, and the user has been told.
    Reported,
    /// A wrong call, or a file that cannot be read or written: status 2.
    Usage(String),
    /// Either kind, from reading a schema or its lock.
    Schema(sendtable_codegen::Error),
    /// Standard output cannot be written. `?` takes every `io::Error` for this.
    Output(io::Error),
}

impl From<sendtable_codegen::Error> for Failure {
    fn from(error: sendtable_codegen::Error) -> Self {
        Self::Schema(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl Failure {
    pub fn of_demo(path: &Path, error: &DemoError) -> Self {
        match error {
            DemoError::Io(error) => Self::Usage(format!("cannot read {}: {error}", path.display())),
            _ => Self::Finding(format!("{}: {error}", path.display())),
        }
    }

    /// Tells the user, and returns the exit status.
    pub fn report(self) -> ExitCode {
        let is_finding = match &self {
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Finding(_) | Self::Reported => true,
            Self::Schema(error) => error.is_finding(),
            Self::Usage(_) | Self::Output(_) => false,
        };
        match self {
            Self::Finding(text) | Self::Usage(text) => say("error", &text),
            Self::Output(error) => say("error", &format!("cannot write the output: {error}")),
            Self::Schema(error) => _ = writeln!(io::stderr(), "{}", error.render(style())),
            Self::Reported => {}
        }
        ExitCode::from(if is_finding { 1 } else { 2 })
    }
}

/// Writes one harmless line to standard error, which may be closed.
pub fn say(level: &str, text: &str) {
    _ = writeln!(io::stderr(), "{level}: {}", printable(text));
}

fn style() -> Style {
    let is_refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || env::var_os("TERM").is_some_and(|term| term == "dumb");
    if io::stderr().is_terminal() && !is_refused { Style::Colour } else { Style::Plain }
}
