//! The client: it says things and prints what it hears.

use sendtable::{Client, ClientConfig, DisconnectReason, Time, Udp};

use crate::protocol::{Chat, ClientHandler, Introduce, Line, Say};
use crate::{Result, printable};

pub struct Guest {
    client: Client<Chat>,
    socket: Udp,
    screen: Screen,
}

impl Guest {
    pub fn connect(address: &str, name: &str) -> Result<Self> {
        let mut client = Client::new(ClientConfig::default())?;
        let socket = Udp::connect(address, &mut client)?;
        // It waits in the client until the handshake is done.
        client.send(&Introduce { name: name.to_owned() })?;
        let screen = Screen { owner: printable(name), lines: 0, ending: None };
        Ok(Self { client, socket, screen })
    }

    /// Returns whether there is more to do.
    pub fn tick(&mut self, now: Time) -> Result<bool> {
        self.socket.receive(&mut self.client, now)?;
        self.screen.dispatch(&mut self.client);
        self.socket.send(&mut self.client, now)?;
        match &self.screen.ending {
            None => Ok(true),
            Some(DisconnectReason::Local) => Ok(false),
            Some(reason) => Err(reason.clone().into()),
        }
    }

    pub fn say(&mut self, text: &str) -> Result<()> {
        Ok(self.client.send(&Say { text: text.to_owned() })?)
    }

    pub fn leave(&mut self) {
        self.client.disconnect("bye");
    }

    pub fn is_connected(&self) -> bool {
        self.client.is_connected()
    }

    pub fn has_left(&self) -> bool {
        self.screen.ending.is_some()
    }

    pub fn lines_heard(&self) -> usize {
        self.screen.lines
    }
}

struct Screen {
    owner: String,
    lines: usize,
    ending: Option<DisconnectReason>,
}

impl ClientHandler for Screen {
    fn on_line(&mut self, _: &mut Client<Chat>, line: Line) {
        println!("[{}] {}: {}", self.owner, printable(&line.name), printable(&line.text));
        self.lines += 1;
    }

    fn disconnected(&mut self, _: &mut Client<Chat>, reason: DisconnectReason) {
        self.ending = Some(reason);
    }
}
