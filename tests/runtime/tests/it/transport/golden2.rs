//! Packets of format 2 that every release must accept, and a client written from docs/wire/packets.md alone.

use ring::hmac;
use sendtable::{
    Admission, Client, ClientConfig, Encryption, SecretKey, Server, ServerConfig, ServerEvent,
};

use super::golden::{KNOCK, give, hello, noise, packets, protect, take};
use crate::support::protocols::ping::{FromClient, Ping};
use crate::support::{client_events, far_end, hex, server_events};

const RECORDINGS: [(Encryption, &str); 2] = [
    (Encryption::On, include_str!("../../../../transport/golden/format-2-encrypted.txt")),
    (Encryption::Off, include_str!("../../../../transport/golden/format-2-checksummed.txt")),
];

fn seeded_server(encryption: Encryption) -> Server<Ping> {
    let config =
        ServerConfig::default().encryption(encryption).short_headers(true).insecure_seed(1);
    let key = (encryption == Encryption::On).then(|| SecretKey::from_bytes([9; 32]));
    Server::new(key.into_iter().fold(config, ServerConfig::key)).unwrap()
}

/// A join with an early message, a message each way, a resumption, and a restart.
fn play(encryption: Encryption) -> String {
    let config = ClientConfig::default().encryption(encryption).credential("hi").early_join(true);
    let (mut server, mut client) =
        (seeded_server(encryption), Client::<Ping>::new(config.clone().insecure_seed(2)).unwrap());
    let mut lines = String::new();
    let mut exchange = |client: &mut Client<Ping>, server: &mut Server<Ping>, up, down| {
        let request = take(client);
        give(server, &request);
        let reply = take(server);
        give(client, &reply);
        lines += &format!("client {up} {}\nserver {down} {}\n", hex(&request), hex(&reply));
    };
    client.connect(far_end());
    client.send(&KNOCK).unwrap();
    exchange(&mut client, &mut server, "hello", "welcome");
    exchange(&mut client, &mut server, "join", "accept");
    assert_eq!(server_events(&mut server).len(), 2);
    client.send(&KNOCK).unwrap();
    server.broadcast(&KNOCK).unwrap();
    exchange(&mut client, &mut server, "data", "data");
    assert_eq!((server_events(&mut server).len(), client_events(&mut client).len()), (1, 2));
    if let Some(token) = client.resume_token() {
        client = Client::new(config.insecure_seed(3)).unwrap();
        client.resume([far_end()], token);
        exchange(&mut client, &mut server, "hello", "welcome");
        exchange(&mut client, &mut server, "join", "accept");
    }
    let restarted = &mut seeded_server(encryption);
    client.send(&KNOCK).unwrap();
    exchange(&mut client, restarted, "data", "forgotten");
    exchange(&mut client, restarted, "inquiry", "reset");
    assert_eq!(client.endpoint_stats().forged, 0);
    lines
}

#[test]
fn todays_packets_are_the_recorded_ones() {
    for (encryption, recording) in RECORDINGS {
        let todays = play(encryption);
        assert!(todays.lines().eq(recording.lines()), "today's are:\n{todays}");
    }
}

fn mac(key: &[u8], parts: &[&[u8]]) -> [u8; 32] {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), &parts.concat())
        .as_ref()
        .try_into()
        .unwrap()
}

#[test]
fn a_client_written_from_the_document_joins_is_heard_and_resumes() {
    let server =
        &mut Server::<Ping>::new(ServerConfig::default().admission(Admission::Ask)).unwrap();
    let offer = &packets(RECORDINGS[0].1)[0][22..48];
    assert_eq!(&offer[18..], b"format 2");
    let (mut secret, mut last_peer) = (None::<[u8; 32]>, None);
    for nonce in [[7; 16], [8; 16]] {
        let prologue = [&b"\xD3STH\x01\x00"[..], &nonce, offer].concat();
        let builder = match &secret {
            None => noise("NX"),
            Some(secret) => noise("NNpsk0").psk(0, secret).unwrap(),
        };
        let (mut state, mut first) =
            (builder.prologue(&prologue).unwrap().build_initiator().unwrap(), [0; 48]);
        state.write_message(&[], &mut first).unwrap();
        let wishes =
            secret.map(|secret| [&[2], &mac(&secret, &[b"ticket"])[..16], &first[32..]].concat());
        give(
            server,
            &hello(&prologue, &first[..32], &[vec![0; 20], wishes.unwrap_or_default()].concat()),
        );

        let (welcome, mut params) = (take(server), [0; 29]);
        assert_eq!(state.read_message(&welcome[21..welcome.len() - 4], &mut params).unwrap(), 29);
        let (id, (up, down)) = (&welcome[1..5], state.dangerously_get_raw_split());
        let choice: Vec<_> = offer[10..18].iter().zip(b"format 2").map(|(a, b)| a ^ b).collect();
        assert_eq!(params[..13], [id, &choice, &[0]].concat());
        secret = Some(mac(&up, &[b"resume", &down]));

        // The credential "hi", and one message.
        let control = [&[0x80], id, &[0; 8]].concat();
        give(server, &protect(Ok(up), 1, &control, b"\x01\x08\x00\x00\x02\x00hi\x02\x00\x34\x12"));
        let Some(ServerEvent::JoinRequested(request)) = server.poll_event() else { panic!() };
        assert_eq!((&request.credential[..], request.resumes), (&b"hi"[..], last_peer));
        let peer = server.accept(request.id).unwrap();
        assert_eq!(take(server), protect(Ok(down), 1, &control, &[3]));

        // The second session uses the long form of the number.
        let header = if last_peer.is_none() {
            [&[0x40], id, &[0]].concat()
        } else {
            [&[0x84], id, &[0; 3]].concat()
        };
        give(server, &protect(Ok(up), 0, &header, &[0x20, 0, 3, 2, 0x34, 0x12]));
        let message = ServerEvent::Message { peer, message: FromClient::Knock(KNOCK) };
        assert_eq!(server_events(server).iter().filter(|&it| *it == message).count(), 2);
        last_peer = Some(peer);
    }
}
