//! Writes peers' frames.

pub(super) mod delta_cache;
pub(super) mod fast_path;
pub(super) mod frame;
pub(super) mod table_cache;
