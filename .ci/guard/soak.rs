//! The soak of tests/soak, with clients that are built on a released runtime.
//!
//! The guard puts `session.rs` and the release's generated code beside this file.

use released as runtime;
use test_soak as soak;

mod session;

#[allow(dead_code)]
mod protocol {
    include!("v1.rs");
}

fn health_and_rest(ship: &protocol::Ship) -> (u16, Option<u64>) {
    (ship.health, None)
}

fn main() {
    soak::run(|role| {
        let role = soak::witness::Role { is_released: true, ..role };
        session::Session::boxed(role, runtime::ClientConfig::default(), ())
    });
}
