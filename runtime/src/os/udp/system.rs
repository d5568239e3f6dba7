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
    state: UdpSocketState,
}

impl SystemSocket {
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        let local = socket.local_addr()?;
        Ok(Self {
            is_dual_stack: local.is_ipv6()
                && local.ip().is_unspecified()
                && !socket2::SockRef::from(&socket).only_v6()?,
            state: UdpSocketState::new((&socket).into())?,
            socket,
            local,
        })
    }

    pub fn reaches(&self, to: SocketAddr) -> bool {
        self.is_dual_stack || to.is_ipv4() == self.local.ip().to_canonical().is_ipv4()
    }

    fn in_family(&self, ip: IpAddr) -> IpAddr {
        match ip {
            IpAddr::V4(ip) if self.local.is_ipv6() => ip.to_ipv6_mapped().into(),
            ip => ip,
        }
    }
}

impl Socket for SystemSocket {
    // Linux keeps one peer's errors from a socket that is not connected.
    const DRAINS_IN_ONE_BATCH: bool = cfg!(target_os = "linux");

    fn receive(&self, buffers: &mut [IoSliceMut<'_>], meta: &mut [RecvMeta]) -> io::Result<usize> {
        self.state.recv((&self.socket).into(), buffers, meta)
    }

    fn send(&self, to: Address, contents: &[u8], segment_bytes: usize) -> io::Result<()> {
        // Port zero would be refused in a way that makes quinn-udp give up segmentation for good.
        let destination = to.socket_addr().filter(|to| to.port() != 0);
        let mut destination = destination.ok_or(io::ErrorKind::InvalidInput)?;
        destination.set_ip(self.in_family(destination.ip()));
        let source = to.local_ip().filter(|_| self.local.ip().is_unspecified());
        // Without control messages the system has less to parse.
        if source.is_none() && contents.len() <= segment_bytes {
            return self.socket.send_to(contents, destination).map(|_| ());
        }
        let mut transmit = Transmit {
            destination,
            ecn: None,
            contents,
            segment_size: Some(segment_bytes),
            src_ip: source.filter(can_be_source).map(|ip| self.in_family(ip)),
        };
        match self.state.try_send((&self.socket).into(), &transmit) {
            // What was dialled may be a subnet's broadcast address, or one that the host has lost.
            Err(error) if transmit.src_ip.is_some() && is_about_source(&error) => {
                transmit.src_ip = None;
                self.state.try_send((&self.socket).into(), &transmit)
            }
            outcome => outcome,
        }
    }

    fn max_send_segments(&self) -> usize {
        self.state.max_gso_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.state.gro_segments()
    }
}

fn can_be_source(ip: &IpAddr) -> bool {
    !ip.is_multicast() && !matches!(ip, IpAddr::V4(ip) if ip.is_broadcast())
}

fn is_about_source(error: &io::Error) -> bool {
    use io::ErrorKind::{AddrNotAvailable, InvalidInput, NetworkUnreachable};
    matches!(error.kind(), AddrNotAvailable | InvalidInput | NetworkUnreachable)
}
