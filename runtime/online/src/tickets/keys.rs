//! The backend's public keys.

use std::collections::BTreeSet;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::{Algorithm, DecodingKey};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::KeySetError;

/// The public keys that may sign tickets. Each is good for one algorithm, which its type decides.
#[derive(Clone)]
pub struct KeySet(Vec<Key>);

#[derive(Clone)]
pub(super) struct Key {
    id: Option<String>,
    pub(super) algorithm: Algorithm,
    pub(super) public: DecodingKey,
}

impl KeySet {
    /// Reads a JSON Web Key Set (RFC 7517). Keys for encryption or for algorithms other than EdDSA
    /// with Ed25519, ES256 and RS256 are passed over.
    pub fn from_jwks(text: &str) -> Result<Self, KeySetError> {
        let set: JwkSet = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| KeySetError::Malformed(error.to_string()))?;
        let mut keys = Vec::new();
        for (position, jwk) in (1..).zip(set.keys) {
            if jwk.d.is_some() || jwk.k.is_some() {
                return Err(KeySetError::Secret(position));
            }
            let Some(algorithm) = jwk.algorithm() else {
                tracing::info!(position, "passed over a key that cannot sign tickets");
                continue;
            };
            let public = jwk
                .public_key(algorithm)
                .map_err(|reason| KeySetError::InvalidKey { position, reason })?;
            keys.push(Key { id: jwk.kid, algorithm, public });
        }
        let ids: BTreeSet<_> = keys.iter().filter_map(|key| key.id.as_ref()).collect();
        match keys.len() {
            0 => Err(KeySetError::NoKeys),
            count if count > 1 && ids.len() < count => Err(KeySetError::AmbiguousIds),
            _ => Ok(Self(keys)),
        }
    }

    /// With a single key, either side may leave the id out.
    pub(super) fn find(&self, id: Option<&str>) -> Option<&Key> {
        match &self.0[..] {
            [only] if id.is_none() || only.id.is_none() => Some(only),
            keys => keys.iter().find(|key| key.id.as_deref() == id),
        }
    }
}

impl fmt::Debug for KeySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.0.iter().map(|key| (&key.id, key.algorithm))).finish()
    }
}

#[derive(Deserialize)]
struct JwkSet {
    keys: Vec<Jwk>,
}

/// jsonwebtoken's own type hides private members, and takes a broken key for one of an unknown kind.
#[derive(Deserialize)]
struct Jwk {
    kty: String,
    kid: Option<String>,
    alg: Option<String>,
    #[serde(rename = "use")]
    usage: Option<String>,
    crv: Option<String>,
    x: Option<String>,
    y: Option<String>,
    n: Option<String>,
    e: Option<String>,
    d: Option<IgnoredAny>,
    k: Option<IgnoredAny>,
}

impl Jwk {
    fn algorithm(&self) -> Option<Algorithm> {
        let (algorithm, name) = match (self.kty.as_str(), self.crv.as_deref()) {
            ("OKP", Some("Ed25519")) => (Algorithm::EdDSA, "EdDSA"),
            ("EC", Some("P-256")) => (Algorithm::ES256, "ES256"),
            ("RSA", _) => (Algorithm::RS256, "RS256"),
            _ => return None,
        };
        let signs = self.usage.as_ref().is_none_or(|usage| usage == "sig");
        (signs && self.alg.as_ref().is_none_or(|alg| alg == name)).then_some(algorithm)
    }

    fn public_key(&self, algorithm: Algorithm) -> Result<DecodingKey, &'static str> {
        let coordinate = |member| decode(member).filter(|bytes| bytes.len() == 32);
        let x = || coordinate(&self.x).ok_or("`x` must be 32 bytes in base64url");
        match algorithm {
            Algorithm::EdDSA => Ok(DecodingKey::from_ed_der(&x()?)),
            Algorithm::ES256 => {
                const UNCOMPRESSED: u8 = 4;
                let y = coordinate(&self.y).ok_or("`y` must be 32 bytes in base64url")?;
                Ok(DecodingKey::from_ec_der(&[vec![UNCOMPRESSED], x()?, y].concat()))
            }
            _ => {
                let n = integer(&self.n).filter(|n| (256..=1024).contains(&n.len()));
                let n = n.ok_or("`n` must be 2,048 to 8,192 bits in base64url")?;
                let e = integer(&self.e).filter(|e| (1..=4).contains(&e.len()));
                let e = e.ok_or("`e` must be 1 to 4 bytes in base64url")?;
                Ok(DecodingKey::from_rsa_raw_components(&n, &e))
            }
        }
    }
}

fn decode(member: &Option<String>) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(member.as_ref()?.trim_end_matches('=')).ok()
}

/// Some libraries write a leading zero, which ring refuses (RFC 7518, section 6.3.1.1).
fn integer(member: &Option<String>) -> Option<Vec<u8>> {
    Some(decode(member)?.into_iter().skip_while(|&byte| byte == 0).collect())
}
