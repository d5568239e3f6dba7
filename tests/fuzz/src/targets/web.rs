//! What a browser sends: the streams and datagrams of HTTP/3, or an HTTP request to the listener.

use sendtable::MAX_DATAGRAM_BYTES;
use sendtable::fuzzing::{FramedStream, Http3Server};

use crate::input::{self, Step, step};
use crate::target::Target;

pub const TARGET: Target = Target { name: "web", run, seeds, max_bytes: 1 << 20 };

const ORIGIN: &str = "http://www.example.com";

/// The scenes.
const HTTP3: u8 = 0;
const HTTP1: u8 = 1;

/// The steps of HTTP/3. The argument picks a stream.
const BYTES: u8 = 0;
const END: u8 = 1;
const DATAGRAM: u8 = 2;

/// The request stream, and as many one-way streams as QUIC lets a client open.
const STREAMS: [u64; 9] = [0, 2, 6, 10, 14, 18, 22, 26, 30];

fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    match steps.next().map(|scene| scene.operation % 2) {
        Some(HTTP3) => {
            let steps: Vec<_> = steps.collect();
            // How a stream is cut into packets must make no difference.
            assert_eq!(http3(&steps, usize::MAX), http3(&steps, 3));
        }
        _ => _ = http1(steps),
    }
}

/// Returns how many datagrams came out, or why the connection closed.
fn http3(steps: &[Step<'_>], piece_bytes: usize) -> Result<usize, &'static str> {
    let (mut server, mut count) = (Http3Server::allowing(ORIGIN), 0);
    for &Step { operation, argument, payload } in steps {
        let stream = STREAMS[usize::from(argument) % STREAMS.len()];
        match operation % 3 {
            BYTES => {
                payload.chunks(piece_bytes).try_for_each(|piece| server.read(stream, piece))?
            }
            END => server.end(stream)?,
            _ => {
                if let Some(datagram) = server.payload(payload)? {
                    assert!(server.is_open() && (1..=MAX_DATAGRAM_BYTES).contains(&datagram.len()));
                    count += 1;
                }
            }
        }
    }
    Ok(count)
}

/// Returns what the listener said.
fn http1<'a>(mut steps: impl Iterator<Item = Step<'a>>) -> Vec<u8> {
    let mut stream = FramedStream::advertising(ORIGIN);
    _ = steps.all(|step| stream.receive(step.payload).is_some());
    stream.close();
    let reply = stream.take();
    if reply.starts_with(b"HTTP/1.1 200") {
        let mut lines = str::from_utf8(&reply).unwrap().lines();
        let reader = lines.find_map(|line| line.strip_prefix("Access-Control-Allow-Origin: "));
        assert!(reader.is_none_or(|reader| reader.eq_ignore_ascii_case(ORIGIN)));
    }
    reply
}

fn seeds() -> Vec<Vec<u8>> {
    let plain = [b"\x26origin\x16", ORIGIN.as_bytes()].concat();
    // An authority in Huffman's code, from RFC 7541, and an origin by its static name.
    let coded = b"\x50\x8c\xf1\xe3\xc2\xe5\xf2\x3a\x6b\xa0\xab\x90\xf4\xff\x5f\x4b\x16";
    let mut seeds = Vec::new();
    for origin in [plain, [coded, ORIGIN.as_bytes()].concat()] {
        let fields = [&b"\0\0\xcf\xd7\xc1\x27\x02:protocol\x0cwebtransport"[..], &origin].concat();
        let seed = input::join(&[
            step(HTTP3, 0, &[]),
            step(BYTES, 1, b"\0\x04\x0a\x33\x01\xab\x60\x37\x42\x01\x06\x40\x64\x21\x01a"),
            step(BYTES, 2, b"\x02\x20"),
            step(END, 2, &[]),
            step(BYTES, 0, &[&[1, 0x40, fields.len() as u8], &fields[..]].concat()),
            step(BYTES, 0, b"\0\x07\x68\x43\x04\0\0\0\0"),
            step(DATAGRAM, 0, b"\0hello"),
        ]);
        assert_eq!(http3(&input::steps(&seed).skip(1).collect::<Vec<_>>(), 1), Ok(1));
        seeds.push(seed);
    }
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
        Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";
    for (origin, more, status) in [(ORIGIN, "", 200), (ORIGIN, upgrade, 101), ("null", "", 403)] {
        let request = format!("GET /a?b HTTP/1.1\r\nHost: a\r\nOrigin: {origin}\r\n{more}\r\n");
        let seed = input::join(&[step(HTTP1, 0, &[]), step(0, 0, request.as_bytes())]);
        let reply = http1(input::steps(&seed).skip(1));
        assert!(reply.starts_with(format!("HTTP/1.1 {status}").as_bytes()));
        seeds.push(seed);
    }
    seeds.push(input::join(&[step(HTTP1, 0, &[]), step(0, 0, b"\x16\x03\x01\0\x04\x01\0\0\0")]));
    seeds
}
