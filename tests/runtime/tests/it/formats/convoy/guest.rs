//! The client's part in the match.

use std::time::Duration;

use sendtable::{Client, ClientConfig, ClientEvent, Encryption, SpawnGuess, Time, Timeline};

use super::script::{self, INPUTS};
use super::witness::{View, Witness};
use crate::support::protocols::convoy::{Convoy, FromServer, Quote};

pub struct Guest {
    pub client: Client<Convoy>,
    pub witness: Witness,
    guesses: Vec<(SpawnGuess, u64)>,
    /// What a demo does not hold: guesses, the reply, and how the session ended.
    pub log: Vec<String>,
    inputs: u64,
}

impl Guest {
    pub fn new() -> Self {
        let config = ClientConfig::default().encryption(Encryption::Off).insecure_seed(2);
        let client = Client::new(config.timeline(Timeline::Display)).unwrap();
        let witness = Witness::new(View::Player);
        Self { client, witness, guesses: Vec::new(), log: Vec::new(), inputs: 0 }
    }

    pub fn tick(&mut self, t: u8, now: Time) {
        let client = &mut self.client;
        client.begin_frame(now);
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::SpawnResolved { guess, entity } => {
                    let (_, input) = self.guesses.iter().find(|it| it.0 == guess).unwrap();
                    self.log.push(format!("guess {input} is a shell: {}", entity.is_some()));
                }
                ClientEvent::Message(FromServer::QuoteReply(reply)) => {
                    self.log.push(format!("quoted {:?}", reply.result));
                }
                ClientEvent::Redirected { .. } => {
                    self.log.push(format!("redirected to {}", client.redirect_url().unwrap()));
                    client.disconnect("");
                }
                ClientEvent::Disconnected(_) => {}
                event => self.witness.hear(client, event),
            }
        }
        self.witness.look(client);
        if t >= 5 && self.inputs < INPUTS {
            self.inputs = client.send_input(&script::steer(self.inputs + 1)).unwrap();
            if matches!(self.inputs, 5 | 10) {
                self.guesses.push((client.predict_spawn(self.inputs), self.inputs));
            }
        }
        if t == 40 {
            client.call(&Quote { road: 7 }, Duration::from_secs(5)).unwrap();
        }
    }
}
