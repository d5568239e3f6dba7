//! What can go wrong between a server and its sidecar.

/// A failure to start, or of one request to the sidecar.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `AGONES_SDK_HTTP_PORT` is not set.
    #[error("AGONES_SDK_HTTP_PORT is not set, so this is not an Agones game server")]
    NotInAgones,
    /// A setting breaks this rule.
    #[error("{0}")]
    Config(&'static str),
    /// The system gave no thread or no signal handler.
    #[error("cannot start the Agones client: {0}")]
    System(String),
    /// The sidecar is not up, broke off, or did not answer in time.
    #[error("no answer from the Agones sidecar to {path}: {cause}")]
    #[non_exhaustive]
    Unreachable {
        /// The request's path, such as `/ready`.
        path: String,
        /// What happened instead.
        cause: String,
    },
    /// The sidecar answered with an error.
    #[error("the Agones sidecar refused {path} with status {status}: {message:?}")]
    #[non_exhaustive]
    Refused {
        /// The request's path.
        path: String,
        /// The HTTP status.
        status: u16,
        /// The sidecar's explanation.
        message: String,
    },
    /// What the sidecar sent is not a game server.
    #[error("the Agones sidecar sent a bad update: {0:?}")]
    BadUpdate(String),
}
