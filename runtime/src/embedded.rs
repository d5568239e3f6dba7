//! The schemas that generated code carries as bytes.

use alloc::sync::Arc;

use sendtable_schema::Versions;

use crate::ProtocolError;

/// A protocol's versions, or why it has none.
pub type Loaded = Result<Arc<Versions>, ProtocolError>;

/// Holds one protocol's versions from their first use on. Without `std` it holds nothing.
#[derive(Default)]
pub struct Cache(#[cfg(feature = "net")] std::sync::OnceLock<Loaded>);

impl Cache {
    /// An empty cache.
    pub const fn new() -> Self {
        Self(
            #[cfg(feature = "net")]
            std::sync::OnceLock::new(),
        )
    }

    /// The versions that `load` gives.
    pub fn get_or_load(&self, load: fn() -> Result<Versions, ProtocolError>) -> Loaded {
        let load = || load().map(Arc::new);
        #[cfg(feature = "net")]
        let load = || self.0.get_or_init(load).clone();
        load()
    }
}
