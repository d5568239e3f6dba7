//! What the tests share.

pub mod heap;
pub mod matches;
