//! Generated code against the schema-driven codec, an oracle and pinned bytes.

mod agreement;
mod blending;
mod derives;
mod edges;
mod idempotence;
mod json;
mod lobby;
mod names;
mod oracle;
mod rust_types;
mod sessions;
mod state;

use sendtable::Codec;

fn encoded(message: &impl Codec) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes).unwrap();
    bytes
}
