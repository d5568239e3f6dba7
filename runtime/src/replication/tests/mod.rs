//! Tests of both halves together, and what the tests of the parts share.

mod hostile;
pub(super) mod samples;
