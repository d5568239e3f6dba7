//! What is accepted, and why the rest is not.

use std::time::Duration;

use sendtable_online::tickets::TicketError::{self, *};
use sendtable_online::tickets::Verifier;
use serde_json::json;

use crate::{Backend, NOW, at, base64, key_set};

fn setup() -> (Backend, Verifier) {
    let backend = Backend::new("a", 1);
    let verifier = Verifier::new(key_set(&[&backend]), "server");
    (backend, verifier)
}

fn refusal(verifier: &mut Verifier, ticket: &[u8], now: u64) -> Option<TicketError> {
    verifier.redeem(ticket, at(now)).err()
}

#[test]
fn a_ticket_gives_its_claims_once() {
    let (backend, mut verifier) = setup();
    let token = backend.mint(json!({"team": 2}));
    let ticket = verifier.redeem(&[&token[..], b"\r\n"].concat(), at(NOW)).unwrap();
    assert_eq!(ticket.subject(), Some("account-7"));
    assert_eq!(ticket.claim::<u8>("team"), Ok(2));
    assert_eq!(ticket.claim::<String>("team"), Err(InvalidClaim("team")));
    assert_eq!(ticket.claim::<u8>("rank"), Err(MissingClaim("rank")));
    assert_eq!(ticket.claim::<Option<u8>>("rank"), Ok(None));
    assert_eq!(ticket.claim::<Vec<u8>>("team"), Err(InvalidClaim("team")));
    assert!(ticket.to_json().contains(r#""team":2"#));

    assert_eq!(refusal(&mut verifier, &token, NOW), Some(Reused));
    let same_id = backend.mint(json!({"exp": NOW + 90}));
    assert_eq!(refusal(&mut verifier, &same_id, NOW), Some(Reused));
    // There is no moment between being remembered and having expired.
    assert_eq!(refusal(&mut verifier, &token, NOW + 64), Some(Reused));
    assert_eq!(refusal(&mut verifier, &token, NOW + 65), Some(Expired));
}

#[test]
fn each_wrong_claim_has_its_reason_and_uses_nothing_up() {
    let cases = [
        (json!({"exp": NOW - 5}), Some(Expired)),
        (json!({"exp": NOW - 4}), None),
        (json!({"exp": NOW as f64 - 4.5}), None),
        (json!({"exp": -1}), Some(Expired)),
        (json!({"exp": NOW + 305}), None),
        (json!({"exp": NOW + 306}), Some(LifetimeTooLong)),
        (json!({"exp": NOW * 1000}), Some(LifetimeTooLong)),
        (json!({"exp": 1e300}), Some(LifetimeTooLong)),
        (json!({"exp": null}), Some(MissingClaim("exp"))),
        (json!({"exp": "never"}), Some(InvalidClaim("exp"))),
        (json!({"nbf": NOW + 5}), None),
        (json!({"nbf": NOW + 6}), Some(NotYetValid)),
        (json!({"nbf": "later"}), Some(InvalidClaim("nbf"))),
        (json!({"aud": "other"}), Some(WrongAudience)),
        (json!({"aud": []}), Some(WrongAudience)),
        (json!({"aud": ["other", "server"]}), None),
        (json!({"aud": null}), Some(MissingClaim("aud"))),
        (json!({"aud": 7}), Some(InvalidClaim("aud"))),
        (json!({"jti": null}), Some(MissingClaim("jti"))),
        (json!({"jti": 7}), Some(InvalidClaim("jti"))),
        (json!({"sub": null}), None),
        (json!({"sub": 7}), Some(InvalidClaim("sub"))),
        (json!({"iss": "anyone"}), None),
        (json!({"padding": "x".repeat(4096)}), Some(Malformed)),
    ];
    for (claims, expected) in cases {
        let (backend, mut verifier) = setup();
        assert_eq!(
            refusal(&mut verifier, &backend.mint(claims.clone()), NOW),
            expected,
            "{claims}"
        );
        let second = refusal(&mut verifier, &backend.mint(json!({})), NOW);
        assert_eq!(second, expected.is_none().then_some(Reused), "{claims}");
    }
}

#[test]
fn the_settings_apply() {
    let (backend, verifier) = setup();
    let mut verifier =
        verifier.issuer("lobby").leeway(Duration::ZERO).max_lifetime(Duration::from_secs(60));
    for (claims, expected) in [
        (json!({}), Some(MissingClaim("iss"))),
        (json!({"iss": "shop"}), Some(WrongIssuer)),
        (json!({"iss": 7}), Some(InvalidClaim("iss"))),
        (json!({"iss": "lobby", "exp": NOW}), Some(Expired)),
        (json!({"iss": "lobby", "exp": NOW + 61}), Some(LifetimeTooLong)),
        (json!({"iss": "lobby"}), None),
    ] {
        assert_eq!(
            refusal(&mut verifier, &backend.mint(claims.clone()), NOW),
            expected,
            "{claims}"
        );
    }
    let mut lax = setup().1.leeway(Duration::MAX).max_lifetime(Duration::MAX);
    assert_eq!(refusal(&mut lax, &backend.mint(json!({"exp": 1e300})), NOW), None);
}

#[test]
fn only_the_named_key_with_its_own_algorithm_is_believed() {
    let (backend, mut verifier) = setup();
    let with = |header| backend.mint_with_header(header, json!({}));
    let unsigned =
        |token: Vec<u8>| token[..=token.iter().rposition(|&byte| byte == b'.').unwrap()].to_vec();
    let stranger = Backend::new("a", 2);
    for (token, expected) in [
        (unsigned(with(json!({"alg": "none"}))), WrongAlgorithm),
        (unsigned(with(json!({"alg": "None", "kid": null}))), WrongAlgorithm),
        (with(json!({"alg": "none"})), WrongAlgorithm),
        (with(json!({"alg": "HS256"})), WrongAlgorithm),
        (with(json!({"alg": "ES256"})), WrongAlgorithm),
        (unsigned(with(json!({}))), BadSignature),
        (stranger.mint(json!({})), BadSignature),
        (stranger.mint_with_header(json!({"jwk": stranger.jwk()}), json!({})), BadSignature),
        (with(json!({"kid": "b"})), UnknownKey),
        (with(json!({"crit": ["x"], "x": 1})), Malformed),
        (with(json!({"alg": null})), Malformed),
        (base64(r#"{"alg":"EdDSA"}"#).into_bytes(), Malformed),
        (b"password".to_vec(), Malformed),
        (Vec::new(), Missing),
    ] {
        let text = String::from_utf8_lossy(&token);
        assert_eq!(refusal(&mut verifier, &token, NOW), Some(expected), "{text}");
    }
    assert_eq!(refusal(&mut verifier, &with(json!({"kid": null})), NOW), None);
}

#[test]
fn no_changed_or_cut_ticket_passes() {
    let (backend, mut verifier) = setup();
    let token = backend.mint(json!({}));
    let mut rng = fastrand::Rng::with_seed(1);
    for index in 0..token.len() {
        assert!(refusal(&mut verifier, &token[..index], NOW).is_some(), "cut at {index}");
        for change in [1, rng.u8(1..)] {
            let mut changed = token.clone();
            changed[index] ^= change;
            assert!(refusal(&mut verifier, &changed, NOW).is_some(), "{change} at {index}");
        }
    }
    assert_eq!(refusal(&mut verifier, &token, NOW), None);
}

#[test]
fn keys_rotate_without_reviving_a_ticket() {
    let (old, mut verifier) = setup();
    let new = Backend::new("b", 2);
    let id = |id: &str| json!({"jti": id});
    assert_eq!(refusal(&mut verifier, &old.mint(id("1")), NOW), None);
    assert_eq!(refusal(&mut verifier, &new.mint(id("2")), NOW), Some(UnknownKey));

    verifier.set_keys(key_set(&[&old, &new]));
    assert_eq!(refusal(&mut verifier, &old.mint(id("1")), NOW), Some(Reused));
    assert_eq!(refusal(&mut verifier, &new.mint(id("2")), NOW), None);
    assert_eq!(refusal(&mut verifier, &old.mint(id("3")), NOW), None);
    let nameless = new.mint_with_header(json!({"kid": null}), id("4"));
    assert_eq!(refusal(&mut verifier, &nameless, NOW), Some(UnknownKey));

    verifier.set_keys(key_set(&[&new]));
    assert_eq!(refusal(&mut verifier, &old.mint(id("5")), NOW), Some(UnknownKey));
}

#[test]
fn a_full_verifier_refuses_rather_than_forgets() {
    let (backend, verifier) = setup();
    let mut verifier = verifier.capacity(2);
    let [short, long, third] = [("1", 10), ("2", 100), ("3", 100)]
        .map(|(id, life)| backend.mint(json!({"jti": id, "exp": NOW + life})));
    assert_eq!(refusal(&mut verifier, &long, NOW), None);
    assert_eq!(refusal(&mut verifier, &short, NOW), None);
    assert_eq!(refusal(&mut verifier, &third, NOW), Some(Busy));
    assert_eq!(refusal(&mut verifier, &short, NOW), Some(Reused));
    assert_eq!(refusal(&mut verifier, &third, NOW + 15), None);
    assert_eq!(refusal(&mut verifier, &long, NOW + 15), Some(Reused));
}

#[test]
fn a_clock_that_is_set_back_revives_no_ticket() {
    let (backend, mut verifier) = setup();
    let first = backend.mint(json!({}));
    assert_eq!(refusal(&mut verifier, &first, NOW), None);
    let later = backend.mint(json!({"jti": "2", "exp": NOW + 1060}));
    assert_eq!(refusal(&mut verifier, &later, NOW + 1000), None);
    assert_eq!(refusal(&mut verifier, &first, NOW), Some(Expired));
    let fresh = backend.mint(json!({"jti": "3", "exp": NOW + 61}));
    assert_eq!(refusal(&mut verifier, &fresh, NOW + 1), None);
}
