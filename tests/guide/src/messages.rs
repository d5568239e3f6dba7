//! The guide's crate at the end of "Messages".

include!(concat!(env!("OUT_DIR"), "/1/src/main.rs"));
