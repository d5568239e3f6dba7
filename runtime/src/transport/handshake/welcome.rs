//! The keys and the welcome that a server makes for a hello.

use sendtable_schema::Side;

use super::offer::Choice;
use super::packets::{Hello, SessionParams};
use super::resumption::{Ticket, TicketId};
use crate::connection::PacketFormat;
use crate::transport::SecretKey;
use crate::transport::crypto::noise::Responder;
use crate::transport::crypto::{Entropy, Keys};

pub(super) struct Welcome {
    pub body: Vec<u8>,
    pub keys: Keys,
    /// For resuming the new session.
    pub ticket: Option<Ticket>,
    /// The ticket that these keys rest on. Only a sealed reply shows that the client has it.
    pub resumes: Option<TicketId>,
}

impl Welcome {
    /// `ticket` is the one that the hello names. `None` is for an ephemeral key that is unusable.
    pub fn new(
        hello: &Hello<'_>,
        choice: Choice,
        params: SessionParams,
        key: Option<&SecretKey>,
        ticket: Option<Ticket>,
        entropy: &mut Entropy,
    ) -> Option<Self> {
        let Some(key) = key else {
            let keys = Keys::checked(&hello.nonce, params.id, Side::Server, choice.format);
            return Some(Self { body: params.to_bytes(), keys, ticket: None, resumes: None });
        };
        let resumed = ticket.zip(hello.extensions.resumption).and_then(|(ticket, (id, tag))| {
            let first = [&hello.ephemeral[..], &tag].concat();
            Some((Responder::resume(&ticket.0, hello.prologue, &first, entropy)?, Some(id)))
        });
        let (responder, resumes) = resumed.or_else(|| {
            Some((Responder::join(key, hello.prologue, &hello.ephemeral, entropy)?, None))
        })?;
        let (body, secrets) = responder.reply(&params.to_bytes())?;
        let ticket = (choice.format >= PacketFormat::V2).then_some(Ticket(secrets.resumption));
        Some(Self { body, keys: secrets.keys, ticket, resumes })
    }
}
