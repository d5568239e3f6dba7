//! Source's A2S query protocol, by which server browsers and monitors read a server's name, players
//! and rules; and finding servers on the local network with it.
//!
//! A server answers on the game's own UDP port, once the game has given it a [`Status`]:
//!
//! ```
//! use sendtable::query::{Player, Status};
//! use sendtable::{Protocol, Server};
//!
//! # fn run<Arena: Protocol>(server: &mut Server<Arena>) -> Result<(), Box<dyn std::error::Error>> {
//! let mut status = Status::default();
//! status.info.name = "Friday frags".into();
//! status.info.map = "foundry".into();
//! status.info.players = 1;
//! status.info.max_players = 32;
//! status.players.push(Player::new("ada"));
//! status.rules.push(("friendly_fire".into(), "0".into()));
//! server.answer_queries(&status)?;
//! # Ok(())
//! # }
//! ```

mod ask;
mod discovery;

pub use ask::{info, players, rules};
pub use discovery::{Discovery, Found};

pub use crate::a2s::{Info, Platform, Player, QueryError, ServerKind, Status, StatusError};
