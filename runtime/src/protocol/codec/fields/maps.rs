//! Maps and sets, in any of the standard library's collections.

use alloc::collections::{BTreeMap, BTreeSet};
use core::marker::PhantomData;
#[cfg(feature = "session")]
use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, Hash},
};

use super::composite::read_item;
use super::{FieldCodec, Invalid, Limit, Reader, Writer};

/// A map, or a set as a map whose values are `()`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a map or a set on the wire",
    note = "its keys need `Ord`, or `Eq` and `Hash`; a hashed one also needs the feature `session`"
)]
pub trait Entries<K, V>: Default {
    /// Every entry.
    fn entries<'a>(&'a self) -> impl ExactSizeIterator<Item = (&'a K, &'a V)>
    where
        K: 'a,
        V: 'a;

    /// Whether the key was new.
    fn add(&mut self, key: K, value: V) -> bool;

    /// Calls `blend` for each key that `next` has too.
    fn each_shared(&mut self, _next: &Self, _blend: impl Fn(&mut V, &V)) {}
}

macro_rules! collections {
    ($map:ident, $set:ident, [$($bounds:tt)*], $($hasher:ident)?) => {
        impl<K: $($bounds)*, V $(, $hasher: BuildHasher + Default)?> Entries<K, V> for $map<K, V $(, $hasher)?> {
            fn entries<'a>(&'a self) -> impl ExactSizeIterator<Item = (&'a K, &'a V)>
            where
                K: 'a,
                V: 'a,
            {
                self.iter()
            }

            fn add(&mut self, key: K, value: V) -> bool {
                self.insert(key, value).is_none()
            }

            fn each_shared(&mut self, next: &Self, blend: impl Fn(&mut V, &V)) {
                for (key, value) in self {
                    next.get(key).into_iter().for_each(|next| blend(value, next));
                }
            }
        }

        impl<K: $($bounds)* $(, $hasher: BuildHasher + Default)?> Entries<K, ()> for $set<K $(, $hasher)?> {
            fn entries<'a>(&'a self) -> impl ExactSizeIterator<Item = (&'a K, &'a ())>
            where
                K: 'a,
            {
                self.iter().map(|key| (key, &()))
            }

            fn add(&mut self, key: K, (): ()) -> bool {
                self.insert(key)
            }
        }
    };
}

collections!(BTreeMap, BTreeSet, [Ord],);
#[cfg(feature = "session")]
collections!(HashMap, HashSet, [Eq + Hash], S);

/// `map = N` or `set = N`, held in a `C`.
pub struct Map<K, V, C> {
    key: K,
    value: V,
    limit: Limit,
    collection: PhantomData<fn() -> C>,
}

impl<K, V, C> Map<K, V, C> {
    /// At most `max` entries.
    #[inline(always)]
    pub fn new(key: K, value: V, max: u32) -> Self {
        Self { key, value, limit: Limit { max, clamp: false }, collection: PhantomData }
    }
}

impl<K: Copy, V: Copy, C> Clone for Map<K, V, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Copy, V: Copy, C> Copy for Map<K, V, C> {}

impl<K: FieldCodec, V: FieldCodec, C: Entries<K::Value, V::Value>> FieldCodec for Map<K, V, C> {
    type Value = C;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.limit.bits().into()
    }

    #[inline]
    fn write(self, map: &C, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let entries = map.entries();
        writer.put(self.limit.fit(entries.len())? as u64, self.limit.bits());
        for (key, value) in entries {
            writer.settle();
            self.key.write(key, writer)?;
            self.value.write(value, writer)?;
        }
        writer.settle();
        Ok(())
    }

    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Result<C, Invalid> {
        let (len, mut map) = (self.limit.read(reader)?, C::default());
        for _ in 0..len {
            let (key, value) = (read_item(self.key, reader)?, self.value.read(reader)?);
            reader.require(0)?;
            if !map.add(key, value) {
                return Err(Invalid::DuplicateKey);
            }
        }
        reader.settle();
        Ok(map)
    }

    fn blend(self, map: &mut C, next: &C, t: f32, all: bool) {
        map.each_shared(next, |value, next| self.value.blend(value, next, t, all));
    }
}
