//! The claims of a ticket whose signature is good.

use std::time::Duration;

use serde_json::{Map, Value};

use super::{Claim, TicketError};

/// What the backend said of a player, in a ticket that has passed every check.
#[derive(Clone, Debug)]
pub struct Ticket(pub(super) Map<String, Value>);

impl Ticket {
    /// The claim `sub`, which names the player's account.
    pub fn subject(&self) -> Option<&str> {
        self.0.get("sub")?.as_str()
    }

    /// Any claim, such as a team. `Option<T>` allows it to be absent.
    pub fn claim<T: Claim>(&self, name: &'static str) -> Result<T, TicketError> {
        match self.0.get(name) {
            Some(value) => T::from_json(value).ok_or(TicketError::InvalidClaim(name)),
            None => T::from_json(&Value::Null).ok_or(TicketError::MissingClaim(name)),
        }
    }

    /// All claims as a JSON object, for those that are objects themselves.
    pub fn to_json(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }

    /// A time since the Unix epoch. JWT allows fractions of a second.
    pub(super) fn time(&self, name: &'static str) -> Result<Option<Duration>, TicketError> {
        let time = |seconds: f64| Duration::try_from_secs_f64(seconds.max(0.0));
        Ok(self.claim::<Option<f64>>(name)?.map(|seconds| time(seconds).unwrap_or(Duration::MAX)))
    }
}
