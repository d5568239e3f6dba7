//! Writing a server's string tables.

use sendtable_schema::bits::BitReader;
use sendtable_schema::{Field, dynamic};

use super::ServerEndpoint;
use crate::endpoint::TableReader;
use crate::replication::{EntryId, TableError, TableId};

impl ServerEndpoint {
    /// The tables, for reading.
    pub fn tables(&self) -> TableReader<'_> {
        TableReader(self.world.tables())
    }

    /// The entry for `text`, which is added with the default data if it is new.
    pub fn intern(&mut self, table: TableId, text: &str) -> Result<EntryId, TableError> {
        self.data_fields(table)?;
        let index = self.world.intern(table, text, None)?;
        Ok(self.tables().entry(table, index))
    }

    /// Interns `text` and sets its encoded data.
    pub fn intern_with(
        &mut self,
        table: TableId,
        text: &str,
        data: &[u8],
    ) -> Result<EntryId, TableError> {
        let mut reader = BitReader::new(data);
        let mut fields = self.data_fields(table)?.iter();
        let is_whole = fields.all(|field| dynamic::skip_value(&mut reader, &field.ty).is_ok());
        if !is_whole || reader.finish().is_err() {
            return Err(TableError::Malformed);
        }
        let index = self.world.intern(table, text, Some(data))?;
        Ok(self.tables().entry(table, index))
    }

    /// Changes an entry's encoded data.
    pub fn set_data(&mut self, entry: EntryId, data: &[u8]) -> Result<(), TableError> {
        let text = self.tables().text(entry).cloned().ok_or(TableError::Gone)?;
        self.intern_with(entry.table, &text, data).map(|_| ())
    }

    fn data_fields(&self, table: TableId) -> Result<&[Field], TableError> {
        Ok(self.schema().tables.get(table.index()).ok_or(TableError::Gone)?.data_fields())
    }
}
