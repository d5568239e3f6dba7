//! Clients' inputs as Bevy messages.

use bevy_ecs::prelude::*;
use sendtable::{Input, PeerId, PeerInput};

use crate::NetServer;

/// One of a client's inputs. Apply it in `FixedUpdate`: a client's prediction holds only if each
/// input takes effect in the tick in which it was polled.
#[derive(Clone, Debug, Message)]
#[non_exhaustive]
pub struct InputReceived<I: Input> {
    /// The client.
    pub peer: PeerId,
    /// The input, with its number.
    pub next: PeerInput<I>,
}

pub(super) fn poll<I: Input>(
    mut server: If<ResMut<NetServer<I::Protocol>>>,
    mut inputs: MessageWriter<InputReceived<I>>,
) {
    for peer in server.peers() {
        while let Some(next) = server.poll_input(peer) {
            inputs.write(InputReceived { peer, next });
        }
    }
}
