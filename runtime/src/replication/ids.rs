//! The numbers that name kinds, tables and entries, each with a type of its own.

/// A kind of entity: its position among the entities of the current version's schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityKind(pub u32);

impl EntityKind {
    /// The position, for indexing.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A string table: its position among the tables of the current version's schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub u32);

impl TableId {
    /// The position, for indexing.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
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
}
