//! Why a change to replicated state was refused. A refused change changes nothing.

use crate::EncodeError;

/// Why an entity was not spawned or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntityError {
    /// The entity has been despawned, or the id is null or of another kind.
    #[error("no such entity")]
    Gone,
    /// The peer has left.
    #[error("the peer has left")]
    StalePeer,
    /// Every slot is taken. Despawn something, or raise `max_entities` in the schema.
    #[error("all {max_entities} entity slots are taken")]
    Full {
        /// The schema's limit.
        max_entities: u32,
    },
    /// A field is outside its range. The entity keeps its last valid state.
    #[error(transparent)]
    Invalid(#[from] EncodeError),
    /// The entity's lists take more than 4 MiB in memory, at eight bytes or more an item. It keeps
    /// its last valid state.
    #[error("the entity's lists have too many items")]
    TooLarge,
    /// Only an untyped endpoint can be given such bytes.
    #[doc(hidden)]
    #[error("the bytes are not an encoding of this kind of entity")]
    Malformed,
    /// The group has been removed.
    #[error("no such group")]
    StaleGroup,
    /// The view has been removed, or has ended with its entity, its viewer or its level.
    #[error("no such view")]
    StaleView,
    /// A view's radius is negative or NaN, or its point is not finite.
    #[error("a view needs a finite point, and a radius of zero or more")]
    InvalidView,
    /// The entity, or the root of its family, declares no `position`.
    #[error("to carry a view or be seen nearby, an entity needs the key `position` in the schema")]
    NoPosition,
    /// The parent is the child itself, or is attached to it.
    #[error("an entity cannot be attached to itself or to one that hangs from it")]
    OwnAncestor,
    /// A family has at most 256 members, whose worst cases add up to at most 256 KiB.
    #[error("a family has at most 256 members and 256 KiB")]
    FamilyTooLarge,
}

/// Why a table entry was not added or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The table holds its `max` entries.
    #[error("the table is full at {max} entries")]
    Full {
        /// The schema's limit.
        max: u32,
    },
    /// The text is longer than the table's `max_len`.
    #[error("the entry is longer than {limit_bytes} bytes")]
    TooLong {
        /// That limit.
        limit_bytes: usize,
    },
    /// The entry is null or belongs to an earlier level.
    #[error("no such entry")]
    Gone,
    /// The data is outside its range.
    #[error(transparent)]
    Invalid(#[from] EncodeError),
    /// Only an untyped endpoint can be given such bytes.
    #[doc(hidden)]
    #[error("the bytes are not an encoding of this table's data")]
    Malformed,
}

/// Why an input was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The client is not connected.
    #[error("not connected")]
    NotConnected,
    /// The version that the connection speaks has no input.
    #[error("version {version} of the protocol has no input")]
    UnknownToVersion {
        /// That version.
        version: u32,
    },
    /// A field is outside its range.
    #[error(transparent)]
    Invalid(#[from] EncodeError),
    /// Only an untyped endpoint can be given such bytes.
    #[doc(hidden)]
    #[error("the bytes are not an encoding of the input")]
    Malformed,
}

/// Why the level was not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// The name is too long. Put larger descriptions in a table or a message.
    #[error("a level's name can take at most {limit_bytes} bytes")]
    NameTooLong {
        /// The most bytes in a name.
        limit_bytes: usize,
    },
}
