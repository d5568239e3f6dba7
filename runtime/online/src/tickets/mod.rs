//! Signed tickets, for a server with [`Admission::Ask`](sendtable::Admission).
//!
//! A backend signs a JSON Web Token that lets one player into one server, once. The client sends it
//! as its credential, and the server checks it with public keys alone.
//!
//! ```
//! use std::time::SystemTime;
//!
//! use sendtable::{JoinRequest, Protocol, Server};
//! use sendtable_online::tickets::Verifier;
//!
//! fn admit<P: Protocol>(server: &mut Server<P>, verifier: &mut Verifier, request: JoinRequest) {
//!     match verifier.redeem(&request.credential, SystemTime::now()) {
//!         Ok(ticket) => {
//!             if let Ok(peer) = server.accept(request.id) {
//!                 println!("{peer} is {:?}", ticket.subject());
//!             }
//!         }
//!         Err(error) => server.refuse(request.id, &error.to_string()),
//!     }
//! }
//! ```

mod claim;
mod error;
mod keys;
mod provider;
mod spent;
mod ticket;
mod verifier;

pub use claim::Claim;
pub use error::{KeySetError, TicketError};
pub use keys::KeySet;
pub use ticket::Ticket;
pub use verifier::Verifier;
