//! Answering A2S queries on the game's own socket.

use super::ServerEndpoint;
use crate::a2s::{Responder, Status, StatusError};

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

    /// Stops answering queries.
    pub fn ignore_queries(&mut self) {
        self.responder = None;
    }
}
