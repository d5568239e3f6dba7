//! A match that uses all of packet format 1 and demo format 1.

mod demo;
mod guest;
mod host;
mod packets;
mod script;
mod witness;
