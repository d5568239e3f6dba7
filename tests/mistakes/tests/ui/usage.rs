use sendtable::{Client, PeerId, Server, Wire};

#[derive(Wire)]
struct Say;

#[derive(Wire)]
struct Leave;

#[derive(Wire)]
struct Line;

sendtable::protocol! {
    protocol Chat;
    channel Talk { delivery = "ordered" }
    message Say { from = "client", channel = Talk }
    message Leave { from = "client", channel = Talk }
    message Line { from = "server", channel = Talk }
}

struct MissingHandler;

impl ServerHandler for MissingHandler {
    fn on_say(&mut self, _: &mut Server<Chat>, _: PeerId, _: Say) {}
}

fn wrong_directions(server: &mut Server<Chat>, client: &mut Client<Chat>, peer: PeerId) {
    let _ = server.send(peer, &Say);
    let _ = client.send(&Line);
}

fn main() {}
