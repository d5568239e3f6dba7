//! The Noise handshake, through snow.
//!
//! ```text
//! -> e
//! <- e, ee, s, es
//! ```

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver, RingResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use snow::{Builder, HandshakeState};

use super::entropy::Entropy;
use super::keys::Keys;
use super::{PublicKey, SecretKey};

const PATTERN: &str = "Noise_NX_25519_ChaChaPoly_SHA256";

/// The second message's length beside its payload: `e`, the sealed `s` and the payload's tag.
const REPLY_OVERHEAD_BYTES: usize = 32 + 48 + 16;

/// The client's half, between its first message and the reply.
pub(crate) struct Initiator(HandshakeState);

impl Initiator {
    /// Starts a handshake, and returns its first message.
    pub fn new(prologue: &[u8], entropy: &mut Entropy) -> (Self, [u8; 32]) {
        let mut first = [0; 32];
        let state = builder(entropy).prologue(prologue).and_then(Builder::build_initiator);
        let mut state = state.expect("the resolver has every part of the pattern");
        state.write_message(&[], &mut first).expect("the first message is one public key");
        (Self(state), first)
    }

    /// Reads the reply. A forged one changes nothing, so the real one can still follow.
    pub fn finish<const N: usize>(&mut self, reply: &[u8]) -> Option<(Keys, PublicKey, [u8; N])> {
        if reply.len() != REPLY_OVERHEAD_BYTES + N {
            return None;
        }
        let mut payload = [0; N];
        self.0.read_message(reply, &mut payload).ok()?;
        let server_key = PublicKey::from_bytes(self.0.get_remote_static()?.try_into().ok()?);
        let (to_server, to_client) = self.0.dangerously_get_raw_split();
        Some((Keys::sealed(&to_server, &to_client), server_key, payload))
    }
}

/// The server's half: reads the first message and appends the reply to `out`.
pub(crate) fn respond(
    key: &SecretKey,
    prologue: &[u8],
    first: &[u8; 32],
    payload: &[u8],
    entropy: &mut Entropy,
    out: &mut Vec<u8>,
) -> Option<Keys> {
    let secret = key.to_bytes();
    let builder = builder(entropy).prologue(prologue).ok()?.local_private_key(&secret).ok()?;
    let mut state = builder.build_responder().ok()?;
    state.read_message(first, &mut []).ok()?;
    let start = out.len();
    out.resize(start + REPLY_OVERHEAD_BYTES + payload.len(), 0);
    state.write_message(payload, &mut out[start..]).ok()?;
    let (to_server, to_client) = state.dangerously_get_raw_split();
    Some(Keys::sealed(&to_client, &to_server))
}

pub(crate) fn public_key(secret: &[u8; 32]) -> [u8; 32] {
    let mut pair = DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("snow has X25519");
    pair.set(secret);
    pair.pubkey().try_into().expect("an X25519 key has 32 bytes")
}

fn builder<'a>(entropy: &mut Entropy) -> Builder<'a> {
    let resolver = Resolver { ephemeral: entropy.bytes() };
    Builder::with_resolver(PATTERN.parse().expect("a valid pattern name"), Box::new(resolver))
}

/// ring's cipher and hash, dalek's X25519 (ring cannot keep a static key), and our randomness.
struct Resolver {
    ephemeral: [u8; 32],
}

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(OneKey(Some(self.ephemeral))))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        RingResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        RingResolver.resolve_cipher(choice)
    }
}

/// The only randomness that a handshake draws is its ephemeral key, once.
struct OneKey(Option<[u8; 32]>);

impl Random for OneKey {
    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), snow::Error> {
        let key = self.0.take().filter(|key| key.len() == out.len()).ok_or(snow::Error::Rng)?;
        out.copy_from_slice(&key);
        Ok(())
    }
}
