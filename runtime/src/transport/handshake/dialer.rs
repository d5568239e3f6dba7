//! The client's side of the handshake. The client does all the repeating.

use std::time::Duration;

use sendtable_schema::Side;

use super::backoff::Backoff;
use super::cookie::Cookie;
use super::join::JoinBody;
use super::offer::{Choice, Offer};
use super::packets::{self, Hello, HelloExtensions, SessionParams};
use super::post_handshake::PostHandshake;
use super::reset::ResetWatch;
use super::resumption::{ResumeToken, Ticket};
use crate::Time;
use crate::connection::PacketFormat;
use crate::transport::close_reason::CloseReason;
use crate::transport::control::{ControlPacket, PacketProtection, piece_count, piece_range};
use crate::transport::crypto::noise::Initiator;
use crate::transport::crypto::{Entropy, Keys};
use crate::transport::packet::{ClientNonce, PacketKind};
use crate::transport::session::{HandshakeResult, Tally};
use crate::transport::{Address, ConnectionId, DisconnectReason, PublicKey, Reject, Transmit};

const DATAGRAM_RETRY: Duration = Duration::from_millis(200);

/// A stream loses nothing, but a busy server may have ignored us, and a waiting one wants signs of
/// life. It is also the most that one gap between polls counts toward the timeout, since a client
/// that was not polled has not been waiting for the server.
const STREAM_RETRY: Duration = Duration::from_secs(1);

pub(super) fn retry_interval(address: Address) -> Duration {
    if address.carrier().is_stream() { STREAM_RETRY } else { DATAGRAM_RETRY }
}

#[derive(Clone)]
pub(crate) struct DialerConfig {
    pub offer: Offer,
    pub is_encrypted: bool,
    pub server_key: Option<PublicKey>,
    pub credential: Vec<u8>,
    pub resume: Option<ResumeToken>,
    pub joins_early: bool,
    pub timeout: Duration,
    pub fallback_after: Duration,
}

/// What a datagram did to the handshake.
pub(crate) enum Progress {
    Continues,
    /// The join is about to go, and can take messages of this version along.
    Welcomed(Choice),
    /// The welcome has promised a place, so the session starts with no join before it.
    Promised,
    Accepted,
    /// The datagram is the session's and overtook the acceptance. It is still unread.
    Overtaken,
    Failed(DisconnectReason),
}

pub(crate) struct Dialer {
    config: DialerConfig,
    /// The addresses still in the running. The first to answer becomes the only one.
    targets: Vec<Target>,
    hello: ClientHello,
    /// Present from the welcome on.
    handshake: Option<HandshakeResult>,
    pub join: JoinBody,
    post_handshake: PostHandshake,
    next_piece: usize,
    /// The key that the server proved to hold.
    pub server_key: Option<PublicKey>,
    last_poll: Option<Time>,
    waited: Duration,
    sent: Tally,
    received: Tally,
}

struct Target {
    address: Address,
    /// `None` until its turn has come.
    next_send: Option<Time>,
    /// Present once a stream to it has opened. Until then a close means that nobody listens.
    backoff: Option<Backoff>,
}

/// One attempt's hello.
struct ClientHello {
    nonce: ClientNonce,
    prologue: Vec<u8>,
    ephemeral: [u8; 32],
    noise: Option<Initiator>,
    extensions: HelloExtensions,
    cookie: Option<Cookie>,
    /// How often it has been sent since the first challenge, or else at all.
    sends: u32,
    sent_at: Time,
}

impl ClientHello {
    fn new(config: &DialerConfig, entropy: &mut Entropy) -> Self {
        let nonce = ClientNonce(entropy.bytes());
        let prologue = Hello::prologue(&nonce, config.is_encrypted, &config.offer);
        let ticket = config.resume.as_ref().map(|token| token.ticket);
        let noise = config
            .is_encrypted
            .then(|| Initiator::new(&prologue, ticket.as_ref().map(|it| &it.0), entropy));
        let ephemeral = noise.as_ref().map(|noise| noise.ephemeral).unwrap_or_default();
        let resumption =
            ticket.map(|it| it.id()).zip(noise.as_ref().and_then(|noise| noise.resumption_tag));
        let knows_server = config.server_key.is_some() || resumption.is_some();
        let extensions =
            HelloExtensions { takes_promise: config.joins_early && knows_server, resumption };
        Self {
            nonce,
            prologue,
            ephemeral,
            noise,
            extensions,
            cookie: None,
            sends: 0,
            sent_at: Time::ZERO,
        }
    }
}

