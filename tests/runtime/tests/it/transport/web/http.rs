//! The join document, and `Origin` on the WebSocket listener.

use std::io::{Read, Write};
use std::net::TcpStream;

use sendtable::{ServerCertificate, Tcp};
use serde_json::{Value, json};

use super::*;
use crate::transport::loopback::listen;

const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";

/// The response, once the listener has closed the stream or has upgraded it.
fn get(site: &mut Site<Tcp>, headers: &str) -> String {
    let mut stream = TcpStream::connect(site.host.local_addr().unwrap()).unwrap();
    write!(stream, "GET /match/7 HTTP/1.1\r\nHost: a\r\n{headers}\r\n").unwrap();
    stream.set_nonblocking(true).unwrap();
    let mut reply = Vec::new();
    site.run_until(|_| {
        stream.read_to_end(&mut reply).is_ok() || reply.starts_with(b"HTTP/1.1 101")
    });
    String::from_utf8(reply).unwrap()
}

fn document(response: &str) -> Value {
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    assert!(head.starts_with("HTTP/1.1 200 ") && head.contains("\r\nCache-Control: no-store\r\n"));
    assert!(head.contains(&format!("\r\nContent-Length: {}\r\n", body.len())), "{head}");
    serde_json::from_str(body).unwrap()
}

#[test]
fn the_join_document_leads_a_browser_to_the_carrier_after_any_rotation() {
    let mut games = Site::new(bind());
    let mut site = Site::new(Tcp::listen("127.0.0.1:0").unwrap().advertising(&games.host));
    for _ in 0..3 {
        let response = get(&mut site, "Origin: http://a\r\n");
        assert!(response.contains("\r\nAccess-Control-Allow-Origin: *\r\n"), "{response}");
        let offer = &document(&response)["webtransport"];
        let hashes = offer["certificate_hashes"].as_array().unwrap().iter().map(|hash| {
            let hex = hash.as_str().filter(|hex| hex.len() == 64).unwrap();
            std::array::from_fn(|at| u8::from_str_radix(&hex[at * 2..][..2], 16).unwrap())
        });
        let address = ([127, 0, 0, 1], offer["port"].as_u64().unwrap() as u16).into();
        games.join(Browser::new(address, Trust::Hashes(hashes.collect())));
        games.host.certificate().rotate().unwrap();
    }
    assert!(get(&mut site, UPGRADE).starts_with("HTTP/1.1 101"));
    assert_eq!(site.host.stats().malformed, 0);
}

#[test]
fn an_authoritys_certificate_has_no_hashes_and_the_port_can_be_a_mapped_one() {
    let issued = issue("a");
    let certificate = ServerCertificate::from_pem(issued.chain, issued.key).unwrap();
    let host = WebTransport::bind_with_certificate("127.0.0.1:0", &certificate).unwrap();
    let mut site = Site::new(listen().0.advertising(&host.public_port(7443)));
    let expected = json!({"webtransport": {"port": 7443, "certificate_hashes": []}});
    assert_eq!(document(&get(&mut site, "")), expected);
}

#[test]
fn only_listed_origins_and_clients_that_are_no_pages_get_in() {
    let tcp = listen().0.advertising(&bind()).allow_origins(["https://game.example/"]).unwrap();
    let mut site = Site::new(tcp);
    let listed = "Origin: https://game.example\r\n";
    let response = get(&mut site, listed);
    assert!(response.contains("\r\nAccess-Control-Allow-Origin: https://game.example\r\n"));
    assert!(!get(&mut site, "").contains("Access-Control"));
    for origin in [listed, ""] {
        assert!(get(&mut site, &format!("{origin}{UPGRADE}")).starts_with("HTTP/1.1 101"));
    }
    for origin in ["origin: https://game.example.net\r\n", &format!("{listed}Origin: null\r\n")] {
        for upgrade in ["", UPGRADE] {
            let response = get(&mut site, &format!("{origin}{upgrade}"));
            assert!(response.starts_with("HTTP/1.1 403 ") && response.ends_with("\r\n\r\n"));
        }
    }
    assert_eq!((site.host.stats().forbidden, site.host.stats().malformed), (4, 0));
}
