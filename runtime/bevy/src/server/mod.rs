//! The server's plugin, and the order of its systems.

mod entities;
mod families;
mod inputs;
mod messages;
mod owners;
mod resource;

use std::fmt;
use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sendtable::{Input, Protocol};

pub use self::inputs::InputReceived;
pub use self::messages::{NetServerEvent, ToClients};
pub use self::owners::Owner;
pub use self::resource::NetServer;
use crate::ids::Released;
use crate::setup::{Closing, Setup};

/// Runs the [`NetServer`] of protocol `P`, with one tick for each step of the fixed schedule.
///
/// # Panics
///
/// If the `App` already has a `ServerPlugin` or a [`ClientPlugin`](crate::ClientPlugin), or
/// starts without Bevy's `TimePlugin`.
pub struct ServerPlugin<P> {
    setup: Setup,
    protocol: PhantomData<P>,
}

/// The server's systems, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
#[non_exhaustive]
pub enum ServerSystems {
    /// In `PreUpdate`: takes datagrams from the carrier.
    Receive,
    /// In `FixedPreUpdate`: writes this tick's [`NetServerEvent`]s and [`InputReceived`]s.
    Poll,
    /// In `FixedLast`: hands the server what has changed in the `World`. New entities get their
    /// [`NetId`](crate::NetId).
    Replicate,
    /// In `FixedLast`: publishes the tick. A system between `Replicate` and this can hide a new
    /// entity before anyone sees it, or name it in a message.
    EndTick,
    /// In `PostUpdate`: gives datagrams to the carrier.
    Send,
}

/// The parts of [`ServerSystems::Replicate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
enum Stage {
    Remove,
    Spawn,
    Change,
    Relate,
}

impl<P: Protocol> ServerPlugin<P> {
    /// Replicates every Bevy entity that has the component `E`.
    #[must_use]
    pub fn entity<E: sendtable::Entity<Protocol = P> + Component>(mut self) -> Self {
        self.setup.add::<E>(|app| {
            let spawn = entities::spawn::<E>.in_set(Stage::Spawn).ambiguous_with(Stage::Spawn);
            let change = entities::change::<E>.in_set(Stage::Change).ambiguous_with(Stage::Change);
            app.add_systems(FixedLast, (spawn, change)).add_observer(entities::release::<E>);
        });
        self
    }

    /// Writes each tick's inputs as [`InputReceived`]. Without this, the game calls
    /// [`poll_input`](sendtable::Server::poll_input) itself.
    #[must_use]
    pub fn input<I: Input<Protocol = P>>(mut self) -> Self {
        self.setup.add::<InputReceived<I>>(|app| {
            let poll = inputs::poll::<I>.in_set(ServerSystems::Poll).after(messages::poll::<P>);
            app.add_message::<InputReceived<I>>().add_systems(FixedPreUpdate, poll);
        });
        self
    }
}

impl<P: Protocol> Plugin for ServerPlugin<P> {
    fn build(&self, app: &mut App) {
        use ServerSystems::{EndTick, Poll, Receive, Replicate, Send};

        self.setup.apply(app);
        app.add_message::<NetServerEvent<P>>().add_message::<ToClients<P>>();
        app.init_resource::<Released>().init_resource::<families::Links>();
        app.init_resource::<owners::Disowned>().add_observer(owners::note_removal);

        let stages = (Stage::Remove, Stage::Spawn, Stage::Change, Stage::Relate).chain();
        app.configure_sets(FixedLast, (stages.in_set(Replicate), EndTick.after(Replicate)));
        let remove = (
            // A timed message finds its target only if it is sent before the despawn.
            messages::send::<P>,
            entities::despawn_gone::<P>,
            // The server's despawn takes along whatever is still attached.
            families::detach::<P>,
            entities::despawn_released::<P>,
        );
        app.add_systems(
            FixedLast,
            (
                remove.chain().in_set(Stage::Remove),
                (families::attach::<P>, owners::update::<P>).chain().in_set(Stage::Relate),
                (messages::send::<P>, resource::end_tick::<P>).chain().in_set(EndTick),
            ),
        );
        app.add_systems(PreUpdate, resource::receive::<P>.in_set(Receive));
        app.add_systems(
            RunFixedMainLoop,
            resource::set_timestep::<P>.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        );
        // Polling `Connected` lets state flow to that peer, so the game's tick must come next.
        app.add_systems(FixedPreUpdate, messages::poll::<P>.in_set(Poll));
        app.add_systems(
            PostUpdate,
            (messages::send::<P>, resource::send::<P>).chain().in_set(Send),
        );
        let close = (resource::close::<P>, resource::send::<P>).chain();
        app.add_systems(Closing, close.run_if(on_message::<AppExit>));
    }
}

impl<P> Default for ServerPlugin<P> {
    fn default() -> Self {
        Self { setup: Setup::default(), protocol: PhantomData }
    }
}

impl<P> fmt::Debug for ServerPlugin<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerPlugin").finish_non_exhaustive()
    }
}
