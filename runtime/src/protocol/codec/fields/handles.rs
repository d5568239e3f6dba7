//! `ref`, `entry` and `tick`.

use core::marker::PhantomData;

use sendtable_schema::GENERATION_BITS;

use sendtable_schema::fewest_bits;

use super::{FieldCodec, Invalid, Reader, Writer};
use crate::{EntityId, Entry, Id, Table, Tick};

/// `ref`.
#[derive(Clone, Copy)]
pub struct AnyRef;

impl FieldCodec for AnyRef {
    type Value = EntityId;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        GENERATION_BITS.into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &EntityId, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        if value.slot() >> writer.slot_bits != 0 {
            return Err(Invalid::OutOfRange);
        }
        writer.put(value.slot().into(), writer.slot_bits);
        writer.put(value.generation().into(), GENERATION_BITS.into());
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<EntityId, Invalid> {
        let slot = reader.take(reader.slot_bits) as u32;
        Ok(EntityId::new(slot, reader.take(GENERATION_BITS.into()) as u16))
    }
}

marker_codec! {
    /// `ref<E>`.
    RefTo, ref_to
}

impl<E> FieldCodec for RefTo<E> {
    type Value = Id<E>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        AnyRef.min_bits()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Id<E>, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        AnyRef.write(&value.untyped(), writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Id<E>, Invalid> {
        AnyRef.read(reader).map(Id::new)
    }
}

marker_codec! {
    /// `entry<T>`.
    EntryOf, entry_of
}

impl<T: Table> EntryOf<T> {
    const INDEX_BITS: u32 = fewest_bits(T::MAX as u64 - 1) as u32;
    const STAMP_BITS: u32 = if T::KEEP { 1 } else { 8 };
}

impl<T: Table> FieldCodec for EntryOf<T> {
    type Value = Entry<T>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        (Self::INDEX_BITS + Self::STAMP_BITS).into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Entry<T>, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let (index, stamp) = (u64::from(value.index()), u64::from(value.stamp()));
        if index >> Self::INDEX_BITS != 0 || stamp >> Self::STAMP_BITS != 0 {
            return Err(Invalid::OutOfRange);
        }
        writer.put(index, Self::INDEX_BITS);
        writer.put(stamp, Self::STAMP_BITS);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Entry<T>, Invalid> {
        let index = reader.take(Self::INDEX_BITS) as u32;
        Ok(Entry::new(index, reader.take(Self::STAMP_BITS) as u8))
    }
}

/// `tick`.
#[derive(Clone, Copy)]
pub struct Ticks;

impl FieldCodec for Ticks {
    type Value = Tick;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        8
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Tick, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.varint(value.0);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Tick, Invalid> {
        Ok(Tick(reader.varint()?))
    }
}
