//! A client's game, as far as the first release's API goes.
//!
//! `runtime` is today's crate or a released one, and `sendtable` is always today's.

use std::net::SocketAddr;

use super::protocol::{Command, Convoy, Count, FromServer, Pilot, Ship, Shot, Sounds};
use super::runtime::{
    Client, ClientConfig, ClientEvent, DisconnectReason, Endpoint, EntityChange, Id, SecretKey,
    Time, TransferEvent, TransferId,
};
use super::soak::client::{MAP, Player, SERVER_KEY};
use super::soak::counts::Event;
use super::soak::ledger::{Body, Picture};
use super::soak::witness::{Context, Role, Sighting, Witness};

/// What a later version adds to the game.
pub trait Features {
    fn connect(&mut self, client: &mut Client<Convoy>, server: SocketAddr, _: &mut Context<'_>) {
        client.connect(server);
    }

    fn handle(
        &mut self,
        _: &mut Client<Convoy>,
        _: &ClientEvent<FromServer>,
        _: &Witness,
        _: &mut Context<'_>,
    ) {
    }

    fn fired(&mut self, _: &mut Client<Convoy>, _input: u64) {}

    fn end_frame(&mut self, _: &mut Client<Convoy>, _: Role, _inputs: u64, _: &mut Context<'_>) {}

    fn complete(&self, _: &Client<Convoy>, _: &mut Picture) {}
}

impl Features for () {}

pub struct Session<F> {
    client: Client<Convoy>,
    features: F,
    witness: Witness,
    download: Option<(TransferId, Vec<u8>)>,
    /// Whether it may still hold the last session's entities.
    has_old_level: bool,
    said: u64,
    inputs: u64,
}

pub fn body(id: Id<Ship>, ship: &Ship) -> Body {
    let Ship { server, berth, changed_at, position, odometer, teleports, hits, .. } = *ship;
    let (health, rest) = super::health_and_rest(ship);
    Body {
        id: id.into(),
        server,
        berth,
        changed_at,
        position,
        odometer,
        teleports,
        hits,
        health,
        orders: ship.orders,
        cargo: ship.cargo,
        rest,
    }
}

fn time(now: sendtable::Time) -> Time {
    Time::from_nanos(now.as_nanos())
}

impl<F: Features + 'static> Session<F> {
    pub fn boxed(role: Role, config: ClientConfig, features: F) -> Box<dyn Player> {
        let mut config = config.insecure_seed(role.seed).credential([role.seat as u8]);
        if !role.is_spectator && role.seed.is_multiple_of(2) {
            config = config.server_key(SecretKey::from_bytes(SERVER_KEY).public_key());
        }
        let (client, witness) = (Client::new(config).unwrap(), Witness::new(role));
        Box::new(Self {
            client,
            features,
            witness,
            download: None,
            has_old_level: false,
            said: 0,
            inputs: 0,
        })
    }

    /// The first message is sent before the client is connected.
    fn start_session(&mut self) {
        self.witness.start_over();
        self.has_old_level = self.witness.role.is_released;
        (self.download, self.said, self.inputs) = (None, 0, 0);
        self.speak();
    }

    fn speak(&mut self) {
        if !self.witness.role.is_spectator {
            self.said += 1;
            self.client.send(&Count { number: self.said }).unwrap();
        }
    }

    fn handle(&mut self, event: ClientEvent<FromServer>, context: &mut Context<'_>) {
        match event {
            ClientEvent::Message(FromServer::Count(count)) => self.witness.hear(count.number),
            ClientEvent::Message(FromServer::Bang(bang)) => {
                if let Some(text) = self.client.text(bang.sound) {
                    assert!(text.starts_with(&self.client.level().unwrap().name), "{text}");
                    context.counts.note(Event::Sound);
                }
            }
            ClientEvent::Entity(event) => match event.of::<Ship>() {
                Some(EntityChange::Spawned { id, .. }) => self.witness.spawned(id.into()),
                Some(EntityChange::Despawned { id, .. }) => self.witness.removed(id.into()),
                Some(EntityChange::Hidden { id, .. }) => {
                    self.witness.removed(id.into());
                    context.counts.note(Event::Hidden);
                }
                _ => {}
            },
            ClientEvent::Transfer(TransferEvent::Offered { id, .. }) => {
                if let Some((old, _)) = self.download.replace((id, Vec::new())) {
                    let _ = self.client.cancel_transfer(old, "there is a newer map");
                }
                let _ = self.client.accept_transfer(id);
            }
            ClientEvent::Transfer(TransferEvent::Completed { id, .. }) => {
                if let Some((_, map)) = self.download.take_if(|download| download.0 == id) {
                    assert!(map == MAP, "the map was damaged");
                    context.counts.note(Event::Download);
                }
            }
            ClientEvent::Transfer(other) => panic!("{other:?}"),
            ClientEvent::Level(_) => self.has_old_level = false,
            ClientEvent::Redirected { .. } => {
                self.start_session();
                context.counts.note(Event::Redirect);
            }
            _ => {}
        }
    }

    fn sightings(&self) -> Vec<Sighting> {
        let sighting = |id| {
            let (ship, tick) = self.client.get_with_tick(id).unwrap();
            let shown = self.client.interpolated(id).map(|ship| body(id, &ship));
            Sighting { held: body(id, &ship), tick: tick.0, shown }
        };
        self.client.ids::<Ship>().into_iter().map(sighting).collect()
    }

