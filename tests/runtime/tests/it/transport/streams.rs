//! What is special about streams: bad peers, backlogs, breaks and the fallback.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};

use sendtable::{
    Address, Admission, Carrier, CarrierKind, Carriers, Client, ClientEvent, DisconnectReason,
    Endpoint, InProcess, MAX_DATAGRAM_BYTES, PeerId, Server, ServerConfig, ServerEvent,
    StreamState, Tcp,
};

use crate::support::protocols::world::{Crate, Ordered, World};
use crate::support::{SECOND, client_events, server_events};
use crate::transport::loopback::with_world::{from_server, new_client, new_server};
use crate::transport::loopback::*;

struct Session<H, C> {
    server: Server<World>,
    host: H,
    client: Client<World>,
    home: C,
    clock: Clock,
}

impl<H: Carrier, C: Carrier> Stepped for Session<H, C> {
    fn step(&mut self) {
        let now = self.clock.tick();
        self.server.end_tick(now);
        pump(&mut self.host, &mut self.server, now);
        pump(&mut self.home, &mut self.client, now);
    }
}

impl<H: Carrier, C: Carrier> Session<H, C> {
    fn join(&mut self) -> PeerId {
        self.run_until(|session| session.client.is_connected());
        server_events(&mut self.server);
        assert_eq!(self.client.poll_event(), Some(ClientEvent::Connected));
        self.server.peers()[0]
    }
}

fn over_tcp(server: Server<World>, (host, address): (Tcp, SocketAddr)) -> Session<Tcp, Tcp> {
    let mut client = new_client();
    let home = Tcp::connect(address, &mut client).unwrap();
    Session { server, host, client, home, clock: Clock::default() }
}

fn raw(address: SocketAddr, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(bytes).unwrap();
    stream.set_nonblocking(true).unwrap();
    stream
}

fn is_closed(mut stream: &TcpStream) -> bool {
    match stream.read(&mut [0; 4096]) {
        Ok(len) => len == 0,
        Err(error) => error.kind() != ErrorKind::WouldBlock,
    }
}

const UPGRADE: &[u8] =
    b"GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";

#[test]
fn oversized_lengths_and_bad_upgrades_are_closed_at_once() {
    let (tcp, address) = listen();
    let mut session = over_tcp(new_server(), (tcp.handshake_timeout(SECOND * 1000), address));
    let peer = session.join();
    let openings = [
        1473_u16.to_le_bytes().to_vec(),
        vec![0, 0],
        b"GET / HTTP/1.1\r\nHost: a\r\n\r\n".to_vec(),
        [&b"GET /"[..], &[b'a'; 9000]].concat(),
        // A masked binary frame that claims 2^40 bytes, and an empty text frame.
        [UPGRADE, &[0x82, 0xFF, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4]].concat(),
        [UPGRADE, &[0x81, 0x80, 1, 2, 3, 4]].concat(),
    ];
    let streams = openings.map(|bytes| raw(address, &bytes));
    session.run_until(|_| streams.iter().all(is_closed));
    assert_eq!((session.host.stats().malformed, session.host.stats().open), (6, 1));
    assert!(session.server.is_connected(peer));
}

/// All that a listener says to these bytes before it closes the stream, which it must do cleanly.
fn last_words(bytes: &[u8]) -> Vec<u8> {
    let ((mut tcp, address), mut server) = (listen(), new_server());
    let (mut stream, mut reply) = (raw(address, bytes), Vec::new());
    run_until(|now| {
        pump(&mut tcp, &mut server, now);
        let outcome = stream.read_to_end(&mut reply).map_err(|error| error.kind());
        assert!(matches!(outcome, Ok(_) | Err(ErrorKind::WouldBlock)), "{outcome:?}");
        outcome.is_ok()
    });
    reply
}

#[test]
fn a_websocket_is_closed_with_the_status_of_its_fault() {
    // A mask of zeros leaves a payload as it is.
    for (frame, status) in [
        (&[0x81, 0x81, 0, 0, 0, 0, b'a'][..], 1003_u16),
        (&[0x81, 0x81, 0, 0, 0, 0, 0xFF], 1007),
        (&[&[0x82, 0xFE, 0x75, 0x30][..], &[0; 30_004]].concat(), 1009),
        (&[0x82, 0x01, 0], 1002),
        (&[0x88, 0x82, 0, 0, 0, 0, 0x03, 0xE9], 1001),
    ] {
        let end = [&b"\r\n\r\n\x88\x02"[..], &status.to_be_bytes()].concat();
        let reply = last_words(&[UPGRADE, frame].concat());
        assert!(reply.ends_with(&end), "{status}: {reply:?}");
    }
}

