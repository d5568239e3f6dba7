//! Recording a server or a client.

use std::io::Write;

use crate::demo::Recorder;
use crate::{Client, EncodeError, Protocol, Server, ServerMessage};

impl<P: Protocol> Server<P> {
    /// Starts recording the whole world with the present tick: every table, every entity with its
    /// private fields, and the messages that are broadcast or sent to a group or to an entity's
    /// viewers. Messages for chosen peers stay private.
    ///
    /// Any number of recordings can run at once.
    pub fn record<W: Write>(&mut self, out: W) -> Recorder<W> {
        self.endpoint.with_mut(|endpoint| endpoint.record(out))
    }

    /// Adds a message to the recordings that are running, and sends it to nobody. This is how a
    /// demo gets a greeting, or a sound that went only to chosen peers.
    pub fn record_message(&mut self, message: &impl ServerMessage<P>) -> Result<(), EncodeError> {
        self.buffer.clear();
        message.encode_message(&mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.record_message(&self.buffer));
        Ok(())
    }
}

impl<P: Protocol> Client<P> {
    /// Starts recording what this client sees: the tables and entities that it holds now, their
    /// changes, and each message that the game polls.
    ///
    /// A recording covers one session: the present one, or else the next. It stops by itself with
    /// the `Disconnected` or `Redirected` event.
    pub fn record<W: Write>(&mut self, out: W) -> Recorder<W> {
        self.endpoint.with_mut(|endpoint| endpoint.record(out))
    }

    /// Adds a message to the recordings that are running, as if the server had sent it. This is how
    /// a demo gets a greeting from before it began, or a map that came as a transfer.
    pub fn record_message(&mut self, message: &impl ServerMessage<P>) -> Result<(), EncodeError> {
        self.buffer.clear();
        message.encode_message(&mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.record_message(&self.buffer));
        Ok(())
    }
}
