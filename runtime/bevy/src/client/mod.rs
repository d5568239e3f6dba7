//! The client's plugin, and the order of its systems.

mod entities;
mod inputs;
mod messages;
mod pace;
mod resource;

use std::fmt;
use std::marker::PhantomData;

use bevy_app::RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop, FixedMainLoop};
use bevy_app::prelude::*;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use sendtable::{Input, Protocol};

pub use self::entities::Owned;
use self::entities::Predicted;
pub use self::inputs::CurrentInput;
pub use self::messages::{NetClientEvent, ToServer};
pub use self::resource::NetClient;
use crate::setup::{Closing, Setup};

/// Runs the [`NetClient`] of protocol `P`.
///
/// While the client follows a server's clock, the fixed schedule has the server's timestep and
/// runs once for each of the frame's [`ticks_due`](sendtable::Frame::ticks_due), whatever
/// `Time<Virtual>` does.
///
/// # Panics
///
/// If the `App` already has a `ClientPlugin` or a [`ServerPlugin`](crate::ServerPlugin), or
/// starts without Bevy's `TimePlugin`.
pub struct ClientPlugin<P> {
    setup: Setup,
    protocol: PhantomData<P>,
}

/// The client's systems, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
#[non_exhaustive]
pub enum ClientSystems {
    /// In `PreUpdate`: takes datagrams from the carrier, begins the frame and writes its
    /// [`NetClientEvent`]s.
    Receive,
    /// In `PreUpdate`: spawns entities and interpolates them.
    Replicate,
    /// In `FixedPostUpdate`: queues the [`CurrentInput`].
    SendInput,
    /// In `RunFixedMainLoop`, after the fixed steps: moves predicted entities.
    Predict,
    /// In `PostUpdate`: despawns the entities that are no longer displayed. Until then, this
    /// frame's messages still find them.
    Despawn,
    /// In `PostUpdate`: gives datagrams to the carrier.
    Send,
}

impl<P: Protocol> ClientPlugin<P> {
    /// Spawns a Bevy entity for each `E` on display, and keeps its component interpolated. The
    /// component counts as changed only in frames in which it differs.
    #[must_use]
    pub fn entity<E>(mut self) -> Self
    where
        E: sendtable::Entity<Protocol = P> + Component<Mutability = Mutable> + PartialEq,
    {
        self.setup.add::<E>(|app| {
            let set = ClientSystems::Replicate;
            app.add_systems(PreUpdate, entities::show::<E>.in_set(set).ambiguous_with(set));
        });
        self
    }

    /// As [`entity`](Self::entity), but each `E` that is [`Owned`] is
    /// [predicted](sendtable::Client::predict_blended) with the rule that the server applies.
    #[must_use]
    pub fn predicted<E, I>(mut self, step: fn(&mut E, &I)) -> Self
    where
        E: sendtable::Entity<Protocol = P> + Component<Mutability = Mutable> + PartialEq,
        I: Input<Protocol = P>,
    {
        self.setup.add::<Predicted<E>>(move |app| {
            let predict = entities::predict(step).in_set(ClientSystems::Predict);
            app.insert_resource(Predicted::<E>(PhantomData)).add_systems(RunFixedMainLoop, predict);
        });
        self.entity::<E>()
    }

    /// Inserts `initial` as the [`CurrentInput`], and sends that resource in every fixed step.
    /// Without this, the game calls [`send_input`](sendtable::Client::send_input) itself.
    #[must_use]
    pub fn input<I: Input<Protocol = P>>(mut self, initial: I) -> Self {
        self.setup.add::<CurrentInput<I>>(move |app| {
            app.insert_resource(CurrentInput(initial.clone()));
            app.add_systems(FixedPostUpdate, inputs::send::<I>.in_set(ClientSystems::SendInput));
        });
        self
    }
}

impl<P: Protocol> Plugin for ClientPlugin<P> {
    fn build(&self, app: &mut App) {
        use ClientSystems::{Despawn, Predict, Receive, Replicate, Send};

        self.setup.apply(app);
        app.add_message::<NetClientEvent<P>>().add_message::<ToServer<P>>();
        app.init_resource::<entities::Shown>();

        app.configure_sets(PreUpdate, Replicate.after(Receive));
        let receive = (entities::begin_frame, resource::receive::<P>, messages::poll::<P>);
        app.add_systems(PreUpdate, receive.chain().in_set(Receive));

        let own_pace = FixedMainLoop.run_if(pace::is_free::<P>);
        app.configure_sets(RunFixedMainLoop, (own_pace, Predict.in_set(AfterFixedMainLoop)));
        app.add_systems(
            RunFixedMainLoop,
            pace::run_due_steps::<P>.after(BeforeFixedMainLoop).before(FixedMainLoop),
        );

        let send = (messages::send::<P>, resource::send::<P>).chain().in_set(Send);
        app.add_systems(PostUpdate, (entities::despawn.in_set(Despawn), send).chain());
        let close = (resource::close::<P>, resource::send::<P>).chain();
        app.add_systems(Closing, close.run_if(on_message::<AppExit>));
    }
}

impl<P> Default for ClientPlugin<P> {
    fn default() -> Self {
        Self { setup: Setup::default(), protocol: PhantomData }
    }
}

impl<P> fmt::Debug for ClientPlugin<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientPlugin").finish_non_exhaustive()
    }
}
