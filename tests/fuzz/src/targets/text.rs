//! Tickets, keys, tokens and addresses, the Agones sidecar's JSON and the traces of links.

use std::fmt::{Debug, Display};
use std::fs;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::signature::{Ed25519KeyPair, KeyPair};
use sendtable::sim::Trace;
use sendtable::{ConnectionId, PublicKey, ResumeToken, ServerCertificate};
use sendtable_online::fuzzing::{Probe, load_secrets, read_game_server};
use sendtable_online::tickets::{KeySet, Verifier};
use sendtable_online::{JoinCode, MasterAddress};
use tempfile::NamedTempFile;

use crate::{Target, input};

pub const TARGET: Target = Target { name: "text", run, seeds, max_bytes: 8 << 20 };

/// The first byte. What follows is a key set, and then tickets as they are.
const KEY_SET: u8 = 0;
/// A header and claims for each ticket, which the backend signs.
const CLAIMS: u8 = 1;
const GAME_SERVER: u8 = 2;
const PEM: u8 = 3;
/// A certificate and a key in DER.
const DER: u8 = 4;
/// A file for one of the master's flags.
const SECRET: u8 = 5;
const SHORT: u8 = 6;

const NOW: u64 = 1_000_000_000;

static BACKEND: LazyLock<Ed25519KeyPair> =
    LazyLock::new(|| Ed25519KeyPair::from_seed_unchecked(&[1; 32]).unwrap());
static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

fn run(input: &[u8]) {
    read(input);
}

/// Returns whether anything took the input.
fn read(input: &[u8]) -> bool {
    let Some((choice, bytes)) = input.split_first() else { return false };
    let parts: Vec<_> = input::split(bytes).take(8).collect();
    let (first, last) = (parts[0], parts[parts.len() - 1]);
    match choice % (SHORT + 1) {
        KEY_SET => redeem(&String::from_utf8_lossy(first), parts[1..].iter().map(|it| it.to_vec())),
        CLAIMS => redeem(&key_set(""), parts.chunks_exact(2).map(|it| sign(it[0], it[1]))),
        GAME_SERVER => read_game_server(bytes).map_err(|error| error.to_string()).is_ok(),
        PEM => ServerCertificate::from_pem(first, last).is_ok(),
        DER => {
            ServerCertificate::from_pem(pem("CERTIFICATE", first), pem("PRIVATE KEY", last)).is_ok()
        }
        SECRET => {
            fs::write(FILE.path(), bytes).unwrap();
            let flag = ["--key-file", "--tokens-file"][usize::from(choice >> 7)];
            load_secrets(&[flag, FILE.path().to_str().unwrap()]).is_ok()
        }
        _ => read_short(bytes),
    }
}

fn read_short(bytes: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(bytes);
    let trace = text.parse::<Trace>().map(|it| it.bytes_within(Duration::from_secs(3600)));
    [
        survives_printing::<JoinCode>(text),
        survives_printing::<PublicKey>(text),
        text.parse::<MasterAddress>().is_ok(),
        sendtable::fuzzing::parse_url(text).is_ok(),
        trace.is_ok(),
        ResumeToken::from_bytes(bytes).inspect(|it| assert_eq!(it.to_bytes(), bytes)).is_some(),
        Probe::parse(bytes).inspect(|it| assert_eq!(it.to_bytes(), bytes)).is_some(),
        ConnectionId::of_datagram(bytes).is_some(),
    ]
    .contains(&true)
}

fn survives_printing<T: FromStr + Display + Debug + PartialEq>(text: &str) -> bool {
    let Ok(value) = text.parse::<T>() else { return false };
    assert_eq!(value.to_string().parse().ok(), Some(value));
    true
}

