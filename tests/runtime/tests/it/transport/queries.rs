//! A2S on the game's port.

use std::net::{SocketAddr, UdpSocket};

use sendtable::query::{self, Player, QueryError, Status};
use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Server, Service, Time, Udp};

use crate::support::protocols::probe::Probe;
use crate::support::{MS, SECOND, recorded_data, unhex};
use crate::transport::loopback::*;

/// A status with 200 rules, and a zero byte in each kind of text.
pub fn status() -> Status {
    let mut status = Status::default();
    status.info.name = "Café\0Frag".into();
    status.info.map = "foundry".into();
    status.info.folder = "probe".into();
    status.info.game = "Probe".into();
    status.info.version = "1.0".into();
    status.info.keywords = Some("ctf\0,eu".into());
    status.info.server_id = Some(7);
    (status.info.players, status.info.max_players) = (2, 32);
    for (name, score) in [("ada", 12), ("b\0b", -3)] {
        let mut player = Player::new(name);
        (player.score, player.connected_for) = (score, MS * 1500);
        status.players.push(player);
    }
    status.rules = (0..200).map(|n| (format!("rule_{n:03}"), format!("value\0{n:012}"))).collect();
    status
}

pub fn serve(status: Option<&Status>) -> (Service, SocketAddr) {
    let (mut server, socket) = (new_server(), Udp::bind("127.0.0.1:0").unwrap());
    status.inspect(|status| server.answer_queries(status).unwrap());
    let address = socket.local_addr();
    (Service::spawn(&mut server, socket).unwrap(), address)
}

fn replies(server: &mut Server<Probe>, now: Time, host: u8, request: &[u8]) -> Vec<Vec<u8>> {
    let from = SocketAddr::from(([192, 0, 2, host], 9)).into();
    server.handle_datagram(now, from, &mut request.to_vec());
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    let next = || server.poll_transmit(now, &mut buffer).map(|sent| buffer[..sent.len].to_vec());
    std::iter::from_fn(next).collect()
}

const RULES: &[u8] = b"\xFF\xFF\xFF\xFFV\xFF\xFF\xFF\xFF";

fn challenged(server: &mut Server<Probe>, host: u8) -> Vec<u8> {
    [&RULES[..5], &replies(server, Time::ZERO, host, RULES)[0][5..]].concat()
}

#[test]
fn our_own_client_reads_everything_back_with_zeros_replaced() {
    let (status, timeout) = (status(), SECOND * 30);
    let (_service, address) = serve(Some(&status));
    let safe = |text: &String| text.replace('\0', "\u{FFFD}");
    let mut expected = status.clone();
    expected.info.name = safe(&status.info.name);
    expected.info.keywords = status.info.keywords.as_ref().map(safe);
    expected.players[1].name = safe(&status.players[1].name);
    expected.rules.iter_mut().for_each(|(_, value)| *value = safe(value));
    assert_eq!(query::info(address, timeout).unwrap(), expected.info);
    assert_eq!(query::players(address, timeout).unwrap(), expected.players);
    assert_eq!(query::rules(address, timeout).unwrap(), expected.rules);
}

#[test]
fn queries_are_off_until_the_game_supplies_a_status() {
    let (_service, address) = serve(None);
    assert!(matches!(query::info(address, MS * 60), Err(QueryError::NoAnswer)));
    let mut server = new_server();
    server.answer_queries(&status()).unwrap();
    assert_eq!(replies(&mut server, Time::ZERO, 1, RULES).len(), 1);
    server.ignore_queries();
    assert_eq!(replies(&mut server, Time::ZERO, 1, RULES).len(), 0);
}

#[test]
fn a_challenge_is_for_one_host_and_no_request_without_one_is_amplified() {
    let mut server = new_server();
    server.answer_queries(&status()).unwrap();
    let request = challenged(&mut server, 1);
    let slices = replies(&mut server, Time::ZERO, 1, &request);
    assert_eq!(slices.len(), 6);
    assert!(
        slices.iter().all(|slice| slice.starts_with(b"\xFE\xFF\xFF\xFF") && slice.len() <= 1200)
    );
    for request in
        [&request[..], b"\xFF\xFF\xFF\xFFTSource Engine Query\0", b"\xFF\xFF\xFF\xFFU\0\0\0\0"]
    {
        for len in 0..=request.len() {
            let out = replies(&mut server, Time::ZERO, 2, &request[..len]).concat();
            assert_eq!(out.len(), if len == request.len() { 9 } else { 0 });
        }
    }
}

