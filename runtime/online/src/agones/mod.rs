//! Running a server in an [Agones](https://agones.dev) fleet, over the REST API of its sidecar.
//!
//! Two threads do the talking, so no call but [`Agones::shutdown`] waits for the sidecar.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use sendtable::{Protocol, Server};
//! use sendtable_online::agones::{Agones, Config, Error, Event};
//!
//! fn serve<P: Protocol>(mut server: Server<P>, frame: fn(&mut Server<P>)) -> Result<(), Error> {
//!     let mut agones = Agones::start(Config::from_env()?)?;
//!     agones.ready();
//!     while !agones.is_drained() {
//!         frame(&mut server);
//!         agones.tick(server.peer_count());
//!         while let Some(event) = agones.poll_event() {
//!             match event {
//!                 Event::Allocated(game_server) => println!("{:?}", game_server.labels),
//!                 Event::Draining => println!("refuse new players from now on"),
//!                 Event::Failed(error) => eprintln!("{error}"),
//!                 _ => {}
//!             }
//!         }
//!     }
//!     agones.shutdown(Duration::from_secs(3))
//! }
//! ```

mod config;
mod error;
mod game_server;
mod handle;
mod outbox;
mod sender;
mod shared;
mod sidecar;
mod watcher;

pub use config::Config;
pub use error::Error;
pub use game_server::{GameServer, State};
pub use handle::{Agones, Event};
