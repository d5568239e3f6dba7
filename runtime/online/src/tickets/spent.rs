//! The tickets that have been used and have not expired yet.

use std::collections::BTreeSet;
use std::time::Duration;

use ring::digest::{SHA256, digest};

use super::TicketError;

/// The hash of a `jti`, so that an entry's size is fixed.
type Id = [u8; 32];

/// Times count from the Unix epoch.
#[derive(Default)]
pub(super) struct Spent {
    ids: BTreeSet<Id>,
    by_expiry: BTreeSet<(Duration, Id)>,
    /// The latest expiry among the entries that have been dropped.
    forgotten_until: Duration,
}

impl Spent {
    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    /// Records a ticket's use. Those that expired by `expired_until` make room for it.
    pub(super) fn spend(
        &mut self,
        id: &str,
        expiry: Duration,
        expired_until: Duration,
        capacity: usize,
    ) -> Result<(), TicketError> {
        while let Some(&(expiry, id)) = self.by_expiry.first()
            && expiry <= expired_until
        {
            self.by_expiry.pop_first();
            self.ids.remove(&id);
            self.forgotten_until = expiry;
        }
        // A clock that is set back must not revive a ticket whose use has been forgotten.
        if expiry <= self.forgotten_until {
            return Err(TicketError::Expired);
        }
        let id = digest(&SHA256, id.as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes");
        if self.ids.contains(&id) {
            return Err(TicketError::Reused);
        }
        if self.len() >= capacity {
            return Err(TicketError::Busy);
        }
        self.ids.insert(id);
        self.by_expiry.insert((expiry, id));
        Ok(())
    }
}
