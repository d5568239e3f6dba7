//! The error of every reader of replicated state.

use sendtable_schema::bits::ReadError;

use crate::connection::FrameRejection;

/// State that breaks the format, or a limit on memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Malformed(pub &'static str);

impl Malformed {
    pub const ENTRY_NOT_UTF8: Self = Self("an entry is not UTF-8");
    pub const STATE_TOO_LARGE: Self = Self("a state is too large");
    pub const STATE_LIMIT: Self = Self("the server's world is larger than `max_state_bytes`");
    pub const MESSAGE_LIMIT: Self = Self("one tick's messages are larger than `max_state_bytes`");
    pub const WORLD_LIMIT: Self = Self("the world takes over 512 MiB");
    pub const SCHEMA_LIMIT: Self = Self("the schema's entities have too many values between them");

    /// Whether the bytes may be sound, and only ask for too much memory.
    pub fn is_limit(self) -> bool {
        [Self::STATE_LIMIT, Self::MESSAGE_LIMIT, Self::WORLD_LIMIT, Self::SCHEMA_LIMIT]
            .contains(&self)
    }
}

impl From<ReadError> for Malformed {
    fn from(error: ReadError) -> Self {
        Self(match error {
            ReadError::Truncated => "replicated state ends too early",
            ReadError::Varint => "replicated state has an overlong varint",
            ReadError::Padding | ReadError::Trailing(_) => "bits follow the replicated state",
        })
    }
}

impl From<Malformed> for FrameRejection {
    fn from(malformed: Malformed) -> Self {
        Self::Violation(malformed.0)
    }
}
