//! The prepared form of numbers, strings and containers.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Prepared, Reader, Writer};
use crate::bits::{put_varint, unzigzag_wide, zigzag_wide};

impl Prepared for u128 {
    fn write(&self, writer: &mut Writer) {
        put_varint(*self, |byte| writer.bytes.push(byte));
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        let len = 1 + reader.bytes.iter().take_while(|&&byte| byte >= 0x80).count();
        let groups = reader.bytes.split_off(..len).unwrap_or_default();
        groups.iter().rfold(0, |number, &group| number << 7 | Self::from(group & 0x7f))
    }
}

/// Writes each type as another.
macro_rules! by_way_of {
    ($($own:ty as $other:ty: |$value:ident| $to:expr, $from:expr;)*) => {$(
        impl Prepared for $own {
            fn write(&self, writer: &mut Writer) {
                let $value = self;
                <$other>::write(&$to, writer);
            }

            // Each has many callers, and the wasm file's size is what counts.
            #[inline(never)]
            fn read(reader: &mut Reader<'_>) -> Self {
                let $value = <$other>::read(reader);
                $from
            }
        }
    )*};
}

by_way_of! {
    u64 as u128: |it| u128::from(*it), it as u64;
    u32 as u64: |it| u64::from(*it), it as u32;
    u16 as u64: |it| u64::from(*it), it as u16;
    u8 as u64: |it| u64::from(*it), it as u8;
    usize as u64: |it| *it as u64, it as usize;
    bool as u64: |it| u64::from(*it), it != 0;
    i128 as u128: |it| zigzag_wide(*it), unzigzag_wide(it);
    i64 as i128: |it| i128::from(*it), it as i64;
    // The round numbers of a schema end in zero bytes, which a varint then leaves out.
    f64 as u64: |it| it.to_bits().swap_bytes(), f64::from_bits(it.swap_bytes());
    String as Vec<u8>: |it| it.as_bytes().to_vec(), String::from_utf8(it).unwrap_or_default();
    Arc<str> as String: |it| String::from(&**it), it.into();
    Arc<[u8]> as Vec<u8>: |it| it.to_vec(), it.into();
    Arc<[i128]> as Vec<i128>: |it| it.to_vec(), it.into();
    crate::expression::Operator as String: |it| it.symbol().into(), Self::named(&it).expect("its symbol");
    crate::coder_model::CoderModel as Vec<u8>: |it| it.bytes().to_vec(), Self::read(&it).expect("a valid model");
}

impl<T: Prepared> Prepared for Vec<T> {
    fn write(&self, writer: &mut Writer) {
        self.len().write(writer);
        self.iter().for_each(|item| item.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        (0..usize::read(reader)).map(|_| T::read(reader)).collect()
    }
}

impl<T: Prepared> Prepared for Option<T> {
    fn write(&self, writer: &mut Writer) {
        self.is_some().write(writer);
        self.iter().for_each(|item| item.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        bool::read(reader).then(|| T::read(reader))
    }
}

impl<T: Prepared, const N: usize> Prepared for [T; N] {
    fn write(&self, writer: &mut Writer) {
        self.iter().for_each(|item| item.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        core::array::from_fn(|_| T::read(reader))
    }
}

impl<A: Prepared, B: Prepared> Prepared for (A, B) {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        (A::read(reader), B::read(reader))
    }
}

impl<T: Prepared> Prepared for Box<T> {
    fn write(&self, writer: &mut Writer) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        T::read(reader).into()
    }
}

/// A shared value is written once, after a zero. Its later uses are its number.
impl<T: Prepared + Send + Sync + 'static> Prepared for Arc<T> {
    fn write(&self, writer: &mut Writer) {
        let address = Arc::as_ptr(self).cast();
        let number = writer.shared.get(&address).copied().unwrap_or(0);
        number.write(writer);
        if number == 0 {
            T::write(self, writer);
            writer.shared.insert(address, writer.shared.len() as u64 + 1);
        }
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        if let Some(index) = usize::read(reader).checked_sub(1) {
            return Arc::clone(&reader.shared[index])
                .downcast()
                .expect("the type that was written");
        }
        let value = Self::new(T::read(reader));
        reader.shared.push(value.clone());
        value
    }
}
