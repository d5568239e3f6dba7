//! The same bits from derives, with the fields spread over nested types.

use sendtable::Wire;

use crate::shapes;

sendtable::protocol! {
    pub protocol Shapes;
    channel Events { delivery = "ordered" }
    message Command { from = "client", channel = Events }
    message Player { from = "client", channel = Events }
    message Chat { from = "client", channel = Events }
    message List { from = "client", channel = Events }
}

#[derive(Debug, PartialEq, Wire)]
pub struct Command {
    tick: u32,
    steering: Steering,
    buttons: u16,
    #[sendtable(type = "u6")]
    weapon: Option<u8>,
}

#[derive(Debug, PartialEq, Wire)]
struct Steering {
    #[sendtable(type = "angle", bits = 16)]
    angles: [f32; 3],
    #[sendtable(min = -450, max = 450)]
    axes: [i16; 3],
}

#[derive(Debug, PartialEq, Wire)]
pub struct Player {
    #[sendtable(type = "u10")]
    id: u16,
    body: Body,
    status: Status,
    flags: Flags,
    stance: Stance,
}

#[derive(Debug, PartialEq, Wire)]
struct Body {
    #[sendtable(type = "vec3", min = -4096, max = 4095, step = 0.03125)]
    position: [f32; 3],
    #[sendtable(type = "vec3", min = -1024, max = 1023, step = 0.125)]
    velocity: [f32; 3],
    #[sendtable(type = "quat", bits = 10)]
    rotation: [f32; 4],
}

#[derive(Debug, PartialEq, Wire)]
struct Status {
    health: Points,
    armour: Points,
    #[sendtable(max = 999)]
    ammo: u16,
    #[sendtable(type = "u6")]
    weapon: u8,
    #[sendtable(max = 2)]
    team: u8,
    #[sendtable(type = "u9")]
    animation: u16,
    #[sendtable(min = -100, max = 1000)]
    score: i16,
}

#[derive(Debug, PartialEq, Wire)]
struct Points(#[sendtable(max = 200)] u8);

#[derive(Debug, PartialEq, Wire)]
struct Flags(bool, bool, bool, bool);

#[derive(Clone, Copy, Debug, PartialEq, Wire)]
enum Stance {
    Standing,
    Crouching,
    Prone,
    Jumping,
    Dead,
}

#[derive(Debug, PartialEq, Wire)]
pub struct Chat {
    origin: Origin,
    #[sendtable(max = 255)]
    text: String,
}

#[derive(Debug, PartialEq, Wire)]
struct Origin {
    #[sendtable(max = 31)]
    sender: String,
    #[sendtable(max = 15)]
    room: String,
}

#[derive(Debug, PartialEq, Wire)]
pub struct List {
    #[sendtable(list = 64)]
    players: Vec<Player>,
}

pub fn command(it: &shapes::Command) -> FromClient {
    let shapes::Command { tick, angles, axes, buttons, weapon } = *it;
    Command { tick, steering: Steering { angles, axes }, buttons, weapon }.into()
}

fn fields(it: &shapes::Player) -> Player {
    use Stance::{Crouching, Dead, Jumping, Prone, Standing};
    let shapes::Player {
        position, velocity, rotation, ammo, weapon, team, animation, score, ..
    } = *it;
    let (health, armour) = (Points(it.health), Points(it.armour));
    Player {
        id: it.id,
        body: Body { position, velocity, rotation },
        status: Status { health, armour, ammo, weapon, team, animation, score },
        flags: Flags(it.alive, it.grounded, it.firing, it.zoomed),
        stance: [Standing, Crouching, Prone, Jumping, Dead][it.stance as usize],
    }
}

pub fn player(it: &shapes::Player) -> FromClient {
    fields(it).into()
}

pub fn chat(it: &shapes::Chat) -> FromClient {
    let shapes::Chat { sender, room, text } = it.clone();
    Chat { origin: Origin { sender, room }, text }.into()
}

pub fn list(it: &shapes::List) -> FromClient {
    List { players: it.players.iter().map(fields).collect() }.into()
}
