//! Reading key sets.

use sendtable_online::tickets::{KeySet, KeySetError, Verifier};
use serde_json::{Value, json};

use crate::{Backend, NOW, at, base64, changed};

#[test]
fn a_saved_file_with_keys_for_other_uses_works() {
    let backend = Backend::new("a", 1);
    let keys = json!({"keys": [
        {"kty": "RSA", "use": "enc", "kid": "a"},
        {"kty": "RSA", "alg": "PS512"},
        {"kty": "EC", "crv": "P-384"},
        changed(backend.jwk(), json!({"kid": null, "use": "sig", "alg": "EdDSA"})),
    ]});
    let text = format!("\u{FEFF}{keys:#}\n").replace('\n', "\r\n");
    let mut verifier = Verifier::new(KeySet::from_jwks(&text).unwrap(), "server");
    assert!(verifier.redeem(&backend.mint(json!({})), at(NOW)).is_ok());
}

#[test]
fn a_wrong_set_says_what_is_wrong() {
    let good = Backend::new("a", 1).jwk();
    let with = |changes: Value| changed(good.clone(), changes);
    for (keys, expected) in [
        (json!([]), "no signing key"),
        (json!([with(json!({"alg": "HS256"}))]), "no signing key"),
        (json!([good, with(json!({"d": "AA"}))]), "key 2 of the set is a secret"),
        (json!([{"kty": "oct", "k": "AA"}]), "key 1 of the set is a secret"),
        (json!([good, good]), "a `kid` of its own"),
        (json!([good, with(json!({"kid": null}))]), "a `kid` of its own"),
        (json!([with(json!({"x": "AAAA"}))]), "key 1 of the set is invalid: `x`"),
        (json!([with(json!({"kty": "EC", "crv": "P-256"}))]), "`y` must be"),
        (json!([{"kty": "RSA", "n": base64([255; 128]), "e": "AQAB"}]), "2,048"),
        (json!([{"kty": "RSA", "n": base64([255; 256])}]), "`e` must be"),
    ] {
        let error = KeySet::from_jwks(&json!({"keys": keys}).to_string()).unwrap_err();
        assert!(error.to_string().contains(expected), "{keys}: {error}");
    }
    for text in ["", "-----BEGIN PUBLIC KEY-----", &good.to_string()] {
        assert!(matches!(KeySet::from_jwks(text), Err(KeySetError::Malformed(_))), "{text}");
    }
}