    /// The input says how one ship is displayed, for the server to compare with its rewind.
    fn send_input(&mut self, ships: &[Sighting], context: &mut Context<'_>) {
        self.inputs += 1;
        let target = context.rng.choice(ships).and_then(|ship| ship.shown);
        let target = target.filter(|shown| self.witness.has_moved_on(shown));
        let is_player = !self.witness.role.is_spectator;
        let command = Command {
            number: self.inputs as u32,
            fire: is_player && context.is_busy && context.rng.u8(..40) == 0,
            target: target.map_or(0, |it| it.id),
            target_changed_at: target.map_or(0, |it| it.changed_at),
            target_odometer: target.map_or(0.0, |it| it.odometer),
        };
        assert_eq!(self.client.send_input(&command), Ok(self.inputs), "{:?}", self.witness.role);
        if command.fire {
            self.features.fired(&mut self.client, self.inputs);
        }
    }

    /// A prediction replays just the inputs that its state does not follow yet.
    fn check_prediction(&mut self, context: &mut Context<'_>) {
        for id in self.client.owned::<Pilot>() {
            let prediction = self.client.prediction::<Pilot, Command>(id).unwrap();
            let Pilot { steps, missed } = prediction.state;
            self.witness.confirm(steps as u64, missed, prediction.confirmed);
            let mut replayed = prediction.confirmed.max(self.inputs.saturating_sub(256));
            self.client.predict(id, |_, command: &Command| {
                replayed += 1;
                assert_eq!(u64::from(command.number), replayed, "{:?}", self.witness.role);
            });
            assert_eq!(replayed, self.inputs, "{:?}: {prediction:?}", self.witness.role);
            context.counts.note(Event::Prediction);
        }
    }
}

impl<F: Features + 'static> Player for Session<F> {
    fn connect(&mut self, server: SocketAddr, context: &mut Context<'_>) {
        self.features.connect(&mut self.client, server, context);
        self.start_session();
    }

    fn leave(&mut self) {
        self.client.disconnect("bye");
    }

    fn frame(&mut self, context: &mut Context<'_>) -> Option<String> {
        let frame = self.client.begin_frame(time(context.now));
        if self.client.is_connected() {
            self.witness.begin_frame(frame.display_time);
        }
        let mut is_redirected = false;
        while let Some(event) = self.client.poll_event() {
            self.features.handle(&mut self.client, &event, &self.witness, context);
            is_redirected |= matches!(event, ClientEvent::Redirected { .. });
            if let ClientEvent::Disconnected(reason) = event {
                use DisconnectReason::{Local, NoAnswer, Remote, TimedOut};
                // The first release has no such variant.
                let is_forgotten = format!("{reason:?}") == "Forgotten";
                let is_expected = matches!(reason, Local | Remote(_) | TimedOut | NoAnswer);
                assert!(is_expected || is_forgotten, "{:?}: {reason}", self.witness.role);
                context.counts.add(Event::Forgotten, is_forgotten);
                return Some(reason.to_string());
            }
            self.handle(event, context);
        }
        if is_redirected || self.has_old_level || !self.client.is_connected() {
            return None;
        }
        if let Some((id, map)) = &mut self.download {
            let _ = self.client.read_transfer_to_vec(*id, map);
        }
        let ships = self.sightings();
        self.witness.look(&ships, context);
        (0..frame.ticks_due).for_each(|_| self.send_input(&ships, context));
        self.check_prediction(context);
        if context.is_busy && context.rng.u8(..16) == 0 {
            self.speak();
        }
        self.features.end_frame(&mut self.client, self.witness.role, self.inputs, context);
        context.counts.note(Event::Frame);
        context.counts.add(Event::StarvedFrame, frame.is_starved);
        None
    }

    fn synced_with(&self) -> Option<SocketAddr> {
        let is_synced = self.client.is_connected() && self.client.is_synced();
        self.client.server_address().filter(|_| is_synced)?.socket_addr()
    }

    fn display_time(&self) -> f64 {
        self.witness.display_time
    }

    fn picture(&self) -> Picture {
        let (client, role) = (&self.client, self.witness.role);
        assert!(self.download.is_none(), "{role:?}: the map never arrived");
        for ship in self.sightings() {
            assert_eq!(ship.shown, Some(ship.held), "{role:?}");
        }
        let sounds = client.entries::<Sounds>().into_iter();
        let ships = client.entities::<Ship>().into_iter();
        let mut picture = Picture {
            level: client.level().unwrap().name,
            sounds: sounds
                .map(|it| (client.text(it).unwrap().to_string(), client.data(it).unwrap()))
                .collect(),
            ships: ships.map(|(id, it)| (id.into(), (body(id, &it), client.owns(id)))).collect(),
            pilots: client.owned::<Pilot>().len(),
            shots: client.ids::<Shot>().len(),
            scores: None,
            numbers: (self.witness.heard, self.said),
        };
        assert!(picture.ships.keys().eq(&self.witness.announced()), "{:?}", self.witness);
        self.features.complete(client, &mut picture);
        picture
    }
}

impl<F> sendtable::Endpoint for Session<F> {
    fn handle_datagram(
        &mut self,
        now: sendtable::Time,
        from: sendtable::Address,
        bytes: &mut [u8],
    ) {
        Endpoint::handle_datagram(
            &mut self.client,
            time(now),
            from.socket_addr().unwrap().into(),
            bytes,
        );
    }

    fn poll_transmit(
        &mut self,
        now: sendtable::Time,
        buffer: &mut [u8],
    ) -> Option<sendtable::Transmit> {
        let transmit = Endpoint::poll_transmit(&mut self.client, time(now), buffer)?;
        Some(sendtable::Transmit::new(transmit.to.socket_addr().unwrap().into(), transmit.len))
    }

    fn next_deadline(&self) -> Option<sendtable::Time> {
        Endpoint::next_deadline(&self.client).map(|at| sendtable::Time::from_nanos(at.as_nanos()))
    }
}
