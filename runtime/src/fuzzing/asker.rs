//! The asking side of a query, with no socket.

use crate::a2s::exchange::{Exchange, ExchangeStep};
use crate::a2s::wire::{self, Topic};

/// The bytes before a whole reply's body.
const HEAD_BYTES: usize = 5;

pub struct Asker {
    topic: Topic,
    exchange: Exchange,
    /// How many replies have been read to their end.
    pub replies: usize,
}

impl Asker {
    pub fn new(topic: u8) -> Self {
        let topic = [Topic::Info, Topic::Players, Topic::Rules][usize::from(topic) % 3];
        Self { topic, exchange: Exchange::new(topic), replies: 0 }
    }

    pub fn request(&self) -> Vec<u8> {
        self.exchange.request()
    }

    /// Takes a datagram from the server. A reply that it completes must survive being written
    /// and read again.
    pub fn hear(&mut self, datagram: &[u8]) {
        if let Ok(ExchangeStep::Done(body)) = self.exchange.handle_datagram(datagram)
            && let Some(written) = self.rewrite(&body)
        {
            assert_eq!(self.rewrite(&written[HEAD_BYTES..]), Some(written));
            self.replies += 1;
        }
    }

    fn rewrite(&self, body: &[u8]) -> Option<Vec<u8>> {
        Some(match self.topic {
            Topic::Info => wire::write_info(&wire::read_info(body)?, 1),
            Topic::Players => wire::write_players(&wire::read_players(body)?),
            Topic::Rules => wire::write_rules(&wire::read_rules(body)?),
        })
    }
}
