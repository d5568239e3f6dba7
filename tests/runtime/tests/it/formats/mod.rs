//! One match for each release's formats, committed as its packets and as a demo.
//!
//! A release may choose to send and record them differently, but must read these as it reads its own.

mod convoy;
mod frozen;
mod link;
mod showcase;
