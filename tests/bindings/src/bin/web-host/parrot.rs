//! A native player of the arena, which repeats what the others say.

mod arena {
    sendtable::include_protocol!("arena");
}

use arena::{Arena, Burst, ClientHandler, Frag, Join, Said, Say, Shot};
use sendtable::{Client, ClientConfig, Ticker, Udp};

use crate::Result;

struct Parrot<'a>(&'a str);

impl ClientHandler for Parrot<'_> {
    fn on_said(&mut self, client: &mut Client<Arena>, Said { name, text }: Said) {
        if name.is_some_and(|name| name != self.0) {
            _ = client.send(&Say { text: format!("heard {text}") });
        }
    }

    fn on_shot(&mut self, client: &mut Client<Arena>, shot: Shot) {
        println!("shot by {}", client.get(shot.by).map(|ship| ship.name).unwrap_or_default());
    }

    fn on_burst(&mut self, _: &mut Client<Arena>, _: Burst) {}

    fn on_frag(&mut self, _: &mut Client<Arena>, _: Frag) {}
}

/// Prints who shoots, and where each other ship is in every frame.
pub fn run(address: &str, name: &str) -> Result {
    let mut client = Client::<Arena>::new(ClientConfig::default())?;
    let (mut socket, mut ticker) = (Udp::connect(address, &mut client)?, Ticker::new(20));
    client.send(&Join { name: name.into() })?;
    loop {
        let now = ticker.wait();
        socket.receive(&mut client, now)?;
        Parrot(name).dispatch(&mut client);
        for (_, ship) in client.entities::<arena::Ship>() {
            println!("{} at x {:.1} · y {:.1}", ship.name, ship.position.x, ship.position.y);
        }
        socket.send(&mut client, now)?;
    }
}
