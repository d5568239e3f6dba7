//! Joining a server over UDP, or else over TCP.

use std::io;
use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs};

use super::Tcp;
use crate::os::{Udp, bind};
use crate::{Address, Carriers, Client, Protocol};

impl Carriers {
    /// Resolves a server's name, which may block, and has `client` try it over UDP and then, if
    /// that gets [no answer in time](crate::ClientConfig::fallback_after), over TCP.
    pub fn connect<P: Protocol>(
        server: impl ToSocketAddrs,
        client: &mut Client<P>,
    ) -> io::Result<Self> {
        let sockets = bind::resolve(server)?;
        let udp = Udp::bind((Ipv6Addr::UNSPECIFIED, 0))?;
        client.connect_any(udp_then_tcp(&sockets));
        Ok(Self::new().with(udp).with(Tcp::dialer()))
    }
}

/// Two addresses at a time, one of each family, so that a name with many gets to TCP before the
/// connect timeout.
fn udp_then_tcp(sockets: &[SocketAddr]) -> impl Iterator<Item = Address> {
    sockets.chunks(2).flat_map(|pair| {
        let pair = pair.iter().copied();
        pair.clone().map(Address::udp).chain(pair.map(Address::tcp))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tcp_is_the_third_try_however_many_addresses_a_name_has() {
        let sockets: Vec<_> = (1..=12).map(|port| ([127, 0, 0, 1], port).into()).collect();
        let order: Vec<_> = udp_then_tcp(&sockets).collect();
        assert_eq!(order[..3], [sockets[0].into(), sockets[1].into(), Address::tcp(sockets[0])]);
        assert_eq!(order.len(), 24);
    }
}
