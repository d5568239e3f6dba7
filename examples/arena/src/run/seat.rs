//! A client with its socket, for a player or a bot.

use sendtable::sim::{Conditions, Impaired};
use sendtable::{Carrier, Client, Time, Udp};

use crate::Result;
use crate::bot::{Bot, NAMES};
use crate::client::{self, Scene, View};
use crate::map::Map;
use crate::protocol::{Arena, Command, Join, Say};

pub struct Seat {
    pub client: Client<Arena>,
    pub view: View,
    socket: Impaired<Udp>,
}

impl Seat {
    pub fn connect(address: &str, name: &str, conditions: Conditions) -> Result<Self> {
        let mut client = Client::new(client::config())?;
        let socket = Udp::connect(address, &mut client)
            .map_err(|error| format!("cannot reach {address}: {error}"))?;
        // It waits in the client until the handshake is done.
        client.send(&Join { name: name.to_owned() })?;
        let socket = Impaired::new(socket, conditions, fastrand::u64(..));
        Ok(Self { client, view: View::default(), socket })
    }

    pub fn frame(
        &mut self,
        now: Time,
        pilot: impl FnMut(&Scene, &Map) -> Command,
    ) -> Result<Scene> {
        self.socket.receive(&mut self.client, now)?;
        let scene = self.view.frame(&mut self.client, now, pilot)?;
        self.socket.send(&mut self.client, now)?;
        Ok(scene)
    }

    /// A frame in which a bot flies, and perhaps gloats.
    pub fn bot_frame(&mut self, now: Time, bot: &mut Bot) -> Result<()> {
        let scene = self.frame(now, |scene, map| bot.command(scene, map))?;
        bot.taunt(&scene).map_or(Ok(()), |taunt| self.say(taunt.to_owned()))
    }

    pub fn say(&mut self, text: String) -> Result<()> {
        if self.client.is_connected() {
            self.client.send(&Say { text })?;
        }
        Ok(())
    }
}

pub struct Bots(Vec<(Seat, Bot)>);

impl Bots {
    pub fn connect(address: &str, count: u8) -> Result<Self> {
        let bots = NAMES.iter().take(count.into()).map(|name| {
            let seat = Seat::connect(address, name, Conditions::default())?;
            Ok((seat, Bot::new(fastrand::u64(..))))
        });
        bots.collect::<Result<_>>().map(Self)
    }

    pub fn frame(&mut self, now: Time) -> Result<()> {
        self.0.iter_mut().try_for_each(|(seat, bot)| seat.bot_frame(now, bot))
    }

    pub fn leave(&mut self) {
        self.0.iter_mut().for_each(|(seat, _)| seat.client.disconnect("bye"));
    }

    pub fn have_left(&self) -> bool {
        self.0.iter().all(|(seat, _)| seat.view.ending.is_some())
    }
}
