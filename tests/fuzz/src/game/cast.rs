//! A protocol's generated types behind one interface, with valid values of each.

use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;
use sendtable::__private::{decode_data, decode_fields};
use sendtable::{
    Client, Codec, Entity, EntityChange, EntityEvent, EntityId, Input, PeerId, Protocol, Server,
    Table, TableEvent,
};
use sendtable_schema::{Schema, Side};

use crate::protocols::{skirmish, v1, v3, wide};
use crate::values;

const STATES: usize = 48;
const CALL_TIMEOUT: Duration = Duration::from_millis(200);

pub static WIDE: LazyLock<Cast<wide::Wide>> = LazyLock::new(|| {
    let cast = Cast::new().kind::<wide::Player>().kind::<wide::Clock>().kind::<wide::Satellite>();
    let cast = cast.kind::<wide::Poster>().table::<wide::Assets>().table::<wide::Settings>();
    Cast {
        call_server: |client| _ = client.call(&wide::Buy { item: 1 }, CALL_TIMEOUT),
        call_client: |server, peer| _ = server.call(peer, &wide::Vote { topic: 1 }, CALL_TIMEOUT),
        ..cast.input::<wide::Command, wide::Player>()
    }
});
pub static SKIRMISH: LazyLock<Cast<skirmish::Skirmish>> = LazyLock::new(|| {
    let cast = Cast::new().kind::<skirmish::Player>().kind::<skirmish::Door>();
    cast.table::<skirmish::Assets>().table::<skirmish::Names>()
});
pub static V1: LazyLock<Cast<v1::Raid>> = LazyLock::new(|| {
    let cast = Cast::new().kind::<v1::Player>().kind::<v1::Decal>();
    cast.table::<v1::Sounds>().table::<v1::Hints>().input::<v1::Command, v1::Player>()
});
pub static V3: LazyLock<Cast<v3::Raid>> = LazyLock::new(|| {
    let cast = Cast::new().kind::<v3::Pilot>().kind::<v3::Turret>();
    cast.table::<v3::Assets>().table::<v3::Maps>().input::<v3::Command, v3::Pilot>()
});

pub struct Cast<P: Protocol> {
    schema: Schema,
    pub kinds: Vec<Box<dyn Kind<P>>>,
    pub tables: Vec<Box<dyn Strings<P>>>,
    pub input: Option<Box<dyn Commands<P>>>,
    /// Predicts the client's own entities.
    pub predict: fn(&Client<P>),
    pub call_server: fn(&mut Client<P>),
    pub call_client: fn(&mut Server<P>, PeerId),
    pub from_client: Vec<P::FromClient>,
    pub from_server: Vec<P::FromServer>,
}

impl<P: Protocol> Cast<P> {
    fn new() -> Self {
        let schema = P::schema().unwrap();
        let (from_client, from_server) =
            (messages(&schema, Side::Client), messages(&schema, Side::Server));
        let (kinds, tables) = (Vec::new(), Vec::new());
        Self {
            schema,
            kinds,
            tables,
            input: None,
            predict: |_| {},
            call_server: |_| {},
            call_client: |_, _| {},
            from_client,
            from_server,
        }
    }

    fn kind<E: Entity<Protocol = P>>(mut self) -> Self {
        let fields = &self.schema.entities[E::KIND as usize].fields;
        let states = values::series(&mut Rng::with_seed(1), fields, STATES);
        let states = states.iter().map(|bytes| decode_fields::<P, E>(bytes).unwrap());
        self.kinds.push(Box::new(Cycle(states.collect())));
        self
    }

    fn table<T: Table<Protocol = P>>(mut self) -> Self {
        let fields = self.schema.tables[T::INDEX as usize].data_fields();
        let data = values::series(&mut Rng::with_seed(1), fields, STATES);
        let data = data.iter().map(|bytes| decode_data::<T>(bytes).unwrap());
        self.tables.push(Box::new(Data::<T>(Cycle(data.collect()))));
        self
    }

    fn input<I: Input<Protocol = P>, E: Entity<Protocol = P>>(mut self) -> Self {
        self.predict = |client| {
            for id in client.owned::<E>() {
                client.predict_blended::<E, I>(id, |_, _| {});
            }
        };
        let fields = &self.schema.input.as_ref().unwrap().fields;
        let inputs = values::series(&mut Rng::with_seed(1), fields, STATES);
        let inputs = inputs.iter().map(|bytes| decode_fields::<P, I>(bytes).unwrap());
        self.input = Some(Box::new(Cycle(inputs.collect())));
        self
    }
}

