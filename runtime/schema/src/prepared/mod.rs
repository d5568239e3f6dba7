//! The prepared form: a protocol's served versions, already validated and planned.
//!
//! The TypeScript package reads this in place of the binary form, so that players download neither
//! the validator nor the planner, which are a third of the wasm file. It leaves out what only tools use.
//!
//! Games commit it inside generated code, so every later package must read it. It mirrors the types
//! that `prepared!` names, in that order. A new variant goes last in its list, and raises `FORMAT`.
//! Any other change raises it too, and needs a reader by hand for the earlier formats.

mod model;
#[cfg(test)]
mod tests;
mod values;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::Any;

use sha2::{Digest, Sha256};

use crate::Versions;

const MAGIC: &[u8; 4] = b"STPF";

/// It also stands for the flat form's layout, and for what generated code needs of the package.
const FORMAT: u8 = 1;

/// Four bytes of magic, the format's number, the versions, and the SHA-256 of all that.
pub fn write(versions: &Versions) -> Vec<u8> {
    let mut writer = Writer { bytes: [&MAGIC[..], &[FORMAT]].concat(), shared: BTreeMap::new() };
    versions.write(&mut writer);
    let digest = Sha256::digest(&writer.bytes);
    [&writer.bytes[..], &digest].concat()
}

/// Reads what [`write()`] wrote in this release or an earlier one, or says why it cannot.
pub fn read(bytes: &[u8]) -> Result<Versions, String> {
    const DAMAGED: &str = "these bytes are not a protocol from `sendtable generate`";
    let (&format, rest) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or(DAMAGED)?;
    if format > FORMAT {
        return Err(format!(
            "the generated code has format {format}, and the `sendtable` package reads up to \
             {FORMAT}; upgrade the package"
        ));
    }
    let (body, digest) = rest.split_last_chunk::<32>().ok_or(DAMAGED)?;
    if Sha256::digest(&bytes[..bytes.len() - digest.len()]) != *digest {
        return Err(DAMAGED.into());
    }
    Ok(Versions::read(&mut Reader { bytes: body, shared: Vec::new() }))
}

pub(crate) struct Writer {
    bytes: Vec<u8>,
    /// The number of each shared value that has been written, from one, by its address.
    shared: BTreeMap<*const (), u64>,
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    shared: Vec<Arc<dyn Any + Send + Sync>>,
}

/// A type that has a prepared form. Reading cannot fail, since the digest has vouched for the bytes.
pub(crate) trait Prepared {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader<'_>) -> Self;
}

/// Implements [`Prepared`] for structs and enums, whose every field and variant it must name. The
/// fields after a semicolon are left out, and are read as their defaults.
macro_rules! prepared {
    () => {};
    (struct $name:ident $(<$($parameter:ident),*>)? { $($field:ident),* $(; $($omitted:ident),*)? } $($rest:tt)*) => {
        impl $(<$($parameter: $crate::prepared::Prepared),*>)? $crate::prepared::Prepared for $name $(<$($parameter),*>)? {
            fn write(&self, writer: &mut $crate::prepared::Writer) {
                let Self { $($field,)* $($($omitted: _,)*)? } = self;
                $($crate::prepared::Prepared::write($field, writer);)*
            }

            fn read(reader: &mut $crate::prepared::Reader<'_>) -> Self {
                Self {
                    $($field: $crate::prepared::Prepared::read(reader),)*
                    $($($omitted: Default::default(),)*)?
                }
            }
        }
        $crate::prepared::prepared!($($rest)*);
    };
    (struct $name:ident(_); $($rest:tt)*) => {
        impl $crate::prepared::Prepared for $name {
            fn write(&self, writer: &mut $crate::prepared::Writer) {
                $crate::prepared::Prepared::write(&self.0, writer);
            }

            fn read(reader: &mut $crate::prepared::Reader<'_>) -> Self {
                Self($crate::prepared::Prepared::read(reader))
            }
        }
        $crate::prepared::prepared!($($rest)*);
    };
    (enum $name:ident { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? } $($rest:tt)*) => {
        const _: () = {
            use $crate::prepared::{Prepared, Reader, Writer};

            enum Tag {
                $($variant),*
            }

            impl Prepared for $name {
                fn write(&self, writer: &mut Writer) {
                    match self {
                        $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                            Prepared::write(&(Tag::$variant as u8), writer);
                            $($(Prepared::write($item, writer);)*)?
                            $($(Prepared::write($field, writer);)*)?
                        })*
                    }
                }

                fn read(reader: &mut Reader<'_>) -> Self {
                    match <u8 as Prepared>::read(reader) {
                        $(tag if tag == Tag::$variant as u8 => {
                            $($(let $item = Prepared::read(reader);)*)?
                            $($(let $field = Prepared::read(reader);)*)?
                            Self::$variant $(($($item),*))? $({ $($field),* })?
                        })*
                        _ => unreachable!("a later variant comes with a later format"),
                    }
                }
            }
        };
        $crate::prepared::prepared!($($rest)*);
    };
}
pub(crate) use prepared;
