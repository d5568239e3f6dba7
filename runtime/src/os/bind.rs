//! Resolving names and binding sockets, for hosts with and without IPv6.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use socket2::{Domain, Socket, Type};

/// The addresses of a name, with the families taking turns so that a broken one costs one try.
pub(super) fn resolve(name: impl ToSocketAddrs) -> io::Result<Vec<SocketAddr>> {
    let addresses = interleave(name.to_socket_addrs()?.collect());
    if addresses.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "the name has no addresses"));
    }
    Ok(addresses)
}

fn interleave(addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut counts = [0, 0];
    let mut ranked = Vec::new();
    for address in addresses {
        if !ranked.iter().any(|&(_, seen)| seen == address) {
            let count = &mut counts[usize::from(address.is_ipv6())];
            *count += 1;
            ranked.push((*count, address));
        }
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}

/// Binds the first of a name's addresses that can be bound. `[::]` takes IPv4 too, and on a host
/// without IPv6 stands for `0.0.0.0`.
pub(super) fn bind(name: impl ToSocketAddrs, kind: Type) -> io::Result<Socket> {
    bind_with(&resolve(name)?, |address| {
        let socket = Socket::new(Domain::for_address(address), kind, None)?;
        if address.is_ipv6() && address.ip().is_unspecified() {
            socket.set_only_v6(false)?;
        }
        // Lets a restarted server listen while old streams time out. On Windows it would let
        // another process take the port.
        if kind == Type::STREAM && cfg!(unix) {
            socket.set_reuse_address(true)?;
        }
        socket.bind(&address.into())?;
        socket.set_nonblocking(true)?;
        Ok(socket)
    })
}

fn bind_with<S>(
    addresses: &[SocketAddr],
    mut open: impl FnMut(SocketAddr) -> io::Result<S>,
) -> io::Result<S> {
    let mut failure = io::Error::from(io::ErrorKind::InvalidInput);
    for &address in addresses {
        let outcome = open(address).or_else(|error| {
            let is_taken =
                matches!(error.kind(), io::ErrorKind::AddrInUse | io::ErrorKind::PermissionDenied);
            if address.is_ipv6() && address.ip().is_unspecified() && !is_taken {
                tracing::debug!(%error, "no IPv6 here; binding IPv4 alone");
                return open((Ipv4Addr::UNSPECIFIED, address.port()).into());
            }
            Err(error)
        });
        match outcome {
            Ok(socket) => return Ok(socket),
            Err(error) => {
                failure = io::Error::new(error.kind(), format!("cannot bind {address}: {error}"));
            }
        }
    }
    Err(failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(texts: &[&str]) -> Vec<SocketAddr> {
        texts.iter().map(|text| text.parse().unwrap()).collect()
    }

    #[test]
    fn families_take_turns() {
        let mixed = interleave(all(&["[::1]:1", "[::1]:1", "[::2]:1", "127.0.0.1:1"]));
        assert_eq!(mixed, all(&["[::1]:1", "127.0.0.1:1", "[::2]:1"]));
    }

    #[test]
    fn a_host_without_ipv6_binds_ipv4() {
        let host = |address: SocketAddr| match address {
            SocketAddr::V4(_) => Ok(address.to_string()),
            SocketAddr::V6(_) => Err(io::ErrorKind::Unsupported.into()),
        };
        assert_eq!(bind_with(&all(&["[::]:7"]), host).unwrap(), "0.0.0.0:7");
        assert_eq!(bind_with(&all(&["[::1]:7", "127.0.0.1:7"]), host).unwrap(), "127.0.0.1:7");
        let error = bind_with(&all(&["[::1]:7"]), host).unwrap_err();
        assert!(error.to_string().starts_with("cannot bind [::1]:7"), "{error}");
    }

    #[test]
    fn a_port_in_use_is_not_bound_by_half() {
        let host = |address: SocketAddr| match address {
            SocketAddr::V4(_) => Ok(()),
            SocketAddr::V6(_) => Err(io::ErrorKind::AddrInUse.into()),
        };
        let error = bind_with(&all(&["[::]:7"]), host).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::AddrInUse);
    }
}
