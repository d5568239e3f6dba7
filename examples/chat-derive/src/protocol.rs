//! The messages, and the protocol that ties them together.

use sendtable::Wire;

sendtable::protocol! {
    pub protocol Chat;

    channel Talk { delivery = "ordered" }

    message Introduce { from = "client", channel = Talk }
    message Say { from = "client", channel = Talk }
    message Line { from = "server", channel = Talk }
}

/// A client gives its name.
#[derive(Wire)]
pub struct Introduce {
    #[sendtable(max = 31, clamp)]
    pub name: String,
}

/// A client says something to the room.
#[derive(Wire)]
pub struct Say {
    #[sendtable(max = 255, clamp)]
    pub text: String,
}

/// What someone said.
#[derive(Wire)]
pub struct Line {
    #[sendtable(max = 31)]
    pub name: String,
    #[sendtable(max = 255)]
    pub text: String,
}
