//! String tables: written on a server, and read alike on both sides.

use std::sync::Arc;

use crate::protocol::codec::{decode_data, encode_data};
use crate::replication::{Row, TableError, Tables};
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
        self.endpoint.with_mut(|endpoint| {
            let index = endpoint.world.intern(T::INDEX as usize, text, None)?;
            Ok(entry(endpoint.world.tables(), index))
        })
    }

    /// [Interns](Self::intern) `text` and sets its data.
    pub fn intern_with<T: Table<Protocol = P>>(
        &mut self,
        text: &str,
        data: &T::Data,
    ) -> Result<Entry<T>, TableError> {
        self.buffer.clear();
        encode_data::<T>(data, &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| {
            let index = endpoint.world.intern(T::INDEX as usize, text, Some(&self.buffer))?;
            Ok(entry(endpoint.world.tables(), index))
        })
    }

    /// Changes an entry's data. Setting the same again sends nothing.
    pub fn set_data<T: Table<Protocol = P>>(
        &mut self,
        entry: Entry<T>,
        data: &T::Data,
    ) -> Result<(), TableError> {
        let text = self.text(entry).ok_or(TableError::Gone)?;
        self.intern_with::<T>(&text, data).map(|_| ())
    }
}

macro_rules! table_readers {
    ($($front:ident),*) => {$(
        /// Reading string tables.
        impl<P: Protocol> $front<P> {
            /// An entry's string, unless the entry is null or belongs to another level.
            pub fn text<T: Table<Protocol = P>>(&self, entry: Entry<T>) -> Option<Arc<str>> {
                self.with_tables(|tables| Some(Arc::clone(&row(tables, entry)?.text)))
            }

            /// The data beside an entry's string.
            pub fn data<T: Table<Protocol = P>>(&self, entry: Entry<T>) -> Option<T::Data> {
                self.with_tables(|tables| decode_data::<T>(&row(tables, entry)?.data).ok())
            }

            /// The entry that has this string.
            pub fn find<T: Table<Protocol = P>>(&self, text: &str) -> Option<Entry<T>> {
                self.with_tables(|tables| Some(entry(tables, tables.find(T::INDEX as usize, text)?)))
            }

            /// The entry with this [index](Entry::index).
            pub fn entry_at<T: Table<Protocol = P>>(&self, index: u32) -> Option<Entry<T>> {
                self.with_tables(|tables| {
                    tables.get(T::INDEX as usize, index).map(|_| entry(tables, index))
                })
            }

            /// Every entry of a table, by index.
            pub fn entries<T: Table<Protocol = P>>(&self) -> Vec<Entry<T>> {
                self.with_tables(|tables| select(tables, |_| true))
            }

            /// The entries that were interned or given new data after `tick`.
            pub fn changed_since<T: Table<Protocol = P>>(&self, tick: Tick) -> Vec<Entry<T>> {
                self.with_tables(|tables| select(tables, |row| row.tick > tick.0))
            }

            fn with_tables<R>(&self, read: impl FnOnce(&Tables) -> R) -> R {
                self.endpoint.with(|endpoint| read(endpoint.world.tables()))
            }
        }
    )*};
}

table_readers!(Server, Client);

fn entry<T: Table>(tables: &Tables, index: u32) -> Entry<T> {
    Entry::new(index, tables.stamp(T::INDEX as usize))
}

fn row<T: Table>(tables: &Tables, entry: Entry<T>) -> Option<&Row> {
    tables.resolve(T::INDEX as usize, entry.index(), entry.stamp())
}

fn select<T: Table>(tables: &Tables, wanted: impl Fn(&Row) -> bool) -> Vec<Entry<T>> {
    let rows = tables.rows(T::INDEX as usize).filter(|(_, row)| wanted(row));
    rows.map(|(index, _)| entry(tables, index)).collect()
}
