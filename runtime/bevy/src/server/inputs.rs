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
    /// The command.
    pub input: I,
    /// Its [number](PeerInput::number), for [`spawn_for`](sendtable::Server::spawn_for).
    pub number: u64,
    /// How many inputs just before it were [missed](PeerInput::missed).
    pub missed: u64,
    /// The client's [display time](PeerInput::display_time) when it made this one.
    pub display_time: f64,
}

pub(super) fn poll<I: Input>(
    mut server: If<ResMut<NetServer<I::Protocol>>>,
    mut inputs: MessageWriter<InputReceived<I>>,
) {
    for peer in server.peers() {
        while let Some(next) = server.poll_input(peer) {
            let PeerInput { input, number, missed, display_time, .. } = next;
            inputs.write(InputReceived { peer, input, number, missed, display_time });
        }
    }
}
