//! The client's part in the match.

use sendtable::__tools::PacketFormat;
use sendtable::{
    Client, ClientConfig, ClientEvent, DisconnectReason, Encryption, Time, TransferEvent,
    TransferId,
};

use crate::formats::showcase::script;
use crate::formats::showcase::witness::Witness;
use crate::support::protocols::showcase::{Say, Showcase};

pub struct Guest {
    pub client: Client<Showcase>,
    pub witness: Witness,
    download: Option<(TransferId, Vec<u8>)>,
    /// What a demo does not hold: the transfers, and how the session ended.
    pub log: Vec<String>,
    inputs: u64,
}

impl Guest {
    pub fn new() -> Self {
        let config = ClientConfig::default().encryption(Encryption::Off).insecure_seed(2);
        let client = Client::new(config.newest_packet_format(PacketFormat::V1)).unwrap();
        Self { client, witness: Witness::default(), download: None, log: Vec::new(), inputs: 0 }
    }

    pub fn tick(&mut self, t: u8, now: Time) {
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Transfer(event) => self.transfer(event),
                ClientEvent::Disconnected(DisconnectReason::Remote(text)) => self.log.push(text),
                event => self.witness.hear(&self.client, event),
            }
        }
        self.witness.look(&self.client);
        let client = &mut self.client;
        if let Some((id, bytes)) = &mut self.download {
            client.read_transfer_to_vec(*id, bytes).unwrap();
        }
        client.begin_frame(now);
        // Two inputs of one frame have the same sight.
        for _ in 0..u8::from((5..35).contains(&t)) + u8::from(t == 30) {
            self.inputs += 1;
            client.send_input(&script::command(self.inputs)).unwrap();
        }
        match t {
            11 => client.send(&Say { text: "hello".into() }).unwrap(),
            // While the server is silent, these become two frames of one tick.
            40 | 42 => client.record_message(&Say { text: "anyone?".into() }).unwrap(),
            47 => _ = client.send_transfer("spray", &b"a smiley"[..]).unwrap(),
            _ => {}
        }
    }

    fn transfer(&mut self, event: TransferEvent) {
        let words = match event {
            TransferEvent::Offered { id, name, size, .. } => {
                if name == "advert" {
                    self.client.cancel_transfer(id, "no thanks").unwrap();
                } else {
                    self.client.accept_transfer(id).unwrap();
                    self.download = Some((id, Vec::new()));
                }
                format!("offered {name} {size:?}")
            }
            TransferEvent::Accepted { .. } => "accepted".into(),
            TransferEvent::Completed { id, .. } => match self.download.take_if(|it| it.0 == id) {
                Some((_, bytes)) => format!("got the map: {}", bytes == script::bulk()),
                None => "delivered".into(),
            },
            TransferEvent::Cancelled { reason, .. } => {
                self.download = None;
                format!("cancelled: {reason}")
            }
            other => panic!("{other:?}"),
        };
        self.log.push(words);
    }
}
