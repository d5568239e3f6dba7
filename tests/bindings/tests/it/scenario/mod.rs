//! The conformance scenario in Rust. `native/`, `csharp/` and `typescript/` have it in the others.
//!
//! 1. The server admits a client by its credential, into the level `dunes`.
//! 2. It spawns the client's `Unit` with a view, a `Beacon` inside that view and one outside.
//! 3. Each side sends its own `Everything`, which the other compares with its own, and calls `Add`.
//! 4. The server sends a transfer.
//! 5. The client walks ten steps, which it predicts at once and is displayed without a step back.
//!    The server rewinds the beacons at the last.
//! 6. The client says `Done`, sees its unit despawn, and leaves. The server plays its demo back.

pub mod current {
    sendtable::include_protocol!("conformance");
    include!("client.rs");
}

pub mod behind {
    sendtable::include_protocol!("behind");
    include!("client.rs");
}

pub mod released {
    include!("../../../released/conformance.rs");
    include!("client.rs");
}

pub mod server;

/// Ticks, after which a side gives up.
const PATIENCE: u32 = 60 * 60;
