//! The client's side toward its socket.

use super::{ClientEndpoint, Notice, Phase};
use crate::Time;
use crate::connection::InternalChannel;
use crate::endpoint::version::WireVersion;
use crate::endpoint::{Endpoint, check_buffer};
use crate::replication::NoReplication;
use crate::transport::{
    Address, ConnectionId, DisconnectReason, PacketKind, Progress, Reject, StreamState, Transmit,
};

impl Endpoint for ClientEndpoint {
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) {
        let now = self.clock.advance(now);
        self.now = self.now.max(now);
        let outcome = self.route(now, from, datagram);
        self.stats.count_received(datagram.len(), outcome);
    }

    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        check_buffer(buffer);
        let now = self.clock.advance(now);
        self.now = self.now.max(now);
        self.world.notify_time(now);
        self.calls.start_timeouts(now);
        let transmit = self.poll_former(now, buffer).or_else(|| self.poll_present(now, buffer))?;
        Some(self.stats.count_sent(transmit))
    }

    fn next_deadline(&self) -> Option<Time> {
        let present = match &self.phase {
            Phase::Idle | Phase::Playback(_) => None,
            Phase::Dialing(dialer) => Some(dialer.next_deadline()),
            Phase::Open(server)
                if self.world.owes_message() && server.session.connection.is_open() =>
            {
                Some(self.now)
            }
            Phase::Open(server) => server.next_deadline(self.now, &self.world),
        };
        let former =
            self.former.as_ref().and_then(|server| server.next_deadline(self.now, &NoReplication));
        let deadlines = present.into_iter().chain(former).chain(self.calls.next_deadline(self.now));
        deadlines.min().map(|deadline| self.clock.to_callers(deadline))
    }

    fn handle_stream(&mut self, address: Address, state: StreamState) {
        if let Some(server) =
            self.former.as_mut().filter(|server| server.session.address == address)
        {
            server.session.set_stream(state);
        }
        match &mut self.phase {
            Phase::Open(server) if server.session.address == address => {
                server.session.set_stream(state)
            }
            Phase::Dialing(dialer) if state == StreamState::Ready => {
                dialer.handle_stream_opened(&address);
            }
            Phase::Dialing(dialer) if state == StreamState::Closed => {
                let is_any_left =
                    dialer.handle_stream_closed(self.now, &address, &mut self.entropy);
                if !is_any_left {
                    self.end(DisconnectReason::CarrierClosed);
                }
            }
            _ => {}
        }
    }

    fn redial(&mut self, from: Address, to: Address) {
        if let Phase::Dialing(dialer) = &self.phase
            && dialer.uses(&from)
        {
            self.dial(vec![to], dialer.resume_token());
        }
    }

    fn uses(&self, address: Address) -> bool {
        let mut servers = self.server().into_iter().chain(self.former.as_deref());
        servers.any(|server| server.session.address == address)
            || matches!(&self.phase, Phase::Dialing(dialer) if dialer.uses(&address))
    }

    fn redirect_url(&self) -> Option<String> {
        self.redirect_url.clone()
    }
}

impl ClientEndpoint {
    #[inline]
    fn route(&mut self, now: Time, from: Address, datagram: &mut [u8]) -> Result<(), Reject> {
        let id = ConnectionId::of_datagram(datagram).or_else(|| self.implied_id(datagram));
        match (&mut self.phase, &mut self.former) {
            (Phase::Open(server), _) if id == Some(server.session.protection.id) => {
                let outcome = server.handle_datagram(now, datagram, &mut self.world);
                self.world.observe_round_trip(now, server.session.connection.round_trip());
                self.claimed_token.take_if(|_| server.is_confirmed());
                outcome
            }
            (_, Some(server)) if id == Some(server.session.protection.id) => {
                let outcome = server.handle_datagram(now, datagram, &mut NoReplication);
                // Nobody reads these, and left in place they would hold up the server's close.
                while server.session.connection.poll_event().is_some() {}
                outcome
            }
            (Phase::Dialing(dialer), _) => {
                let progress = dialer.handle_datagram(now, from, datagram, &mut self.entropy)?;
                self.advance(now, from, datagram, progress)
            }
            _ => Err(Reject::UnknownSession),
        }
    }

    /// The session of a data packet that leaves its id out.
    #[inline]
    fn implied_id(&self, datagram: &[u8]) -> Option<ConnectionId> {
        PacketKind::of(datagram).filter(|&kind| kind == PacketKind::Data)?;
        let former = self.former.as_deref().filter(|server| server.session.recognises(datagram));
        Some(former.or(self.server())?.session.protection.id)
    }

    #[cold]
    fn advance(
        &mut self,
        now: Time,
        from: Address,
        datagram: &mut [u8],
        progress: Progress,
    ) -> Result<(), Reject> {
        match progress {
            Progress::Continues => {}
            Progress::Welcomed(choice) => {
                if let Phase::Dialing(dialer) = &mut self.phase {
                    let version = &self.versions
                        [WireVersion::position(&self.versions, choice.fingerprint).index()];
                    self.early.send_with(&mut dialer.join, &version.messages, &mut self.scratch);
                }
            }
            Progress::Promised => {
                self.early.recall();
                return self.advance(now, from, datagram, Progress::Accepted);
            }
            Progress::Failed(reason) => self.end(reason),
            Progress::Accepted | Progress::Overtaken => {
                self.open_session();
                let is_confirmed = self.server().is_some_and(|server| server.is_confirmed());
                self.claimed_token.take_if(|_| is_confirmed);
                tracing::debug!(server = %from, version = self.version(), "connected");
                self.notices.push_back(Notice::Connected);
                self.flush_early();
                if matches!(progress, Progress::Overtaken) {
                    return self.route(now, from, datagram);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn poll_former(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        let transmit = self.former.as_mut()?.poll_transmit(now, buffer, &mut NoReplication);
        self.former.take_if(|server| transmit.is_none() && server.session.is_finished());
        transmit
    }

    #[inline]
    fn poll_present(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        self.flush_early();
        match &mut self.phase {
            Phase::Idle | Phase::Playback(_) => None,
            Phase::Open(server) => {
                let connection = &mut server.session.connection;
                self.world
                    .flush(|bytes| _ = connection.send_internal(InternalChannel::ToServer, bytes));
                server.poll_transmit(now, buffer, &mut self.world)
            }
            Phase::Dialing(dialer) => dialer.poll_transmit(now, buffer).unwrap_or_else(|reason| {
                self.end(reason);
                None
            }),
        }
    }
}
