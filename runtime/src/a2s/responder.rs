//! The server's side of queries, with no IO.

use std::collections::VecDeque;
use std::time::Duration;

use super::Status;
use super::limiter::{Rate, RateLimiter};
use super::wire::{self, CHALLENGE, SLICE_BYTES, SPLIT, Topic, WHOLE};
use crate::connection::concat;
use crate::transport::{CookieJar, Entropy, Reject};
use crate::{Address, Time, Transmit};

const MAX_REPLY_BYTES: usize = 78 * 1024;

/// Challenges to everyone. They are no longer than their requests, so this only bounds the work.
const CHALLENGES: Rate = Rate { per_second: 2000, burst: Duration::from_millis(250) };
/// Datagrams of replies to one host.
const HOST_DATAGRAMS: Rate = Rate { per_second: 50, burst: Duration::from_secs(2) };
/// Bytes of replies to everyone.
const REPLY_BYTES: Rate = Rate { per_second: 500_000, burst: Duration::from_millis(500) };

/// Hosts share this many buckets, by a keyed hash.
const HOST_BUCKETS: usize = 1024;
const MAX_QUEUED: usize = 1024;

/// A [`Status`] with a reply of more than 78 KiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the reply for the status's {part} would be {bytes} bytes, and the limit is {MAX_REPLY_BYTES}"
)]
#[non_exhaustive]
pub struct StatusError {
    /// `info`, `players` or `rules`.
    pub part: &'static str,
    /// The length of its reply.
    pub bytes: usize,
}

pub(crate) struct Responder {
    /// The whole replies, by topic.
    replies: [Vec<u8>; 3],
    server_id: u64,
    cookies: CookieJar,
    /// Odd, and unknown to peers.
    host_hash_key: u128,
    hosts: Box<[RateLimiter; HOST_BUCKETS]>,
    challenges: RateLimiter,
    bytes: RateLimiter,
    next_split_id: u32,
    queue: VecDeque<(Address, Vec<u8>)>,
}

impl Responder {
    pub fn new(entropy: &mut Entropy) -> Self {
        Self {
            replies: Default::default(),
            server_id: entropy.u64(),
            cookies: CookieJar::new(entropy),
            host_hash_key: u128::from_le_bytes(entropy.bytes()) | 1,
            hosts: Box::new([RateLimiter::default(); HOST_BUCKETS]),
            challenges: RateLimiter::default(),
            bytes: RateLimiter::default(),
            next_split_id: 0,
            queue: VecDeque::new(),
        }
    }

    /// An error leaves the replies as they were.
    pub fn set_status(&mut self, status: &Status) -> Result<(), StatusError> {
        let replies = [
            wire::write_info(&status.info, self.server_id),
            wire::write_players(&status.players),
            wire::write_rules(&status.rules),
        ];
        for (reply, part) in replies.iter().zip(["info", "players", "rules"]) {
            if reply.len() > MAX_REPLY_BYTES {
                return Err(StatusError { part, bytes: reply.len() });
            }
        }
        self.replies = replies;
        Ok(())
    }

    pub fn handle_datagram(
        &mut self,
        now: Time,
        from: Address,
        datagram: &[u8],
    ) -> Result<(), Reject> {
        let request = Topic::of_request(datagram).filter(|_| !from.carrier().is_stream());
        let (topic, challenge) = request.ok_or(Reject::Malformed)?;
        if self.queue.len() >= MAX_QUEUED {
            return Err(Reject::Overloaded);
        }
        let outcome = match challenge {
            Some(shown) => self.cookies.check(now, &from, b"", &shown),
            None => Err(self.cookies.make(now, &from, b"")),
        };
        let Err(cookie) = outcome else { return self.answer(now, from, topic) };
        if !self.challenges.has_room(now, &CHALLENGES) {
            return Err(Reject::Overloaded);
        }
        self.challenges.spend(now, &CHALLENGES, 1);
        self.queue.push_back((from, [&WHOLE[..], &[CHALLENGE], &cookie.0[..4]].concat()));
        Ok(())
    }

    pub fn has_replies(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn poll_transmit(&mut self, out: &mut [u8]) -> Option<Transmit> {
        let (to, datagram) = self.queue.pop_front()?;
        Some(Transmit { to, len: concat(out, &[&datagram]) })
    }

    /// Only a host that has answered a challenge gets here, so nobody can spend another's share.
    fn answer(&mut self, now: Time, to: Address, topic: Topic) -> Result<(), Reject> {
        let hash = to.origin().wrapping_mul(self.host_hash_key) >> (128 - HOST_BUCKETS.ilog2());
        let host = &mut self.hosts[hash as usize];
        if !host.has_room(now, &HOST_DATAGRAMS) || !self.bytes.has_room(now, &REPLY_BYTES) {
            return Err(Reject::Overloaded);
        }
        let reply = &self.replies[topic as usize];
        let total = reply.len().div_ceil(SLICE_BYTES);
        host.spend(now, &HOST_DATAGRAMS, total);
        self.bytes.spend(now, &REPLY_BYTES, reply.len());
        if total == 1 {
            self.queue.push_back((to, reply.clone()));
            return Ok(());
        }
        // The id's top bit would mean that the reply is compressed.
        self.next_split_id = (self.next_split_id + 1) & 0x7FFF_FFFF;
        let (id, size) = (self.next_split_id.to_le_bytes(), (SLICE_BYTES as u16).to_le_bytes());
        for (number, slice) in (0..).zip(reply.chunks(SLICE_BYTES)) {
            let datagram = [&SPLIT[..], &id, &[total as u8, number], &size, slice].concat();
            self.queue.push_back((to, datagram));
        }
        Ok(())
    }
}
