//! The emitters, one for each output language. They read the validated model.

pub(crate) mod common;
pub(crate) mod rust;
