//! Tests of everything around an established session, on the public API.

mod admission;
mod attacks;
mod closing;
mod conformance;
mod discovery;
mod golden;
mod golden2;
mod handshake;
mod loopback;
mod moving;
mod outside;
mod packet_formats;
mod queries;
mod restarts;
mod resuming;
mod round_trips;
mod sending;
mod service;
mod shedding;
mod short_headers;
mod simulated;
mod streams;
mod udp;
mod web;
