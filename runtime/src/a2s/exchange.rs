//! The asking side of one query, with no IO.

use super::QueryError;
use super::wire::{CHALLENGE, Challenge, SPLIT, Topic, WHOLE};
use crate::connection::ByteReader;

/// A server that challenges more often than this in a row will never answer.
const MAX_CHALLENGES: u32 = 4;

/// The most that a reply's slices may add up to. A search holds many info replies at once.
fn max_reply_bytes(topic: Topic) -> usize {
    if topic == Topic::Info { 128 << 10 } else { 2 << 20 }
}

pub(crate) struct Exchange {
    topic: Topic,
    challenge: Option<Challenge>,
    challenges: u32,
    /// The id of a split reply, and its slices so far.
    split: Option<(u32, Vec<Option<Vec<u8>>>)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ExchangeStep {
    Wait,
    /// Send the request again, now that it has a challenge.
    Ask,
    /// The reply, after its kind.
    Done(Vec<u8>),
}

impl Exchange {
    pub fn new(topic: Topic) -> Self {
        Self { topic, challenge: None, challenges: 0, split: None }
    }

    pub fn request(&self) -> Vec<u8> {
        self.topic.request(self.challenge)
    }

    pub fn handle_datagram(&mut self, datagram: &[u8]) -> Result<ExchangeStep, QueryError> {
        let Some(slice) = datagram.strip_prefix(&SPLIT) else { return self.handle_whole(datagram) };
        let mut fields = ByteReader(slice);
        let (Some(id), Some([total, number]), Some(_)) =
            (fields.u32(), fields.array(), fields.u16())
        else {
            return Err(QueryError::Malformed);
        };
        if id >> 31 != 0 {
            return Err(QueryError::Compressed);
        }
        // A request that was repeated is answered under another id.
        self.split.take_if(|(known, _)| *known != id);
        let (_, slices) = self.split.get_or_insert_with(|| (id, vec![None; total.into()]));
        *slices.get_mut(usize::from(number)).ok_or(QueryError::Malformed)? =
            Some(fields.0.to_vec());
        if slices.iter().flatten().map(Vec::len).sum::<usize>() > max_reply_bytes(self.topic) {
            return Err(QueryError::Malformed);
        }
        if slices.contains(&None) {
            return Ok(ExchangeStep::Wait);
        }
        let whole: Vec<u8> = slices.drain(..).flatten().flatten().collect();
        self.split = None;
        self.handle_whole(&whole)
    }

    fn handle_whole(&mut self, datagram: &[u8]) -> Result<ExchangeStep, QueryError> {
        match *datagram.strip_prefix(&WHOLE).ok_or(QueryError::Malformed)? {
            [CHALLENGE, a, b, c, d, ..] if self.challenge == Some([a, b, c, d]) => {
                Ok(ExchangeStep::Wait)
            }
            [CHALLENGE, a, b, c, d, ..] if self.challenges < MAX_CHALLENGES => {
                self.challenges += 1;
                self.challenge = Some([a, b, c, d]);
                Ok(ExchangeStep::Ask)
            }
            [kind, ref body @ ..] if kind == self.topic.reply_kind() => {
                Ok(ExchangeStep::Done(body.to_vec()))
            }
            // Some servers send an older form of the reply before the real one.
            [0x6D, ..] => Ok(ExchangeStep::Wait),
            _ => Err(QueryError::Malformed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slice(id: u8, total: u8, number: u8, bytes: &[u8]) -> Vec<u8> {
        [&SPLIT[..], &[id, 0, 0, 0, total, number, 0xE0, 4], bytes].concat()
    }

    #[test]
    fn slices_may_come_in_any_order_twice_or_from_an_older_reply() {
        let mut exchange = Exchange::new(Topic::Rules);
        for datagram in [slice(1, 3, 1, b"old"), slice(2, 2, 1, b"cd"), slice(2, 2, 1, b"cd")] {
            assert_eq!(exchange.handle_datagram(&datagram).unwrap(), ExchangeStep::Wait);
        }
        let last = exchange.handle_datagram(&slice(2, 2, 0, b"\xFF\xFF\xFF\xFFEab"));
        assert_eq!(last.unwrap(), ExchangeStep::Done(b"abcd".to_vec()));
    }

    #[test]
    fn large_slices_do_not_pile_up() {
        for (topic, most) in [(Topic::Info, 2), (Topic::Rules, 32)] {
            let mut exchange = Exchange::new(topic);
            let mut is_taken =
                |number| exchange.handle_datagram(&slice(1, 255, number, &[0; 65_000])).is_ok();
            assert_eq!((0..255).take_while(|&number| is_taken(number)).count(), most);
        }
    }

    #[test]
    fn endless_challenges_and_impossible_slices_are_errors() {
        let mut exchange = Exchange::new(Topic::Info);
        let challenge = |number| [&WHOLE[..], &[CHALLENGE, number, 0, 0, 0]].concat();
        let asks =
            (0..9).take_while(|&number| exchange.handle_datagram(&challenge(number)).is_ok());
        assert_eq!(asks.count(), 4);
        for datagram in [slice(3, 0, 0, b""), slice(4, 2, 2, b""), SPLIT.to_vec(), Vec::new()] {
            assert!(matches!(exchange.handle_datagram(&datagram), Err(QueryError::Malformed)));
        }
    }
}