fn messages<M: Codec>(schema: &Schema, side: Side) -> Vec<M> {
    let rng = &mut Rng::with_seed(1);
    let sent = schema.messages.iter().filter(|message| message.from.includes(side));
    let encoded = sent.flat_map(|it| [it; 4]).filter_map(|it| values::message(rng, schema, it));
    encoded.map(|bytes| M::decode(&bytes).unwrap()).collect()
}

struct Cycle<T>(Vec<T>);

impl<T> Cycle<T> {
    fn at(&self, turn: usize) -> &T {
        &self.0[turn % self.0.len()]
    }
}

/// One kind of entity.
pub trait Kind<P: Protocol>: Send + Sync {
    fn spawn(&self, server: &mut Server<P>, turn: usize) -> Option<EntityId>;
    fn spawn_for(&self, server: &mut Server<P>, peer: PeerId, input: u64) -> Option<EntityId>;
    fn change_all(&self, server: &mut Server<P>, turn: usize);
    fn rewind_all(&self, server: &Server<P>, peer: PeerId);
    fn read_all(&self, client: &Client<P>);
    /// Whether the entity is there before and after the event, if that can be read as this kind's.
    fn presence(&self, event: &EntityEvent) -> Option<[bool; 2]>;
}

impl<E: Entity> Kind<E::Protocol> for Cycle<E> {
    fn spawn(&self, server: &mut Server<E::Protocol>, turn: usize) -> Option<EntityId> {
        server.spawn(self.at(turn).clone()).ok().map(Into::into)
    }

    fn spawn_for(
        &self,
        server: &mut Server<E::Protocol>,
        peer: PeerId,
        input: u64,
    ) -> Option<EntityId> {
        server.spawn_for(peer, input, self.at(0).clone()).ok().map(Into::into)
    }

    fn change_all(&self, server: &mut Server<E::Protocol>, turn: usize) {
        for (offset, id) in server.ids::<E>().into_iter().enumerate() {
            server.set(id, self.at(turn + 7 * offset).clone()).unwrap();
        }
    }

    fn rewind_all(&self, server: &Server<E::Protocol>, peer: PeerId) {
        server.rewind_all::<E>(peer);
    }

    fn read_all(&self, client: &Client<E::Protocol>) {
        for id in client.ids::<E>() {
            let (displayed, Some(state)) = (client.interpolated(id), client.get(id)) else {
                continue;
            };
            state.as_received().expect("what was received can be sent on");
            displayed.expect("an entity that can be read can be displayed");
        }
    }

    fn presence(&self, event: &EntityEvent) -> Option<[bool; 2]> {
        Some(match event.of::<E>()? {
            EntityChange::Spawned { .. } => [false, true],
            EntityChange::Hidden { .. } | EntityChange::Despawned { .. } => [true, false],
            _ => [true, true],
        })
    }
}

/// One string table.
pub trait Strings<P: Protocol>: Send + Sync {
    fn intern(&self, server: &mut Server<P>, text: &str, turn: usize);
    fn read_all(&self, client: &Client<P>);
    fn read(&self, client: &Client<P>, event: &TableEvent);
}

struct Data<T: Table>(Cycle<T::Data>);

impl<T: Table> Strings<T::Protocol> for Data<T> {
    fn intern(&self, server: &mut Server<T::Protocol>, text: &str, turn: usize) {
        _ = server.intern_with::<T>(text, self.0.at(turn));
    }

    fn read_all(&self, client: &Client<T::Protocol>) {
        for entry in client.entries::<T>().into_iter().take(64) {
            client.find::<T>(&client.text(entry).unwrap()).expect("an entry is found by its text");
            client.data(entry);
        }
    }

    fn read(&self, client: &Client<T::Protocol>, event: &TableEvent) {
        if let Some(entry) = event.of::<T>() {
            client.text(entry).expect("an entry that is announced resolves");
        }
    }
}

/// Whether the input with this number spawns something, which the client predicts.
pub fn is_guessed(input: u64) -> bool {
    input % 8 == 2
}

/// The input.
pub trait Commands<P: Protocol>: Send + Sync {
    fn send(&self, client: &mut Client<P>, turn: usize);
    /// The number of the peer's next input.
    fn poll(&self, server: &mut Server<P>, peer: PeerId) -> Option<u64>;
}

impl<I: Input> Commands<I::Protocol> for Cycle<I> {
    fn send(&self, client: &mut Client<I::Protocol>, turn: usize) {
        if let Ok(number) = client.send_input(self.at(turn))
            && is_guessed(number)
        {
            client.predict_spawn(number);
        }
    }

    fn poll(&self, server: &mut Server<I::Protocol>, peer: PeerId) -> Option<u64> {
        let next = server.poll_input::<I>(peer)?;
        assert!(next.display_time.is_finite());
        Some(next.number)
    }
}
