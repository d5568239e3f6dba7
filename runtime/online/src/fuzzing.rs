//! For the targets in `tests/fuzz`: the parts that the public API reaches only through a socket or
//! a thread. None of this is stable.

pub use crate::common::probe::{Kind, Probe};
pub use crate::common::wire;
pub use crate::join::{Relay, RelayState};
pub use crate::master::fuzzing::{Master, load_secrets};

/// Reads one line of the sidecar's watch.
pub fn read_game_server(line: &[u8]) -> Result<crate::agones::GameServer, crate::agones::Error> {
    crate::agones::GameServer::from_update(line)
}
