//! Stands in for the system's socket in the fuzz targets, whose inputs name any address.

use std::cell::RefCell;
use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::LazyLock;

use quinn_udp::RecvMeta;

use super::driver::Socket;
use crate::Address;

/// A datagram that is only ever in memory.
#[derive(Clone)]
pub struct Datagram {
    /// The socket that sent it.
    pub from: SocketAddr,
    /// Where it would have gone.
    pub to: SocketAddr,
    /// Its contents.
    pub bytes: Vec<u8>,
}

thread_local! {
    static SENT: RefCell<Vec<Datagram>> = RefCell::default();
    static ARRIVED: RefCell<Vec<Datagram>> = RefCell::default();
}

/// Takes the options that callers set. Nothing is sent or received on it.
static UNUSED: LazyLock<UdpSocket> =
    LazyLock::new(|| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).expect("a socket on loopback"));

impl Datagram {
    /// The address of every socket that is bound to port zero.
    pub const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

    /// What this thread's sockets have sent since the last call.
    pub fn take_sent() -> Vec<Self> {
        SENT.take()
    }

    /// Has it wait for the socket at `to`.
    pub fn deliver(self) {
        ARRIVED.with_borrow_mut(|arrived| arrived.push(self));
    }

    /// Drops all that has been sent or is waiting.
    pub fn drop_all() {
        _ = (SENT.take(), ARRIVED.take());
    }
}

pub(super) struct MemorySocket {
    pub socket: &'static UdpSocket,
    pub local: SocketAddr,
}

impl MemorySocket {
    pub fn at(address: SocketAddr) -> Self {
        let local = if address.port() == 0 { Datagram::ANY_PORT } else { address };
        Self { socket: &UNUSED, local }
    }

    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        socket.local_addr().map(Self::at)
    }

    pub fn reaches(&self, _: SocketAddr) -> bool {
        true
    }
}

impl Socket for MemorySocket {
    fn receive(&self, buffers: &mut [IoSliceMut<'_>], meta: &mut [RecvMeta]) -> io::Result<usize> {
        let next =
            ARRIVED.with_borrow_mut(|all| all.extract_if(.., |it| it.to == self.local).next());
        let Datagram { from, bytes, .. } = next.ok_or(io::ErrorKind::WouldBlock)?;
        let len = bytes.len().min(buffers[0].len());
        buffers[0][..len].copy_from_slice(&bytes[..len]);
        (meta[0].addr, meta[0].len, meta[0].stride) = (from, len, len);
        Ok(1)
    }

    fn send(&self, to: Address, contents: &[u8], _: usize) -> io::Result<()> {
        let to = to.socket_addr().ok_or(io::ErrorKind::InvalidInput)?;
        let datagram = Datagram { from: self.local, to, bytes: contents.to_vec() };
        SENT.with_borrow_mut(|sent| sent.push(datagram));
        Ok(())
    }

    fn max_send_segments(&self) -> usize {
        1
    }

    fn max_receive_segments(&self) -> usize {
        1
    }
}
