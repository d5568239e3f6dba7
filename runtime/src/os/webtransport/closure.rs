//! Why a connection is closed.

/// An error code of HTTP/3 or QPACK, and words for the peer's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Closure {
    pub code: u32,
    pub reason: &'static str,
}

impl Closure {
    pub const ENDED: Self = Self::new(0x100, "the session has ended");
    pub const UNUSED: Self = Self::new(0x100, "no game session in time");
    pub const EVICTED: Self = Self::new(0x107, "too many connections are waiting");
    pub const FORBIDDEN: Self = Self::new(0x100, "this origin is not allowed");

    pub const BAD_DATAGRAM: Self = Self::new(0x33, "a datagram with no session number");
    pub const LONG_DATAGRAM: Self = Self::new(0x107, "a datagram of over 1,472 bytes");
    pub const EXTRA_STREAM: Self = Self::new(0x103, "a stream that is not allowed");
    pub const CLOSED_STREAM: Self = Self::new(0x104, "a stream that must stay open was closed");
    pub const UNEXPECTED_FRAME: Self = Self::new(0x105, "a frame that is out of place");
    pub const BAD_SETTINGS: Self = Self::new(0x106, "malformed settings");
    pub const LONG_FRAME: Self = Self::new(0x107, "settings or headers of over 8 KiB");
    pub const NO_DATAGRAMS: Self = Self::new(0x109, "the client takes no datagrams");
    pub const NO_SETTINGS: Self = Self::new(0x10A, "the control stream must start with settings");
    pub const NO_ROOM: Self = Self::new(0x101, "flow control leaves no room for an answer");
    pub const NOT_WEBTRANSPORT: Self = Self::new(0x10B, "only WebTransport is served here");
    pub const BAD_HEADERS: Self = Self::new(0x200, "malformed headers");

    const fn new(code: u32, reason: &'static str) -> Self {
        Self { code, reason }
    }
}
