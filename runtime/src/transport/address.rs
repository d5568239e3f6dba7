//! Where datagrams come from and go to.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, SocketAddrV6};

/// The far end of a path, on any carrier.
///
/// Endpoints only compare addresses and hand them back, so one server can mix carriers. A
/// [`SocketAddr`] converts to a UDP address.
///
/// ```
/// use std::net::SocketAddr;
/// use sendtable::{Address, CarrierKind};
///
/// let socket: SocketAddr = "192.0.2.7:27015".parse()?;
/// let address = Address::from(socket);
/// assert_eq!(address.carrier(), CarrierKind::Udp);
/// assert_eq!(address.socket_addr(), Some(socket));
/// assert_eq!(Address::tcp(socket).to_string(), "tcp://192.0.2.7:27015");
/// # Ok::<(), std::net::AddrParseError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    carrier: CarrierKind,
    port: u16,
    scope: u32,
    /// An IP address in its IPv6 form, or the number that another carrier gave the peer.
    host: [u8; 16],
    /// For UDP, the local IP address that the peer dialled. For an accepted stream, a serial
    /// number that tells it from earlier streams with the same port. Zero when absent.
    detail: [u8; 16],
}

/// What carries the datagrams of an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CarrierKind {
    /// A UDP socket or the simulator.
    Udp,
    /// A TCP stream.
    Tcp,
    /// A WebSocket.
    WebSocket,
    /// A queue inside this process.
    InProcess,
    /// A carrier of the user's that may lose, repeat or reorder datagrams, by its number.
    CustomDatagram(u8),
    /// A carrier of the user's that delivers every datagram once and in order, by its number.
    CustomStream(u8),
    /// The datagrams of a WebTransport session.
    WebTransport,
}

impl CarrierKind {
    /// Whether the carrier delivers everything once and in order, so that nothing is resent on it.
    pub fn is_stream(self) -> bool {
        !matches!(self, Self::Udp | Self::WebTransport | Self::CustomDatagram(_))
    }

    fn is_ip(self) -> bool {
        matches!(self, Self::Udp | Self::Tcp | Self::WebSocket | Self::WebTransport)
    }

    /// The longest datagram that it carries, if that is less than an endpoint may write.
    pub(crate) fn max_datagram_bytes(self) -> Option<usize> {
        // QUIC promises packets of 1,200 bytes. Its header and tag take up to 41 of them, and the
        // frame and the session's number up to 11. Browsers drop what does not fit.
        (self == Self::WebTransport).then_some(1148)
    }

    fn code(self) -> [u8; 2] {
        match self {
            Self::Udp => [0, 0],
            Self::Tcp => [1, 0],
            Self::WebSocket => [2, 0],
            Self::InProcess => [3, 0],
            Self::CustomDatagram(number) => [4, number],
            Self::CustomStream(number) => [5, number],
            Self::WebTransport => [6, 0],
        }
    }

    fn from_code(code: [u8; 2]) -> Option<Self> {
        Some(match code {
            [0, 0] => Self::Udp,
            [1, 0] => Self::Tcp,
            [2, 0] => Self::WebSocket,
            [3, 0] => Self::InProcess,
            [4, number] => Self::CustomDatagram(number),
            [5, number] => Self::CustomStream(number),
            [6, 0] => Self::WebTransport,
            _ => return None,
        })
    }
}

impl Address {
    /// The length of [`Self::to_bytes`].
    pub(crate) const BYTES: usize = 20;

    /// A UDP socket.
    pub fn udp(socket: SocketAddr) -> Self {
        Self::ip(CarrierKind::Udp, socket)
    }

    /// A TCP listener.
    pub fn tcp(socket: SocketAddr) -> Self {
        Self::ip(CarrierKind::Tcp, socket)
    }

    /// A WebSocket listener.
    pub fn websocket(socket: SocketAddr) -> Self {
        Self::ip(CarrierKind::WebSocket, socket)
    }

    /// A WebTransport server, which browsers dial.
    pub fn webtransport(socket: SocketAddr) -> Self {
        Self::ip(CarrierKind::WebTransport, socket)
    }

    /// A peer of the user's datagram carrier number `carrier`, such as an account on a relay.
    pub fn custom_datagram(carrier: u8, peer: u128) -> Self {
        Self::numbered(CarrierKind::CustomDatagram(carrier), peer)
    }

    /// A peer of the user's lossless, ordered carrier number `carrier`.
    pub fn custom_stream(carrier: u8, peer: u128) -> Self {
        Self::numbered(CarrierKind::CustomStream(carrier), peer)
    }

    /// Adds the local IP address at which this UDP peer reached us, so that replies leave from it.
    /// Only socket drivers need this.
    #[must_use]
    pub fn with_local_ip(mut self, local: IpAddr) -> Self {
        if self.carrier == CarrierKind::Udp {
            self.detail = octets(local);
        }
        self
    }

    /// The carrier.
    pub fn carrier(&self) -> CarrierKind {
        self.carrier
    }

