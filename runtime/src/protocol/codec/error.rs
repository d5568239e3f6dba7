//! Why a value has no encoding, or bytes have no meaning.

use core::fmt;

/// What was wrong with a value or with its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Invalid {
    /// A number or a handle lies outside its declared range.
    #[error("is outside its range")]
    OutOfRange,
    /// A float is NaN or infinite where the schema does not allow that.
    #[error("is not finite")]
    NotFinite,
    /// A `quat` or a `normal` is not of unit length.
    #[error("is not of unit length")]
    NotUnit,
    /// A string, a list or a run of bytes or bits is longer than its declared limit.
    #[error("is longer than its limit")]
    TooLong,
    /// A `cstring` holds a zero byte.
    #[error("holds a zero byte")]
    ZeroByte,
    /// The message is larger than its own `max_size`.
    #[error("is larger than its max_size")]
    TooLarge,
    /// The bytes end before the value does.
    #[error("is cut short")]
    Truncated,
    /// Whole bytes follow the last field.
    #[error("is followed by more bytes")]
    TrailingBytes,
    /// A padding bit is set.
    #[error("has padding that is not zero")]
    Padding,
    /// A varint is longer than its value needs, or exceeds 64 bits.
    #[error("is an overlong varint")]
    Varint,
    /// A string is not UTF-8.
    #[error("is not UTF-8")]
    Utf8,
    /// No message of this direction has the id.
    #[error("has an unknown message id")]
    UnknownMessage,
    /// No variant of the enum has the index.
    #[error("has an unknown variant")]
    UnknownVariant,
    /// The field's own Rust type refused the value, in `TryFrom` or `from_wire`.
    #[error("was refused by its Rust type")]
    Conversion,
    /// Two entries of a map or a set have the same key.
    #[error("has the same key twice")]
    DuplicateKey,
}

macro_rules! error {
    ($(#[$doc:meta])* $name:ident, $verb:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name {
            pub(super) place: &'static str,
            pub(super) reason: Invalid,
        }

        impl $name {
            /// The innermost field at fault, as `Type.field` or `Enum.Variant.field`. Where no one
            /// field is, this is the name of the message, or else of its direction's enum.
            pub fn field(&self) -> &str {
                self.place
            }

            /// What was wrong with it.
            pub fn reason(&self) -> Invalid {
                self.reason
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("field", &self.place)
                    .field("reason", &self.reason)
                    .finish()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "cannot {}: `{}` {}", $verb, self.place, self.reason)
            }
        }

        impl core::error::Error for $name {}
    };
}

error! {
    /// A value breaks the schema's limits. Nothing was written.
    EncodeError, "encode"
}

error! {
    /// The bytes are not the encoding of any value that the schema allows.
    DecodeError, "decode"
}
