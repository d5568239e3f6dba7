//! What a listener answers over HTTP.

#[cfg(feature = "wss")]
use std::sync::Arc;

use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server::Request;
use tungstenite::http::header::ORIGIN;

#[cfg(feature = "webtransport")]
use crate::ServerCertificate;
use crate::os::origins::Origins;

/// A listener's settings for streams that start with HTTP or TLS.
#[derive(Clone, Default)]
pub(crate) struct Site {
    pub origins: Origins,
    #[cfg(feature = "wss")]
    pub tls: Option<Arc<rustls::ServerConfig>>,
    /// The port and the certificate of the WebTransport carrier that it advertises.
    #[cfg(feature = "webtransport")]
    pub webtransport: Option<(u16, ServerCertificate)>,
}

pub(super) enum Route {
    /// To tungstenite, which also names what is wrong with a bad request.
    Upgrade,
    Forbidden,
    /// A whole response, after which the stream closes.
    #[cfg(feature = "webtransport")]
    Document(String),
}

impl Site {
    pub(super) fn route(&self, head: &[u8]) -> Route {
        let Ok(Some((_, request))) = Request::try_parse(head) else { return Route::Upgrade };
        let mut origins = request.headers().get_all(ORIGIN).iter();
        if !origins.all(|origin| self.origins.allows(origin.as_bytes())) {
            return Route::Forbidden;
        }
        #[cfg(feature = "webtransport")]
        if let Some(response) = self.join_document(&request) {
            return Route::Document(response);
        }
        Route::Upgrade
    }

    #[cfg(feature = "webtransport")]
    fn join_document(&self, request: &Request) -> Option<String> {
        let (port, certificate) = self.webtransport.as_ref()?;
        let upgrade = request.headers().get(tungstenite::http::header::UPGRADE);
        if upgrade.is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket")) {
            return None;
        }
        let hashes: Vec<_> = certificate
            .hashes()
            .iter()
            .map(|it| format!("\"{}\"", sendtable_schema::hex(it)))
            .collect();
        let hashes = hashes.join(",");
        let body =
            format!(r#"{{"webtransport":{{"port":{port},"certificate_hashes":[{hashes}]}}}}"#);
        // An origin that gets here equals one on the list, so it is safe to repeat.
        let origin = request.headers().get(ORIGIN).and_then(|origin| origin.to_str().ok());
        let reader = if self.origins.allows_all() { Some("*") } else { origin };
        let cors = reader.map(|reader| format!("Access-Control-Allow-Origin: {reader}\r\n"));
        Some(format!(
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\
             Cache-Control: no-store\r\n{}Connection: close\r\n\r\n{body}",
            body.len(),
            cors.unwrap_or_default(),
        ))
    }
}
