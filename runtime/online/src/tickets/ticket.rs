//! The claims of a ticket whose signature is good.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::TicketError;

/// What the backend said of a player, in a ticket that has passed every check.
#[derive(Clone, Debug)]
pub struct Ticket(pub(super) Map<String, Value>);

impl Ticket {
    /// The claim `sub`, which names the player's account.
    pub fn subject(&self) -> Option<&str> {
        self.0.get("sub")?.as_str()
    }

    /// Any claim, such as a team. `Option<T>` allows it to be absent.
    pub fn claim<T: DeserializeOwned>(&self, name: &'static str) -> Result<T, TicketError> {
        match self.0.get(name) {
            Some(value) => T::deserialize(value).map_err(|_| TicketError::InvalidClaim(name)),
            None => T::deserialize(Value::Null).map_err(|_| TicketError::MissingClaim(name)),
        }
    }

    /// A time since the Unix epoch. JWT allows fractions of a second.
    pub(super) fn time(&self, name: &'static str) -> Result<Option<Duration>, TicketError> {
        let time = |seconds: f64| Duration::try_from_secs_f64(seconds.max(0.0));
        Ok(self.claim::<Option<f64>>(name)?.map(|seconds| time(seconds).unwrap_or(Duration::MAX)))
    }
}
