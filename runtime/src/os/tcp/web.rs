//! The part of [`Tcp`] that is about WebSocket: its settings, and dialling a URL.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tungstenite::http::Uri;

use super::framing::Framing;
#[cfg(feature = "wss")]
use super::secure::SecureWebSocket;
use super::site::Site;
use super::websocket::WebSocket;
use super::{Tcp, url};
use crate::os::bind;
use crate::os::origins::Origins;
#[cfg(feature = "wss")]
use crate::os::{ServerCertificate, tls};
use crate::{Address, Client, Endpoint, Protocol};

impl Tcp {
    /// Like [`connect`](Self::connect), over WebSocket to `ws://host:port/path`, or with the `wss`
    /// feature to `wss://host:port/path`.
    pub fn connect_websocket<P: Protocol>(url: &str, client: &mut Client<P>) -> io::Result<Self> {
        let (url, host) = url::parse(url)?;
        client.connect_any(bind::resolve(host)?.into_iter().map(Address::websocket));
        Ok(Self { url: Some(url), ..Self::dialer() })
    }

    /// Has a listener take WebSocket upgrades too, on the same port and for any path.
    #[must_use]
    pub fn with_websockets(self) -> Self {
        self.with_site(|_| {})
    }

    /// Has a listener take WebSockets, but from no web page outside these origins, such as
    /// `https://game.example.com`. A client that sends no `Origin` is not a page, and is let in.
    pub fn allow_origins(
        self,
        origins: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<Self> {
        let origins = Origins::only(origins)?;
        Ok(self.with_site(|site| site.origins = origins))
    }

    /// Has a listener take `wss://` too, on the same port as `ws://` and plain TCP.
    #[cfg(feature = "wss")]
    #[must_use]
    pub fn with_tls(self, certificate: &ServerCertificate) -> Self {
        self.with_site(|site| site.tls = Some(tls::server_config(certificate, b"http/1.1")))
    }

    /// Has a client trust the authorities in this PEM text for `wss://`, in place of Mozilla's list.
    #[cfg(feature = "wss")]
    pub fn trusting(self, authorities: impl AsRef<[u8]>) -> io::Result<Self> {
        Ok(Self { tls: Some(tls::private_client_config(authorities.as_ref())?), ..self })
    }

    /// Has a listener take WebSockets, and answer any other `GET` with the join document, which
    /// tells a browser the port and the certificate hashes of `webtransport`.
    #[cfg(feature = "webtransport")]
    #[must_use]
    pub fn advertising(self, webtransport: &crate::WebTransport) -> Self {
        self.with_site(|site| site.webtransport = Some(webtransport.advertisement()))
    }

    fn with_site(mut self, change: impl FnOnce(&mut Site)) -> Self {
        change(Arc::make_mut(self.site.get_or_insert_default()));
        self
    }

    pub(super) fn dialled_websocket(
        &mut self,
        to: SocketAddr,
        endpoint: &dyn Endpoint,
    ) -> io::Result<Framing> {
        let url = match redirected_url(to, endpoint).or_else(|| self.url.clone()) {
            Some(url) => url,
            None => url::parse(&format!("ws://{to}/"))?.0,
        };
        #[cfg(feature = "wss")]
        if let Some(name) = url::tls_name(&url)? {
            let config = self.tls.get_or_insert_with(tls::public_client_config);
            let tls = rustls::ClientConnection::new(Arc::clone(config), name);
            let secure = SecureWebSocket::new(tls.map_err(io::Error::other)?, WebSocket::dial(url));
            return Ok(Framing::Secure(Box::new(secure)));
        }
        Ok(Framing::WebSocket(Box::new(WebSocket::dial(url))))
    }
}

/// A redirect's WebSocket URL. One with another port is a proxy's, and says nothing about `to`.
fn redirected_url(to: SocketAddr, endpoint: &dyn Endpoint) -> Option<Uri> {
    let (url, (_, port)) = url::parse(&endpoint.redirect_url()?).ok()?;
    (port == to.port()).then_some(url)
}
