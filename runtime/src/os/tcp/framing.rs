//! Datagrams in a stream of bytes, with no IO.
//!
//! ```text
//! TCP        length u16, little-endian, from 1 to 1,472; then the datagram
//! WebSocket  one binary message for each datagram
//! ```

use std::io::Read;
#[cfg(feature = "websocket")]
use std::sync::Arc;

use super::buffers::{StreamBuffers, StreamFault};
#[cfg(feature = "wss")]
use super::secure::SecureWebSocket;
#[cfg(feature = "websocket")]
use super::site::Site;
#[cfg(feature = "websocket")]
use super::websocket::WebSocket;
use crate::{CarrierKind, MAX_DATAGRAM_BYTES};

pub(crate) enum Framing {
    LengthPrefixed,
    /// Any of the others, as the first bytes will tell.
    #[cfg(feature = "websocket")]
    Undecided(Arc<Site>),
    #[cfg(feature = "websocket")]
    WebSocket(Box<WebSocket>),
    #[cfg(feature = "wss")]
    Secure(Box<SecureWebSocket>),
}

impl Framing {
    pub fn carrier(&self) -> CarrierKind {
        match self {
            #[cfg(feature = "websocket")]
            Self::WebSocket(_) => CarrierKind::WebSocket,
            #[cfg(feature = "wss")]
            Self::Secure(_) => CarrierKind::WebSocket,
            _ => CarrierKind::Tcp,
        }
    }

