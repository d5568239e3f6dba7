//! [Bevy](https://bevy.org) plugins for [`sendtable`]'s server and client.
//!
//! An entity of the protocol is a component. Spawn it and change it in the server's `App`, and it
//! appears, moves and vanishes in each client's.
//!
//! ```
//! use bevy_app::App;
//! use bevy_ecs::prelude::*;
//! use bevy_time::TimePlugin;
//! use sendtable::{ServerConfig, Udp};
//! use sendtable_bevy::{NetServer, ServerPlugin};
//!
//! sendtable::protocol! {
//!     protocol Garden;
//!     entity Tree;
//! }
//!
//! #[derive(Clone, Component, sendtable::Entity)]
//! struct Tree {
//!     row: u8,
//! }
//!
//! # fn main() -> Result {
//! let server = NetServer::<Garden>::new(ServerConfig::default(), Udp::bind("127.0.0.1:0")?)?;
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, ServerPlugin::<Garden>::default().entity::<Tree>()));
//! app.insert_resource(server);
//! app.world_mut().spawn(Tree { row: 12 });
//! app.update();
//! # Ok(())
//! # }
//! ```
//!
//! | For | On the server | On the client |
//! |---|---|---|
//! | Setting up | [`ServerPlugin`], [`NetServer`] | [`ClientPlugin`], [`NetClient`] |
//! | Entities | [`NetId`], [`EntityMap`], [`Owner`] | [`NetId`], [`EntityMap`], [`Owned`] |
//! | Messages | [`NetServerEvent`], [`ToClients`] | [`NetClientEvent`], [`ToServer`] |
//! | Inputs | [`InputReceived`] | [`CurrentInput`] |
//! | Ordering | [`ServerSystems`] | [`ClientSystems`] |
//! | Failures | [`NetError`] | [`NetError`] |

mod carrier;
mod client;
mod clock;
mod error;
mod ids;
mod server;
mod setup;

pub use client::{
    ClientPlugin, ClientSystems, CurrentInput, NetClient, NetClientEvent, Owned, ToServer,
};
pub use clock::now;
pub use error::NetError;
pub use ids::{EntityMap, NetId};
pub use server::{
    InputReceived, NetServer, NetServerEvent, Owner, ServerPlugin, ServerSystems, ToClients,
};