    /// The IP address and port, on carriers that have them. IPv4 peers of a dual-stack socket
    /// appear as IPv4.
    pub fn socket_addr(&self) -> Option<SocketAddr> {
        self.carrier.is_ip().then(|| match Ipv6Addr::from(self.host).to_canonical() {
            IpAddr::V4(ip) => SocketAddr::new(ip.into(), self.port),
            IpAddr::V6(ip) => SocketAddrV6::new(ip, self.port, 0, self.scope).into(),
        })
    }

    /// What [`Self::with_local_ip`] added.
    pub fn local_ip(&self) -> Option<IpAddr> {
        (self.carrier == CarrierKind::Udp && self.detail != [0; 16])
            .then(|| Ipv6Addr::from(self.detail).to_canonical())
    }

    /// The peer's number, on carriers without IP addresses.
    pub fn peer_number(&self) -> Option<u128> {
        (!self.carrier.is_ip()).then(|| u128::from_be_bytes(self.host))
    }

    pub(crate) fn ip(carrier: CarrierKind, socket: SocketAddr) -> Self {
        let scope = match socket {
            SocketAddr::V4(_) => 0,
            SocketAddr::V6(socket) => socket.scope_id(),
        };
        Self { carrier, port: socket.port(), scope, host: octets(socket.ip()), detail: [0; 16] }
    }

    pub(crate) fn numbered(carrier: CarrierKind, number: u128) -> Self {
        Self { carrier, port: 0, scope: 0, host: number.to_be_bytes(), detail: [0; 16] }
    }

    #[cfg(feature = "tcp")]
    pub(crate) fn with_serial(self, serial: u64) -> Self {
        Self { detail: u128::from(serial).to_be_bytes(), ..self }
    }

    #[cfg(feature = "tcp")]
    pub(crate) fn serial(&self) -> u128 {
        u128::from_be_bytes(self.detail)
    }

    #[cfg(feature = "tcp")]
    pub(crate) fn with_carrier(self, carrier: CarrierKind) -> Self {
        Self { carrier, ..self }
    }

    /// What limits are shared by: an IPv4 address, an IPv6 /64 or a carrier's peer.
    pub(crate) fn origin(&self) -> u128 {
        let host = u128::from_be_bytes(self.host);
        match self.socket_addr() {
            Some(SocketAddr::V6(_)) => host >> 64 << 64,
            _ => host,
        }
    }

    pub(crate) fn is_same_host(&self, other: &Self) -> bool {
        self.host == other.host
    }

    /// Carrier (2), host (16) and port (2, little-endian): the part that means something to others.
    pub(crate) fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        bytes[..2].copy_from_slice(&self.carrier.code());
        bytes[2..18].copy_from_slice(&self.host);
        bytes[18..].copy_from_slice(&self.port.to_le_bytes());
        bytes
    }

    pub(crate) fn from_bytes(bytes: [u8; Self::BYTES]) -> Option<Self> {
        let [kind, number, host @ .., port_low, port_high] = bytes;
        let carrier = CarrierKind::from_code([kind, number])?;
        let port = if carrier.is_ip() { u16::from_le_bytes([port_low, port_high]) } else { 0 };
        Some(Self { carrier, port, scope: 0, host, detail: [0; 16] })
    }
}

fn octets(ip: IpAddr) -> [u8; 16] {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
        IpAddr::V6(ip) => ip.octets(),
    }
}

impl From<SocketAddr> for Address {
    fn from(socket: SocketAddr) -> Self {
        Self::udp(socket)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.carrier {
            CarrierKind::Udp => {}
            CarrierKind::Tcp => f.write_str("tcp://")?,
            CarrierKind::WebSocket => f.write_str("ws://")?,
            CarrierKind::WebTransport => f.write_str("webtransport://")?,
            CarrierKind::InProcess => f.write_str("in-process:")?,
            CarrierKind::CustomDatagram(number) => write!(f, "datagram{number}:")?,
            CarrierKind::CustomStream(number) => write!(f, "stream{number}:")?,
        }
        match self.socket_addr() {
            Some(socket) => write!(f, "{socket}"),
            None => write!(f, "{}", u128::from_be_bytes(self.host)),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        self.local_ip().map_or(Ok(()), |local| write!(f, " via {local}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn udp(text: &str) -> Address {
        Address::udp(text.parse().unwrap())
    }

    #[test]
    fn a_mapped_address_is_its_ipv4_address() {
        assert_eq!(udp("[::ffff:192.0.2.1]:9"), udp("192.0.2.1:9"));
        assert_eq!(udp("[::ffff:192.0.2.1]:9").to_string(), "192.0.2.1:9");
    }

    #[test]
    fn an_ipv6_subnet_is_one_origin() {
        assert_eq!(udp("[2001:db8::1]:1").origin(), udp("[2001:db8::2]:2").origin());
        assert_ne!(udp("192.0.2.1:1").origin(), udp("192.0.2.2:1").origin());
    }

    #[test]
    fn every_carrier_survives_its_bytes() {
        let socket = "[2001:db8::1]:258".parse().unwrap();
        for address in [
            Address::udp(socket),
            Address::tcp(socket),
            Address::websocket(socket),
            Address::webtransport(socket),
            Address::numbered(CarrierKind::InProcess, 3),
            Address::custom_datagram(7, u128::MAX),
            Address::custom_stream(7, 1),
        ] {
            assert_eq!(Address::from_bytes(address.to_bytes()), Some(address));
        }
    }
}
