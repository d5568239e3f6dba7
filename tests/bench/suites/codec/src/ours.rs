//! sendtable from a schema file: with no lock, with one, and talking to the version in it.

use std::sync::Arc;

use sendtable::{Codec, DecodeError, Protocol};
use sendtable_schema::{Side, Translation};

use crate::harness::Subject;

#[derive(Default)]
pub struct Ours(Vec<u8>);

impl<T: Codec> Subject<T> for Ours {
    type Error = DecodeError;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.0.clear();
        value.encode(&mut self.0).expect("the values are in range");
        &self.0
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        T::decode(bytes)
    }
}

/// Does to each message what an endpoint does for a peer of version 1.
pub struct Translated {
    translation: Arc<Translation>,
    today: Ours,
    buffer: Vec<u8>,
}

impl Translated {
    pub fn new<P: Protocol>() -> Self {
        let versions = P::versions().expect("the build checked the lock");
        let translation = versions.served()[1].translation.clone().expect("version 1 differs");
        Self { translation, today: Ours::default(), buffer: Vec::new() }
    }
}

impl<T: Codec> Subject<T> for Translated {
    type Error = DecodeError;

    fn encode(&mut self, value: &T) -> &[u8] {
        self.buffer.clear();
        let bytes = self.today.encode(value);
        self.translation.down.message(Side::Client, bytes, &mut self.buffer).expect("it clamps");
        &self.buffer
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error> {
        self.buffer.clear();
        self.translation.up.message(Side::Client, bytes, &mut self.buffer).expect("it is valid");
        self.today.decode(&self.buffer)
    }
}

macro_rules! generated {
    ($module:ident, $stem:literal $(, $more:ident)?) => {
        pub mod $module {
            use crate::shapes;

            sendtable::include_protocol!($stem);

            fn fields(it: &shapes::Player) -> Player {
                use Stance::{Crouching, Dead, Jumping, Prone, Standing};
                Player {
                    id: it.id,
                    position: it.position,
                    velocity: it.velocity,
                    rotation: it.rotation,
                    health: it.health,
                    armour: it.armour,
                    ammo: it.ammo,
                    weapon: it.weapon,
                    team: it.team,
                    animation: it.animation,
                    score: it.score,
                    alive: it.alive,
                    grounded: it.grounded,
                    firing: it.firing,
                    zoomed: it.zoomed,
                    stance: [Standing, Crouching, Prone, Jumping, Dead][it.stance as usize],
                }
            }

            pub fn player(it: &shapes::Player) -> FromClient {
                fields(it).into()
            }

            $($more!();)?
        }
    };
}

macro_rules! other_shapes {
    () => {
        pub fn command(it: &shapes::Command) -> FromClient {
            let shapes::Command { tick, angles, axes, buttons, weapon } = *it;
            Command { tick, angles, axes, buttons, weapon }.into()
        }

        pub fn chat(it: &shapes::Chat) -> FromClient {
            let shapes::Chat { sender, room, text } = it.clone();
            Chat { sender, room, text }.into()
        }

        pub fn list(it: &shapes::List) -> FromClient {
            List { players: it.players.iter().map(fields).collect() }.into()
        }
    };
}

generated!(plain, "plain", other_shapes);
generated!(locked, "locked", other_shapes);
generated!(converted, "converted");
