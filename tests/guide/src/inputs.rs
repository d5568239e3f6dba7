//! The guide's crate as the reader leaves it.

include!(concat!(env!("OUT_DIR"), "/4/src/main.rs"));
