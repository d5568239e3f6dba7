//! Polling for events.

use std::mem::MaybeUninit;

use sendtable::__tools::RawChange;
use sendtable::{ClientEvent, EntityEvent, Refusal, ServerEvent, TransferEvent};
use sendtable_schema::MessageRole;
use sendtable_schema::bits::BitReader;

use super::sessions::request_bits;
use super::tables::entry_bits;
use super::transfers::{SENDTABLE_UNKNOWN_SIZE, transfer_bits};
use crate::endpoint::{Endpoint, Role, on};
use crate::error::{Status, present};
use crate::foreign::{FlatValue, Text, out};
use crate::protocol::MessageHead;

/// What has happened. Each kind names the members of `sendtable_event` that it sets; on a server,
/// those about a client also set `peer`. Pass over kinds that you do not know.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum EventKind {
    /// A client waits for a decision: `request`, `version`, its address in `text`, its credential
    /// in `value`, and in `peer` the one that it resumes, or zero.
    JoinRequested = 1,
    /// A session has begun.
    Connected = 2,
    /// It has ended, or could not be made: `reason`, a sentence in `text`, and in `value` any words
    /// of the other side's game.
    Disconnected = 3,
    /// The client is connecting to the server in `text`.
    Redirected = 4,
    /// The peer is now at the address in `text`.
    Moved = 5,
    /// The peer has loaded the level, and gets entities from now on.
    Ready = 6,
    /// The client has every entity that it could see when it became ready.
    Synced = 7,
    /// The peer's seat is no longer held.
    SeatExpired = 8,
    /// A level has begun: `level`, and its name in `text`.
    Level = 9,
    /// `type_id` and `value`.
    Message = 10,
    /// A request: `type_id`, `value`, and the `call` to answer.
    Request = 11,
    /// The end of a call: the request's `type_id`, `call`, `call_result`, and any answer in `value`.
    Reply = 12,
    /// `entity`, its `type_id`, `tick`, and its first state in `value`.
    EntitySpawned = 13,
    /// The same with `is_teleport`, and in `value` a bit for each field that has changed.
    EntityChanged = 14,
    /// This client has become the owner: `entity`, `type_id` and `tick`.
    OwnershipGained = 15,
    /// It no longer is.
    OwnershipLost = 16,
    /// It has gone out of sight: `entity`, `type_id`, `tick`, and its last state in `value`.
    EntityHidden = 17,
    /// The same, for one that is gone for good.
    EntityDespawned = 18,
    /// A guess is answered: `input`, `guess`, and the `entity`, or zero if none is coming.
    SpawnResolved = 19,
    /// An `entry` of the table `type_id` is new, or has new data.
    Table = 20,
    /// `transfer`, its name in `text`, and its `size`.
    TransferOffered = 21,
    /// The other side has accepted `transfer`.
    TransferAccepted = 22,
    /// All of `transfer` has been read.
    TransferCompleted = 23,
    /// The other side has stopped `transfer`, for the reason in `text`.
    TransferCancelled = 24,
}

/// Why a session has ended. Treat one that you do not know as `OTHER`.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum DisconnectReason {
    /// None of the others; the event's text says which.
    Other = 0,
    /// This side closed it.
    Local = 1,
    /// The other side closed it.
    Remote = 2,
    /// The other side fell silent.
    TimedOut = 3,
    /// The server has restarted, or has given the client up.
    Forgotten = 4,
    /// The peer could not keep up with its reliable messages.
    TooSlow = 5,
    /// The same client has joined again.
    Replaced = 6,
    /// Another session has taken its seat.
    SeatTaken = 7,
    /// The client was sent to another server.
    Redirected = 8,
    /// One side broke the protocol.
    Violation = 9,
    /// The server's game turned the client away.
    Denied = 10,
    /// The server is full.
    ServerFull = 11,
    /// The two sides have no protocol, version or encryption in common.
    Incompatible = 12,
    /// The server never answered.
    NoAnswer = 13,
    /// The server has another key than the pinned one.
    WrongServerKey = 14,
    /// The stream under the connection closed, or could not be opened.
    CarrierClosed = 15,
}

/// How a call has ended.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum CallResult {
    /// With an answer.
    Answered = 0,
    /// None came in time.
    TimedOut = 1,
    /// The session ended first.
    SessionLost = 2,
}

/// Something that has happened. The members that its kind does not name are zero. `value` and
/// `text` stay valid until the endpoint is polled again or freed.
#[repr(C)]
pub struct Event {
    kind: EventKind,
    type_id: u32,
    reason: DisconnectReason,
    call_result: CallResult,
    call: u32,
    guess: u32,
    version: u32,
    is_teleport: bool,
    peer: u64,
    request: u64,
    entity: u64,
    entry: u64,
    transfer: u64,
    tick: u64,
    level: u64,
    input: u64,
    size: u64,
    value: FlatValue,
    text: Text,
    /// For the members of later releases.
    reserved: [u64; 8],
}