#[test]
fn one_host_is_limited_and_others_are_not_the_worse_for_it() {
    let mut server = Server::new(sendtable::ServerConfig::default().insecure_seed(1)).unwrap();
    server.answer_queries(&status()).unwrap();
    let [greedy, modest] = [1, 2].map(|host| challenged(&mut server, host));
    let sent: usize = (0..500).map(|_| replies(&mut server, Time::ZERO, 1, &greedy).len()).sum();
    assert_eq!((sent, server.endpoint_stats().overloaded), (102, 483));
    assert_eq!(replies(&mut server, Time::ZERO, 2, &modest).len(), 6);
    assert_eq!(replies(&mut server, Time::ZERO + SECOND, 1, &greedy).len(), 6);
}

#[test]
fn a_status_too_large_to_send_is_refused_and_the_old_one_stays() {
    let (mut server, mut huge) = (new_server(), status());
    server.answer_queries(&huge).unwrap();
    huge.rules = vec![(String::new(), String::new()); 70_000];
    assert_eq!(server.answer_queries(&huge).unwrap_err().part, "rules");
    let request = challenged(&mut server, 1);
    assert_eq!(replies(&mut server, Time::ZERO, 1, &request).len(), 6);
}

#[test]
fn the_largest_status_has_78_kib_and_every_datagram_fits_a_link_of_1280_bytes() {
    let (mut server, mut status) = (new_server(), status());
    // The reply's header and the ends of the two strings take 9 bytes.
    for bytes in [1188, 1189, 1248, 78 * 1024] {
        status.rules = vec![(String::new(), "a".repeat(bytes - 9))];
        server.answer_queries(&status).unwrap();
        let request = challenged(&mut server, 1);
        let datagrams = replies(&mut server, Time::ZERO, 1, &request);
        assert_eq!(datagrams.len(), bytes.div_ceil(1188));
        assert!(datagrams.iter().all(|datagram| datagram.len() <= 1200));
    }
    status.rules[0].1.push('a');
    assert_eq!(server.answer_queries(&status).unwrap_err().bytes, 78 * 1024 + 1);
}

#[test]
fn a_reply_of_60_kb_in_one_datagram_is_read() {
    let (socket, value) = (UdpSocket::bind("127.0.0.1:0").unwrap(), "v".repeat(60_000));
    let address = socket.local_addr().unwrap();
    let reply = [b"\xFF\xFF\xFF\xFFE\x01\0name\0", value.as_bytes(), b"\0"].concat();
    std::thread::spawn(move || socket.send_to(&reply, socket.recv_from(&mut [0; 64])?.1));
    assert_eq!(query::rules(address, SECOND * 30).unwrap(), [("name".to_owned(), value)]);
}

#[test]
#[ignore = "needs the recorded requests in SENDTABLE_DATA"]
fn the_recorded_requests_of_real_clients_are_challenged_and_then_answered() {
    let lines = std::fs::read_to_string(recorded_data("a2s-requests.jsonl")).unwrap();
    let mut server = new_server();
    server.answer_queries(&status()).unwrap();
    assert_eq!(lines.lines().count(), 14);
    for line in lines.lines() {
        let request = unhex(line.rsplit('"').nth(1).unwrap());
        let [challenge] = &replies(&mut server, Time::ZERO, 1, &request)[..] else {
            panic!("{line}")
        };
        assert_eq!(challenge[..5], *b"\xFF\xFF\xFF\xFFA");
        let (stem, kind) = [(25, b'I'), (5, b'D'), (5, b'E')][usize::from(request[4] - b'T')];
        let again = [&request[..stem], &challenge[5..]].concat();
        let reply = &replies(&mut server, Time::ZERO, 1, &again)[0];
        assert_eq!(reply[if reply[0] == 0xFE { 16 } else { 4 }], kind, "{line}");
    }
}
