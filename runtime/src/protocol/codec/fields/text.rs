//! Strings, and runs of bytes or bits.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use bitvec::field::BitField;

use super::{FieldCodec, Invalid, Limit, Reader, SliceCodec, Writer};
use crate::BitVec;

macro_rules! limited {
    ($($(#[$doc:meta])* $codec:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $codec(Limit);

        impl $codec {
            /// At most `max` bytes.
            #[inline(always)]
            pub fn new(max: u32, clamp: bool) -> Self {
                Self(Limit { max, clamp })
            }
        }
    )*};
}

limited! {
    /// `string`.
    Text
    /// `bytes`.
    Bytes
    /// `cstring`.
    CText
}

/// As much of `text` as `limit` allows, cut between characters.
#[inline(always)]
fn fitted(text: &str, limit: Limit) -> Result<&[u8], Invalid> {
    let len = limit.fit(text.len())?;
    Ok(&text.as_bytes()[..if limit.clamp { text.floor_char_boundary(len) } else { len }])
}

impl SliceCodec for Text {
    type Slice = str;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_slice(self, text: &str, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let bytes = fitted(text, self.0)?;
        writer.put(bytes.len() as u64, self.0.bits());
        writer.aligned_bytes(bytes);
        Ok(())
    }
}

impl FieldCodec for Text {
    type Value = String;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.bits().into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &String, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        self.write_slice(value, writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<String, Invalid> {
        let len = self.0.read(reader)?;
        Ok(reader.aligned_text(len)?.into())
    }
}

impl SliceCodec for Bytes {
    type Slice = [u8];

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_slice(self, bytes: &[u8], writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let len = self.0.fit(bytes.len())?;
        writer.put(len as u64, self.0.bits());
        writer.aligned_bytes(&bytes[..len]);
        Ok(())
    }
}

impl FieldCodec for Bytes {
    type Value = Vec<u8>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.bits().into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Vec<u8>, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        self.write_slice(value, writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Vec<u8>, Invalid> {
        let len = self.0.read(reader)?;
        Ok(reader.aligned_bytes(len)?.to_vec())
    }
}

impl FieldCodec for CText {
    type Value = String;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        8
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &String, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let bytes = fitted(value, self.0)?;
        if bytes.contains(&0) {
            return Err(Invalid::ZeroByte);
        }
        writer.unaligned_bytes(bytes);
        writer.put(0, 8);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<String, Invalid> {
        // The end of the input reads as a zero, so it ends the search too.
        let mut scout = reader.clone();
        let mut len = 0;
        while scout.take(8) != 0 {
            len = self.0.check(len + 1)?;
        }
        scout.require(0)?;
        let mut bytes = vec![0; len as usize];
        reader.unaligned_bytes(&mut bytes);
        reader.take(8);
        String::from_utf8(bytes).map_err(|_| Invalid::Utf8)
    }
}

/// `bits`.
#[derive(Clone, Copy)]
pub struct Bits {
    limit: Limit,
    varint_prefix: bool,
}

impl Bits {
    /// At most `max` bits.
    #[inline(always)]
    pub fn new(max: u32, varint_prefix: bool, clamp: bool) -> Self {
        Self { limit: Limit { max, clamp }, varint_prefix }
    }
}

impl FieldCodec for Bits {
    type Value = BitVec;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        if self.varint_prefix { 8 } else { self.limit.bits().into() }
    }

    #[inline]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let len = self.limit.fit(value.len())?;
        if self.varint_prefix {
            writer.varint(len as u64);
        } else {
            writer.put(len as u64, self.limit.bits());
        }
        for chunk in value[..len].chunks(64) {
            writer.put(chunk.load_le(), chunk.len() as u32);
        }
        writer.settle();
        Ok(())
    }

    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        let len = if self.varint_prefix {
            self.limit.check(reader.varint()?)?
        } else {
            self.limit.read(reader)?
        };
        reader.require(len)?;
        let mut bytes = vec![0; len.div_ceil(8) as usize];
        let (whole, rest) = bytes.split_at_mut((len / 8) as usize);
        reader.unaligned_bytes(whole);
        if let [last] = rest {
            *last = reader.take((len % 8) as u32) as u8;
        }
        reader.settle();
        let mut bits = BitVec::try_from_vec(bytes).map_err(|_| Invalid::TooLong)?;
        bits.truncate(len as usize);
        Ok(bits)
    }
}
