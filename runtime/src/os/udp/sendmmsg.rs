//! Datagrams for several addresses in one system call, on Linux.

use std::cell::RefCell;
use std::io::IoSlice;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;

use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
use nix::sys::socket::{ControlMessage, MsgFlags, MultiHeaders, SockaddrStorage, sendmmsg};

use super::driver::MAX_BATCH_DATAGRAMS;

/// The system reads all of a header's control space, and what a call does not write there is left
/// from the last. So each kind of source has headers with exactly its own space.
struct Headers {
    any_source: MultiHeaders<SockaddrStorage>,
    v4_source: MultiHeaders<SockaddrStorage>,
    v6_source: MultiHeaders<SockaddrStorage>,
}

thread_local! {
    // Headers hold pointers, so they cannot move between threads with a socket.
    static HEADERS: RefCell<Headers> = {
        let with = |control| MultiHeaders::preallocate(MAX_BATCH_DATAGRAMS, control);
        RefCell::new(Headers {
            any_source: with(None),
            v4_source: with(Some(nix::cmsg_space!(in_pktinfo))),
            v6_source: with(Some(nix::cmsg_space!(in6_pktinfo))),
        })
    };
}

/// Sends `datagrams` from `source` up to the first that the system refuses, and counts those sent.
pub(super) fn send<'a>(
    socket: &UdpSocket,
    source: Option<IpAddr>,
    datagrams: impl Iterator<Item = (SocketAddr, &'a [u8])>,
) -> usize {
    let mut addresses = [None; MAX_BATCH_DATAGRAMS];
    let mut contents = [[IoSlice::new(&[])]; MAX_BATCH_DATAGRAMS];
    let mut count = 0;
    for (to, datagram) in datagrams.take(MAX_BATCH_DATAGRAMS) {
        addresses[count] = Some(SockaddrStorage::from(to));
        contents[count] = [IoSlice::new(datagram)];
        count += 1;
    }
    let send = |headers: &mut MultiHeaders<_>, control: &[ControlMessage<'_>]| {
        let (contents, addresses) = (&contents[..count], &addresses[..count]);
        sendmmsg(socket.as_raw_fd(), headers, contents, addresses, control, MsgFlags::empty())
            .map_or(0, Iterator::count)
    };
    let sent = HEADERS.try_with(|headers| match (source, &mut *headers.borrow_mut()) {
        (None, headers) => send(&mut headers.any_source, &[]),
        (Some(IpAddr::V4(ip)), headers) => {
            let info = in_pktinfo {
                ipi_ifindex: 0,
                ipi_spec_dst: in_addr { s_addr: u32::from_ne_bytes(ip.octets()) },
                ipi_addr: in_addr { s_addr: 0 },
            };
            send(&mut headers.v4_source, &[ControlMessage::Ipv4PacketInfo(&info)])
        }
        (Some(IpAddr::V6(ip)), headers) => {
            let info =
                in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: in6_addr { s6_addr: ip.octets() } };
            send(&mut headers.v6_source, &[ControlMessage::Ipv6PacketInfo(&info)])
        }
    });
    // A thread that is ending has no headers.
    sent.unwrap_or(0)
}