fn redeem(keys: &str, tickets: impl Iterator<Item = Vec<u8>>) -> bool {
    let Ok(keys) = KeySet::from_jwks(keys).map_err(|error| error.to_string()) else { return false };
    let mut verifier = Verifier::new(keys, "server").issuer("backend").capacity(2);
    let mut has_admitted = false;
    for (ticket, seconds) in tickets.zip((NOW..).step_by(30)) {
        let now = UNIX_EPOCH + Duration::from_secs(seconds);
        if verifier.redeem(&ticket, now).is_ok() {
            assert!(verifier.redeem(&ticket, now).is_err(), "a ticket is good once");
            has_admitted = true;
        }
    }
    has_admitted
}

fn key_set(more: &str) -> String {
    let x = URL_SAFE_NO_PAD.encode(BACKEND.public_key());
    format!(r#"{{"keys":[{{"kty":"OKP","crv":"Ed25519","kid":"a","use":"sig","x":"{x}"}}{more}]}}"#)
}

fn sign(header: &[u8], claims: &[u8]) -> Vec<u8> {
    let message = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    format!("{message}.{}", URL_SAFE_NO_PAD.encode(BACKEND.sign(message.as_bytes()))).into()
}

fn pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", STANDARD.encode(der))
}

fn seeds() -> Vec<Vec<u8>> {
    let header = |alg: &str, kid: &str| format!(r#"{{"alg":"{alg}","kid":"{kid}","typ":"JWT"}}"#);
    let times = format!(r#""exp":{}.5,"nbf":{NOW}"#, NOW + 20);
    let claims = format!(r#"{{"sub":"7","aud":["server"],"iss":"backend","jti":"1",{times}}}"#);
    let [x, n] = [32, 256].map(|len| URL_SAFE_NO_PAD.encode(vec![0xC1; len]));
    let keys = key_set(&format!(
        r#",{{"kty":"EC","crv":"P-256","kid":"b","x":"{x}","y":"{x}"}},
        {{"kty":"RSA","alg":"RS256","kid":"c","n":"{n}","e":"AQAB"}}"#
    ));
    let tickets = [("EdDSA", "a"), ("ES256", "b"), ("RS256", "c")]
        .map(|(alg, kid)| sign(header(alg, kid).as_bytes(), claims.as_bytes()));
    let game_server = br#"{"result":{"object_meta":{"name":"a","deletion_timestamp":"0",
        "labels":{"a":"b"},"annotations":{}},"status":{"state":"Allocated","address":"node",
        "addresses":[{"type":"ExternalIP","address":"192.0.2.1"}],"ports":[{"name":"a","port":7}]}},
        "error":{"message":"no"}}"#;
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let (certificate, key) = (made.cert.der().to_vec(), made.signing_key.serialize_der());
    let mut seeds = vec![
        (KEY_SET, [&[keys.into_bytes()], &tickets[..]].concat()),
        (CLAIMS, vec![header("EdDSA", "a").into(), claims.into()]),
        (GAME_SERVER, vec![game_server.into()]),
        (PEM, vec![pem("CERTIFICATE", &certificate).into(), pem("PRIVATE KEY", &key).into()]),
        (DER, vec![certificate, key]),
        (SECRET, vec![format!("\u{FEFF}{}\r\n", "ab".repeat(32)).into()]),
        (SECRET + 19 * (SHORT + 1), vec![b"# Hosts\nsesame\n".into()]),
    ];
    let short =
        ["7qk2m-x9d4b", &"ab".repeat(32), "a:1, [::1]:2", "wss://u@[::1]:8/a?b", "10\n20\n"];
    seeds.extend(short.map(|text| (SHORT, vec![text.into()])));
    seeds.extend([vec![1; 65], [&b"\xFESTP"[..], &[2; 17]].concat()].map(|it| (SHORT, vec![it])));
    let seed = |(choice, parts): (u8, Vec<Vec<u8>>)| [vec![choice], input::join(&parts)].concat();
    let seeds: Vec<_> = seeds.into_iter().map(seed).collect();
    seeds.iter().for_each(|seed| assert!(read(seed), "{}", seed.escape_ascii()));
    seeds
}
