//! Runs a server and a client on loopback, until the client's ship has arrived.

mod client;
mod server;
mod protocol {
    sendtable::include_protocol!("space");
}

use bevy_ecs::error::Result;
use protocol::{Ship, Steer};
use sendtable::{Ticker, Udp};

/// The rule that the server applies and the client predicts.
fn fly(ship: &mut Ship, steer: &Steer) {
    ship.x = (ship.x + f32::from(steer.direction) * 0.25).clamp(-10.0, 10.0);
}

fn main() -> Result {
    let socket = Udp::bind("127.0.0.1:0")?;
    let mut client = client::app(Udp::bind("127.0.0.1:0")?, socket.local_addr())?;
    let mut server = server::app(socket)?;

    let mut ticker = Ticker::new(120);
    for _ in 0..3600 {
        ticker.wait();
        server.update();
        client.update();
        if client.should_exit().is_some() {
            return Ok(());
        }
    }
    Err("the ship did not arrive".into())
}
