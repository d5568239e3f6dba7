//! The packet formats that this release speaks.

/// The syntax of a session's packets, which the handshake settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PacketFormat {
    /// That of the first release. It never changes.
    V1 = 1,
    /// The newest.
    V2 = 2,
}

impl PacketFormat {
    /// Every format, newest first.
    pub const ALL: [Self; 2] = [Self::V2, Self::V1];
    /// What two peers of this release speak.
    pub const NEWEST: Self = Self::ALL[0];
}
