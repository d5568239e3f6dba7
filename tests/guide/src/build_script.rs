//! The guide's build script.

include!(concat!(env!("OUT_DIR"), "/1/build.rs"));
