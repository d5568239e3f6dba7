//! What is the same in several output languages.

pub(crate) mod code;
pub(crate) mod declared;
pub(crate) mod describe;
pub(crate) mod literals;
pub(crate) mod names;
pub(crate) mod select;