impl Dialer {
    pub fn new(mut config: DialerConfig, addresses: Vec<Address>, entropy: &mut Entropy) -> Self {
        // A token must not stand in for another key than the pinned one.
        config
            .resume
            .take_if(|token| config.server_key.is_some_and(|pinned| pinned != token.server_key));
        let targets =
            addresses.into_iter().map(|address| Target { address, next_send: None, backoff: None });
        Self {
            targets: targets.collect(),
            hello: ClientHello::new(&config, entropy),
            config,
            handshake: None,
            next_piece: 0,
            join: JoinBody::new(PacketFormat::V1, &[]),
            post_handshake: PostHandshake::default(),
            server_key: None,
            last_poll: None,
            waited: Duration::ZERO,
            sent: Tally::default(),
            received: Tally::default(),
        }
    }

    /// The keys, if the handshake got as far as the server's welcome.
    pub fn finish(self) -> Option<(HandshakeResult, PostHandshake)> {
        Some((
            HandshakeResult { sent: self.sent, received: self.received, ..self.handshake? },
            self.post_handshake,
        ))
    }

    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.config.resume.clone()
    }

    pub fn uses(&self, address: &Address) -> bool {
        self.targets.iter().any(|target| target.address == *address)
    }

    pub fn handle_stream_opened(&mut self, address: &Address) {
        for target in self.targets.iter_mut().filter(|target| target.address == *address) {
            target.backoff.get_or_insert_default();
        }
    }

    /// A busy listener sheds streams, so one that had opened is tried again while retries and time
    /// are left. Any other address is given up. Returns whether any address is left.
    pub fn handle_stream_closed(
        &mut self,
        now: Time,
        address: &Address,
        entropy: &mut Entropy,
    ) -> bool {
        let closed = self.targets.extract_if(.., |target| target.address == *address).last();
        if let Some(mut target) = closed
            && let Some(backoff) = &mut target.backoff
        {
            let time_left = self.config.timeout.saturating_sub(self.waited);
            if let Some(delay) = backoff.next_delay(entropy).filter(|&delay| delay < time_left) {
                tracing::debug!(%address, ?delay, "the server closed the stream; will try again");
                target.next_send = Some(now + delay);
                // At the back it holds up no other address's turn.
                self.targets.push(target);
                // A cookie and a welcome are good for one stream.
                if self.hello.cookie.is_some() || self.handshake.is_some() {
                    self.start_over(entropy);
                }
            } else {
                tracing::warn!(%address, "the server closed every stream during the handshake");
            }
        }
        !self.targets.is_empty()
    }

    pub fn handle_datagram(
        &mut self,
        now: Time,
        from: Address,
        datagram: &mut [u8],
        entropy: &mut Entropy,
    ) -> Result<Progress, Reject> {
        let len = datagram.len();
        let kind = PacketKind::of(datagram).ok_or(Reject::Malformed)?;
        let progress = match &self.handshake {
            None => self.handle_hello_reply(now, from, kind, datagram),
            Some(_) => self.handle_join_reply(kind, datagram, entropy),
        };
        if !matches!(progress, Ok(Progress::Overtaken)) {
            self.received.add(len);
        }
        progress
    }

    fn handle_hello_reply(
        &mut self,
        now: Time,
        from: Address,
        kind: PacketKind,
        datagram: &[u8],
    ) -> Result<Progress, Reject> {
        let nonce = self.hello.nonce;
        match kind {
            PacketKind::Refusal => {
                let refusal = packets::read_refusal(datagram, &nonce).ok_or(Reject::Forged)?;
                Ok(Progress::Failed(DisconnectReason::Refused(refusal)))
            }
            PacketKind::Challenge => {
                let cookie = packets::read_challenge(datagram, &nonce).ok_or(Reject::Forged)?;
                self.settle_on(self.sender(from)?);
                // Later challenges wait for the timer, or two hosts could play ping-pong.
                if self.hello.cookie.replace(cookie).is_none() {
                    self.hello.sends = 0;
                    self.send_at_once();
                }
                Ok(Progress::Continues)
            }
            PacketKind::Welcome => {
                let body = packets::read_welcome(datagram, &nonce).ok_or(Reject::Forged)?;
                self.handle_welcome(now, self.sender(from)?, body).ok_or(Reject::Forged)
            }
            _ => Err(Reject::UnknownSession),
        }
    }

    /// The target from which a reply came. A sole one may answer from anywhere.
    fn sender(&self, from: Address) -> Result<usize, Reject> {
        let is_sender = |target: &Target| {
            self.targets.len() == 1 || target.address.to_bytes() == from.to_bytes()
        };
        self.targets.iter().position(is_sender).ok_or(Reject::UnknownSession)
    }

    fn settle_on(&mut self, target: usize) {
        self.targets.swap(0, target);
        self.targets.truncate(1);
    }

    fn handle_welcome(&mut self, now: Time, sender: usize, body: &[u8]) -> Option<Progress> {
        let (secrets, params) = if let Some(noise) = &mut self.hello.noise {
            let reply = noise.finish(body, body.len() == SessionParams::RESUMED_BODY_BYTES)?;
            let shown =
                reply.server_key.or(self.config.resume.as_ref().map(|token| token.server_key))?;
            if self.config.server_key.is_some_and(|pinned| pinned != shown) {
                return Some(Progress::Failed(DisconnectReason::WrongServerKey(shown)));
            }
            self.server_key = Some(shown);
            (Some(reply.secrets), SessionParams::from_bytes(&reply.payload)?)
        } else {
            (None, SessionParams::from_bytes(body)?)
        };
        let choice = self.config.offer.recognise(params.choice);
        let Some(choice) =
            choice.filter(|it| (it.format >= PacketFormat::V2) == params.terms.is_some())
        else {
            let violation = DisconnectReason::PeerViolation("a version that was not offered");
            return Some(Progress::Failed(violation));
        };
        self.settle_on(sender);

        let nonce = self.hello.nonce;
        let is_promised =
            self.hello.extensions.takes_promise && params.terms.is_some_and(|it| it.is_promised);
        let ticket = params.terms.and(secrets.as_ref()).map(|secrets| Ticket(secrets.resumption));
        self.post_handshake = PostHandshake {
            has_lasting_key: params.terms.is_some_and(|it| it.has_lasting_key),
            token: self
                .server_key
                .zip(ticket)
                .map(|(server_key, ticket)| ResumeToken { server_key, ticket }),
            join_at: is_promised.then_some(now),
            reset: params.terms.map(|terms| ResetWatch::new(nonce, terms.reset_token)),
        };
        let keys = secrets.map_or_else(
            || Keys::checked(&nonce, params.id, Side::Client, choice.format),
            |it| it.keys,
        );
        self.handshake = Some(HandshakeResult {
            protection: PacketProtection::new(params.id, keys),
            address: self.targets[0].address,
            choice,
            ticket,
            round_trip: (self.hello.sends == 1).then(|| now - self.hello.sent_at),
            sent: Tally::default(),
            received: Tally::default(),
        });
        if is_promised {
            if !self.config.credential.is_empty() {
                tracing::info!(
                    "the credential goes unchecked, because the server's admission is open"
                );
            }
            return Some(Progress::Promised);
        }
        self.join = JoinBody::new(choice.format, &self.config.credential);
        self.send_at_once();
        Some(Progress::Welcomed(choice))
    }

    fn handle_join_reply(
        &mut self,
        kind: PacketKind,
        datagram: &mut [u8],
        entropy: &mut Entropy,
    ) -> Result<Progress, Reject> {
        let id = ConnectionId::of_datagram(datagram);
        let is_ours = |it: &&HandshakeResult| {
            id.map_or(kind == PacketKind::Data, |id| id == it.protection.id)
        };
        let handshake = self.handshake.as_ref().filter(is_ours);
        let handshake = handshake.ok_or(Reject::UnknownSession)?;
        match kind {
            PacketKind::Data if handshake.recognises(datagram) => Ok(Progress::Overtaken),
            PacketKind::Data => Err(Reject::Forged),
            PacketKind::Control => match handshake.protection.read(&mut datagram.to_vec()) {
                Some(ControlPacket::Accept) => Ok(Progress::Accepted),
                Some(ControlPacket::PathChallenge(_)) => Ok(Progress::Overtaken),
                Some(ControlPacket::Refuse(bytes)) => {
                    Ok(Progress::Failed(CloseReason::from_server(bytes)))
                }
                Some(ControlPacket::Wait) => {
                    self.waited = Duration::ZERO;
                    Ok(Progress::Continues)
                }
                Some(_) => Err(Reject::Malformed),
                None => Err(Reject::Forged),
            },
            PacketKind::Forgotten => {
                self.start_over(entropy);
                Ok(Progress::Continues)
            }
            _ => Err(Reject::Replayed),
        }
    }

    /// The next datagram, or the reason to give up.
    pub fn poll_transmit(
        &mut self,
        now: Time,
        out: &mut [u8],
    ) -> Result<Option<Transmit>, DisconnectReason> {
        let last_poll = self.last_poll.unwrap_or(now);
        self.last_poll = Some(now.max(last_poll));
        self.waited += (now - last_poll).min(STREAM_RETRY);
        if self.waited >= self.config.timeout || self.targets.is_empty() {
            return Err(DisconnectReason::NoAnswer);
        }
        for (turn, target) in (0..).zip(&mut self.targets) {
            if self.waited >= self.config.fallback_after.saturating_mul(turn) {
                target.next_send.get_or_insert(now);
            }
        }
        let is_due = |target: &&mut Target| target.next_send.is_some_and(|at| at <= now);
        let Some(target) = self.targets.iter_mut().find(is_due) else { return Ok(None) };

        let len = if let Some(handshake) = &mut self.handshake {
            let (body, number) = (&self.join.bytes, self.next_piece);
            self.next_piece = (number + 1) % piece_count(body.len());
            let piece = &body[piece_range(body.len(), number)];
            let (total_bytes, number) = (body.len() as u16, number as u8);
            handshake.protection.write(ControlPacket::Join { total_bytes, number, piece }, out)
        } else {
            let ClientHello { prologue, ephemeral, extensions, cookie, sends, sent_at, .. } =
                &mut self.hello;
            *sends = sends.saturating_add(1);
            *sent_at = now;
            Hello::write(prologue, ephemeral, &cookie.unwrap_or_default(), *extensions, out)
        };
        if self.next_piece == 0 {
            target.next_send = Some(now + retry_interval(target.address));
        }
        self.sent.add(len);
        Ok(Some(Transmit { to: target.address, len }))
    }

    pub fn next_deadline(&self) -> Time {
        let Some(last_poll) = self.last_poll else { return Time::ZERO };
        let after = |wait: Duration| last_poll + wait.saturating_sub(self.waited);
        let turns = (0..).zip(&self.targets).map(|(turn, target)| {
            let wait = self.config.fallback_after.saturating_mul(turn);
            target.next_send.unwrap_or_else(|| after(wait))
        });
        turns.fold(after(self.config.timeout), Time::min)
    }

    fn start_over(&mut self, entropy: &mut Entropy) {
        self.hello = ClientHello::new(&self.config, entropy);
        (self.handshake, self.server_key, self.next_piece) = (None, None, 0);
    }

    fn send_at_once(&mut self) {
        for target in &mut self.targets {
            target.next_send = Some(Time::ZERO);
        }
    }
}
