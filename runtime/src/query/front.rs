//! The server's methods for queries.

use super::{Responder, Status, StatusError};
use crate::{Protocol, Server, ServerEndpoint};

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
        self.endpoint.with_mut(|endpoint| endpoint.responder = None);
    }
}

impl ServerEndpoint {
    /// Answers queries with this status from now on.
    pub fn answer_queries(&mut self, status: &Status) -> Result<(), StatusError> {
        if let Some(responder) = &mut self.responder {
            return responder.set_status(status);
        }
        let mut responder = Responder::new(&mut self.listener.entropy);
        responder.set_status(status)?;
        self.responder = Some(responder);
        Ok(())
    }
}