    /// Moves the next whole datagram to `out`, and returns its length.
    pub fn read(
        &mut self,
        buffers: &mut StreamBuffers,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Result<Option<usize>, StreamFault> {
        match self {
            Self::LengthPrefixed => read_prefixed(buffers, out),
            #[cfg(feature = "websocket")]
            Self::Undecided(site) => {
                let Some(framing) = Self::decide(site, buffers.incoming.make_contiguous())? else {
                    return Ok(None);
                };
                *self = framing;
                self.read(buffers, out)
            }
            #[cfg(feature = "websocket")]
            Self::WebSocket(web) => web.read(buffers, out),
            #[cfg(feature = "wss")]
            Self::Secure(web) => web.read(buffers, out),
        }
    }

    /// `GE` is no valid length. TLS starts with one, but no packet starts with its third byte.
    #[cfg(feature = "websocket")]
    fn decide(site: &Arc<Site>, head: &[u8]) -> Result<Option<Self>, StreamFault> {
        let web = || WebSocket::accept(Arc::clone(site));
        Ok(match head {
            [] | [_] | [0x16, 3] => None,
            [b'G', b'E', ..] => Some(Self::WebSocket(Box::new(web()))),
            #[cfg(feature = "wss")]
            [0x16, 3, 0..=4, ..] => {
                let tls = site.tls.clone().and_then(|it| rustls::ServerConnection::new(it).ok());
                let secure = SecureWebSocket::new(tls.ok_or(StreamFault::Tls)?, web());
                Some(Self::Secure(Box::new(secure)))
            }
            _ => Some(Self::LengthPrefixed),
        })
    }

    pub fn write(
        &mut self,
        buffers: &mut StreamBuffers,
        datagram: &[u8],
    ) -> Result<(), StreamFault> {
        match self {
            #[cfg(feature = "websocket")]
            Self::WebSocket(web) => web.write(buffers, datagram),
            #[cfg(feature = "wss")]
            Self::Secure(web) => web.write(buffers, datagram),
            _ => {
                buffers.outgoing.extend((datagram.len() as u16).to_le_bytes());
                buffers.outgoing.extend(datagram);
                Ok(())
            }
        }
    }

    /// Writes what the framing says before the stream closes.
    pub fn close(&mut self, buffers: &mut StreamBuffers) {
        match self {
            #[cfg(feature = "websocket")]
            Self::WebSocket(web) => web.close(buffers),
            #[cfg(feature = "wss")]
            Self::Secure(web) => web.close(buffers),
            _ => _ = buffers,
        }
    }
}

fn read_prefixed(
    buffers: &mut StreamBuffers,
    out: &mut [u8; MAX_DATAGRAM_BYTES],
) -> Result<Option<usize>, StreamFault> {
    let Some((&low, &high)) = buffers.incoming.front().zip(buffers.incoming.get(1)) else {
        return Ok(None);
    };
    let len = usize::from(u16::from_le_bytes([low, high]));
    let out = out.get_mut(..len).filter(|_| len > 0).ok_or(StreamFault::Malformed)?;
    if buffers.incoming.len() < 2 + len {
        return Ok(None);
    }
    buffers.incoming.drain(..2);
    buffers.incoming.read_exact(out).map_err(|_| StreamFault::Malformed)?;
    Ok(Some(len))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One end of a stream, and the datagrams that it has read.
    struct End(Framing, StreamBuffers, Vec<Vec<u8>>);

    impl End {
        fn take(&mut self, bytes: impl IntoIterator<Item = u8>) -> Result<(), StreamFault> {
            self.1.incoming.extend(bytes);
            let mut out = [0; MAX_DATAGRAM_BYTES];
            while let Some(len) = self.0.read(&mut self.1, &mut out)? {
                self.2.push(out[..len].to_vec());
            }
            Ok(())
        }
    }

    fn pairs() -> Vec<[End; 2]> {
        let pairs = [
            [Framing::LengthPrefixed, Framing::LengthPrefixed],
            #[cfg(feature = "websocket")]
            [Framing::LengthPrefixed, Framing::Undecided(Arc::default())],
            #[cfg(feature = "websocket")]
            [
                Framing::WebSocket(Box::new(WebSocket::dial("ws://a/b".parse().unwrap()))),
                Framing::Undecided(Arc::default()),
            ],
        ];
        let end = |framing| End(framing, StreamBuffers::default(), Vec::new());
        pairs.into_iter().map(|pair| pair.map(end)).collect()
    }

    fn exchange(ends: &mut [End; 2], rng: &mut fastrand::Rng, most: usize) {
        while ends.iter().any(|end| !end.1.outgoing.is_empty()) {
            let [from, to] = if rng.bool() { [0, 1] } else { [1, 0] };
            let [from, to] = ends.get_disjoint_mut([from, to]).unwrap();
            let count = rng.usize(1..=most).min(from.1.outgoing.len());
            to.take(from.1.outgoing.drain(..count)).unwrap();
        }
    }

    #[test]
    fn datagrams_survive_any_splitting_and_joining() {
        let mut rng = fastrand::Rng::with_seed(1);
        for most in [1, 3, 200, 10_000] {
            for mut ends in pairs() {
                let sizes = [256, 1, 125, 126, MAX_DATAGRAM_BYTES, 2];
                let datagrams = sizes.map(|len| (0..len).map(|_| rng.u8(..)).collect::<Vec<_>>());
                for (index, datagram) in datagrams.iter().enumerate() {
                    let End(framing, buffers, _) = &mut ends[0];
                    framing.write(buffers, datagram).unwrap();
                    if index == 0 {
                        exchange(&mut ends, &mut rng, most);
                    }
                    let End(framing, buffers, _) = &mut ends[1];
                    framing.write(buffers, datagram).unwrap();
                }
                exchange(&mut ends, &mut rng, most);
                assert!(ends.iter().all(|end| end.2 == datagrams));
            }
        }
    }

    #[test]
    fn a_length_out_of_range_is_refused_before_its_bytes_come() {
        for len in [0, MAX_DATAGRAM_BYTES as u16 + 1, u16::MAX] {
            let mut end = End(Framing::LengthPrefixed, StreamBuffers::default(), Vec::new());
            assert_eq!(end.take(len.to_le_bytes()), Err(StreamFault::Malformed));
        }
    }

    #[test]
    fn noise_never_panics_or_piles_up() {
        let mut rng = fastrand::Rng::with_seed(2);
        for round in 0..300 {
            for mut ends in pairs() {
                if round % 2 == 0 {
                    let End(framing, buffers, _) = &mut ends[0];
                    framing.write(buffers, &[1]).unwrap();
                    exchange(&mut ends, &mut rng, 1000);
                }
                let end = &mut ends[round / 2 % 2];
                let mut outcome =
                    end.take(if round % 3 == 0 { &b"GET "[..] } else { b"" }.to_vec());
                while outcome.is_ok() {
                    outcome = end.take((0..500).map(|_| rng.u8(..)));
                    assert!(end.1.incoming.len() < 10_000);
                }
            }
        }
    }
}
