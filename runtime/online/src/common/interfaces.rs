//! The addresses at which a socket may be reached without passing a NAT.

use std::net::{IpAddr, Ipv6Addr, SocketAddr, UdpSocket};

use super::background::Background;
use super::net::{is_global_ipv6, is_private};
use super::wire::Interfaces;

/// A search for a socket's addresses. Listing interfaces takes tens of milliseconds on Windows.
pub struct InterfaceSearch(Option<Background<Interfaces>>);

impl InterfaceSearch {
    pub fn start(local: SocketAddr) -> Self {
        if !local.ip().is_unspecified() {
            return Self(Some(Background::ready(classify(&[local.ip()], local))));
        }
        Self(Some(Background::spawn(move || {
            let mut all = if_addrs::get_if_addrs()?;
            all.retain(|interface| interface.is_oper_up());
            let mut ips: Vec<_> = all.iter().map(|interface| interface.ip()).collect();
            // A machine may have more addresses than a message holds: bridges, VPNs, old IPv6 ones.
            let outward = [IpAddr::from([192, 0, 2, 1]), DOCUMENTATION_IPV6.into()].map(source_for);
            ips.sort_by_key(|&ip| !outward.contains(&Some(ip)));
            Ok(classify(&ips, local))
        })))
    }

    /// Gives its result once. A failed search finds nothing, and the other paths remain.
    pub fn poll(&mut self) -> Option<Interfaces> {
        let outcome = Background::poll(&mut self.0)?;
        Some(outcome.unwrap_or(Interfaces { lan: Vec::new(), ipv6: Vec::new() }))
    }
}

const DOCUMENTATION_IPV6: Ipv6Addr = Ipv6Addr::new(0x2001, 0xDB8, 0, 0, 0, 0, 0, 1);

/// The address that the system would send from. Connecting a UDP socket sends nothing.
fn source_for(far: IpAddr) -> Option<IpAddr> {
    let any = if far.is_ipv4() { IpAddr::from([0; 4]) } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect((far, 9)).ok()?;
    Some(socket.local_addr().ok()?.ip())
}

fn classify(ips: &[IpAddr], local: SocketAddr) -> Interfaces {
    let some = |is_wanted: fn(IpAddr) -> bool, most| {
        let ips = ips.iter().filter(|&&ip| is_wanted(ip) && (ip.is_ipv4() || local.is_ipv6()));
        ips.map(|&ip| SocketAddr::new(ip, local.port())).take(most).collect()
    };
    Interfaces { lan: some(is_private, 4), ipv6: some(is_global_ipv6, 2) }
}
