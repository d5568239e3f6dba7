//! The native client against which a browser's state is aged.

use sendtable::{Client, ClientConfig, Ticker, Timeline, Udp};

use crate::crowd::{Clock, Crowd, Mover, Walk};
use crate::{Result, wall_ms};

/// Prints the two ages and the number of movers in each frame.
pub fn run(address: &str) -> Result {
    let mut client = Client::<Crowd>::new(ClientConfig::default().timeline(Timeline::Display))?;
    let mut socket = Udp::connect(address, &mut client)?;
    // Like a page, it draws a little out of step with the server, so its phase does not matter.
    let mut ticker = Ticker::new(61);
    loop {
        let now = ticker.wait();
        socket.receive(&mut client, now)?;
        let frame = client.begin_frame(now);
        while client.poll_event().is_some() {}
        for _ in 0..frame.ticks_due {
            client.send_input(&Walk { dx: 1 })?;
        }
        let movers = client.interpolated_all::<Mover>().len();
        if let Some((id, newest)) = client.entities::<Clock>().pop()
            && let Some(shown) = client.interpolated(id)
        {
            println!("{} {} {movers}", wall_ms() - newest.ms, wall_ms() - shown.ms);
        }
        socket.send(&mut client, now)?;
    }
}
