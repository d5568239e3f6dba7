//! Everything around an established session: addresses, the handshake and packet protection.

mod address;

pub use address::{Address, CarrierKind};
