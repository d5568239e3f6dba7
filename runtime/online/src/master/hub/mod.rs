//! The master as a sendtable server: its sessions, and what they may cost.

mod hosts;
mod players;
mod sharing;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use sendtable::{
    Admission, ConnectionConfig, JoinRequest, PeerId, PublicKey, SecretKey, Server, ServerConfig,
    ServerEvent, ServerMessage, Time, Udp,
};

use self::hosts::HostSession;
use self::players::Caller;
use super::directory::{InstanceId, SharedDirectory};
use super::limits::{Counts, Limiter, Rate};
use super::metrics::Metrics;
use super::options::Options;
use super::secrets::Secrets;
use super::store::Store;
use super::{Result, bind};
use crate::common::net::{self, Prober};
use crate::common::wire::{Code, FromClient, List, Master, Refusal, Refused};

/// Sessions beyond those of the hosts: in all, and from one address.
const MAX_VISITORS: usize = 4096;
const MAX_VISITORS_PER_ADDRESS: usize = 32;

/// How long a session that is not a host's may go without asking for anything.
const VISIT: Duration = Duration::from_secs(15);

/// How often an address that nobody has proved may be probed, whoever names it.
const UNPROVEN_RATE: Rate = Rate { interval: Duration::from_secs(30), burst: 2 };

pub struct Hub {
    server: Server<Master>,
    udp: Udp,
    /// Hosts have sent nothing to this socket, so a NAT does not let its probes in.
    probe_udp: Udp,
    id: InstanceId,
    secrets: Secrets,
    store: Option<Store>,
    directory: SharedDirectory,
    metrics: Arc<Metrics>,
    max_servers: usize,
    max_per_address: usize,
    timeout: Duration,

    sessions: HashMap<PeerId, Session>,
    session_counts: Counts,
    hosts: HashMap<Code, PeerId>,
    callers: HashMap<u128, PeerId>,
    checks: Vec<Prober>,
    /// At most one for each session.
    lists: VecDeque<(PeerId, List)>,
    requests: Limiter,
    unproven: Limiter,

    now: Time,
    sweep_at: Time,
    repeat_at: Time,
    is_stopping: bool,
}

struct Session {
    /// The handshake has proved it.
    address: SocketAddr,
    role: Role,
    /// When it ends, unless it is a host's.
    leave_at: Time,
}

enum Role {
    Visitor,
    WaitingForPage,
    Caller(Caller),
    Host(HostSession),
    /// It has been told to go, and counts against its address until it has.
    Leaving,
}

impl Hub {
    pub fn new(
        options: &Options,
        directory: SharedDirectory,
        metrics: Arc<Metrics>,
    ) -> Result<Self> {
        let secrets = Secrets::load(options)?;
        let udp = bind("--listen", &options.listen)?;
        let any_port = SocketAddr::new(udp.local_addr().ip(), 0).to_string();
        let probe_udp = bind("--probe-from", options.probe_from.as_ref().unwrap_or(&any_port))?;
        let config = server_config(options);
        let id = net::random_token()? as InstanceId;
        let key = secrets.key.as_ref().map(SecretKey::public_key);
        let open_store = |url| Store::open(url, id, key, Arc::clone(&metrics));
        Ok(Self {
            server: Server::new(secrets.key.clone().into_iter().fold(config, ServerConfig::key))?,
            udp,
            probe_udp,
            id,
            secrets,
            store: options.store.as_deref().map(open_store).transpose()?,
            directory,
            metrics,
            max_servers: options.max_servers as usize,
            max_per_address: options.max_per_address as usize,
            timeout: Duration::from_secs(options.timeout.into()),
            sessions: HashMap::new(),
            session_counts: Counts::default(),
            hosts: HashMap::new(),
            callers: HashMap::new(),
            checks: Vec::new(),
            lists: VecDeque::new(),
            requests: Limiter::new(Rate::requests(options.max_requests)),
            unproven: Limiter::new(UNPROVEN_RATE),
            now: Time::ZERO,
            sweep_at: Time::ZERO,
            repeat_at: Time::ZERO,
            is_stopping: false,
        })
    }

    #[cfg(sendtable_fuzzing)]
    pub fn for_fuzzing(self, options: &Options, id: InstanceId, store: Store) -> Result<Self> {
        let config = server_config(options).encryption(sendtable::Encryption::Off);
        Ok(Self { server: Server::new(config.insecure_seed(1))?, id, store: Some(store), ..self })
    }

    pub fn address(&self) -> SocketAddr {
        self.udp.local_addr()
    }

    pub fn lasting_key(&self) -> Option<PublicKey> {
        self.secrets.key.as_ref().map(SecretKey::public_key)
    }

