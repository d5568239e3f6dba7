//! The server's methods for queries.

use crate::a2s::{Status, StatusError};
use crate::{Protocol, Server};

impl<P: Protocol> Server<P> {
    /// Answers [queries](crate::query) with this status from now on. Call it again whenever the
    /// status changes. An error changes nothing.
    ///
    /// Anyone who can reach the port can read the status, unencrypted. A host gets up to 50
    /// datagrams a second, and all hosts together 500 KB.
    pub fn answer_queries(&mut self, status: &Status) -> Result<(), StatusError> {
        self.endpoint.with_mut(|endpoint| endpoint.answer_queries(status))
    }

    /// Stops answering queries, as a new server does not.
    pub fn ignore_queries(&mut self) {
        self.endpoint.with_mut(|endpoint| endpoint.ignore_queries());
    }
}
