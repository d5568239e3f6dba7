//! Why a query failed.

use std::io;

/// Why a query gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// Nothing came in time. The server may be down, or have queries off.
    #[error("no answer in time")]
    NoAnswer,
    /// The host said that nothing listens on the port.
    #[error("nothing listens on that port")]
    NotListening,
    /// What came is not the reply that was asked for, or is far larger than any server's.
    #[error("the reply is not valid A2S")]
    Malformed,
    /// The reply is compressed with bzip2, as some Source servers of 2006 and before do it.
    #[error("the reply is compressed, which is not supported")]
    Compressed,
    /// The socket failed.
    #[error(transparent)]
    Io(io::Error),
}
