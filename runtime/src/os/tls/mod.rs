//! TLS for `wss://` and WebTransport, through rustls on ring.

mod certificate;
#[cfg(feature = "webtransport")]
mod rotation;

use std::io;
use std::sync::{Arc, LazyLock};

pub use certificate::ServerCertificate;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore, ServerConfig};

const HAS_VERSIONS: &str = "ring has cipher suites for rustls's default versions";

/// Named here, because a game may link another provider too, and rustls then has no default.
#[allow(deprecated, reason = "the post-quantum provider needs aws-lc, a second library in C")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| Arc::new(rustls::crypto::ring::default_provider()));

/// A server's settings for one application protocol, such as `h3`.
pub(crate) fn server_config(certificate: &ServerCertificate, protocol: &[u8]) -> Arc<ServerConfig> {
    let mut config = ServerConfig::builder_with_provider(Arc::clone(&PROVIDER))
        .with_safe_default_protocol_versions()
        .expect(HAS_VERSIONS)
        .with_no_client_auth()
        .with_cert_resolver(certificate.resolver());
    config.alpn_protocols = vec![protocol.to_vec()];
    // Every handshake is a full one, so a replaced certificate takes effect at once.
    config.session_storage = Arc::new(rustls::server::NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Arc::new(config)
}

/// A client's settings, with Mozilla's list of authorities.
pub(super) fn public_client_config() -> Arc<ClientConfig> {
    client_config(RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() })
}

/// A client's settings, with only the authorities in `pem`.
pub(super) fn private_client_config(pem: &[u8]) -> io::Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    for certificate in read_certificates(pem)? {
        roots
            .add(certificate)
            .map_err(|error| invalid(format!("an authority's certificate is unusable: {error}")))?;
    }
    Ok(client_config(roots))
}

fn client_config(roots: RootCertStore) -> Arc<ClientConfig> {
    let config = ClientConfig::builder_with_provider(Arc::clone(&PROVIDER))
        .with_safe_default_protocol_versions()
        .expect(HAS_VERSIONS)
        .with_root_certificates(roots)
        .with_no_client_auth();
    Arc::new(config)
}

fn read_certificates(pem: &[u8]) -> io::Result<Vec<CertificateDer<'static>>> {
    let certificates = CertificateDer::pem_slice_iter(without_bom(pem))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| invalid(format!("the certificates are not valid PEM: {error}")))?;
    if certificates.is_empty() {
        return Err(invalid("found no certificate: expected PEM in UTF-8, with BEGIN CERTIFICATE"));
    }
    Ok(certificates)
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(pem)
}

fn invalid(text: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, text.into())
}
