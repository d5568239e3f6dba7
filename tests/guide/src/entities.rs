//! The guide's crate at the end of "Entities and tables".

include!(concat!(env!("OUT_DIR"), "/2/src/main.rs"));
