//! The numbers that name kinds, tables, entries, slots and versions, each with a type of its own.

use super::bitset::SetMember;
use crate::EntityId;

/// Declares a position in a list.
macro_rules! position {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(pub u32);

        impl $name {
            /// The position, for indexing.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub(crate) fn at(index: usize) -> Self {
                Self(index as u32)
            }
        }
    };
}

position! {
    /// A kind of entity: its position among the entities of the current version's schema,
    /// which are sorted by name.
    pub struct EntityKind;
}

position! {
    /// A string table: its position among the tables of the current version's schema,
    /// which are sorted by name.
    pub struct TableId;
}

position! {
    /// A kind of entity in the version that a connection or a demo speaks.
    pub(crate) struct WireKind;
}

position! {
    /// A string table in the version that a connection or a demo speaks.
    pub(crate) struct WireTable;
}

position! {
    /// An entity's place in a world: its id without the generation.
    pub(crate) struct EntitySlot;
}

position! {
    /// A peer's place in a server: its id without the generation.
    pub(crate) struct PeerSlot;
}

position! {
    /// A served version: its position in `Versions::served`, where the current one is first.
    pub(crate) struct VersionIndex;
}

impl EntityKind {
    /// Its number on the wire in the current version, which translates nothing.
    pub(crate) fn untranslated(self) -> WireKind {
        WireKind(self.0)
    }
}

impl TableId {
    /// Its number on the wire in the current version, which translates nothing.
    pub(crate) fn untranslated(self) -> WireTable {
        WireTable(self.0)
    }

    #[inline]
    pub(crate) fn key(self, index: u32) -> EntryKey {
        EntryKey { table: self, index }
    }
}

impl EntitySlot {
    #[inline]
    pub fn of(id: EntityId) -> Self {
        Self(id.slot())
    }

    #[inline]
    pub fn id(self, generation: u16) -> EntityId {
        EntityId::new(self.0, generation)
    }

    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl SetMember for EntitySlot {
    #[inline]
    fn to_bit(self) -> usize {
        self.index()
    }

    #[inline]
    fn from_bit(bit: usize) -> Self {
        Self::at(bit)
    }
}

/// Declares a handle that counts up from 1 on each server, and is never used again.
macro_rules! serial {
    ($(#[$doc:meta])* pub struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u64);

        impl $name {
            /// The reverse of `u64::from`.
            #[doc(hidden)]
            pub fn from_bits(bits: u64) -> Self {
                Self(bits)
            }
        }

        impl From<$name> for u64 {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    };
}

serial! {
    /// Names a [group](crate::Server::create_group) of peers. A server numbers its groups from 1,
    /// and never uses a number again.
    pub struct GroupId;
}

serial! {
    /// Names a [view](crate::Server::create_view).
    pub struct ViewId;
}

/// The place of an entry in the current version's tables, in whichever level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EntryKey {
    pub table: TableId,
    pub index: u32,
}

/// An [`Entry`](crate::Entry) whose table is a value rather than a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId {
    /// Its table.
    pub table: TableId,
    /// Its position in the table.
    pub index: u32,
    /// Ties it to one level, unless its table is kept. Zero names nothing.
    pub stamp: u8,
    /// Ties it to its text, so that it names nothing else on another server. It is not on the wire,
    /// and zero is not checked.
    pub check: u16,
}
