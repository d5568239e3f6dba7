//! The caller's own sockets.

use std::mem::MaybeUninit;
use std::net::{IpAddr, SocketAddr, SocketAddrV6};

use sendtable::{ResumeToken, Time};

use crate::endpoint::{Endpoint, on};
use crate::error::{Result, Status, present};
use crate::foreign::{Bytes, Space, out};

/// The longest datagram, and so the least room for `sendtable_poll_transmit`.
pub const SENDTABLE_MAX_DATAGRAM_BYTES: usize = 1472;
const _: () = assert!(SENDTABLE_MAX_DATAGRAM_BYTES == sendtable::MAX_DATAGRAM_BYTES);

/// What an address's bytes are.
#[repr(u32)]
pub enum AddressKind {
    /// The first four are an IPv4 address.
    Ipv4 = 0,
    /// They are an IPv6 address.
    Ipv6 = 1,
    /// They are the game's own name for a peer, such as a platform's user id.
    Custom = 2,
}

/// The other end of the caller's own socket.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Address {
    /// A `sendtable_address_kind`.
    kind: u32,
    /// An IPv6 scope.
    scope: u32,
    /// In network order.
    bytes: [u8; 16],
    /// In the host's order.
    port: u16,
}

impl Address {
    fn read(address: Option<&Self>) -> Result<sendtable::Address> {
        let &Self { kind, scope, bytes, port } =
            address.ok_or_else(|| Status::NullPointer.because("the address is null"))?;
        let [a, b, c, d, ..] = bytes;
        Ok(match kind {
            0 => SocketAddr::from(([a, b, c, d], port)).into(),
            1 => SocketAddr::from(SocketAddrV6::new(bytes.into(), port, 0, scope)).into(),
            2 => sendtable::Address::custom_datagram(0, u128::from_le_bytes(bytes)),
            _ => {
                return Err(
                    Status::InvalidArgument.because(format!("{kind} is no kind of address"))
                );
            }
        })
    }

    fn of(address: sendtable::Address) -> Self {
        let Some(socket) = address.socket_addr() else {
            let bytes = address.peer_number().unwrap_or_default().to_le_bytes();
            return Self { kind: AddressKind::Custom as u32, scope: 0, bytes, port: 0 };
        };
        let (kind, bytes) = match socket.ip() {
            IpAddr::V4(ip) => (AddressKind::Ipv4, (u128::from(ip.to_bits()) << 96).to_be_bytes()),
            IpAddr::V6(ip) => (AddressKind::Ipv6, ip.octets()),
        };
        let scope = if let SocketAddr::V6(socket) = socket { socket.scope_id() } else { 0 };
        Self { kind: kind as u32, scope, bytes, port: socket.port() }
    }
}

/// No bytes are no token.
pub(crate) fn read_token(token: Bytes) -> Result<Option<ResumeToken>> {
    let invalid = || Status::InvalidArgument.because("these bytes are no resume token");
    let bytes = Some(token.get()?).filter(|bytes| !bytes.is_empty());
    bytes.map(|bytes| ResumeToken::from_bytes(bytes).ok_or_else(invalid)).transpose()
}

pub(crate) fn dial(
    endpoint: &mut Endpoint,
    addresses: Vec<sendtable::Address>,
    token: Option<ResumeToken>,
) -> Result {
    let client = endpoint.role.client()?;
    match token {
        Some(token) => client.resume(addresses, token),
        None => client.connect_any(addresses),
    }
    Ok(())
}

/// Starts connecting over the caller's own socket.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_client_connect_to(
    client: *mut Endpoint,
    address: Option<&Address>,
    resume_token: Bytes,
) -> Status {
    on(client, |endpoint| dial(endpoint, vec![Address::read(address)?], read_token(resume_token)?))
}

/// Takes any datagram that has arrived on the caller's own socket.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_handle_datagram(
    endpoint: *mut Endpoint,
    now: u64,
    from: Option<&Address>,
    datagram: Bytes,
) -> Status {
    on(endpoint, |Endpoint { role, scratch, .. }| {
        scratch.clear();
        scratch.extend_from_slice(datagram.get()?);
        role.datagrams().handle_datagram(Time::from_nanos(now), Address::read(from)?, scratch);
        Ok(())
    })
}

/// Runs the timers, and writes the next datagram for the caller's own socket. Call it until it
/// gives `SENDTABLE_STATUS_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_poll_transmit(
    endpoint: *mut Endpoint,
    now: u64,
    space: Space,
    to: Option<&mut MaybeUninit<Address>>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Status {
    on(endpoint, |Endpoint { role, scratch, .. }| {
        let (to, len) = (out(to)?, out(len)?);
        space.check(SENDTABLE_MAX_DATAGRAM_BYTES)?;
        scratch.resize(SENDTABLE_MAX_DATAGRAM_BYTES, 0);
        let transmit = present(role.datagrams().poll_transmit(Time::from_nanos(now), scratch))?;
        to.write(Address::of(transmit.to));
        space.write(&scratch[..*len.write(transmit.len)])
    })
}

/// When there is next something to send, if nothing else happens first. A time in the past means
/// at once.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_next_deadline(
    endpoint: *mut Endpoint,
    deadline: Option<&mut MaybeUninit<u64>>,
) -> Status {
    on(endpoint, |endpoint| {
        out(deadline)?.write(present(endpoint.role.datagrams().next_deadline())?.as_nanos());
        Ok(())
    })
}
