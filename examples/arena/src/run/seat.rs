//! A client with its socket, for a player or a bot.

use sendtable::sim::{Conditions, Impaired};
use sendtable::{Carrier, Carriers, Client, ClientConfig, Time, Udp};

use crate::Result;
use crate::bot::{Bot, NAMES};
use crate::client::{self, Scene, View};
use crate::map::Map;
use crate::old_bot::OldBot;
use crate::options::Crew;
use crate::protocol::{Arena, Command, Join, Say};

pub struct Seat {
    pub client: Client<Arena>,
    pub view: View,
    socket: Impaired<Carriers>,
}

impl Seat {
    pub fn connect(address: &str, name: &str, conditions: Conditions) -> Result<Self> {
        let mut client = Client::new(client::config())?;
        let socket = Udp::connect(address, &mut client)
            .map_err(|error| format!("cannot reach {address}: {error}"))?;
        Self::new(client, socket, name, conditions)
    }

    /// `client` has started connecting over `socket`.
    pub fn new(
        mut client: Client<Arena>,
        socket: impl Carrier + Send + 'static,
        name: &str,
        conditions: Conditions,
    ) -> Result<Self> {
        // It waits in the client until the handshake is done.
        client.send(&Join { name: name.to_owned() })?;
        let socket = Impaired::new(Carriers::new().with(socket), conditions, fastrand::u64(..));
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

pub struct Bots {
    current: Vec<(Seat, Bot)>,
    old: Vec<(Udp, OldBot)>,
}

impl Bots {
    pub fn connect(address: &str, crew: Crew) -> Result<Self> {
        let (names, spare_names) = NAMES.split_at(crew.current.into());
        let current = names.iter().map(|name| {
            let seat = Seat::connect(address, name, Conditions::default())?;
            Ok((seat, Bot::new(fastrand::u64(..))))
        });
        let old = spare_names.iter().take(crew.old.into()).map(|name| {
            let mut bot = OldBot::new(ClientConfig::default(), fastrand::u64(..))?;
            let socket = Udp::connect(address, &mut bot.client)?;
            bot.join(name).map(|()| (socket, bot))
        });
        Ok(Self { current: current.collect::<Result<_>>()?, old: old.collect::<Result<_>>()? })
    }

    pub fn frame(&mut self, now: Time) -> Result<()> {
        for (socket, bot) in &mut self.old {
            socket.receive(&mut bot.client, now)?;
            bot.frame(now)?;
            socket.send(&mut bot.client, now)?;
        }
        self.current.iter_mut().try_for_each(|(seat, bot)| seat.bot_frame(now, bot))
    }

    pub fn leave(&mut self) {
        self.current.iter_mut().for_each(|(seat, _)| seat.client.disconnect("bye"));
        self.old.iter_mut().for_each(|(_, bot)| bot.client.disconnect("bye"));
    }

    pub fn have_left(&self) -> bool {
        self.current.iter().all(|(seat, _)| seat.view.ending.is_some())
            && self.old.iter().all(|(_, bot)| bot.has_left)
    }
}
