//! The keys of an entity's own maps and sets that have changed since its last event.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use sendtable_schema::Field;

use super::state::{SequenceContent, StateLayout};
use crate::KeyChange;

/// By field and encoded key. It never holds more keys than two of the entity's states do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ChangedKeys(BTreeMap<(usize, Vec<u8>), KeyChange>);

impl ChangedKeys {
    /// Adds the changes from one state to the next. `keys` stays `None` until there is one.
    pub fn compare(
        keys: &mut Option<Box<Self>>,
        layout: &StateLayout,
        fields: &[Field],
        [from, to]: [&[u64]; 2],
    ) {
        let values = layout.sequence_values(from).zip(layout.sequence_values(to));
        for (sequence, (old, new)) in layout.sequences.iter().zip(values) {
            let field = sequence.field as usize;
            let SequenceContent::Map(map) = &sequence.content else { continue };
            if old == new || fields[field].map().is_none() {
                continue;
            }
            for (key, change) in map.changes(old, new) {
                let mut bytes = Vec::new();
                map.key.unflatten(key, &mut bytes);
                keys.get_or_insert_default().add(field, bytes, change);
            }
        }
    }

    fn add(&mut self, field: usize, key: Vec<u8>, change: KeyChange) {
        match self.0.entry((field, key)) {
            Entry::Vacant(entry) => _ = entry.insert(change),
            Entry::Occupied(mut entry) => match (*entry.get(), change) {
                (KeyChange::Inserted, KeyChange::Removed) => _ = entry.remove(),
                (KeyChange::Inserted, _) => {}
                (_, KeyChange::Removed) => _ = entry.insert(KeyChange::Removed),
                _ => _ = entry.insert(KeyChange::Changed),
            },
        }
    }

    pub fn of(&self, field: usize) -> impl Iterator<Item = (&[u8], KeyChange)> {
        let range = self.0.range((field, Vec::new())..(field + 1, Vec::new()));
        range.map(|((_, key), change)| (&key[..], *change))
    }

    pub fn bytes(&self) -> usize {
        self.0.keys().map(|entry| size_of_val(entry) + entry.1.len()).sum()
    }
}
