//! The schemas that generated code carries as bytes.

use alloc::string::ToString;
use alloc::sync::Arc;

use sendtable_schema::{Schema, Versions};

use crate::{Protocol, ProtocolError};

/// One version's schema, or why it is not valid.
pub type Described = Result<Schema, ProtocolError>;

/// A protocol's versions, or why it has none.
pub type Loaded = Result<Arc<Versions>, ProtocolError>;

/// Holds one protocol's versions from their first use on. Without `std` it holds nothing.
#[derive(Default)]
pub struct Cache(#[cfg(feature = "session")] std::sync::OnceLock<Loaded>);

impl Cache {
    /// An empty cache.
    pub const fn new() -> Self {
        Self(
            #[cfg(feature = "session")]
            std::sync::OnceLock::new(),
        )
    }

    /// The versions of `P`.
    pub fn get_or_load<P: Protocol>(&self) -> Loaded {
        let load = || versions(P::schema()?, P::RELEASED);
        #[cfg(feature = "session")]
        let load = || self.0.get_or_init(load).clone();
        load()
    }
}

/// Reads a schema's binary form.
pub fn read_schema(bytes: &[u8]) -> Described {
    Schema::from_binary(bytes).map_err(|error| ProtocolError(error.to_string()))
}

fn versions(current: Schema, released: &[&[u8]]) -> Loaded {
    let released = released.iter().map(|bytes| read_schema(bytes)).collect::<Result<_, _>>()?;
    Versions::new(current, released).map(Arc::new).map_err(|error| ProtocolError(error.to_string()))
}
