//! Bytes into either end of a TCP or WebSocket stream, which sends back each datagram.

use sendtable::fuzzing::FramedStream;
use tungstenite::handshake::derive_accept_key;

use super::STREAMS;
use crate::input::{self, Step, step};

const ACCEPTED: u8 = 0;
const DIALLED: u8 = 1;
const DIALLED_WEB: u8 = 2;

/// A client's key is random, so an input has this in place of the answer to it.
const ANSWER: &str = "$ANSWER";

/// Returns how many datagrams came out.
pub fn run<'a>(end: u8, steps: impl Iterator<Item = Step<'a>>) -> usize {
    let (mut stream, mut answer) = (FramedStream::accepted(), None);
    if end % 3 != ACCEPTED {
        stream = FramedStream::dialled(end % 3 == DIALLED_WEB);
        stream.send(b"hello");
        answer = answer_to(&stream.take());
    }
    let mut count = 0;
    for Step { payload, .. } in steps {
        let text = str::from_utf8(payload).ok().zip(answer.as_ref());
        let answered = text.map(|(text, answer)| text.replace(ANSWER, answer));
        let bytes = answered.as_ref().map_or(payload, String::as_bytes);
        let Some(datagrams) = stream.receive(bytes) else { break };
        datagrams.iter().for_each(|datagram| stream.send(datagram));
        count += datagrams.len();
    }
    stream.close();
    count
}

fn answer_to(request: &[u8]) -> Option<String> {
    let mut lines = str::from_utf8(request).ok()?.lines();
    let key = lines.find_map(|line| line.strip_prefix("Sec-WebSocket-Key: "))?;
    Some(derive_accept_key(key.as_bytes()))
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for end in [DIALLED, DIALLED_WEB] {
        let (mut client, mut server) =
            (FramedStream::dialled(end == DIALLED_WEB), FramedStream::accepted());
        let (mut up, mut down) =
            (vec![step(STREAMS, ACCEPTED, &[])], vec![step(STREAMS, end, &[])]);
        for len in [5, 200, 1] {
            client.send(&vec![7; len]);
            let request = client.take();
            server.receive(&request).unwrap().iter().for_each(|datagram| server.send(datagram));
            let mut reply = server.take();
            client.receive(&reply).unwrap();
            if let Some(answer) = answer_to(&request) {
                reply = String::from_utf8(reply).unwrap().replace(&answer, ANSWER).into_bytes();
            }
            up.push(step(0, 0, &request));
            down.push(step(0, 0, &reply));
        }
        for parts in [up, down] {
            assert!(run(parts[0][1], input::steps(&input::join(&parts[1..]))) >= 3);
            seeds.push(input::join(&parts));
        }
    }
    seeds
}
