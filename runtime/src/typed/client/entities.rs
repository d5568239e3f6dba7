//! A client's level, entities, clock and inputs.

use std::borrow::Cow;
use std::marker::PhantomData;

use super::decoded::{Decoder, blended};
use crate::endpoint::Reading;
use crate::protocol::codec::encode_fields;
use crate::replication::{ClientStateStats, Frame, InputError, Level};
use crate::sync::lock;
use crate::typed::convert::{kind, only};
use crate::{Client, Entity, EntityId, Id, Input, Protocol, Tick, Time};

/// Levels and entities. The end of a session despawns every entity. The level and the tables stay
/// readable until the next session begins.
impl<P: Protocol> Client<P> {
    /// The server's level, once it has been announced and its tables have arrived.
    pub fn level(&self) -> Option<Level> {
        self.endpoint.with(|endpoint| endpoint.level().cloned())
    }

    /// Asks for the entities of the present [level](Self::level), if
    /// [`auto_ready`](crate::ClientConfig::auto_ready) is off. Without a level it does nothing.
    pub fn ready(&mut self) {
        self.endpoint.with_mut(|endpoint| endpoint.ready());
    }

    /// Whether every entity has arrived that the client could see when it became ready.
    pub fn is_synced(&self) -> bool {
        self.endpoint.with(|endpoint| endpoint.is_synced())
    }

    /// An entity's newest state, unless the server sent one that does not decode.
    pub fn get<E: Entity<Protocol = P>>(&self, id: Id<E>) -> Option<E> {
        self.get_with_tick(id).map(|(state, _)| state)
    }

    /// An entity's newest state, and the tick in which the server gave it that state.
    pub fn get_with_tick<E: Entity<Protocol = P>>(&self, id: Id<E>) -> Option<(E, Tick)> {
        self.read(id, Reading::Newest)
    }

    /// Whether the client has an entity.
    pub fn contains(&self, id: impl Into<EntityId>) -> bool {
        let id = id.into();
        self.endpoint.with(|endpoint| endpoint.contains(id))
    }

    /// The typed id of an entity, if the client has it and it is an `E`.
    pub fn typed<E: Entity<Protocol = P>>(&self, id: EntityId) -> Option<Id<E>> {
        (self.endpoint.with(|endpoint| endpoint.kind(id)) == Some(kind::<E>()))
            .then_some(Id::new(id))
    }

    /// The id of every `E`.
    pub fn ids<E: Entity<Protocol = P>>(&self) -> Vec<Id<E>> {
        self.endpoint.with(|endpoint| endpoint.ids(kind::<E>()).map(Id::new).collect())
    }

    /// The newest state of every `E`.
    pub fn entities<E: Entity<Protocol = P>>(&self) -> Vec<(Id<E>, E)> {
        self.collect(Reading::Newest)
    }

    /// Calls `visit` with the newest state of every `E`, which is neither copied nor decoded again.
    /// No lock is held meanwhile, so `visit` may read the client.
    pub fn for_each<E: Entity<Protocol = P>>(&self, mut visit: impl FnMut(Id<E>, &E)) {
        self.read_all(Reading::Newest, |id, state| visit(id, &state));
    }

    /// The one `E` and its newest state, such as the rules of a match. `None` if the client has none,
    /// or several.
    pub fn single<E: Entity<Protocol = P>>(&self) -> Option<(Id<E>, E)> {
        let id = Id::new(self.endpoint.with(|endpoint| only(endpoint.ids(kind::<E>())))?);
        Some((id, self.get(id)?))
    }

    /// Whether this client is an entity's owner.
    pub fn owns(&self, id: impl Into<EntityId>) -> bool {
        let id = id.into();
        self.endpoint.with(|endpoint| endpoint.owns(id))
    }

    /// The id of every `E` that this client owns.
    pub fn owned<E: Entity<Protocol = P>>(&self) -> Vec<Id<E>> {
        self.endpoint.with(|endpoint| endpoint.owned(kind::<E>()).map(Id::new).collect())
    }

    /// What replication has done in this session.
    pub fn state_stats(&self) -> ClientStateStats {
        self.endpoint.with(|endpoint| endpoint.state_stats())
    }
}

/// Time, interpolation, inputs and prediction. The clock starts with the first level.
impl<P: Protocol> Client<P> {
    /// The server's [`tick_rate`](crate::ServerConfig::tick_rate).
    pub fn tick_rate(&self) -> Option<u32> {
        self.endpoint.with(|endpoint| endpoint.tick_rate())
    }

    /// The newest tick that the client has heard from.
    pub fn newest_tick(&self) -> Option<Tick> {
        self.endpoint.with(|endpoint| endpoint.newest_tick())
    }