impl Event {
    #[inline]
    fn of(kind: EventKind) -> Self {
        Self {
            kind,
            type_id: 0,
            reason: DisconnectReason::Other,
            call_result: CallResult::Answered,
            call: 0,
            guess: 0,
            version: 0,
            is_teleport: false,
            peer: 0,
            request: 0,
            entity: 0,
            entry: 0,
            transfer: 0,
            tick: 0,
            level: 0,
            input: 0,
            size: 0,
            value: FlatValue::NONE,
            text: Text::EMPTY,
            reserved: [0; _],
        }
    }
}

/// Takes the next event. Call it until it gives `SENDTABLE_STATUS_NONE` in each frame, and act on
/// each event before polling again: entities and peers are as of the last one polled.
#[unsafe(no_mangle)]
pub extern "C" fn sendtable_poll_event(
    endpoint: *mut Endpoint,
    event: Option<&mut MaybeUninit<Event>>,
) -> Status {
    on(endpoint, |endpoint| {
        let event = out(event)?;
        loop {
            let (sender, draft) = (endpoint.role.other_side(), &mut endpoint.event_value.draft);
            let decode = |bytes: &[u8]| endpoint.protocol.decode_message(sender, bytes, draft);
            let known = match &mut endpoint.role {
                Role::Server(server) => {
                    let polled = present(server.poll_event(decode))?;
                    endpoint.server_event(polled)
                }
                Role::Client(client) => {
                    let polled = present(client.poll_event(decode))?;
                    endpoint.client_event(polled)
                }
            };
            if let Some(known) = known {
                event.write(known);
                return Ok(());
            }
        }
    })
}

impl Endpoint {
    fn server_event(&mut self, event: ServerEvent<MessageHead>) -> Option<Event> {
        let (peer, event) = match event {
            ServerEvent::JoinRequested(request) => {
                return Some(Event {
                    peer: request.resumes.map_or(0, u64::from),
                    request: request_bits(request.id),
                    version: request.version,
                    value: self.lend_bytes(&request.credential),
                    ..self.with_text(EventKind::JoinRequested, &request.address.to_string())
                });
            }
            ServerEvent::Connected { peer } => (peer, Event::of(EventKind::Connected)),
            ServerEvent::Message { peer, message } => (peer, self.message(message)),
            ServerEvent::Transfer { peer, event } => (peer, self.transfer(event)?),
            ServerEvent::Moved { peer, address } => {
                (peer, self.with_text(EventKind::Moved, &address.to_string()))
            }
            ServerEvent::Ready { peer } => (peer, Event::of(EventKind::Ready)),
            ServerEvent::Synced { peer } => (peer, Event::of(EventKind::Synced)),
            ServerEvent::Disconnected { peer, reason } => (peer, self.disconnected(&reason)),
            ServerEvent::SeatExpired { peer } => (peer, Event::of(EventKind::SeatExpired)),
            _ => return None,
        };
        Some(Event { peer: peer.into(), ..event })
    }

    #[inline]
    fn client_event(&mut self, event: ClientEvent<MessageHead>) -> Option<Event> {
        Some(match event {
            ClientEvent::Connected => Event::of(EventKind::Connected),
            ClientEvent::Message(message) => self.message(message),
            ClientEvent::Transfer(event) => self.transfer(event)?,
            ClientEvent::Level(level) => {
                Event { level: level.number, ..self.with_text(EventKind::Level, &level.name) }
            }
            ClientEvent::Synced => Event::of(EventKind::Synced),
            ClientEvent::Entity(event) => self.entity(&event),
            ClientEvent::Table(event) => Event {
                type_id: event.entry().table.0,
                entry: entry_bits(event.entry()),
                ..Event::of(EventKind::Table)
            },
            ClientEvent::SpawnResolved { guess, entity } => Event {
                input: guess.input,
                guess: guess.index,
                entity: entity.map_or(0, u64::from),
                ..Event::of(EventKind::SpawnResolved)
            },
            ClientEvent::Redirected { to } => {
                self.with_text(EventKind::Redirected, &to.to_string())
            }
            ClientEvent::Disconnected(reason) => self.disconnected(&reason),
            _ => return None,
        })
    }

    fn message(&mut self, head: MessageHead) -> Event {
        let kind = match self.protocol.schema.messages[head.position].role {
            MessageRole::Plain => EventKind::Message,
            MessageRole::Request { .. } => EventKind::Request,
            MessageRole::Reply { .. } => EventKind::Reply,
        };
        let shape = self.protocol.message_shape(head);
        let (call_result, value) = match head.status {
            0 => (
                CallResult::Answered,
                FlatValue::new(self.event_value.lend_value(shape), shape.size),
            ),
            1 => (CallResult::TimedOut, FlatValue::NONE),
            _ => (CallResult::SessionLost, FlatValue::NONE),
        };
        Event { type_id: head.type_id, call: head.call, call_result, value, ..Event::of(kind) }
    }

