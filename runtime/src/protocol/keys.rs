//! The keys of an entity's maps and sets, as change events name them.

use core::fmt;

use super::codec::{Invalid, Reader};
use super::handles::{Field, field};

/// Names the keys, of type `K`, of a map or a set in entity `E`.
///
/// Each such field has a constant, such as `Player::ITEMS_KEYS`, for
/// [`ChangedFields::keys`](crate::ChangedFields::keys).
pub struct Keys<E, K> {
    pub(crate) field: Field<E>,
    #[cfg_attr(not(feature = "session"), expect(dead_code, reason = "only events read it"))]
    pub(crate) read: fn(&mut Reader<'_>) -> Result<K, Invalid>,
}

/// The keys of the field at this position.
pub const fn keys<E, K>(index: u32, read: fn(&mut Reader<'_>) -> Result<K, Invalid>) -> Keys<E, K> {
    Keys { field: field(index), read }
}

impl<E, K> Clone for Keys<E, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E, K> Copy for Keys<E, K> {}

impl<E, K> fmt::Debug for Keys<E, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Keys({})", self.field.index())
    }
}

/// What has happened to one key since its entity's last event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyChange {
    /// It is new.
    Inserted,
    /// Its value has changed, or it was removed and is back.
    Changed,
    /// It is gone.
    Removed,
}
