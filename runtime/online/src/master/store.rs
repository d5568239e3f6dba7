//! What instances tell each other, through the publish and subscribe of Valkey or Redis.
//!
//! The store keeps nothing. Each instance repeats its own hosts, and holds a copy of the others'
//! until that lapses. So no request waits for the store, and one that restarts has lost nothing.
//!
//! A payload is the sender's id in 8 bytes, and then a [`Message`] as JSON or nothing at all.
//!
//! During an upgrade, instances of different releases share the store. Each ignores the messages and
//! fields that it does not know. So a new field must be optional, and no name may change, those
//! from `schemas/master.toml` included. A change that cannot keep to that needs the next [`FORMAT`].

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use redis::{Client, Connection, RedisResult};
use sendtable::PublicKey;
use serde::{Deserialize, Serialize};

use super::directory::{InstanceId, Registration};
use super::metrics::Metrics;
use super::{Result, log};
use crate::common::wire::{Code, Interfaces, Introduce, Knock};

/// Part of the channels' names, so instances of different formats do not hear each other.
const FORMAT: u32 = 1;

const QUEUE_MESSAGES: usize = 8192;

/// An idle instance publishes this often, so that silence means a dead connection.
const HEARTBEAT: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(4);
const RETRY: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The sender has just subscribed, and wants everyone's hosts.
    Hello,
    Hosts {
        hosts: Vec<Registration>,
        lease: Duration,
    },
    Gone(Code),
    Signal(Signal),
}

/// A step of a join, on its way between the client's instance and the host's.
#[derive(Serialize, Deserialize)]
pub enum Signal {
    Introduce(Code, Introduce),
    Ready { code: Code, caller: u128, source: SocketAddr, interfaces: Interfaces },
    Knock(Code, Knock),
}

/// A message for one instance, or for all.
pub type Outgoing = (Option<InstanceId>, Message);

pub struct Store {
    outgoing: SyncSender<Outgoing>,
    incoming: Receiver<(InstanceId, Message)>,
    metrics: Arc<Metrics>,
}

impl Store {
    /// Fails only for a wrong URL. A store that is down is tried until it is up.
    pub fn open(
        url: &str,
        id: InstanceId,
        key: Option<PublicKey>,
        metrics: Arc<Metrics>,
    ) -> Result<Self> {
        // The URL may hold a password, so no message repeats it.
        let client = Client::open(url).map_err(|error| {
            format!("--store: expected redis://[:PASSWORD@]HOST[:PORT] ({error})")
        })?;
        // Instances with different keys give different codes, and must not mix.
        let key = key.map_or("-".into(), |key| key.to_string());
        let prefix = format!("sendtable:master:{FORMAT}:{key}");
        let bus = Arc::new(Bus { client, prefix, id, metrics: Arc::clone(&metrics) });
        let (outgoing, to_publish) = mpsc::sync_channel(QUEUE_MESSAGES);
        let (received, incoming) = mpsc::sync_channel(QUEUE_MESSAGES);
        let (publisher, greetings) = (Arc::clone(&bus), outgoing.clone());
        thread::Builder::new().spawn(move || publisher.publish_all(&to_publish))?;
        thread::Builder::new().spawn(move || bus.stay_subscribed(&received, &greetings))?;
        Ok(Self { outgoing, incoming, metrics })
    }

    /// A store with no threads, and the far ends of its queues.
    #[cfg(sendtable_fuzzing)]
    pub fn on_channels(
        metrics: Arc<Metrics>,
    ) -> (Self, SyncSender<(InstanceId, Message)>, Receiver<Outgoing>) {
        let ((outgoing, published), (received, incoming)) =
            (mpsc::sync_channel(64), mpsc::sync_channel(64));
        (Self { outgoing, incoming, metrics }, received, published)
    }

    pub fn send(&self, to: Option<InstanceId>, message: Message) {
        if self.outgoing.try_send((to, message)).is_err() {
            self.metrics.store_dropped.count();
        }
    }

    /// What other instances have sent so far, with their ids.
    pub fn receive(&self) -> Vec<(InstanceId, Message)> {
        self.incoming.try_iter().take(QUEUE_MESSAGES).collect()
    }
}

