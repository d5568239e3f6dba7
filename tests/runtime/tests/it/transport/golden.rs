//! Packets of format 1 that every release must accept, and a client written from docs/wire/packets.md alone.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use sendtable::__tools::PacketFormat;
use sendtable::{
    Admission, Client, ClientConfig, ClientEvent, Encryption, Endpoint, MAX_DATAGRAM_BYTES, Server,
    ServerConfig, ServerEvent, Time,
};
use snow::resolvers::{DefaultResolver, FallbackResolver, RingResolver};

use crate::support::protocols::ping::{FromClient, FromServer, Knock, Ping};
use crate::support::{client_events, far_end, hex, server_events, unhex};

/// Each has the six packets of a handshake, and then one message from each side.
const RECORDINGS: [(Encryption, &str); 2] = [
    (Encryption::On, include_str!("../../../../transport/golden/encrypted.txt")),
    (Encryption::Off, include_str!("../../../../transport/golden/checksummed.txt")),
];

pub(super) const KNOCK: Knock = Knock { value: 0x1234 };

fn seeded(encryption: Encryption) -> (Server<Ping>, Client<Ping>) {
    let server = ServerConfig::default().encryption(encryption).insecure_seed(1);
    let client = ClientConfig::default().encryption(encryption).credential("hi").insecure_seed(2);
    let mut client = Client::new(client.newest_packet_format(PacketFormat::V1)).unwrap();
    client.connect(far_end());
    (Server::new(server).unwrap(), client)
}

pub(super) fn give(endpoint: &mut impl Endpoint, datagram: &[u8]) {
    endpoint.handle_datagram(Time::ZERO, far_end(), &mut datagram.to_vec());
}

pub(super) fn take(endpoint: &mut impl Endpoint) -> Vec<u8> {
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    let len = endpoint.poll_transmit(Time::ZERO, &mut buffer).unwrap().len;
    buffer[..len].to_vec()
}

pub(super) fn packets(recording: &str) -> Vec<Vec<u8>> {
    recording.lines().map(|line| unhex(line.rsplit(' ').next().unwrap())).collect()
}

#[test]
fn todays_handshake_is_the_recorded_one() {
    let todays = RECORDINGS.map(|(encryption, _)| {
        let (mut server, mut client) = seeded(encryption);
        let mut lines = Vec::new();
        for (up, down) in
            [("hello", "challenge"), ("hello", "welcome"), ("join", "accept"), ("data", "data")]
        {
            if up == "data" {
                server_events(&mut server);
                client.send(&KNOCK).unwrap();
                server.broadcast(&KNOCK).unwrap();
            }
            let request = take(&mut client);
            give(&mut server, &request);
            let reply = take(&mut server);
            give(&mut client, &reply);
            lines.extend([
                format!("client {up} {}", hex(&request)),
                format!("server {down} {}", hex(&reply)),
            ]);
        }
        lines
    });
    let shown = todays.each_ref().map(|lines| lines.join("\n")).join("\n\n");
    for (lines, (_, recording)) in todays.iter().zip(RECORDINGS) {
        // What a data packet holds beside its message is the sender's choice.
        assert!(lines[..6].iter().eq(recording.lines().take(6)), "today's are:\n{shown}\n");
    }
}

#[test]
fn each_side_accepts_the_others_recorded_packets() {
    for (encryption, recording) in RECORDINGS {
        let (mut server, mut client) = seeded(encryption);
        // The server's last packet acks this, so it must have left.
        client.send(&KNOCK).unwrap();
        for pair in packets(recording).chunks(2) {
            take(&mut client);
            give(&mut server, &pair[0]);
            give(&mut client, &pair[1]);
        }
        let said = server_events(&mut server).into_iter().any(|event| {
            matches!(event, ServerEvent::Message { message: FromClient::Knock(KNOCK), .. })
        });
        let heard =
            client_events(&mut client).contains(&ClientEvent::Message(FromServer::Knock(KNOCK)));
        assert!(said && heard, "{encryption:?}");
    }
}

fn with_checksum(salt: u32, packet: &[u8]) -> Vec<u8> {
    [packet, &crc32c::crc32c_append(salt, packet).to_le_bytes()].concat()
}

