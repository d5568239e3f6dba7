//! Tests of everything around an established session, on the public API.

mod admission;
mod attacks;
mod closing;
mod conformance;
mod discovery;
mod golden;
mod handshake;
mod loopback;
mod moving;
mod outside;
mod packet_formats;
mod queries;
mod sending;
mod service;
mod shedding;
mod simulated;
mod streams;
mod udp;
