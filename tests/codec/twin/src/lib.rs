//! Two schemas declared with derives, in a `no_std` crate that calls the runtime `netcode`.

#![no_std]

extern crate alloc;

pub mod everything;
pub mod lobby;

/// Stands for an engine that passes the runtime on to its games.
pub mod engine {
    pub use netcode as net;
}

/// A schema file whose code reaches the runtime through [`engine`].
pub mod reexported {
    crate::engine::net::include_protocol!("reexported");
}

/// `glam::Quat` has no `From` conversions with `[f32; 4]` in both directions.
pub mod quat_wire {
    /// The components.
    pub fn to_wire(quat: &glam::Quat) -> [f32; 4] {
        quat.to_array()
    }

    /// The rotation.
    pub fn from_wire(components: [f32; 4]) -> glam::Quat {
        glam::Quat::from_array(components)
    }
}
