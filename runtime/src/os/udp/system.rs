//! The operating system's socket, through quinn-udp.

use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::driver::Socket;
use crate::Address;

pub(super) struct SystemSocket {
    pub socket: UdpSocket,
    pub local: SocketAddr,
    is_dual_stack: bool,
    /// Absent where the system refuses one of quinn-udp's options, as Wine does on IPv4. Datagrams
    /// then go one at a time, from an address that the system picks.
    state: Option<UdpSocketState>,
}

impl SystemSocket {
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        let state = UdpSocketState::new((&socket).into())
            .inspect_err(|error| tracing::debug!(%error, "using a plain UDP socket"));
        Self::with_state(socket, state.ok())
    }

    pub fn with_state(socket: UdpSocket, state: Option<UdpSocketState>) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let local = socket.local_addr()?;
        Ok(Self {
            is_dual_stack: local.is_ipv6()
                && local.ip().is_unspecified()
                && !socket2::SockRef::from(&socket).only_v6()?,
            state,
            socket,
            local,
        })
    }

    pub fn reaches(&self, to: SocketAddr) -> bool {
        self.is_dual_stack || to.is_ipv4() == self.local.ip().to_canonical().is_ipv4()
    }

    fn destination(&self, to: Address) -> Option<SocketAddr> {
        // Port zero would be refused in a way that makes quinn-udp give up segmentation for good.
        let mut destination = to.socket_addr().filter(|to| to.port() != 0)?;
        destination.set_ip(self.in_family(destination.ip()));
        Some(destination)
    }

    /// The address that `to` dialled, where the socket has several.
    fn source(&self, to: Address) -> Option<IpAddr> {
        to.local_ip().filter(|_| self.local.ip().is_unspecified())
    }

    fn in_family(&self, ip: IpAddr) -> IpAddr {
        match ip {
            IpAddr::V4(ip) if self.local.is_ipv6() => ip.to_ipv6_mapped().into(),
            ip => ip,
        }
    }
}

impl Socket for SystemSocket {
    fn receive(&self, buffers: &mut [IoSliceMut<'_>], meta: &mut [RecvMeta]) -> io::Result<usize> {
        if let Some(state) = &self.state {
            return state.recv((&self.socket).into(), buffers, meta);
        }
        let (len, from) = self.socket.recv_from(&mut buffers[0])?;
        (meta[0].addr, meta[0].len, meta[0].stride) = (from, len, len);
        Ok(1)
    }

    fn send(&self, to: Address, contents: &[u8], segment_bytes: usize) -> io::Result<()> {
        let destination = self.destination(to).ok_or(io::ErrorKind::InvalidInput)?;
        let source = self.source(to);
        // Without control messages the system has less to parse.
        let needs_control = source.is_some() || contents.len() > segment_bytes;
        let Some(state) = self.state.as_ref().filter(|_| needs_control) else {
            return self.socket.send_to(contents, destination).map(|_| ());
        };
        let mut transmit = Transmit {
            destination,
            ecn: None,
            contents,
            segment_size: Some(segment_bytes),
            // Windows wants an IPv4 source unmapped even on a dual-stack socket. Linux takes both.
            src_ip: source.filter(can_be_source),
        };
        match state.try_send((&self.socket).into(), &transmit) {
            // What was dialled may be a subnet's broadcast address, or one that the host has lost.
            Err(error) if transmit.src_ip.is_some() && is_about_source(&error) => {
                transmit.src_ip = None;
                state.try_send((&self.socket).into(), &transmit)
            }
            outcome => outcome,
        }
    }

    #[cfg(target_os = "linux")]
    fn send_batch<'a>(&self, datagrams: impl Iterator<Item = (Address, &'a [u8])>) -> usize {
        // One call has one source.
        let source_for = |to| self.source(to).filter(can_be_source);
        let mut datagrams = datagrams.peekable();
        let source = datagrams.peek().and_then(|&(to, _)| source_for(to));
        let alike = datagrams.take_while(|&(to, _)| source_for(to) == source);
        let addressed = alike.map_while(|(to, datagram)| Some((self.destination(to)?, datagram)));
        super::sendmmsg::send(&self.socket, source, addressed)
    }

    fn max_send_segments(&self) -> usize {
        self.state.as_ref().map_or(1, UdpSocketState::max_gso_segments)
    }

    fn max_receive_segments(&self) -> usize {
        self.state.as_ref().map_or(1, UdpSocketState::gro_segments)
    }

    fn drains_in_one_batch(&self) -> bool {
        // Linux keeps one peer's errors from a socket that is not connected.
        cfg!(target_os = "linux") && self.state.is_some()
    }
}

fn can_be_source(ip: &IpAddr) -> bool {
    !ip.is_multicast() && !matches!(ip, IpAddr::V4(ip) if ip.is_broadcast())
}

fn is_about_source(error: &io::Error) -> bool {
    use io::ErrorKind::{AddrNotAvailable, InvalidInput, NetworkUnreachable};
    matches!(error.kind(), AddrNotAvailable | InvalidInput | NetworkUnreachable)
}
