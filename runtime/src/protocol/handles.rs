//! Plain values that name entities, table entries, ticks and entity fields.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::ops::{Add, AddAssign, Sub};

/// Names one entity of any kind for its whole life, and nothing after it.
///
/// This is the schema's `ref`. It is the same value on the server and on every client, and looking
/// it up gives `None` once the entity is gone, even if its slot has been reused.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId {
    slot: u32,
    generation: u16,
}

impl EntityId {
    /// The id that never resolves. It is also the default.
    pub const NULL: Self = Self::new(0, 0);

    pub(crate) const fn new(slot: u32, generation: u16) -> Self {
        Self { slot, generation }
    }

    /// The reverse of `u64::from`. Bits that no id has give the null id.
    #[doc(hidden)]
    pub fn from_bits(bits: u64) -> Self {
        u16::try_from(bits >> 32)
            .map_or(Self::NULL, |generation| Self::new(bits as u32, generation))
    }

    pub(crate) const fn slot(self) -> u32 {
        self.slot
    }

    pub(crate) const fn generation(self) -> u16 {
        self.generation
    }

    /// Whether this id never named an entity.
    pub const fn is_null(self) -> bool {
        self.generation == 0
    }
}

impl From<EntityId> for u64 {
    fn from(id: EntityId) -> Self {
        u64::from(id.generation) << 32 | u64::from(id.slot)
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityId({}v{})", self.slot, self.generation)
    }
}

/// An [`EntityId`] that is meant to name an entity of kind `E`: the schema's `ref<E>`.
///
/// A peer can send any bits, so a lookup checks the kind as well as the generation.
///
/// ```
/// # #[cfg(feature = "session")]
/// # fn run<Crate: sendtable::Entity>(server: &mut sendtable::Server<Crate::Protocol>, state: Crate)
/// # -> Result<(), sendtable::EntityError> {
/// let id = server.spawn(state)?;
/// assert_eq!(server.typed::<Crate>(id.untyped()), Some(id));
/// server.despawn(id)?;
/// assert!(server.get(id).is_none());
/// # Ok(())
/// # }
/// ```
pub struct Id<E>(EntityId, PhantomData<fn() -> E>);

impl<E> Id<E> {
    /// The id that never resolves. It is also the default.
    pub const NULL: Self = Self::new(EntityId::NULL);

    pub(crate) const fn new(id: EntityId) -> Self {
        Self(id, PhantomData)
    }

    /// The same id without its kind.
    pub const fn untyped(self) -> EntityId {
        self.0
    }

    /// Whether this id never named an entity.
    pub const fn is_null(self) -> bool {
        self.0.is_null()
    }
}

impl<E> From<Id<E>> for EntityId {
    fn from(id: Id<E>) -> Self {
        id.0
    }
}

impl<E> From<Id<E>> for u64 {
    fn from(id: Id<E>) -> Self {
        id.0.into()
    }
}

impl<E> Default for Id<E> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<E> fmt::Debug for Id<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Id({}v{})", self.0.slot, self.0.generation)
    }
}

/// Names one string of table `T`: the schema's `entry<T>`.
///
/// An entry of a table that resets with the level resolves only during that level.
///
/// ```
/// # #[cfg(feature = "session")]
/// # fn run<Sounds: sendtable::Table>(
/// #     client: &sendtable::Client<Sounds::Protocol>, sound: sendtable::Entry<Sounds>,
/// # ) {
/// if let Some(path) = client.text(sound) {
///     println!("playing {path:?}");
/// }
/// # }
/// ```
pub struct Entry<T>(EntryBits, PhantomData<fn() -> T>);

/// Only `index` and `stamp` are on the wire, so only they are compared.
#[derive(Clone, Copy)]
struct EntryBits {
    index: u32,
    stamp: u8,
    #[cfg_attr(not(feature = "session"), expect(dead_code, reason = "only tables read it"))]
    check: u16,
}

impl PartialEq for EntryBits {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl EntryBits {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.index, self.stamp).cmp(&(other.index, other.stamp))
    }

    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.index, self.stamp).hash(state);
    }
}

impl<T> Entry<T> {
    /// The entry that never resolves. It is also the default.
    pub const NULL: Self = Self::new(0, 0);

    pub(crate) const fn new(index: u32, stamp: u8) -> Self {
        Self(EntryBits { index, stamp, check: 0 }, PhantomData)
    }

    /// The same handle, tied to its text by a hash that is not zero.
    #[cfg(feature = "session")]
    pub(crate) const fn with_check(self, check: u16) -> Self {
        Self(EntryBits { check, ..self.0 }, PhantomData)
    }

    #[cfg(feature = "session")]
    pub(crate) const fn check(self) -> u16 {
        self.0.check
    }

    /// The entry's position in its table, counted from zero in the order of interning.
    pub const fn index(self) -> u32 {
        self.0.index
    }

    /// 1 + level mod 255 in a table that resets with the level, 1 in a kept one, and 0 for null.
    pub(crate) const fn stamp(self) -> u8 {
        self.0.stamp
    }

    /// Whether this entry never named a string.
    pub const fn is_null(self) -> bool {
        self.stamp() == 0
    }
}

impl<T> From<Entry<T>> for u64 {
    fn from(entry: Entry<T>) -> Self {
        u64::from(entry.stamp()) << 32 | u64::from(entry.index())
    }
}

impl<T> Default for Entry<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> fmt::Debug for Entry<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entry({}v{})", self.index(), self.stamp())
    }
}

/// Names one field of entity `E`, to ask a change event about it.
///
/// Each entity has a constant for each of its fields, such as `Player::POSITION`.
pub struct Field<E>(u32, PhantomData<fn() -> E>);

impl<E> Field<E> {
    /// The field's position in its entity's declaration, counted from zero.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The handle of the field at this position.
pub const fn field<E>(index: u32) -> Field<E> {
    Field(index, PhantomData)
}

impl<E> fmt::Debug for Field<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({})", self.0)
    }
}

// Derives would demand the same traits of the marker type.
macro_rules! plain_value {
    ($($handle:ident),*) => {$(
        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $handle<T> {}

        impl<T> PartialEq for $handle<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T> Eq for $handle<T> {}

        impl<T> PartialOrd for $handle<T> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl<T> Ord for $handle<T> {
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.cmp(&other.0)
            }
        }

        impl<T> Hash for $handle<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.hash(state);
            }
        }
    )*};
}

pub(super) use plain_value;

plain_value!(Id, Entry, Field);

/// The number of a server tick: the schema's `tick`. Ticks never restart, even with the level.
///
/// Arithmetic saturates, since a peer can send any number.
///
/// ```
/// use sendtable::Tick;
///
/// let respawn = Tick(100) + 120;
/// assert_eq!(respawn - Tick(200), 20);
/// assert_eq!(respawn - Tick(300), 0);
/// assert_eq!(respawn - 300, Tick(0));
/// assert_eq!(Tick(u64::MAX) + 1, Tick(u64::MAX));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub u64);

impl From<Tick> for u64 {
    fn from(tick: Tick) -> Self {
        tick.0
    }
}

impl Add<u64> for Tick {
    type Output = Self;

    fn add(self, ticks: u64) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl AddAssign<u64> for Tick {
    fn add_assign(&mut self, ticks: u64) {
        *self = *self + ticks;
    }
}

impl Sub<u64> for Tick {
    type Output = Self;

    fn sub(self, ticks: u64) -> Self {
        Self(self.0.saturating_sub(ticks))
    }
}

impl Sub for Tick {
    type Output = u64;

    fn sub(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
