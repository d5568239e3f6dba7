//! The UDP socket, on loopback.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use sendtable::{Client, ClientConfig, ClientEvent, Server, ServerConfig, ServerEvent, Udp};

use crate::support::client_events;
use crate::support::protocols::probe::{Blob, FromServer, Probe};
use crate::transport::loopback::run_until;

/// Connects to `name`, gets a message of many datagrams, and returns where the server saw it.
fn download(socket: &mut Udp, name: &str) -> SocketAddr {
    let mut server = Server::<Probe>::new(ServerConfig::default()).unwrap();
    let mut client = Client::<Probe>::new(ClientConfig::default()).unwrap();
    let mut home = Udp::connect(name, &mut client).unwrap();
    let blob = Blob { data: (0..90_000_u32).map(|index| (index % 251) as u8).collect() };
    let expected = ClientEvent::Message(FromServer::Blob(blob.clone()));
    run_until(|now| {
        socket.receive(&mut server, now).unwrap();
        if let Some(ServerEvent::Connected { peer }) = server.poll_event() {
            server.send(peer, &blob).unwrap();
        }
        socket.send(&mut server, now).unwrap();
        home.receive(&mut client, now).unwrap();
        home.send(&mut client, now).unwrap();
        client_events(&mut client).contains(&expected)
    });
    assert_eq!(client.endpoint_stats().forged, 0, "runs were split where they were joined");
    server.peer_address(server.peers()[0]).unwrap().socket_addr().unwrap()
}

#[test]
fn a_dual_stack_server_serves_both_families_and_host_names() {
    let mut socket = Udp::bind("[::]:0").unwrap();
    let port = socket.local_addr().port();
    assert_eq!(download(&mut socket, &format!("127.0.0.1:{port}")).ip(), Ipv4Addr::LOCALHOST);
    assert!(download(&mut socket, &format!("localhost:{port}")).ip().is_loopback());
    if UdpSocket::bind("[::1]:0").is_ok() {
        assert_eq!(download(&mut socket, &format!("[::1]:{port}")).ip(), Ipv6Addr::LOCALHOST);
    }
}

// macOS and Wine pick the source of a reply themselves.
#[test]
#[cfg(target_os = "linux")]
fn replies_leave_from_the_address_dialled() {
    use sendtable::{Endpoint, MAX_DATAGRAM_BYTES};

    for wildcard in ["0.0.0.0:0", "[::]:0"] {
        let mut socket = Udp::bind(wildcard).unwrap();
        let dialled = SocketAddr::from(([127, 0, 0, 2], socket.local_addr().port()));
        // A connected socket, like a NAT, takes nothing from any other address.
        let home = UdpSocket::bind("127.0.0.1:0").unwrap();
        home.connect(dialled).unwrap();
        home.set_nonblocking(true).unwrap();
        let mut server = Server::<Probe>::new(ServerConfig::default()).unwrap();
        let mut client = Client::<Probe>::new(ClientConfig::default()).unwrap();
        client.connect(dialled);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        run_until(|now| {
            while let Some(transmit) = client.poll_transmit(now, &mut buffer) {
                home.send(&buffer[..transmit.len]).unwrap();
            }
            socket.receive(&mut server, now).unwrap();
            socket.send(&mut server, now).unwrap();
            while let Ok(len) = home.recv(&mut buffer) {
                client.handle_datagram(now, dialled.into(), &mut buffer[..len]);
            }
            client.is_connected()
        });
    }
}

#[test]
fn empty_and_huge_datagrams_are_ignored() {
    let mut socket = Udp::bind("127.0.0.1:0").unwrap();
    let noise = UdpSocket::bind("127.0.0.1:0").unwrap();
    for len in [0, 1, 9000] {
        noise.send_to(&vec![0xD3; len], socket.local_addr()).unwrap();
    }
    let name = socket.local_addr().to_string();
    assert!(download(&mut socket, &name).ip().is_loopback());
}

#[test]
fn a_port_in_use_is_named() {
    let first = Udp::bind("127.0.0.1:0").unwrap();
    let error = Udp::bind(first.local_addr()).unwrap_err();
    assert!(error.to_string().contains(&first.local_addr().to_string()), "{error}");
}
