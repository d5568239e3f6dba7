//! Datagrams in a stream of bytes, with no IO.
//!
//! ```text
//! TCP        length u16, little-endian, from 1 to 1,472; then the datagram
//! WebSocket  one binary message for each datagram
//! ```

use std::io::Read;

use super::buffers::{StreamBuffers, StreamFault};
#[cfg(feature = "websocket")]
use super::websocket::WebSocket;
use crate::{CarrierKind, MAX_DATAGRAM_BYTES};

pub(crate) enum Framing {
    LengthPrefixed,
    /// LengthPrefixed or a WebSocket, as the first two bytes will tell: `GE` is no valid length.
    #[cfg(feature = "websocket")]
    Undecided,
    #[cfg(feature = "websocket")]
    WebSocket(Box<WebSocket>),
}

impl Framing {
    pub fn carrier(&self) -> CarrierKind {
        #[cfg(feature = "websocket")]
        if let Self::WebSocket(_) = self {
            return CarrierKind::WebSocket;
        }
        CarrierKind::Tcp
    }

    /// Moves the next whole datagram to `out`, and returns its length.
    pub fn read(
        &mut self,
        buffers: &mut StreamBuffers,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Result<Option<usize>, StreamFault> {
        let head = buffers.incoming.front().copied().zip(buffers.incoming.get(1).copied());
        match (&mut *self, head) {
            #[cfg(feature = "websocket")]
            (Self::WebSocket(web), _) => web.read(buffers, out),
            (_, None) => Ok(None),
            #[cfg(feature = "websocket")]
            (Self::Undecided, Some(head)) => {
                let is_web = head == (b'G', b'E');
                *self = if is_web {
                    Self::WebSocket(Box::new(WebSocket::accept()))
                } else {
                    Self::LengthPrefixed
                };
                self.read(buffers, out)
            }
            (Self::LengthPrefixed, Some(head)) => {
                let len = usize::from(u16::from_le_bytes(head.into()));
                let out = out.get_mut(..len).filter(|_| len > 0).ok_or(StreamFault::Malformed)?;
                if buffers.incoming.len() < 2 + len {
                    return Ok(None);
                }
                buffers.incoming.drain(..2);
                buffers.incoming.read_exact(out).map_err(|_| StreamFault::Malformed)?;
                Ok(Some(len))
            }
        }
    }

    pub fn write(
        &mut self,
        buffers: &mut StreamBuffers,
        datagram: &[u8],
    ) -> Result<(), StreamFault> {
        #[cfg(feature = "websocket")]
        if let Self::WebSocket(web) = self {
            return web.write(buffers, datagram);
        }
        buffers.outgoing.extend((datagram.len() as u16).to_le_bytes());
        buffers.outgoing.extend(datagram);
        Ok(())
    }

    /// Writes what the framing says before the stream closes.
    pub fn close(&mut self, buffers: &mut StreamBuffers) {
        #[cfg(feature = "websocket")]
        if let Self::WebSocket(web) = self {
            web.close(buffers);
        }
        let _ = buffers;
    }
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
            [Framing::LengthPrefixed, Framing::Undecided],
            #[cfg(feature = "websocket")]
            [
                Framing::WebSocket(Box::new(WebSocket::dial("ws://a/b".parse().unwrap()))),
                Framing::Undecided,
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