    /// An estimate of the server's time in ticks at `now`. It passes a whole number at the moment
    /// when the server ends that tick.
    pub fn server_time(&self, now: Time) -> Option<f64> {
        self.endpoint.with(|endpoint| endpoint.server_time(now))
    }

    /// Moves the display time on. Call it once a frame, after the socket's `receive`. Until the
    /// clock has started, the frame has no ticks due.
    ///
    /// ```
    /// # use sendtable::{Client, Entity, Input, InputError, Time};
    /// # fn frame<Player: Entity, Command: Input<Protocol = Player::Protocol>>(
    /// #     client: &mut Client<Player::Protocol>, now: Time,
    /// #     read_keys: fn() -> Command, draw: fn(&Player),
    /// # ) -> Result<(), InputError> {
    /// for _ in 0..client.begin_frame(now).ticks_due {
    ///     client.send_input(&read_keys())?;
    /// }
    /// client.for_each_interpolated(|_, player: &Player| draw(player));
    /// # Ok(())
    /// # }
    /// ```
    pub fn begin_frame(&mut self, now: Time) -> Frame {
        lock(&self.blended).begin_frame();
        self.endpoint.with_mut(|endpoint| endpoint.begin_frame(now))
    }

    /// An entity at the display time of this [frame](Self::begin_frame).
    ///
    /// Fields with `interpolate = true` are blended between two snapshots, and the others are the
    /// earlier one's. If one of the two does not decode, it is the newest state.
    ///
    /// On the default [`Timeline`](crate::Timeline) it is `Some` whenever [`get`](Self::get) is. On
    /// that of the display, it is from the tick of its spawn until that of its despawn or hiding.
    pub fn interpolated<E: Entity<Protocol = P>>(&self, id: Id<E>) -> Option<E> {
        self.interpolated_with_tick(id).map(|(state, _)| state)
    }

    /// An [interpolated](Self::interpolated) entity, and the tick of the state whose other fields
    /// it shows.
    pub fn interpolated_with_tick<E: Entity<Protocol = P>>(&self, id: Id<E>) -> Option<(E, Tick)> {
        self.read(id, Reading::Interpolated)
    }

    /// Every `E`, [interpolated](Self::interpolated).
    pub fn interpolated_all<E: Entity<Protocol = P>>(&self) -> Vec<(Id<E>, E)> {
        self.collect(Reading::Interpolated)
    }

    /// [`for_each`](Self::for_each) with every `E` [interpolated](Self::interpolated). One that is
    /// between two states is cloned to be blended, which allocates only if it has strings or lists.
    pub fn for_each_interpolated<E: Entity<Protocol = P>>(&self, mut visit: impl FnMut(Id<E>, &E)) {
        self.read_all(Reading::Interpolated, |id, state| visit(id, &state));
    }

    /// Queues one tick's input, which is repeated until it is acked, and returns its number. It
    /// carries this frame's display time, for the server's [`rewind`](crate::Server::rewind).
    pub fn send_input<I: Input<Protocol = P>>(&mut self, input: &I) -> Result<u64, InputError> {
        self.buffer.clear();
        encode_fields::<P, I>(input, &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.send_input(&self.buffer))
    }
}

impl<P: Protocol> Client<P> {
    fn read<E: Entity<Protocol = P>>(&self, id: Id<E>, reading: Reading) -> Option<(E, Tick)> {
        let mut all = lock(&self.decoded);
        let mut decoded = all.take::<E>();
        let found = self.endpoint.with(|endpoint| {
            decoded.find(endpoint, id.untyped(), reading, &mut Decoder(PhantomData))
        });
        let read =
            found.and_then(|found| Some((blended(&decoded, found)?.into_owned(), found.tick)));
        all.put_back(decoded);
        read
    }

    fn read_all<E: Entity<Protocol = P>>(
        &self,
        reading: Reading,
        mut visit: impl FnMut(Id<E>, Cow<'_, E>),
    ) {
        let mut decoded = lock(&self.decoded).take::<E>();
        self.endpoint
            .with(|endpoint| decoded.find_all(endpoint, reading, &mut Decoder(PhantomData)));
        for &found in decoded.found() {
            blended(&decoded, found).into_iter().for_each(|state| visit(Id::new(found.id), state));
        }
        lock(&self.decoded).put_back(decoded);
    }

    fn collect<E: Entity<Protocol = P>>(&self, reading: Reading) -> Vec<(Id<E>, E)> {
        let mut all = Vec::new();
        self.read_all::<E>(reading, |id, state| all.push((id, state.into_owned())));
        all
    }
}
