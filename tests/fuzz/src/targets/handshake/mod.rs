//! The handshake from either end, with and without encryption, and the framing of streams.

mod dialling;
mod listening;
mod meddling;
mod streams;

use sendtable::{Encryption, StreamState};
use snow::resolvers::{DefaultResolver, FallbackResolver, RingResolver};

use crate::{Target, input};

pub const TARGET: Target = Target { name: "handshake", run, seeds, max_bytes: 32 << 20 };

const LISTENING: u8 = 0;
const DIALLING: u8 = 1;
const MEDDLING: u8 = 2;
const STREAMS: u8 = 3;

const ENCRYPTED: u8 = 1;

const NONCE: std::ops::Range<usize> = 6..22;
/// Where a hello says how many fingerprints it has.
const COUNT_AT: usize = 31;

fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return };
    match first.operation % (STREAMS + 1) {
        LISTENING => _ = listening::run(first.argument, steps),
        DIALLING => _ = dialling::run(first.argument, steps),
        MEDDLING => _ = meddling::run(first.argument, steps),
        _ => _ = streams::run(first.argument, steps),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    [listening::seeds(), dialling::seeds(), meddling::seeds(), streams::seeds()].concat()
}

fn encryption(flags: u8) -> Encryption {
    if flags & ENCRYPTED == 0 { Encryption::Off } else { Encryption::On }
}

fn stream_state(argument: u8) -> StreamState {
    [StreamState::Closed, StreamState::Ready, StreamState::Blocked][usize::from(argument >> 3) % 3]
}

/// Its keys are fixed, so that an input repeats exactly.
fn noise(prologue: &[u8]) -> snow::Builder<'_> {
    let resolver = FallbackResolver::new(Box::new(RingResolver), Box::new(DefaultResolver));
    let pattern = "Noise_NX_25519_ChaChaPoly_SHA256".parse().unwrap();
    let builder = snow::Builder::with_resolver(pattern, Box::new(resolver));
    builder.fixed_ephemeral_key_for_testing_only(&[3; 32]).prologue(prologue).unwrap()
}

/// A real hello's prologue, and what follows it.
fn split_hello(hello: &[u8]) -> (&[u8], &[u8]) {
    hello.split_at(COUNT_AT + 1 + 8 * usize::from(hello[COUNT_AT]))
}
