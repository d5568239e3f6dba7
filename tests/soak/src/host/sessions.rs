//! A server's events: joins, seats and messages.

use fastrand::Rng;
use sendtable::{DisconnectReason, JoinRequest, PeerId, ServerEvent};

use super::{Host, Seat, Session};
use crate::client::MAP;
use crate::client::v2::protocol::{FromClient, Pilot, Score};
use crate::counts::{Counts, Event};
use crate::ledger::Ledger;
use crate::links::seat_at;

impl Host {
    pub fn listen(&mut self, rng: &mut Rng, ledger: &mut Ledger, counts: &mut Counts) {
        let mut newcomers = Vec::new();
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => self.admit(&request, counts),
                ServerEvent::Connected { peer } => {
                    self.greet(peer);
                    ledger.ready_at[self.sessions[&peer].seat] = None;
                    newcomers.push(peer);
                    counts.note(Event::Join);
                }
                ServerEvent::Ready { peer } => {
                    ledger.ready_at[self.sessions[&peer].seat] = Some(self.server.tick().0);
                    _ = self.server.send_transfer(peer, "map", &MAP[..]);
                }
                ServerEvent::Message { peer, message } => {
                    self.read(peer, message, rng, counts);
                    counts.add(Event::EarlyMessage, self.number == 0 && newcomers.contains(&peer));
                }
                ServerEvent::Moved { .. } => counts.note(Event::Move),
                ServerEvent::Disconnected { peer, reason } => self.see_off(peer, &reason, counts),
                ServerEvent::SeatExpired { peer } => {
                    self.give_up_seat_of(peer);
                    counts.note(Event::SeatExpired);
                }
                ServerEvent::InvalidEntity { error, .. } => panic!("{error}"),
                _ => {}
            }
        }
    }

    fn admit(&mut self, request: &JoinRequest, counts: &mut Counts) {
        let index = usize::from(request.credential[0]);
        if let Some(old) = request.resumes {
            assert_eq!(Some(&old), self.last_peers.get(&index), "seat {index} resumes another");
            counts.note(Event::Resumption);
        }
        if let Some(seat) = self.seats.get_mut(&index)
            && let Ok(peer) = self.server.accept_as(request.id, seat.peer)
        {
            seat.peer = peer;
            // The new session's inputs count from one.
            if let Some(pilot) = seat.pilot {
                self.server.set(pilot, Pilot { steps: 0.0, missed: 0 }).unwrap();
            }
            self.start_session(index, peer);
            counts.note(Event::SeatTaken);
        } else {
            let peer = self.server.accept(request.id).unwrap();
            self.give_seat(index, peer);
        }
    }

    fn greet(&mut self, peer: PeerId) {
        // Open admission shows the game no credential.
        if self.number != 0 {
            self.give_seat(seat_at(self.server.peer_address(peer).unwrap()), peer);
        }
        for (team, it) in (0..).zip(&self.teams) {
            // Version 1 has no scores.
            let _ = self.server.send(peer, &Score { team, points: it.points });
        }
    }

    fn give_seat(&mut self, index: usize, peer: PeerId) {
        if let Some(old) = self.seats.get(&index).map(|seat| seat.peer) {
            self.server.disconnect(old, "there is a newer session");
            self.give_up_seat_of(old);
        }
        self.seats.insert(index, Seat { peer, team: None, pilot: None, view: None });
        self.start_session(index, peer);
    }

    fn start_session(&mut self, seat: usize, peer: PeerId) {
        let session = Session { seat, connected_at: self.server.tick().0, ..Session::default() };
        assert!(self.sessions.insert(peer, session).is_none());
        self.last_peers.insert(seat, peer);
    }

    fn read(&mut self, peer: PeerId, message: FromClient, rng: &mut Rng, counts: &mut Counts) {
        let session = self.sessions.get_mut(&peer).unwrap();
        match message {
            FromClient::Count(count) => {
                session.heard += 1;
                assert_eq!(count.number, session.heard, "seat {}", session.seat);
                counts.note(Event::Message);
            }
            FromClient::Ask(_) if rng.u8(..10) == 0 => {}
            // The session may be closing.
            FromClient::Ask(ask) => _ = self.server.reply(peer, ask.call, &!ask.message.question),
            FromClient::PollReply(reply) => {
                let question = session.questions.remove(&reply.call).expect("a second reply");
                assert!(reply.result.is_err() || reply.result == Ok(!question), "{reply:?}");
                counts.note(reply.result.map_or(Event::Unanswered, |_| Event::Answer));
            }
        }
    }

    fn see_off(&mut self, peer: PeerId, reason: &DisconnectReason, counts: &mut Counts) {
        use DisconnectReason::{Local, Redirected, Remote, Replaced, SeatTaken, TimedOut};
        let Session { seat, questions, .. } = self.sessions.remove(&peer).unwrap();
        let is_expected =
            matches!(reason, Local | Remote(_) | Redirected(_) | Replaced | SeatTaken | TimedOut);
        assert!(is_expected, "seat {seat}: {reason}");
        assert!(questions.is_empty(), "seat {seat} left without replies to {questions:?}");
        counts.add(Event::Timeout, *reason == TimedOut);
        counts.add(Event::Leave, matches!(reason, Remote(_)));
        if !self.server.is_seat_held(peer) {
            self.give_up_seat_of(peer);
        }
    }

    /// Does nothing if a later session has the seat.
    fn give_up_seat_of(&mut self, peer: PeerId) {
        let Some((index, seat)) = self.seats.extract_if(.., |_, seat| seat.peer == peer).next()
        else {
            return;
        };
        if let Some(pilot) = seat.pilot {
            self.server.despawn(pilot).unwrap();
        }
        for berth in self.berths.iter_mut().flatten() {
            berth.owner.take_if(|owner| *owner == index);
            berth.shown_to &= !(1 << index);
            berth.hidden_from &= !(1 << index);
        }
    }
}
