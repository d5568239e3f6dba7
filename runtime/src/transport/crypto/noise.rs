//! The Noise handshakes, through snow.
//!
//! ```text
//! NX, to join         NNpsk0, to resume
//! -> e                -> psk, e
//! <- e, ee, s, es     <- e, ee
//! ```

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use snow::{Builder, HandshakeState};

use super::entropy::Entropy;
use super::keys::Keys;
use super::provider::{MacKey, NoiseResolver};
use super::{PublicKey, SecretKey};

const JOIN_PATTERN: &str = "Noise_NX_25519_ChaChaPoly_SHA256";
const RESUME_PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_SHA256";
/// No message is longer.
const MAX_MESSAGE_BYTES: usize = 128;

/// What a handshake leaves both sides with.
pub(crate) struct Secrets {
    pub keys: Keys,
    /// The pre-shared key with which this session can be resumed.
    pub resumption: [u8; 32],
}

/// A reply that the client has found genuine.
pub(crate) struct Reply {
    pub secrets: Secrets,
    /// `None` if the server has shown the pre-shared key instead.
    pub server_key: Option<PublicKey>,
    pub payload: Vec<u8>,
}

/// The client's half, between its first message and the reply.
pub(crate) struct Initiator {
    pub ephemeral: [u8; 32],
    /// What the first message of a resumption has after the same ephemeral key.
    pub resumption_tag: Option<[u8; 16]>,
    /// One for each handshake that the server can choose.
    states: Vec<HandshakeState>,
}

impl Initiator {
    pub fn new(prologue: &[u8], psk: Option<&[u8; 32]>, entropy: &mut Entropy) -> Self {
        let (secret, mut first) = (entropy.bytes(), [0; 48]);
        let mut start = |builder: Result<Builder<'_>, snow::Error>| {
            let state = builder.and_then(|it| it.prologue(prologue)?.build_initiator());
            let mut state = state.expect("the resolver has every part of the pattern");
            state.write_message(&[], &mut first).expect("the first message is a key and a tag");
            state
        };
        let mut states = vec![start(Ok(builder(JOIN_PATTERN, secret)))];
        states.extend(psk.map(|psk| start(builder(RESUME_PATTERN, secret).psk(0, psk))));
        let ephemeral = std::array::from_fn(|at| first[at]);
        Self { ephemeral, resumption_tag: psk.and(first.last_chunk().copied()), states }
    }

    /// Reads the reply. A forged one changes nothing, so the real one can still follow.
    pub fn finish(&mut self, reply: &[u8], is_resumed: bool) -> Option<Reply> {
        let (state, mut payload) =
            (self.states.get_mut(usize::from(is_resumed))?, [0; MAX_MESSAGE_BYTES]);
        let len = state.read_message(reply, &mut payload).ok()?;
        let server_key = state.get_remote_static().and_then(|key| key.try_into().ok());
        Some(Reply {
            server_key: server_key.map(PublicKey::from_bytes),
            secrets: split(state),
            payload: payload[..len].to_vec(),
        })
    }
}

/// The server's half, between the first message and its reply.
pub(crate) struct Responder(HandshakeState);

impl Responder {
    pub fn join(
        key: &SecretKey,
        prologue: &[u8],
        ephemeral: &[u8; 32],
        entropy: &mut Entropy,
    ) -> Option<Self> {
        let secret = key.to_bytes();
        let builder = builder(JOIN_PATTERN, entropy.bytes()).local_private_key(&secret).ok()?;
        Self::read(builder, prologue, ephemeral)
    }

    /// `None` if `first` was not made with this pre-shared key.
    pub fn resume(
        psk: &[u8; 32],
        prologue: &[u8],
        first: &[u8],
        entropy: &mut Entropy,
    ) -> Option<Self> {
        Self::read(builder(RESUME_PATTERN, entropy.bytes()).psk(0, psk).ok()?, prologue, first)
    }

    fn read<'a>(builder: Builder<'a>, prologue: &'a [u8], first: &[u8]) -> Option<Self> {
        let mut state = builder.prologue(prologue).ok()?.build_responder().ok()?;
        state.read_message(first, &mut []).ok()?;
        Some(Self(state))
    }

    pub fn reply(mut self, payload: &[u8]) -> Option<(Vec<u8>, Secrets)> {
        let mut reply = [0; MAX_MESSAGE_BYTES];
        let len = self.0.write_message(payload, &mut reply).ok()?;
        Some((reply[..len].to_vec(), split(&mut self.0)))
    }
}

fn split(state: &mut HandshakeState) -> Secrets {
    let (to_server, to_client) = state.dangerously_get_raw_split();
    let (send, receive) =
        if state.is_initiator() { (&to_server, &to_client) } else { (&to_client, &to_server) };
    let resumption = MacKey::new(&to_server).sign(&[b"resume", &to_client]);
    Secrets { keys: Keys::sealed(send, receive), resumption }
}

pub(crate) fn public_key(secret: &[u8; 32]) -> [u8; 32] {
    let mut pair = DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("snow has X25519");
    pair.set(secret);
    pair.pubkey().try_into().expect("an X25519 key has 32 bytes")
}

fn builder<'a>(pattern: &str, ephemeral: [u8; 32]) -> Builder<'a> {
    Builder::with_resolver(
        pattern.parse().expect("a valid pattern name"),
        Box::new(Resolver { ephemeral }),
    )
}

/// The provider's cipher and hash, dalek's X25519 (ring cannot keep a static key), and our randomness.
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

    // Both patterns have this one, and naming it keeps SHA-512 out of the wasm file.
    fn resolve_hash(&self, _: &HashChoice) -> Option<Box<dyn Hash>> {
        NoiseResolver.resolve_hash(&HashChoice::SHA256)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        NoiseResolver.resolve_cipher(choice)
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
