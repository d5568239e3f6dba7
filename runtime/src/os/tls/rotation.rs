//! Self-signed certificates, each announced one period before it is presented.
//!
//! ```text
//! days from its making   -2.5     0           4           8      10.5
//!                        valid    announced   presented   retired   expired
//! ```

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use ring::digest::{SHA256, digest};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;

use super::PROVIDER;

const PERIOD: Duration = Duration::from_hours(4 * 24);

/// How wrong a player's clock may be. Browsers take a hash only for a certificate that lasts at
/// most 14 days, and this makes 13.
const MARGIN: Duration = Duration::from_hours(60);

pub(super) struct Rotation {
    current: SelfSigned,
    next: SelfSigned,
    rotate_at: SystemTime,
}

struct SelfSigned {
    key: Arc<CertifiedKey>,
    hash: [u8; 32],
    made_at: SystemTime,
}

impl Rotation {
    pub fn new(now: SystemTime) -> io::Result<Self> {
        let (current, next) = (SelfSigned::new(now)?, SelfSigned::new(now)?);
        Ok(Self { current, next, rotate_at: now + PERIOD })
    }

    pub fn key(&mut self, now: SystemTime) -> Arc<CertifiedKey> {
        self.catch_up(now);
        Arc::clone(&self.current.key)
    }

    pub fn hashes(&mut self, now: SystemTime) -> [[u8; 32]; 2] {
        self.catch_up(now);
        [self.current.hash, self.next.hash]
    }

    pub fn rotate(&mut self, now: SystemTime) -> io::Result<()> {
        self.current = std::mem::replace(&mut self.next, SelfSigned::new(now)?);
        self.rotate_at = (now + PERIOD).min(self.current.made_at + PERIOD * 2);
        Ok(())
    }

    /// After a long quiet, or if the clock has been set back, both certificates are replaced.
    fn catch_up(&mut self, now: SystemTime) {
        while now >= self.rotate_at
            || now + MARGIN / 2 < self.next.made_at.max(self.current.made_at)
        {
            if let Err(error) = self.rotate(now) {
                return tracing::error!(%error, "could not make a certificate");
            }
        }
    }
}

impl SelfSigned {
    fn new(now: SystemTime) -> io::Result<Self> {
        let since_1970 = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // A browser that is given the hash does not look at the name.
        let mut params = CertificateParams::new(["localhost".into()]).map_err(io::Error::other)?;
        params.not_before = rcgen::date_time_ymd(1970, 1, 1) + since_1970 - MARGIN;
        params.not_after = params.not_before + (MARGIN + PERIOD) * 2;
        let pair = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(io::Error::other)?;
        let certificate = params.self_signed(&pair).map_err(io::Error::other)?.der().clone();
        let mut hash = [0; 32];
        hash.copy_from_slice(digest(&SHA256, &certificate).as_ref());
        let secret = PrivateKeyDer::Pkcs8(pair.serialize_der().into());
        let key = CertifiedKey::from_der(vec![certificate], secret, &PROVIDER);
        Ok(Self { key: Arc::new(key.map_err(io::Error::other)?), hash, made_at: now })
    }
}

#[cfg(test)]
mod tests {
    use rustls::RootCertStore;
    use rustls::client::WebPkiServerVerifier;
    use rustls::client::danger::ServerCertVerifier;
    use rustls::pki_types::UnixTime;

    use super::*;

    fn start() -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000)
    }

    fn is_valid(key: &CertifiedKey, at: SystemTime) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(key.cert[0].clone()).unwrap();
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), PROVIDER.clone());
        let at = UnixTime::since_unix_epoch(at.duration_since(SystemTime::UNIX_EPOCH).unwrap());
        let name = "localhost".try_into().unwrap();
        verifier.build().unwrap().verify_server_cert(&key.cert[0], &[], &name, &[], at).is_ok()
    }

    #[test]
    fn hashes_last_a_period_and_the_certificate_is_valid_however_seldom_it_is_asked_for() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut now, mut rotation) = (start(), Rotation::new(start()).unwrap());
        let mut given: Vec<(SystemTime, [[u8; 32]; 2])> = Vec::new();
        for step in 0..150 {
            now += Duration::from_hours(rng.u64(..[12, 100, 400][step / 50]));
            given.push((now, rotation.hashes(now)));
            given.retain(|&(at, _)| now < at + PERIOD);
            let key = rotation.key(now);
            let hash = digest(&SHA256, &key.cert[0]);
            assert!(given.iter().all(|(_, hashes)| hashes.iter().any(|it| it == hash.as_ref())));
            assert!(is_valid(&key, now - MARGIN) && is_valid(&key, now + MARGIN), "step {step}");
        }
    }

    #[test]
    fn a_certificate_lasts_less_than_14_days() {
        let key = Rotation::new(start()).unwrap().key(start());
        let too_early = start() - MARGIN - Duration::from_secs(1);
        assert!(!is_valid(&key, too_early));
        assert!(!is_valid(&key, too_early + Duration::from_hours(14 * 24)));
    }

    #[test]
    fn a_clock_that_is_set_back_gets_new_certificates() {
        let earlier = start() - Duration::from_hours(1000);
        assert!(is_valid(&Rotation::new(start()).unwrap().key(earlier), earlier));
    }
}
