//! The certificate that a server presents.

use std::sync::{Arc, Mutex};
#[cfg(feature = "webtransport")]
use std::time::SystemTime;
use std::{fmt, io};

use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::{self, PemObject};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

#[cfg(feature = "webtransport")]
use super::rotation::Rotation;
use super::{PROVIDER, invalid, read_certificates, without_bom};
use crate::sync::lock;

/// A handle on the certificate that a server presents for `wss://` or WebTransport.
///
/// Clones are cheap and share one certificate, so any thread can read or replace it while the
/// carriers run. Connections that are open stay open.
///
/// ```no_run
/// use std::fs::read;
/// use sendtable::{ServerCertificate, Tcp};
///
/// let certificate = ServerCertificate::from_pem(read("fullchain.pem")?, read("privkey.pem")?)?;
/// let tcp = Tcp::listen("[::]:443")?.with_tls(&certificate);
/// // After each renewal:
/// certificate.replace(read("fullchain.pem")?, read("privkey.pem")?)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct ServerCertificate(Arc<Resolver>);

struct Resolver(Mutex<Source>);

enum Source {
    Authority(Arc<CertifiedKey>),
    #[cfg(feature = "webtransport")]
    SelfSigned(Rotation),
}

impl ServerCertificate {
    /// An authority's certificate. `chain` starts with the server's own. `key` is unencrypted, in
    /// PKCS #8, PKCS #1 or SEC 1. One file that holds both can be given twice.
    pub fn from_pem(chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> io::Result<Self> {
        Ok(Self::new(read_pem(chain.as_ref(), key.as_ref())?))
    }

    /// Presents this authority's certificate from now on. On an error the old one stays.
    pub fn replace(&self, chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> io::Result<()> {
        let source = read_pem(chain.as_ref(), key.as_ref())?;
        *lock(&self.0.0) = source;
        Ok(())
    }

    /// The SHA-256 hashes for a browser's `serverCertificateHashes`: of the self-signed certificate
    /// in use, and of the next. They work for at least four days. An authority's has none.
    #[cfg(feature = "webtransport")]
    pub fn hashes(&self) -> Vec<[u8; 32]> {
        match &mut *lock(&self.0.0) {
            Source::Authority(_) => Vec::new(),
            Source::SelfSigned(rotation) => rotation.hashes(SystemTime::now()).to_vec(),
        }
    }

    /// Moves on to the next self-signed certificate, as happens by itself every four days. Hashes
    /// outlast one rotation, and not two. This does nothing to an authority's certificate.
    #[cfg(feature = "webtransport")]
    pub fn rotate(&self) -> io::Result<()> {
        match &mut *lock(&self.0.0) {
            Source::Authority(_) => Ok(()),
            Source::SelfSigned(rotation) => rotation.rotate(SystemTime::now()),
        }
    }

    #[cfg(feature = "webtransport")]
    pub(crate) fn self_signed() -> io::Result<Self> {
        Ok(Self::new(Source::SelfSigned(Rotation::new(SystemTime::now())?)))
    }

    pub(super) fn resolver(&self) -> Arc<dyn ResolvesServerCert> {
        Arc::<Resolver>::clone(&self.0)
    }

    fn new(source: Source) -> Self {
        Self(Arc::new(Resolver(Mutex::new(source))))
    }
}

fn read_pem(chain: &[u8], key: &[u8]) -> io::Result<Source> {
    let chain = read_certificates(chain)?;
    // The reader's own errors quote lines of their input, which here is a secret.
    let key = PrivateKeyDer::from_pem_slice(without_bom(key)).map_err(|error| match error {
        pem::Error::NoItemsFound => {
            invalid("found no private key: expected unencrypted PEM in UTF-8")
        }
        _ => invalid("the private key is not valid PEM, or is encrypted"),
    })?;
    match CertifiedKey::from_der(chain, key, &PROVIDER) {
        Ok(key) => Ok(Source::Authority(Arc::new(key))),
        Err(rustls::Error::InconsistentKeys(_)) => {
            Err(invalid("the private key does not belong to the first certificate of the chain"))
        }
        Err(error) => Err(invalid(format!("the certificate or its key is unusable: {error}"))),
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(match &mut *lock(&self.0) {
            Source::Authority(key) => Arc::clone(key),
            #[cfg(feature = "webtransport")]
            Source::SelfSigned(rotation) => rotation.key(SystemTime::now()),
        })
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").finish_non_exhaustive()
    }
}

impl fmt::Debug for ServerCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerCertificate").finish_non_exhaustive()
    }
}