/// One direction's protection: its key, or else its salt.
pub(super) fn protect(
    secret: Result<[u8; 32], u32>,
    space: u8,
    header: &[u8],
    body: &[u8],
) -> Vec<u8> {
    let key = match secret {
        Ok(key) => LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key).unwrap()),
        Err(salt) => return with_checksum(salt, &[header, body].concat()),
    };
    // Every packet here is number 0 of its space.
    let nonce = Nonce::assume_unique_for_key([space, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let mut body = body.to_vec();
    key.seal_in_place_append_tag(nonce, Aad::from(header), &mut body).unwrap();
    [header, &body].concat()
}

fn prologue(nonce: &[u8; 16], is_encrypted: bool, fingerprint: &[u8]) -> Vec<u8> {
    let name = ring::digest::digest(&ring::digest::SHA256, b"Ping");
    let flag = [u8::from(is_encrypted)];
    [&b"\xD3STH\x01\x00"[..], nonce, &flag, &name.as_ref()[..8], &[1], fingerprint].concat()
}

pub(super) fn noise<'a>(pattern: &str) -> snow::Builder<'a> {
    let resolver = FallbackResolver::new(Box::new(RingResolver), Box::new(DefaultResolver));
    snow::Builder::with_resolver(
        format!("Noise_{pattern}_25519_ChaChaPoly_SHA256").parse().unwrap(),
        Box::new(resolver),
    )
}

pub(super) fn hello(prologue: &[u8], ephemeral: &[u8], cookie: &[u8]) -> Vec<u8> {
    let mut packet = [prologue, ephemeral, cookie].concat();
    packet.resize(252, 0);
    with_checksum(0, &packet)
}

#[test]
fn a_client_written_from_the_document_gets_in_and_is_heard() {
    let (nonce, fingerprint) = ([7; 16], packets(RECORDINGS[0].1)[0][32..40].to_vec());
    for (encryption, _) in RECORDINGS {
        let config = ServerConfig::default().encryption(encryption).admission(Admission::Ask);
        let server = &mut Server::<Ping>::new(config).unwrap();
        let prologue = prologue(&nonce, encryption == Encryption::On, &fingerprint);
        let mut noise = noise("NX").prologue(&prologue).unwrap().build_initiator().unwrap();
        let mut ephemeral = [0; 32];
        noise.write_message(&[], &mut ephemeral).unwrap();

        give(server, &hello(&prologue, &ephemeral, &[0; 20]));
        let challenge = take(server);
        assert_eq!(
            challenge,
            with_checksum(0, &[&[0x81], &nonce[..], &challenge[17..37]].concat())
        );
        give(server, &hello(&prologue, &ephemeral, &challenge[17..37]));
        let welcome = take(server);
        let (id, body) = (&welcome[1..5], &welcome[21..welcome.len() - 4]);
        let mut terms = [0; 12];
        let [up, down] = if encryption == Encryption::On {
            noise.read_message(body, &mut terms).unwrap();
            assert_eq!(noise.get_remote_static().unwrap(), server.public_key().unwrap().to_bytes());
            <[_; 2]>::from(noise.dangerously_get_raw_split()).map(Ok)
        } else {
            terms.copy_from_slice(body);
            [0, 1].map(|sender| Err(crc32c::crc32c(&[&nonce[..], id, &[sender]].concat())))
        };
        assert_eq!(terms[..], [id, &fingerprint].concat());

        let control = [&[0x80], id, &[0; 8]].concat();
        give(server, &protect(up, 1, &control, b"\x01\x02\x00\x00hi"));
        let Some(ServerEvent::JoinRequested(request)) = server.poll_event() else { panic!() };
        assert_eq!(request.credential, b"hi");
        let peer = server.accept(request.id).unwrap();
        assert_eq!(take(server), protect(down, 1, &control, &[3]));

        // A data frame that starts lane 0 with one message of two bytes.
        give(server, &protect(up, 0, &[&[0], id, &[0, 0]].concat(), &[0x20, 0, 3, 2, 0x34, 0x12]));
        let message = ServerEvent::Message { peer, message: FromClient::Knock(KNOCK) };
        assert!(server_events(server).contains(&message));
    }
}

#[test]
fn the_refusal_never_changes() {
    let server = &mut seeded(Encryption::On).0;
    give(server, &hello(&prologue(&[7; 16], true, &[0; 8]), &[0; 32], &[0; 20]));
    assert_eq!(hex(&take(server)), format!("d4535452{}030100000001000000", "07".repeat(16)));
}

#[test]
fn the_examples_of_frames_are_those_that_the_runtime_tests() {
    let page = include_str!("../../../../../docs/wire/frames.md");
    let tests = include_str!("../../../../../runtime/src/connection/tests/golden.rs");
    let rows = page.split_once("## Examples").unwrap().1.lines();
    let examples: Vec<_> = rows
        .filter(|row| row.starts_with("| `"))
        .flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2))
        .collect();
    assert_eq!(examples.len(), 10);
    for frames in examples {
        assert!(tests.contains(&format!("{frames:?}")), "{frames}");
    }
}
