//! The HTTP listener.

use std::io::Read;
use std::net::TcpStream;

use crate::support::master::Master;
use crate::support::{PATIENCE, eventually};

#[test]
fn pages_of_any_origin_may_read_the_list_and_mistakes_are_named() {
    let master = Master::start(&[]);
    for (request, status, part) in [
        ("GET /servers", 200, r#"{"servers":[],"next":null}"#),
        ("HEAD /servers", 200, ""),
        ("OPTIONS /servers", 204, ""),
        ("POST /servers", 405, "use GET"),
        ("GET /servers?free=some", 400, "free must be a whole number"),
        ("GET /servers?version=-1", 400, "version must be a whole number"),
        ("GET /servers?limit=0", 400, "from 1 to 500"),
        ("GET /servers?limit=501", 400, "from 1 to 500"),
        ("GET /servers?after=%FF", 400, "after: a join code is"),
        ("GET /servers?code=7QK2M", 400, "code: a join code is"),
        ("GET /servers?page=2", 400, r#"no parameter \"page\""#),
    ] {
        let response = master.request(&format!("{request} HTTP/1.0\r\n\r\n"));
        assert!(response.status == status && response.body.contains(part), "{}", response.body);
        assert!(response.head.contains("access-control-allow-origin: *"), "{request}");
    }
    assert!(master.get("/servers").head.contains("cache-control: public, max-age=2"));
    assert_eq!(master.get("/").status, 404);
    assert_eq!(master.request("\0nonsense\r\n\r\n").status, 400);
    assert_eq!(master.get(&format!("/servers?map={}", "x".repeat(40_000))).status, 431);
    let metrics = master.get("/metrics").body;
    assert!(metrics.contains("# TYPE sendtable_master_pages_total counter\n"), "{metrics}");
}

#[test]
fn an_address_gets_few_pages_and_connections() {
    let master = Master::start(&["--max-requests", "1"]);
    let limited = eventually("a page is refused", || {
        Some(master.get("/servers")).filter(|response| response.status == 429)
    });
    assert!(limited.head.contains("retry-after: 1"));
    assert!(master.metric("pages_total") >= 5);
    assert_eq!(master.get("/healthz").status, 200);

    let mut idle: Vec<_> = (0..40).map(|_| TcpStream::connect(master.http).unwrap()).collect();
    let last = idle.last_mut().unwrap();
    last.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(last.read(&mut [0]).unwrap_or(0), 0);
    idle.clear();
    eventually("the places are free", || {
        let mut stream = TcpStream::connect(master.http).unwrap();
        std::io::Write::write_all(&mut stream, b"GET /healthz HTTP/1.0\r\n\r\n").ok()?;
        stream.read(&mut [0]).ok().filter(|&len| len == 1)
    });
    assert!(master.metric("limited_total") > 40 - 32);
}
