//! One match that uses all of format 1, committed as its packets and as its client's demo.
//!
//! A release may choose to send and record it differently, but must read these as it reads its own.

mod demo;
mod frozen;
mod guest;
mod host;
mod packets;
mod script;
mod session;
mod witness;