    /// There is no `end_tick`: the protocol has no entities, and that call would visit every peer.
    pub fn tick(&mut self, now: Time) -> io::Result<()> {
        self.now = now;
        self.udp.receive(&mut self.server, now)?;
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => self.admit(&request),
                ServerEvent::Message { peer, message } => self.handle_message(peer, message)?,
                // A host comes back at once, and its new address passes the limits like any other.
                ServerEvent::Moved { peer, .. } => self.dismiss(peer, "the address has changed"),
                ServerEvent::Disconnected { peer, .. } => {
                    self.end_role(peer);
                    if let Some(session) = self.sessions.remove(&peer) {
                        self.session_counts.remove(session.address.ip());
                    }
                }
                _ => {}
            }
        }
        self.share();
        self.serve_lists();
        if now >= self.sweep_at {
            self.sweep();
            self.start_postponed_checks()?;
        }
        self.checks.retain_mut(|prober| prober.poll(&mut self.probe_udp, now));
        net::flush(&mut self.probe_udp, now)?;
        self.metrics.servers.set(self.directory.read().len());
        self.metrics.hosts.set(self.hosts.len());
        self.metrics.sessions.set(self.sessions.len());
        self.udp.send(&mut self.server, now)
    }

    pub fn stop(&mut self) {
        self.is_stopping = true;
        self.server.disconnect_all("the master is stopping");
    }

    pub fn is_drained(&self) -> bool {
        self.server.is_drained()
    }

    fn admit(&mut self, request: &JoinRequest) {
        let Some(address) = request.address.socket_addr() else { return };
        if self.is_stopping {
            self.server.refuse(request.id, "the master is stopping");
        } else if self.session_counts.get(address.ip())
            >= self.max_per_address + MAX_VISITORS_PER_ADDRESS
        {
            self.metrics.refusals.count();
            self.server.refuse(request.id, "too many sessions from this address");
        } else if let Ok(peer) = self.server.accept(request.id) {
            self.session_counts.add(address.ip());
            let session = Session { address, role: Role::Visitor, leave_at: self.now + VISIT };
            self.sessions.insert(peer, session);
        }
    }

    fn handle_message(&mut self, peer: PeerId, message: FromClient) -> io::Result<()> {
        let Some(session) = self.sessions.get_mut(&peer) else { return Ok(()) };
        let address = session.address;
        let outcome = match (message, &session.role) {
            (FromClient::Register(register), Role::Visitor) => {
                self.register(peer, address, register, net::random_token()?)
            }
            (FromClient::Register(register), Role::Host(_)) => {
                self.update(peer, register, net::random_token()?)
            }
            (FromClient::Checked(checked), Role::Host(_)) => self.checked(peer, checked.token),
            (FromClient::Ready(ready), Role::Host(_)) => self.ready(peer, ready),
            (FromClient::List(list), Role::Visitor) => {
                (session.role, session.leave_at) = (Role::WaitingForPage, self.now + VISIT);
                self.lists.push_back((peer, list));
                Ok(())
            }
            (FromClient::Join(join), Role::Visitor) => {
                self.join(peer, address, join, net::random_token()? as u64)
            }
            (FromClient::Probing(probing), Role::Caller(_)) => self.probing(peer, probing.relayed),
            // A host passes on whatever looks like a check, even before its registration arrives.
            (FromClient::Checked(_), Role::Visitor) => Ok(()),
            _ => {
                self.dismiss(peer, "a message out of turn");
                Ok(())
            }
        };
        if let Err(reason) = outcome {
            self.metrics.refusals.count();
            self.send(peer, &Refused { reason });
            self.dismiss(peer, "refused");
        }
        Ok(())
    }

    /// A message for a peer that has left, or does not read, is dropped.
    fn send(&mut self, peer: PeerId, message: &impl ServerMessage<Master>) {
        let _ = self.server.send(peer, message);
    }

    fn dismiss(&mut self, peer: PeerId, reason: &str) {
        self.end_role(peer);
        self.server.disconnect(peer, reason);
    }

    fn end_role(&mut self, peer: PeerId) {
        let Some(session) = self.sessions.get_mut(&peer) else { return };
        match std::mem::replace(&mut session.role, Role::Leaving) {
            Role::Host(host) => self.unregister(peer, &host),
            Role::Caller(caller) => _ = self.callers.remove(&caller.id),
            Role::Visitor | Role::WaitingForPage | Role::Leaving => {}
        }
    }

    fn sweep(&mut self) {
        self.sweep_at = self.now + Duration::from_millis(500);
        self.directory.write().expire(self.now);
        let is_overdue = |session: &Session| {
            self.now >= session.leave_at && !matches!(session.role, Role::Host(_) | Role::Leaving)
        };
        let overdue = self.sessions.iter().filter(|(_, session)| is_overdue(session));
        for peer in overdue.map(|(&peer, _)| peer).collect::<Vec<_>>() {
            self.dismiss(peer, "idle for too long");
        }
    }
}

fn server_config(options: &Options) -> ServerConfig {
    let timeout = Duration::from_secs(options.timeout.into());
    let connection = ConnectionConfig::default()
        .timeout(timeout)
        .keep_alive(timeout / 3)
        .send_queue_bytes(32 << 10)
        .max_transfers(0);
    ServerConfig::default()
        .max_peers(options.max_servers as usize + MAX_VISITORS)
        .max_pending(4096)
        .admission(Admission::Ask)
        .connection(connection)
}

/// What a message's handler returns. A refusal ends the session.
type Outcome = std::result::Result<(), Refusal>;
