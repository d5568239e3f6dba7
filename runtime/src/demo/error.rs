//! Why a demo cannot be read.

use std::io;

use super::record::FORMAT;
use crate::ConfigError;

/// Why a demo cannot be opened, or cannot be played any further.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DemoError {
    /// The source failed. Playback can go on once it works again.
    #[error("cannot read the demo: {0}")]
    Io(#[from] io::Error),
    /// The bytes do not start as a demo does.
    #[error("not a sendtable demo")]
    NotADemo,
    /// A later release of this library wrote it.
    #[error(
        "the demo is in format {format}, and this release of sendtable reads formats 1 to {FORMAT}"
    )]
    OtherFormat {
        /// The demo's format number.
        format: u32,
    },
    /// The recording was never finished, or the file was cut. Everything before has been played.
    #[error("the demo is truncated: its last whole record ends at byte {offset}")]
    Truncated {
        /// How many bytes are usable.
        offset: u64,
    },
    /// The bytes are not those that were recorded. A seek may get past the place.
    #[error("the demo is damaged at byte {offset}: {problem}")]
    Damaged {
        /// The damaged byte, if the checksum points to a single one, or else its record's first.
        offset: u64,
        /// What is wrong there.
        problem: &'static str,
    },
    /// Playing it would take more memory than is allowed. If that is the config's
    /// [`max_state_bytes`](crate::ClientConfig::max_state_bytes), open it again with more.
    #[error("the demo is too large to play: {problem}")]
    TooLarge {
        /// What is over which limit.
        problem: &'static str,
    },
    /// It is a recording of another protocol.
    #[error("the demo is of another protocol, {name:?}")]
    OtherProtocol {
        /// That protocol's name.
        name: String,
    },
    /// Its version of the protocol cannot be translated to this build's.
    #[error("version {version} of the protocol cannot be played by this build:\n\n{report}")]
    OtherVersion {
        /// The demo's version.
        version: u32,
        /// The breaking changes, as `sendtable diff` prints them.
        report: String,
    },
    /// The client that would play it cannot be made.
    #[error(transparent)]
    Config(#[from] ConfigError),
}
