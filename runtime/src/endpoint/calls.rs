//! The calls that one endpoint has made, until each has had its one result.
//!
//! A timeout or a lost session reaches the game as a reply too, which is written here.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use sendtable_schema::bits::{BitReader, BitWriter};
use sendtable_schema::{CALL_BITS, CALL_STATUS_BITS, CallStatus, MessageRole, Schema, Side};

use super::SendError;
use crate::Time;
use crate::transport::{Entropy, RandomnessError};

/// A reply's id and the number of its call.
#[derive(Clone, Copy)]
pub(super) struct ReplyHead {
    id: u32,
    call: u32,
}

struct OpenCall<Peer> {
    peer: Peer,
    reply_id: u32,
    deadline: Option<Time>,
    is_lost: bool,
}

/// Messages here are in the current version.
pub(super) struct Calls<Peer> {
    schema: Arc<Schema>,
    side: Side,
    /// Whether this side can call at all.
    pub has_requests: bool,
    /// It starts at random, so that an answer that was kept from an earlier server fits no call.
    next: u32,
    open: BTreeMap<u32, OpenCall<Peer>>,
    /// A call has no clock, so its timeout starts with the next poll for packets.
    unstarted: Vec<(u32, Duration)>,
    deadlines: BTreeSet<(Time, u32)>,
}

impl<Peer: Copy + PartialEq> Calls<Peer> {
    pub fn new(
        schema: Arc<Schema>,
        side: Side,
        seed: Option<u64>,
    ) -> Result<Self, RandomnessError> {
        let mut sent = schema.messages.iter().filter(|message| message.from.includes(side));
        Ok(Self {
            has_requests: sent.any(|message| matches!(message.role, MessageRole::Request { .. })),
            // From a stream of its own, so that the keys of a seeded endpoint depend on its seed alone.
            next: (Entropy::new(seed.map(|seed| !seed))?.u64() >> 32) as u32,
            schema,
            side,
            open: BTreeMap::new(),
            unstarted: Vec::new(),
            deadlines: BTreeSet::new(),
        })
    }

    /// Writes a free number into a request whose own is zero, and gives the reply to wait for.
    pub fn number(&mut self, request: &mut [u8]) -> Result<ReplyHead, SendError> {
        let (schema, start) = (&self.schema, usize::from(self.schema.id_bits));
        let message = schema.message_id(request).and_then(|id| schema.message(self.side, id));
        let reply = message.and_then(|message| schema.reply_to(message));
        let reply = reply.filter(|_| 8 * request.len() >= start + usize::from(CALL_BITS));
        let id = reply.ok_or(SendError::UnknownToVersion { version: schema.version })?.id;
        while self.open.contains_key(&self.next) {
            self.next = self.next.wrapping_add(1);
        }
        let (call, bits) = (self.next, u64::from(self.next) << start);
        request.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
        self.next = call.wrapping_add(1);
        Ok(ReplyHead { id, call })
    }

    /// Starts waiting, once the request is queued. Returns the call's number.
    pub fn wait(
        &mut self,
        peer: Peer,
        ReplyHead { id, call }: ReplyHead,
        timeout: Duration,
    ) -> u32 {
        self.open.insert(call, OpenCall { peer, reply_id: id, deadline: None, is_lost: false });
        self.unstarted.push((call, timeout));
        call
    }

    #[inline]
    pub fn start_timeouts(&mut self, now: Time) {
        while let Some((number, timeout)) = self.unstarted.pop() {
            if let Some(call) = self.open.get_mut(&number) {
                call.deadline = Some(now + timeout);
                self.deadlines.insert((now + timeout, number));
            }
        }
    }

    /// The next timeout that has yet to pass.
    pub fn next_deadline(&self, now: Time) -> Option<Time> {
        self.deadlines.range((now, u32::MAX)..).next().map(|&(deadline, _)| deadline)
    }

    /// Reads the head of a peer's message if it is a reply.
    pub fn head_reader(&self) -> impl Fn(&[u8]) -> Option<ReplyHead> + use<Peer> {
        let (schema, sender) = (Arc::clone(&self.schema), self.side.other());
        move |message| {
            let mut reader = BitReader::new(message);
            let id = reader.read(schema.id_bits).ok()? as u32;
            let is_reply = matches!(schema.message(sender, id)?.role, MessageRole::Reply { .. });
            Some(ReplyHead { id, call: reader.read(CALL_BITS).ok().filter(|_| is_reply)? as u32 })
        }
    }

    /// Ends the call that a peer's reply is for, and says whether there was one.
    pub fn answer(&mut self, peer: Peer, reply: ReplyHead) -> bool {
        let is_awaited = |call: &OpenCall<Peer>| call.peer == peer && call.reply_id == reply.id;
        self.open.get(&reply.call).is_some_and(is_awaited) && self.close(reply.call).is_some()
    }

    /// The replies for the calls to a peer whose session is over. Each call stays open until its
    /// reply is [taken for an answer](Self::answer).
    pub fn lose(&mut self, peer: Peer) -> Vec<Vec<u8>> {
        let open = self.open.iter_mut().filter(|(_, call)| call.peer == peer && !call.is_lost);
        let heads: Vec<_> = open
            .map(|(&number, call)| {
                call.is_lost = true;
                ReplyHead { id: call.reply_id, call: number }
            })
            .collect();
        heads.into_iter().map(|head| self.reply(head, CallStatus::SessionLost)).collect()
    }

    /// The reply for a call whose time is up.
    pub fn take_expired(&mut self, now: Time) -> Option<(Peer, Vec<u8>)> {
        let &(_, number) = self.deadlines.first().filter(|(deadline, _)| *deadline <= now)?;
        let (peer, head) = self.close(number)?;
        Some((peer, self.reply(head, CallStatus::TimedOut)))
    }

    fn close(&mut self, number: u32) -> Option<(Peer, ReplyHead)> {
        let OpenCall { peer, reply_id, deadline, .. } = self.open.remove(&number)?;
        if let Some(deadline) = deadline {
            self.deadlines.remove(&(deadline, number));
        }
        Some((peer, ReplyHead { id: reply_id, call: number }))
    }

    fn reply(&self, head: ReplyHead, status: CallStatus) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::new(&mut bytes);
        writer.write(head.id.into(), self.schema.id_bits);
        writer.write(head.call.into(), CALL_BITS);
        writer.write(status as u64, CALL_STATUS_BITS);
        writer.finish();
        bytes
    }
}
