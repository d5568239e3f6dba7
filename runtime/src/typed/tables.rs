//! String tables: written on a server, and read alike on both sides.

use std::sync::Arc;

use super::convert::{entry_id, table, typed_entry};
use crate::protocol::codec::{decode_data, encode_data};
use crate::replication::TableError;
use crate::{Client, Entry, Protocol, Server, Table, Tick};

/// Writing string tables. Peers get what has changed when the tick ends.
impl<P: Protocol> Server<P> {
    /// The entry for `text`, which is added with the default data if it is new.
    ///
    /// ```
    /// # use sendtable::{Server, Table, TableError};
    /// # fn run<Assets: Table>(server: &mut Server<Assets::Protocol>) -> Result<(), TableError> {
    /// let boom = server.intern::<Assets>("sounds/boom.wav")?;
    /// assert_eq!(server.text(boom).as_deref(), Some("sounds/boom.wav"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn intern<T: Table<Protocol = P>>(&mut self, text: &str) -> Result<Entry<T>, TableError> {
        self.endpoint.with_mut(|endpoint| endpoint.intern(table::<T>(), text)).map(typed_entry)
    }

    /// [Interns](Self::intern) `text` and sets its data.
    pub fn intern_with<T: Table<Protocol = P>>(
        &mut self,
        text: &str,
        data: &T::Data,
    ) -> Result<Entry<T>, TableError> {
        self.buffer.clear();
        encode_data::<T>(data, &mut self.buffer)?;
        self.endpoint
            .with_mut(|endpoint| endpoint.intern_with(table::<T>(), text, &self.buffer))
            .map(typed_entry)
    }

    /// Changes an entry's data. Setting the same again sends nothing.
    pub fn set_data<T: Table<Protocol = P>>(
        &mut self,
        entry: Entry<T>,
        data: &T::Data,
    ) -> Result<(), TableError> {
        self.text(entry).ok_or(TableError::Gone)?;
        self.buffer.clear();
        encode_data::<T>(data, &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.set_data(entry_id(entry), &self.buffer))
    }
}

macro_rules! table_readers {
    ($($typed:ident),*) => {$(
        /// Reading string tables.
        impl<P: Protocol> $typed<P> {
            /// An entry's string, unless the entry is null or belongs to another level.
            pub fn text<T: Table<Protocol = P>>(&self, entry: Entry<T>) -> Option<Arc<str>> {
                self.endpoint.with(|endpoint| endpoint.tables().text(entry_id(entry)).cloned())
            }

            /// The data beside an entry's string.
            pub fn data<T: Table<Protocol = P>>(&self, entry: Entry<T>) -> Option<T::Data> {
                self.endpoint.with(|endpoint| {
                    decode_data::<T>(endpoint.tables().data(entry_id(entry))?).ok()
                })
            }

            /// The entry that has this string.
            pub fn find<T: Table<Protocol = P>>(&self, text: &str) -> Option<Entry<T>> {
                self.endpoint.with(|endpoint| {
                    endpoint.tables().find(table::<T>(), text).map(typed_entry)
                })
            }

            /// The entry with this [index](Entry::index).
            pub fn entry_at<T: Table<Protocol = P>>(&self, index: u32) -> Option<Entry<T>> {
                self.endpoint.with(|endpoint| {
                    endpoint.tables().entry_at(table::<T>(), index).map(typed_entry)
                })
            }

            /// Every entry of a table, by index.
            pub fn entries<T: Table<Protocol = P>>(&self) -> Vec<Entry<T>> {
                self.endpoint.with(|endpoint| {
                    endpoint.tables().entries(table::<T>()).map(typed_entry).collect()
                })
            }

            /// The entries that were interned or given new data after `tick`.
            pub fn changed_since<T: Table<Protocol = P>>(&self, tick: Tick) -> Vec<Entry<T>> {
                self.endpoint.with(|endpoint| {
                    endpoint.tables().changed_since(table::<T>(), tick).map(typed_entry).collect()
                })
            }

        }
    )*};
}

table_readers!(Server, Client);