#[test]
fn a_refused_upgrade_gets_an_http_reply() {
    let upgrade = str::from_utf8(UPGRADE).unwrap();
    for (from, to, expected) in [
        ("Upgrade: websocket", "Upgrade: h2c".to_owned(), "HTTP/1.1 400 "),
        ("Version: 13", "Version: 8".to_owned(), "HTTP/1.1 426 "),
        ("Version: 13", "Version: 8".to_owned(), "\r\nSec-WebSocket-Version: 13\r\n"),
        ("Host", format!("Cookie: {}\r\nHost", "a".repeat(30_000)), "HTTP/1.1 431 "),
        ("Host", "A: b\r\n".repeat(200) + "Host", "HTTP/1.1 431 "),
    ] {
        let reply = String::from_utf8(last_words(upgrade.replace(from, &to).as_bytes())).unwrap();
        assert!(reply.contains(expected) && reply.ends_with("\r\n\r\n"), "{expected}: {reply}");
    }
}

#[test]
fn a_url_may_have_a_query_and_no_path() {
    let ((host, address), mut client) = (listen(), new_client());
    let home = Tcp::connect_websocket(&format!("ws://{address}?t=1"), &mut client).unwrap();
    let mut session = Session { server: new_server(), host, client, home, clock: Clock::default() };
    let peer = session.join();
    assert_eq!(session.server.peer_address(peer).unwrap().carrier(), CarrierKind::WebSocket);
}

#[test]
fn the_upgrade_gives_the_answer_of_rfc_6455_and_only_where_it_is_switched_on() {
    let (mut tcp, address) = listen();
    let (mut server, mut stream, mut reply) = (new_server(), raw(address, UPGRADE), Vec::new());
    run_until(|now| {
        pump(&mut tcp, &mut server, now);
        let _ = stream.read_to_end(&mut reply);
        reply.ends_with(b"\r\n\r\n")
    });
    let reply = String::from_utf8(reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 101") && reply.contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="));

    let mut plain = Tcp::listen("127.0.0.1:0").unwrap();
    let _stream = raw(plain.local_addr().unwrap(), UPGRADE);
    run_until(|now| {
        pump(&mut plain, &mut server, now);
        plain.stats().malformed == 1
    });
}

#[test]
fn a_peer_that_never_finishes_is_closed_but_one_that_waits_for_the_game_is_not() {
    let (tcp, address) = listen();
    let server = Server::new(ServerConfig::default().admission(Admission::Ask)).unwrap();
    let mut session = over_tcp(server, (tcp.handshake_timeout(SECOND), address));
    let mut streams = [&b""[..], b"\x05", b"GET / HT", UPGRADE].map(|bytes| raw(address, bytes));
    let mut chatter = raw(address, b"");
    session.run_until(|_| {
        let _ = chatter.write(&[1, 0, 0x55]);
        streams.iter_mut().all(|stream| is_closed(stream)) && is_closed(&chatter)
    });
    (0..400).for_each(|_| session.step());
    assert_eq!(session.host.stats().unfinished, 5);
    let Some(ServerEvent::JoinRequested(request)) = session.server.poll_event() else { panic!() };
    session.server.accept(request.id).unwrap();
    session.join();
}

#[test]
fn silent_streams_are_bounded_and_keep_nobody_out() {
    let (tcp, address) = listen();
    let silent: Vec<_> = (0..40).map(|_| raw(address, b"")).collect();
    let mut session = over_tcp(new_server(), (tcp.max_waiting(8), address));
    session.join();
    assert!(session.host.stats().open <= 9);
    assert!(is_closed(&silent[0]));
}

#[test]
fn a_stream_that_backs_up_gets_the_newest_state_and_not_the_backlog() {
    let mut session = over_tcp(new_server(), listen());
    let peer = session.join();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut made = |weight| Crate { weight, noise: std::array::from_fn(|_| rng.u64(..)) };
    let crates: Vec<_> = (0..50).map(|_| session.server.spawn(made(0)).unwrap()).collect();
    session.run_until(|session| session.client.entities::<Crate>().len() == 50);
    let before = session.server.endpoint_stats().sent_bytes;

    // The client reads nothing while 3.2 MB of incompressible state go by.
    for weight in 1..=1000 {
        crates.iter().for_each(|&id| session.server.set(id, made(weight)).unwrap());
        let now = session.clock.tick();
        session.server.end_tick(now);
        pump(&mut session.host, &mut session.server, now);
    }
    session.run_until(|session| {
        crates.iter().all(|&id| session.client.get(id) == session.server.get(id))
    });
    let sent = session.server.endpoint_stats().sent_bytes - before;
    assert!(sent < 320_000, "{sent} bytes");
    assert_eq!(session.server.stats(peer).unwrap().resent_bytes, 0);
}

