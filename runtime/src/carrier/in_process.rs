//! The carrier for a client in its server's process.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use super::Carrier;
use crate::sync::lock;
use crate::{Address, CarrierKind, Endpoint, StreamState, Time};

/// A queue that holds this much is backed up.
const BACKLOG_BYTES: usize = 256 * 1024;

/// Beyond this, handshake packets to an end that is never read are dropped.
const MAX_QUEUE_BYTES: usize = 2 * BACKLOG_BYTES;

/// One end of a [`Carrier`] between a server and a client in one process, such as the host's own
/// player on a listen server. The ends may be on different threads. Dropping one closes the other.
///
/// ```
/// use sendtable::{Carrier, Client, InProcess, Protocol, Server, Time};
///
/// # fn run<P: Protocol>(mut server: Server<P>, mut client: Client<P>) -> std::io::Result<()> {
/// let (mut server_end, mut client_end) = InProcess::pair();
/// client.connect(client_end.address());
/// while !client.is_connected() {
///     client_end.send(&mut client, Time::ZERO)?;
///     server_end.receive(&mut server, Time::ZERO)?;
///     server_end.send(&mut server, Time::ZERO)?;
///     client_end.receive(&mut client, Time::ZERO)?;
/// }
/// # Ok(())
/// # }
/// ```
pub struct InProcess {
    address: Address,
    incoming: Arc<Mutex<Pipe>>,
    outgoing: Arc<Mutex<Pipe>>,
    /// Swapped with the incoming queue's bytes, so that it is not locked while they are handled.
    batch: Vec<u8>,
    /// What the endpoint was last told.
    state: StreamState,
}

#[derive(Default)]
struct Pipe {
    /// Datagrams, each after its length as two bytes.
    bytes: Vec<u8>,
    is_closed: bool,
}

impl InProcess {
    /// Two ends. Either may be the server's.
    pub fn pair() -> (Self, Self) {
        static PAIRS: AtomicU64 = AtomicU64::new(0);
        let number = PAIRS.fetch_add(1, Ordering::Relaxed);
        let queues: [Arc<Mutex<Pipe>>; 2] = Default::default();
        let end = |incoming: usize| Self {
            address: Address::numbered(CarrierKind::InProcess, number.into()),
            incoming: Arc::clone(&queues[incoming]),
            outgoing: Arc::clone(&queues[1 - incoming]),
            batch: Vec::new(),
            state: StreamState::Ready,
        };
        (end(0), end(1))
    }

    /// The address that the client connects to, and under which the server sees it.
    pub fn address(&self) -> Address {
        self.address
    }
}

impl Carrier for InProcess {
    fn carries(&self, to: Address) -> bool {
        to == self.address
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        let mut queue = lock(&self.incoming);
        std::mem::swap(&mut queue.bytes, &mut self.batch);
        let is_closed = queue.is_closed;
        drop(queue);

        let mut rest = self.batch.as_mut_slice();
        while let Some((len, tail)) = rest.split_first_chunk_mut() {
            let datagram;
            (datagram, rest) = tail.split_at_mut(u16::from_le_bytes(*len).into());
            endpoint.handle_datagram(now, self.address, datagram);
        }
        self.batch.clear();

        let state = match self.state {
            _ if is_closed => StreamState::Closed,
            StreamState::Blocked if lock(&self.outgoing).bytes.is_empty() => StreamState::Ready,
            state => state,
        };
        if std::mem::replace(&mut self.state, state) != state {
            endpoint.handle_stream(self.address, state);
        }
        Ok(())
    }

    fn transmit(&mut self, _: Address, datagram: &[u8], _: Time) -> StreamState {
        let bytes = &mut lock(&self.outgoing).bytes;
        if self.state != StreamState::Closed
            && bytes.len() < MAX_QUEUE_BYTES
            && let Ok(len) = u16::try_from(datagram.len())
        {
            bytes.extend(len.to_le_bytes());
            bytes.extend(datagram);
            if bytes.len() >= BACKLOG_BYTES {
                self.state = StreamState::Blocked;
            }
        }
        self.state
    }
}

impl Drop for InProcess {
    fn drop(&mut self) {
        lock(&self.outgoing).is_closed = true;
    }
}

impl fmt::Debug for InProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("InProcess").field(&self.address).finish()
    }
}
