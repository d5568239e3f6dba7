//! The primitives from ring.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, hmac};
pub(crate) use snow::resolvers::RingResolver as NoiseResolver;

/// Returns whether the system supplied the bytes.
pub(crate) fn fill_random(bytes: &mut [u8]) -> bool {
    SystemRandom::new().fill(bytes).is_ok()
}

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    digest::digest(&digest::SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// A key for HMAC-SHA-256.
pub(crate) struct MacKey(hmac::Key);

impl MacKey {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    /// The first `N` bytes of the code for `parts`, one after another.
    pub fn sign<const N: usize>(&self, parts: &[&[u8]]) -> [u8; N] {
        let mut context = hmac::Context::with_key(&self.0);
        parts.iter().for_each(|part| context.update(part));
        *context.sign().as_ref().first_chunk().expect("SHA-256 has 32 bytes")
    }
}

/// A key for ChaCha20-Poly1305.
pub(crate) struct CipherKey(LessSafeKey);

impl CipherKey {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, secret).expect("a 32-byte key")))
    }

    /// Encrypts `body` in place, and writes the 16 bytes of `tag`.
    #[inline]
    pub fn seal(&self, nonce: [u8; 12], header: &[u8], body: &mut [u8], tag: &mut [u8]) {
        let nonce = Nonce::assume_unique_for_key(nonce);
        let sealed = self.0.seal_in_place_separate_tag(nonce, Aad::from(header), body);
        tag.copy_from_slice(sealed.expect("a datagram is far below the cipher's limit").as_ref());
    }

    /// Decrypts a body that ends in its tag, if it is genuine.
    #[inline]
    pub fn open<'a>(&self, nonce: [u8; 12], header: &[u8], body: &'a mut [u8]) -> Option<&'a [u8]> {
        let nonce = Nonce::assume_unique_for_key(nonce);
        Some(self.0.open_in_place(nonce, Aad::from(header), body).ok()?)
    }
}