#[test]
fn a_blocked_stream_gets_no_packets_until_it_is_ready() {
    let mut session = over_tcp(new_server(), listen());
    let peer = session.join();
    let address = session.server.peer_address(peer).unwrap();
    session.server.handle_stream(address, StreamState::Blocked);
    session.server.send(peer, &Ordered { number: 1 }).unwrap();
    let now = session.clock.tick();
    assert_eq!(session.server.poll_transmit(now, &mut [0; MAX_DATAGRAM_BYTES]), None);
    session.server.handle_stream(address, StreamState::Ready);
    session.run_until(|session| client_events(&mut session.client).contains(&from_server(1)));
}

#[test]
fn a_broken_stream_ends_its_session_at_once_on_either_side() {
    let reason = DisconnectReason::CarrierClosed;
    let mut session = over_tcp(new_server(), listen());
    let peer = session.join();
    session.home = Tcp::listen("127.0.0.1:0").unwrap();
    let left = ServerEvent::Disconnected { peer, reason: reason.clone() };
    session.run_until(|session| server_events(&mut session.server).contains(&left));

    let (host, home) = InProcess::pair();
    let mut client = new_client();
    client.connect(home.address());
    let mut session = Session { server: new_server(), host, client, home, clock: Clock::default() };
    session.join();
    session.host = InProcess::pair().0;
    session.step();
    assert_eq!(client_events(&mut session.client).last(), Some(&ClientEvent::Disconnected(reason)));
}

#[test]
fn a_client_falls_back_to_tcp_when_udp_is_swallowed() {
    let ports = std::iter::repeat_with(listen).take(50);
    let ((host, address), _black_hole) = ports
        .filter_map(|(tcp, address)| Some(((tcp, address), UdpSocket::bind(address).ok()?)))
        .next()
        .unwrap();
    let mut client = new_client();
    let home = Carriers::connect(address, &mut client).unwrap();
    let mut session = Session { server: new_server(), host, client, home, clock: Clock::default() };
    let peer = session.join();
    assert_eq!(session.client.server_address(), Some(Address::tcp(address)));
    assert_eq!(session.server.peer_address(peer).unwrap().carrier(), CarrierKind::Tcp);
}

#[test]
fn a_server_that_hangs_up_is_reported_and_a_bad_url_is_named() {
    let plain = Tcp::listen("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", plain.local_addr().unwrap());
    let mut client = new_client();
    let home = Tcp::connect_websocket(&url, &mut client).unwrap();
    let mut session =
        Session { server: new_server(), host: plain, client, home, clock: Clock::default() };
    let closed = ClientEvent::Disconnected(DisconnectReason::CarrierClosed);
    session.run_until(|session| client_events(&mut session.client).contains(&closed));
    assert_eq!((session.home.stats().open, session.home.stats().opened), (0, 7));

    for (url, cause) in [("ftp://127.0.0.1", "wss://"), ("127.0.0.1:1", "ws://"), ("a b", "URL")] {
        let error = Tcp::connect_websocket(url, &mut session.client).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_stream_with_no_session_gets_one_batch_in_each_receive() {
    let ((mut tcp, address), mut server) = (listen(), new_server());
    // The shortest frames: a length of 1, and a byte that starts no packet.
    let _stream = raw(address, &[1, 0, 0x7F].repeat(15_000));
    let mut before = 0;
    run_until(|now| {
        pump(&mut tcp, &mut server, now);
        let count = server.endpoint_stats().received_datagrams;
        assert!(count - std::mem::replace(&mut before, count) <= 16 * 1024 / 3 + 1);
        count == 15_000
    });
}

#[test]
fn a_set_takes_a_carrier_that_is_not_sync_and_still_fits_an_ecs_resource() {
    struct Unshared(std::cell::Cell<Address>);

    impl Carrier for Unshared {
        fn carries(&self, to: Address) -> bool {
            to == self.0.get()
        }

        fn receive(&mut self, _: &mut dyn Endpoint, _: sendtable::Time) -> std::io::Result<()> {
            Ok(())
        }

        fn transmit(&mut self, _: Address, _: &[u8], _: sendtable::Time) -> StreamState {
            StreamState::Ready
        }
    }

    let [ours, other] = [1, 2].map(|peer| Address::custom_datagram(0, peer));
    let set: &(dyn Carrier + Send + Sync) = &Carriers::new().with(Unshared(ours.into()));
    assert!(set.carries(ours) && !set.carries(other));
}
