//! Reads a client, live or played from a demo, and holds it to what the manual promises.

use std::collections::BTreeSet;

use sendtable::{Client, ClientEvent, Codec, DisconnectReason, EntityId, Protocol, TransferEvent};

use super::Cast;

pub struct Viewer<P: Protocol> {
    cast: &'static Cast<P>,
    /// Those whose `Spawned` has had no `Hidden` or `Despawned` yet.
    present: BTreeSet<EntityId>,
    pub trusts_server: bool,
}

impl<P: Protocol> Viewer<P> {
    pub fn new(cast: &'static Cast<P>) -> Self {
        Self { cast, present: BTreeSet::new(), trusts_server: false }
    }

    /// Takes all events, and returns those of transfers.
    pub fn poll(&mut self, client: &mut Client<P>) -> Vec<TransferEvent> {
        let mut transfers = Vec::new();
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Message(message) => message.encode(&mut Vec::new()).unwrap(),
                ClientEvent::Transfer(event) => transfers.push(event),
                ClientEvent::Table(event) => {
                    self.cast.tables.iter().for_each(|table| table.read(client, &event));
                }
                ClientEvent::Entity(event) => {
                    let was_present = self.present.remove(&event.id());
                    // Only the events that bring or take away have a state that may not decode.
                    let read = self.cast.kinds.iter().find_map(|kind| kind.presence(&event));
                    let [before, after] = read.unwrap_or([was_present, !was_present]);
                    assert_eq!(before, was_present, "{event:?}");
                    self.present.extend(after.then(|| event.id()));
                }
                ClientEvent::Disconnected(reason) => {
                    let is_violation = matches!(reason, DisconnectReason::PeerViolation(_));
                    assert!(!(is_violation && self.trusts_server), "{reason}");
                    reason.to_string();
                }
                _ => {}
            }
        }
        assert!(self.present.iter().all(|&id| client.contains(id)));
        transfers
    }

    pub fn read(&self, client: &Client<P>) {
        self.cast.kinds.iter().for_each(|kind| kind.read_all(client));
        self.cast.tables.iter().for_each(|table| table.read_all(client));
        (self.cast.predict)(client);
        client.state_stats();
    }
}