/// Another instance's message, with its id.
pub fn read_payload(payload: &[u8], own_id: InstanceId) -> Option<(InstanceId, Message)> {
    let (&sender, json) = payload.split_first_chunk()?;
    let sender = Some(InstanceId::from_le_bytes(sender)).filter(|&id| id != own_id)?;
    // During an upgrade, a newer instance may say things that this one does not know.
    Some((sender, serde_json::from_slice(json).ok()?))
}

struct Bus {
    client: Client,
    prefix: String,
    id: InstanceId,
    metrics: Arc<Metrics>,
}

impl Bus {
    fn channel(&self, to: Option<InstanceId>) -> String {
        to.map_or_else(|| self.prefix.clone(), |id| format!("{}:{id:016x}", self.prefix))
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    fn publish_all(&self, queue: &Receiver<Outgoing>) {
        let mut connection = None;
        loop {
            let first = match queue.recv_timeout(HEARTBEAT) {
                Err(RecvTimeoutError::Disconnected) => return,
                outcome => outcome.ok(),
            };
            let batch: Vec<_> = first.into_iter().chain(queue.try_iter().take(1024)).collect();
            let open = connection.take().map_or_else(|| self.connect(), Ok);
            connection = open.and_then(|mut it| self.publish(&mut it, &batch).map(|()| it)).ok();
            if connection.is_none() {
                // They would be stale by the time that the store is back.
                let lost = batch.into_iter().chain(queue.try_iter().take(QUEUE_MESSAGES));
                lost.for_each(|_| self.metrics.store_dropped.count());
                thread::sleep(RETRY);
            }
        }
    }

    fn publish(&self, connection: &mut Connection, batch: &[Outgoing]) -> RedisResult<()> {
        let mut pipeline = redis::pipe();
        for (to, message) in batch {
            let mut payload = self.id.to_le_bytes().to_vec();
            serde_json::to_writer(&mut payload, message).map_err(std::io::Error::from)?;
            pipeline.publish(self.channel(*to), payload).ignore();
        }
        pipeline.publish(self.channel(Some(self.id)), &self.id.to_le_bytes()[..]).ignore();
        pipeline.exec(connection)
    }

    fn stay_subscribed(
        &self,
        received: &SyncSender<(InstanceId, Message)>,
        outgoing: &SyncSender<Outgoing>,
    ) {
        let mut is_reported = false;
        while let Err(error) = self.subscribe(received, outgoing) {
            if !is_reported || self.metrics.store_up.get() == 1 {
                log(&format!("the store is down, and will be tried again: {error}"));
            }
            is_reported = true;
            self.metrics.store_up.set(0);
            thread::sleep(RETRY);
        }
    }

    /// Returns `Ok` when the hub has gone.
    fn subscribe(
        &self,
        received: &SyncSender<(InstanceId, Message)>,
        outgoing: &SyncSender<Outgoing>,
    ) -> RedisResult<()> {
        let mut connection = self.connect()?;
        // `subscribe` takes a refusal for success, so a missing password or right must show here.
        self.publish(&mut connection, &[])?;
        let mut subscription = connection.as_pubsub();
        subscription.subscribe(self.channel(None))?;
        subscription.subscribe(self.channel(Some(self.id)))?;
        let _ = outgoing.try_send((None, Message::Hello));
        loop {
            let delivery = subscription.get_message()?;
            if self.metrics.store_up.get() == 0 {
                self.metrics.store_up.set(1);
                log("the store is up");
            }
            if let Some(message) = read_payload(delivery.get_payload_bytes(), self.id)
                && received.send(message).is_err()
            {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// One of each message, as the first release writes it. Never edit it.
    const RELEASED: &str = include_str!("../../tests/master/store-1.jsonl");

    fn contains(new: &Value, old: &Value) -> bool {
        match old {
            Value::Object(fields) => {
                fields.iter().all(|(name, old)| new.get(name).is_some_and(|it| contains(it, old)))
            }
            Value::Array(items) => (0..).zip(items).all(|(at, old)| contains(&new[at], old)),
            _ => new == old,
        }
    }

    #[test]
    fn instances_of_different_releases_understand_each_other() {
        for line in RELEASED.lines() {
            let message: Message = serde_json::from_str(line).expect(line);
            let written = serde_json::to_string(&message).unwrap();
            let [new, old] = [&written, line].map(|it| serde_json::from_str(it).unwrap());
            assert!(contains(&new, &old), "{written}");

            let later = line.replace(r#""code":"#, r#""added":[1],"code":"#);
            serde_json::from_str::<Message>(&later).expect(&later);
        }
    }
}
