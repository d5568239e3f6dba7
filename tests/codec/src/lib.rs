//! The test schemas, included as a user's crate would include them.

/// Names, docs and shapes that tend to break generated code.
pub mod awkward {
    sendtable::include_protocol!("awkward");
}

// The same again where nothing uses it, which must not draw warnings either.
mod unused {
    sendtable::include_protocol!("awkward");
}

/// Every type that can be interpolated.
pub mod blending {
    sendtable::include_protocol!("blending");
}

/// One small message for each edge of the codec.
pub mod cases {
    sendtable::include_protocol!("cases");
}

/// Takes the types of `common.toml` from [`market`].
pub mod dungeon {
    sendtable::include_protocol!("dungeon");
}

/// Constants, flags, wide integers, durations, maps and requests.
pub mod lobby {
    sendtable::include_protocol!("lobby");
}

/// Has the types of `common.toml`.
pub mod market {
    sendtable::include_protocol!("market");
}

/// Every other type and option.
pub mod everything {
    sendtable::include_protocol!("everything");
}

/// Awkward ranges at every bit offset.
pub mod offsets {
    sendtable::include_protocol!("offsets");
}

/// A conversion that refuses some values.
mod public_address {
    use std::net::Ipv4Addr;

    pub fn to_wire(address: &Ipv4Addr) -> [u8; 4] {
        address.octets()
    }

    pub fn from_wire(octets: [u8; 4]) -> Result<Ipv4Addr, &'static str> {
        Some(Ipv4Addr::from(octets)).filter(|it| !it.is_loopback()).ok_or("loopback")
    }
}

/// A conversion that refuses none.
mod quat_wire {
    pub fn to_wire(quat: &glam::Quat) -> [f32; 4] {
        quat.to_array()
    }

    pub fn from_wire(components: [f32; 4]) -> glam::Quat {
        glam::Quat::from_array(components)
    }
}
