//! WebTransport sessions that are half-open, oversized or malformed.

use quinn_proto::Dir::{Bi, Uni};

use super::browser::{CONTROL, connect_from};
use super::*;
use crate::support::SECOND;

#[test]
fn each_malformed_or_oversized_stream_is_closed_at_once_with_its_cause() {
    let mut site = Site::new(bind().handshake_timeout(SECOND * 1000));
    let peer = site.join(browser(&site.host));
    let connect = &connect_from("http://a")[..];
    let twice = &connect.repeat(2)[..];
    let cases: [(&[(_, &[u8])], &str); 12] = [
        (&[(Uni, b"\0\x21\0")], "must start with settings"),
        (&[(Uni, b"\0\x04\x01\x33")], "malformed settings"),
        (&[(Uni, b"\0\x04\x02\x33\0")], "takes no datagrams"),
        (&[(Uni, b"\0\x04\x60\x01")], "over 8 KiB"),
        (&[(Uni, b"\0\x04\x02\x33\x01\x04\0")], "out of place"),
        (&[(Uni, CONTROL), (Uni, CONTROL)], "stream that is not allowed"),
        (&[(Uni, b"\x01")], "stream that is not allowed"),
        (&[(Bi, b"\x01\xff\xff\xff\xff\xff\xff\xff\xff")], "over 8 KiB"),
        (&[(Bi, b"\0\x01a")], "out of place"),
        (&[(Bi, b"\x01\x03\0\0\x80")], "malformed headers"),
        (&[(Bi, b"\x01\x03\0\0\xd1")], "only WebTransport"),
        (&[(Uni, CONTROL), (Bi, twice)], "out of place"),
    ];
    for (streams, cause) in cases {
        let (said, _) = site.turn_away(browser(&site.host).saying(streams));
        assert!(said.contains(cause), "{cause}: {said}");
    }
    assert_eq!((site.host.stats().malformed, site.host.stats().open), (12, 1));
    assert!(site.server.is_connected(peer));
}

#[test]
fn a_datagram_with_no_session_number_closes_its_connection_and_one_for_another_is_dropped() {
    let mut site = Site::new(bind());
    for bad in [&b""[..], b"\x40"] {
        site.visitors.push(browser(&site.host));
        site.run_until(|site| site.visitors[0].is_open());
        let mut visitor = site.visitors.remove(0);
        for datagram in [b"\x01another's", b"\0one's own", bad] {
            visitor.quic.datagrams().send(datagram.to_vec().into(), true).unwrap();
        }
        let (said, _) = site.turn_away(visitor);
        assert!(said.contains("no session number"), "{said}");
    }
    assert_eq!(site.server.endpoint_stats().received_bytes, 2 * "one's own".len() as u64);
}

#[test]
fn a_half_open_session_is_closed_at_whatever_stage_it_stops() {
    let mut site = Site::new(bind().handshake_timeout(SECOND));
    let peer = site.join(browser(&site.host));
    let connect = &connect_from("http://a")[..];
    let stages: [&[(_, &[u8])]; 5] = [
        &[],
        &[(Uni, CONTROL)],
        &[(Bi, connect)],
        &[(Uni, CONTROL), (Bi, &connect[..9])],
        &[(Uni, CONTROL), (Bi, connect)],
    ];
    site.visitors.extend(stages.map(|streams| browser(&site.host).saying(streams)));
    let mut deaf = browser(&site.host);
    deaf.is_deaf = true;
    deaf.pump(site.clock.tick());
    site.run_until(|site| {
        // Talking does not keep a connection.
        let _ = site.visitors[4].quic.datagrams().send(vec![0, 0x55].into(), true);
        site.host.stats().open == 1 && site.visitors.iter().all(|it| it.closed.is_some())
    });
    for visitor in &site.visitors {
        assert!(visitor.closed.as_ref().unwrap().contains("in time"), "{:?}", visitor.closed);
    }
    assert_eq!(site.visitors.iter().filter(|it| !it.response.is_empty()).count(), 1);
    assert_eq!(site.host.stats().unfinished, 6);
    assert!(site.server.is_connected(peer));
}

#[test]
fn addresses_that_do_not_answer_get_half_of_the_places_and_keep_nobody_out() {
    let mut site = Site::new(bind().max_waiting(8).handshake_timeout(SECOND * 1000));
    for _ in 0..30 {
        let mut forged = browser(&site.host);
        forged.is_deaf = true;
        site.visitors.push(forged);
    }
    site.run_until(|site| site.host.stats().retries >= 26);
    assert_eq!(site.host.stats().open, 4);
    site.join(browser(&site.host));
    assert_eq!((site.host.stats().open, site.host.stats().unfinished), (5, 0));
}

#[test]
fn a_host_that_opens_many_connections_is_slowed_and_loses_its_own() {
    let mut site = Site::new(bind().max_waiting(8).handshake_timeout(SECOND * 1000));
    let peer = site.join(browser(&site.host));
    // Only Linux has a second loopback address without setup.
    let mut bystander = browser(&site.host);
    if cfg!(target_os = "linux") {
        bystander.socket = browser::socket([127, 0, 0, 2].into());
    }
    site.visitors.push(bystander);
    site.run_until(|site| site.visitors[0].is_open());
    site.visitors.extend((0..40).map(|_| browser(&site.host)));
    site.run_until(|site| {
        assert!(site.host.stats().open <= 9);
        site.host.stats().opened >= 42
    });
    assert!(site.host.stats().deferred > 0 && site.host.stats().unfinished >= 33);
    assert_eq!(site.visitors[0].is_open(), cfg!(target_os = "linux"));
    assert!(site.server.is_connected(peer));
    site.join(browser(&site.host));
}

#[test]
fn noise_opens_nothing_and_is_not_amplified() {
    let mut site = Site::new(bind());
    let (socket, mut rng) = (browser::socket([127, 0, 0, 1].into()), fastrand::Rng::with_seed(1));

    for len in (0..3000).step_by(10) {
        // Half of them start like a first packet of QUIC version 1.
        let start = if rng.bool() { &b"\xc0\0\0\0\x01\x08abcdefgh\0\0\x44\0"[..] } else { b"" };
        let noise = start.iter().copied().chain(std::iter::repeat_with(|| rng.u8(..)));
        socket.send_to(&noise.take(len).collect::<Vec<_>>(), site.host.local_addr()).unwrap();
        site.step();
        while let Ok(reply) = socket.recv(&mut [0; 4096]) {
            assert!(reply <= len);
        }
    }
    assert_eq!(site.host.stats().opened, 0);
    site.join(browser(&site.host));
}

#[test]
fn a_page_from_another_origin_gets_403() {
    let mut site = Site::new(bind().allow_origins(["https://game.example"]).unwrap());
    let from = |site: &Site, origin| {
        browser(&site.host).saying(&[(Uni, CONTROL), (Bi, &connect_from(origin))])
    };
    for origin in ["https://game.example.net", "null", ""] {
        let (said, visitor) = site.turn_away(from(&site, origin));
        assert!(said.contains("origin"), "{said}");
        // Entry 68 of QPACK's static table.
        assert_eq!(visitor.response, [1, 4, 0, 0, 0xFF, 68 - 63]);
    }
    assert_eq!(site.host.stats().forbidden, 3);
    site.join(from(&site, "https://game.example"));
}
