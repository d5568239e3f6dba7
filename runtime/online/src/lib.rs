//! Finding, reaching and hosting sendtable servers.

#[cfg(feature = "agones")]
pub mod agones;
#[cfg(feature = "tickets")]
pub mod tickets;
