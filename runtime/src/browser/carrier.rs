//! The carrier of a Rust game that is built with wasm-bindgen.

use std::{fmt, io};

use wasm_bindgen::prelude::{Closure, wasm_bindgen};

use super::{Link, LinkState, Links, WORKER_SCRIPT};
use crate::{Address, Carrier, CarrierKind, Endpoint, MAX_DATAGRAM_BYTES, StreamState, Time};

#[wasm_bindgen(module = "/src/browser/link.js")]
extern "C" {
    type Dialer;
    #[wasm_bindgen(constructor)]
    fn new() -> Dialer;
    #[wasm_bindgen(method, setter)]
    fn set_wake(this: &Dialer, wake: Option<&Closure<dyn FnMut()>>);
    #[wasm_bindgen(method, setter = workerScript)]
    fn set_worker_script(this: &Dialer, script: &str);
    #[wasm_bindgen(method, getter)]
    fn problem(this: &Dialer) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn carrier(this: &Dialer) -> Option<String>;
    #[wasm_bindgen(method)]
    fn open(this: &Dialer, url: &str) -> JsLink;

    #[wasm_bindgen(js_name = Link)]
    type JsLink;
    #[wasm_bindgen(method, getter)]
    fn state(this: &JsLink) -> u32;
    #[wasm_bindgen(method)]
    fn receive(this: &JsLink, buffer: &mut [u8]) -> i32;
    #[wasm_bindgen(method)]
    fn send(this: &JsLink, datagram: &[u8]);
    #[wasm_bindgen(method)]
    fn close(this: &JsLink);
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds() -> f64;
}

struct BoundLink(JsLink);

impl Link for BoundLink {
    type Dialer = Dialer;

    fn open(dialer: &Dialer, url: &str) -> Self {
        Self(dialer.open(url))
    }

    fn state(&self) -> LinkState {
        self.0.state().into()
    }

    fn receive(&mut self, buffer: &mut [u8; MAX_DATAGRAM_BYTES]) -> Option<usize> {
        self.0.receive(buffer).try_into().ok()
    }

    fn send(&mut self, datagram: &[u8]) {
        self.0.send(datagram);
    }
}

impl Drop for BoundLink {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// A client's carrier in a web page: WebTransport, or WebSocket if that gets no answer in a second.
///
/// It follows redirects that [name a URL](crate::Redirect::with_url). Outside wasm it compiles,
/// and panics when it is used.
///
/// ```no_run
/// # fn run<P: sendtable::Protocol>(client: &mut sendtable::Client<P>) -> std::io::Result<()> {
/// use sendtable::{Browser, Carrier};
///
/// let mut browser = Browser::new();
/// client.connect(browser.open("https://game.example.com/match/7"));
/// // In each frame:
/// browser.receive(client, Browser::now())?;
/// browser.send(client, Browser::now())?;
/// # Ok(())
/// # }
/// ```
pub struct Browser {
    links: Links<BoundLink>,
    wake: Option<Closure<dyn FnMut()>>,
}

impl Browser {
    /// A carrier with no link yet.
    pub fn new() -> Self {
        let dialer = Dialer::new();
        dialer.set_worker_script(WORKER_SCRIPT);
        Self { links: Links::new(dialer), wake: None }
    }

    /// The page's monotonic clock, to pass as `now`.
    pub fn now() -> Time {
        Time::from_nanos((milliseconds() * 1e6) as u64)
    }

    /// Starts dialling a join URL, or a `ws://` or `wss://` one. Pass the result to the client's
    /// `connect` or `resume`.
    pub fn open(&mut self, url: &str) -> Address {
        self.links.open(url)
    }

    /// Has the page's event loop call `wake` whenever [`receive`](Carrier::receive) has work.
    ///
    /// A hidden tab draws no frames. To keep its session, have `wake` receive, handle the client's
    /// events and send.
    pub fn on_arrival(&mut self, wake: impl FnMut() + 'static) {
        let wake = Closure::wrap(Box::new(wake) as Box<dyn FnMut()>);
        self.links.dialer.set_wake(Some(self.wake.insert(wake)));
    }

    /// What the newest link uses, once it has opened.
    pub fn carrier(&self) -> Option<CarrierKind> {
        let is_stream = self.links.dialer.carrier()? == "websocket";
        Some(if is_stream { CarrierKind::WebSocket } else { CarrierKind::WebTransport })
    }

    /// Why the newest link has not opened, or has closed, as a sentence. Show it beside
    /// [`CarrierClosed`](crate::DisconnectReason::CarrierClosed) and
    /// [`NoAnswer`](crate::DisconnectReason::NoAnswer).
    pub fn problem(&self) -> Option<String> {
        self.links.dialer.problem()
    }
}

impl Default for Browser {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.links.dialer.set_wake(None);
    }
}

impl Carrier for Browser {
    fn carries(&self, to: Address) -> bool {
        to.socket_addr().is_some()
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.links.receive(endpoint, now)
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        self.links.transmit(to, datagram, now)
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.links.flush(endpoint, now)
    }
}

impl fmt::Debug for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Browser").finish_non_exhaustive()
    }
}
