//! The input that a client sends in each fixed step.

use bevy_ecs::prelude::*;
use sendtable::Input;

use crate::NetClient;
use crate::error::{Errors, NetError};

/// What the client sends at the end of each fixed step, until the game changes it.
///
/// A frame can have no step or several. So set a press that must count once when it happens, and
/// clear it after [`SendInput`](crate::ClientSystems::SendInput).
#[derive(Clone, Debug, Resource)]
pub struct CurrentInput<I: Input>(pub I);

pub(super) fn send<I: Input>(
    mut client: If<ResMut<NetClient<I::Protocol>>>,
    input: Res<CurrentInput<I>>,
    mut errors: Errors,
) {
    if client.frame().is_some() && client.is_connected() {
        let CurrentInput(input) = &*input;
        errors.check(client.send_input(input), NetError::Input);
    }
}
