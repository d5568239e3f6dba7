//! The primitives from RustCrypto. `native.rs` documents each.

use std::sync::OnceLock;

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256};
pub(crate) use snow::resolvers::DefaultResolver as NoiseResolver;

static RANDOM_SOURCE: OnceLock<fn(&mut [u8])> = OnceLock::new();

/// Gives a wasm build without wasm-bindgen its random numbers. Only the first call counts.
pub fn set_random_source(fill: fn(&mut [u8])) {
    _ = RANDOM_SOURCE.set(fill);
}

pub(crate) fn fill_random(bytes: &mut [u8]) -> bool {
    match RANDOM_SOURCE.get() {
        Some(fill) => {
            fill(bytes);
            true
        }
        #[cfg(feature = "browser")]
        None => getrandom::fill(bytes).is_ok(),
        #[cfg(not(feature = "browser"))]
        None => false,
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

pub(crate) struct MacKey(Hmac<Sha256>);

impl MacKey {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self(Hmac::new_from_slice(secret).expect("HMAC takes any key"))
    }

    pub fn sign<const N: usize>(&self, parts: &[&[u8]]) -> [u8; N] {
        let mut context = self.0.clone();
        parts.iter().for_each(|part| context.update(part));
        *context.finalize().into_bytes().first_chunk().expect("SHA-256 has 32 bytes")
    }
}

pub(crate) struct CipherKey(ChaCha20Poly1305);

impl CipherKey {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self(ChaCha20Poly1305::new(secret.into()))
    }

    pub fn seal(&self, nonce: [u8; 12], header: &[u8], body: &mut [u8], tag: &mut [u8]) {
        let sealed = self.0.encrypt_inout_detached(&nonce.into(), header, body.into());
        tag.copy_from_slice(&sealed.expect("a datagram is far below the cipher's limit"));
    }

    pub fn open<'a>(&self, nonce: [u8; 12], header: &[u8], body: &'a mut [u8]) -> Option<&'a [u8]> {
        let (body, &mut tag) = body.split_last_chunk_mut::<16>()?;
        self.0.decrypt_inout_detached(&nonce.into(), header, body.into(), &tag.into()).ok()?;
        Some(body)
    }
}