    /// A state that does not decode leaves `value` null.
    #[inline]
    fn entity(&mut self, event: &EntityEvent) -> Event {
        let (kind, id, buffer) = (event.kind(), event.id(), &mut self.event_value);
        let declared = self.protocol.entity(kind.0).ok().map(|(_, declared)| declared);
        let mut state = |fields: &[u8]| {
            let shape = declared?.shape;
            shape.decode(BitReader::new(fields), &mut buffer.draft)?;
            Some(FlatValue::new(buffer.lend_value(shape), shape.size))
        };
        let (what, value) = match event.raw_change() {
            RawChange::Spawned(fields) => (EventKind::EntitySpawned, state(fields)),
            RawChange::Hidden(fields) => (EventKind::EntityHidden, state(fields)),
            RawChange::Despawned(fields) => (EventKind::EntityDespawned, state(fields)),
            RawChange::OwnershipGained => (EventKind::OwnershipGained, None),
            RawChange::OwnershipLost => (EventKind::OwnershipLost, None),
            RawChange::Changed(changed) => {
                buffer.ids.clear();
                buffer.ids.extend(changed.words());
                let bits = FlatValue::new(buffer.ids.as_ptr().cast(), size_of_val(&buffer.ids[..]));
                (EventKind::EntityChanged, Some(bits))
            }
        };
        if matches!(what, EventKind::EntityHidden | EventKind::EntityDespawned) {
            self.decoded[kind.index()].forget(id);
        }
        Event {
            type_id: kind.0,
            entity: id.into(),
            tick: event.tick().0,
            is_teleport: matches!(event.raw_change(), RawChange::Changed(it) if it.teleported),
            value: value.unwrap_or(FlatValue::NONE),
            ..Event::of(what)
        }
    }

    fn transfer(&mut self, event: TransferEvent) -> Option<Event> {
        let (id, event) = match event {
            TransferEvent::Offered { id, name, size, .. } => {
                let size = size.unwrap_or(SENDTABLE_UNKNOWN_SIZE);
                (id, Event { size, ..self.with_text(EventKind::TransferOffered, &name) })
            }
            TransferEvent::Accepted { id, .. } => (id, Event::of(EventKind::TransferAccepted)),
            TransferEvent::Completed { id, .. } => (id, Event::of(EventKind::TransferCompleted)),
            TransferEvent::Cancelled { id, reason, .. } => {
                (id, self.with_text(EventKind::TransferCancelled, &reason))
            }
            _ => return None,
        };
        Some(Event { transfer: transfer_bits(id), ..event })
    }

    fn disconnected(&mut self, why: &sendtable::DisconnectReason) -> Event {
        use sendtable::DisconnectReason as Why;
        let (reason, words) = match why {
            Why::Local => (DisconnectReason::Local, ""),
            Why::Remote(words) => (DisconnectReason::Remote, words.as_str()),
            Why::TimedOut => (DisconnectReason::TimedOut, ""),
            Why::Forgotten => (DisconnectReason::Forgotten, ""),
            Why::TooSlow => (DisconnectReason::TooSlow, ""),
            Why::Replaced => (DisconnectReason::Replaced, ""),
            Why::SeatTaken => (DisconnectReason::SeatTaken, ""),
            Why::Redirected(_) => (DisconnectReason::Redirected, ""),
            Why::PeerViolation(_) | Why::AccusedOfViolation => (DisconnectReason::Violation, ""),
            Why::Refused(Refusal::Denied(words)) => (DisconnectReason::Denied, words.as_str()),
            Why::Refused(Refusal::Full) => (DisconnectReason::ServerFull, ""),
            Why::Refused(Refusal::Undecided | Refusal::Unknown(_)) => (DisconnectReason::Other, ""),
            Why::Refused(_) => (DisconnectReason::Incompatible, ""),
            Why::NoAnswer => (DisconnectReason::NoAnswer, ""),
            Why::CarrierClosed => (DisconnectReason::CarrierClosed, ""),
            Why::WrongServerKey(_) => (DisconnectReason::WrongServerKey, ""),
            _ => (DisconnectReason::Other, ""),
        };
        let value = self.lend_bytes(words.as_bytes());
        Event { reason, value, ..self.with_text(EventKind::Disconnected, &why.to_string()) }
    }

    fn with_text(&mut self, kind: EventKind, text: &str) -> Event {
        Event { text: self.event_text.lend_text(text), ..Event::of(kind) }
    }

    fn lend_bytes(&mut self, bytes: &[u8]) -> FlatValue {
        FlatValue::new(self.event_value.lend_bytes(bytes), bytes.len())
    }
}
