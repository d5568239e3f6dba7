//! Signed tickets.

mod checks;
mod joining;
mod keys;
mod pyjwt;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{Ed25519KeyPair, KeyPair};
use sendtable_online::tickets::KeySet;
use serde_json::{Value, json};

/// Far from the real time, which nothing may read.
const NOW: u64 = 1_000_000_000;

fn at(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds)
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// `object` with the members of `changes`, of which `null` removes one.
fn changed(mut object: Value, changes: Value) -> Value {
    let members = object.as_object_mut().unwrap();
    members.extend(changes.as_object().unwrap().clone());
    members.retain(|_, value| !value.is_null());
    object
}

struct Backend {
    kid: &'static str,
    key: Ed25519KeyPair,
}

impl Backend {
    fn new(kid: &'static str, seed: u8) -> Self {
        Self { kid, key: Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap() }
    }

    fn jwk(&self) -> Value {
        json!({"kty": "OKP", "crv": "Ed25519", "kid": self.kid, "x": base64(self.key.public_key())})
    }

    /// A ticket for the audience `server`, good from `NOW` for a minute, unless `claims` says otherwise.
    fn mint(&self, claims: Value) -> Vec<u8> {
        self.mint_with_header(json!({}), claims)
    }

    fn mint_with_header(&self, header: Value, claims: Value) -> Vec<u8> {
        let header = changed(json!({"alg": "EdDSA", "kid": self.kid}), header);
        let usual = json!({"sub": "account-7", "aud": "server", "exp": NOW + 60, "jti": "1"});
        let claims = changed(usual, claims);
        let message = format!("{}.{}", base64(header.to_string()), base64(claims.to_string()));
        format!("{message}.{}", base64(self.key.sign(message.as_bytes()))).into_bytes()
    }
}

fn key_set(backends: &[&Backend]) -> KeySet {
    let keys: Vec<_> = backends.iter().map(|backend| backend.jwk()).collect();
    KeySet::from_jwks(&json!({"keys": keys}).to_string()).unwrap()
}
