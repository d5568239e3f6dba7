//! Finding, reaching and hosting sendtable servers.

#![cfg_attr(sendtable_fuzzing, allow(missing_docs))]

#[cfg(feature = "agones")]
pub mod agones;
#[cfg(any(feature = "host", feature = "join", feature = "master"))]
mod common;
#[cfg(sendtable_fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "join")]
pub mod join;
#[cfg(feature = "master")]
#[doc(hidden)]
pub mod master;
#[cfg(feature = "tickets")]
pub mod tickets;

#[cfg(any(feature = "host", feature = "join", feature = "master"))]
pub use common::code::{JoinCode, ParseCodeError};
#[cfg(any(feature = "host", feature = "join"))]
pub use common::{
    link::{MasterAddress, MasterError, ParseMasterError},
    listing::Listing,
};
