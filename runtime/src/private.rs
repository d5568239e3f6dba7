//! What generated code calls. Users must not name any of it. They may commit generated code, so
//! whatever a release's generator named has to stay.

pub use alloc::collections::{BTreeMap, BTreeSet};
pub use alloc::string::String;
pub use alloc::vec::Vec;
pub use core::convert::From;
pub use core::result::Result::{Err, Ok};

// The first release's generator calls the trait `Form`.
pub use crate::protocol::calls::Exchange;
pub use crate::protocol::codec::calls::{
    decode_reply, decode_request, encode_reply, encode_request,
};
pub use crate::protocol::codec::fields::{FieldCodec as Form, *};
pub use crate::protocol::codec::{
    Extent, Invalid, Message, Reader, Writer, decode_data, decode_fields, decode_message,
    encode_data, encode_fields, encode_message, message_id, unknown_message,
};
pub use crate::protocol::constants::{Constant, is_float, within};
pub use crate::protocol::derived::{Fragment, Role, Use, assemble};
pub use crate::protocol::embedded::{Cache, Described, Loaded, read_schema};
pub use crate::protocol::handles::field;
pub use crate::protocol::keys::keys;
pub use crate::{
    ClientMessage, ClientRequest, Codec, Entity, Input, Protocol, ServerMessage, ServerRequest,
    Table, Wire,
};

/// The outcome of writing or reading part of a value.
pub type Step<T> = Result<T, Invalid>;
/// The outcome of encoding.
pub type Encoded = Result<(), crate::EncodeError>;
/// The outcome of decoding.
pub type Decoded<T> = Result<T, crate::DecodeError>;

/// Includes the code that the build script generated from the schema file with this stem.
///
/// ```ignore
/// mod arena {
///     sendtable::include_protocol!("arena");
/// }
/// ```
#[macro_export]
macro_rules! include_protocol {
    ($stem:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "add a build.rs that calls `sendtable_codegen::compile`"),
            "/",
            $stem,
            ".sendtable.rs"
        ));
    };
}

/// Keeps its items only where the runtime has `Server` and `Client`.
#[cfg(feature = "session")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_net {
    ($($item:item)*) => { $($item)* };
}

/// Keeps its items only where the runtime has `Server` and `Client`.
#[cfg(not(feature = "session"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_net {
    ($($item:item)*) => {};
}
