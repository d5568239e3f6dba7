//! A server's ticks, levels, inputs and lag compensation.

use crate::replication::{Level, LevelError, PeerInput};
use crate::typed::convert::{decode_displayed, decode_input, kind, with_typed_ids};
use crate::{Entity, Id, Input, PeerId, Protocol, Server, Tick};

/// Ticks, levels, inputs and lag compensation.
impl<P: Protocol> Server<P> {
    /// The tick that the game is working on, which [`end_tick`](Self::end_tick) ends. The first
    /// is 1.
    pub fn tick(&self) -> Tick {
        self.endpoint.with(|endpoint| endpoint.tick())
    }

    /// The config's [`tick_rate`](crate::ServerConfig::tick_rate).
    pub fn tick_rate(&self) -> u32 {
        self.endpoint.with(|endpoint| endpoint.tick_rate())
    }

    /// The present level.
    pub fn level(&self) -> Level {
        self.endpoint.with(|endpoint| endpoint.level().clone())
    }

    /// Despawns every entity and empties the tables that are not kept, at once.
    ///
    /// When the tick ends, peers are told of the new level together with its tables as they then
    /// stand. Each gets entities again once it is ready.
    pub fn change_level(&mut self, name: &str) -> Result<(), LevelError> {
        self.endpoint.with_mut(|endpoint| endpoint.change_level(name))
    }

    /// Whether a peer has had every entity that it could see when it became ready for this level.
    pub fn is_synced(&self, peer: PeerId) -> bool {
        self.endpoint.with(|endpoint| endpoint.is_synced(peer))
    }

    /// A peer's next input. Call it until `None` in every tick.
    ///
    /// Inputs come once and in order. A peer earns one for each tick, and can save up to
    /// [`input_burst`](crate::ServerConfig::input_burst) while its packets are late. On an uneven
    /// link a few are [held back](crate::ServerConfig::input_buffer), so that most ticks get one.
    ///
    /// ```
    /// # use sendtable::{Entity, Id, Input, PeerId, Server};
    /// # fn run<Player: Entity, Command: Input<Protocol = Player::Protocol>>(
    /// #     server: &mut Server<Player::Protocol>, peer: PeerId, player: Id<Player>,
    /// #     step: fn(&mut Player, &Command),
    /// # ) -> Result<(), sendtable::EntityError> {
    /// while let Some(next) = server.poll_input::<Command>(peer) {
    ///     server.update(player, |state| step(state, &next.input))?;
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn poll_input<I: Input<Protocol = P>>(&mut self, peer: PeerId) -> Option<PeerInput<I>> {
        self.endpoint.with_mut(|endpoint| endpoint.poll_input(peer, decode_input))
    }

    /// An entity as a peer was displaying it when it made the input last [polled](Self::poll_input).
    ///
    /// It is blended from the very snapshots that the client had, so lost ones make no difference.
    /// `None` if the entity is gone, is hidden from the peer, or had not reached its screen. Beyond
    /// [`max_rewind`](crate::ServerConfig::max_rewind), it is the entity as it was at that limit.
    pub fn rewind<E: Entity<Protocol = P>>(&self, peer: PeerId, id: Id<E>) -> Option<E> {
        self.endpoint.with(|endpoint| endpoint.rewind(peer, id.untyped(), decode_displayed))
    }

    /// Every `E` that a peer was displaying, [rewound](Self::rewind).
    pub fn rewind_all<E: Entity<Protocol = P>>(&self, peer: PeerId) -> Vec<(Id<E>, E)> {
        self.endpoint.with(|endpoint| {
            with_typed_ids(endpoint.rewind_all(peer, kind::<E>(), decode_displayed))
        })
    }
}
