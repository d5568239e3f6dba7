//! The game, which answers joins and calls after a lookup.

use std::collections::HashMap;
use std::time::Duration;

use sendtable::{Call, JoinRequest, PeerId, Request, RequestId, Server};
use tokio::task::JoinSet;

use crate::protocol::{AskScore, Lobby, Notice, Score, ServerHandler};

/// Clients decide how often they ask, so the work that they start needs a bound. Each has its own,
/// so that it cannot use up another's.
const MAX_CALLS_EACH: usize = 16;
/// Beyond this many lookups, nobody is admitted.
const MAX_LOOKUPS: usize = 4096;

pub enum Command {
    Announce(String),
    Admit(RequestId, bool),
    Answer(PeerId, Call<AskScore>, Score),
}

#[derive(Default)]
pub struct Game {
    pub lookups: JoinSet<Command>,
    pub is_closing: bool,
    open_calls: HashMap<PeerId, usize>,
}

impl Game {
    pub fn obey(&mut self, server: &mut Server<Lobby>, command: Command) {
        let error = match command {
            Command::Announce(text) => server.broadcast(&Notice { text }).err().map(text_of),
            Command::Admit(request, true) if !self.is_closing => {
                server.accept(request).err().map(text_of)
            }
            Command::Admit(request, _) => return server.refuse(request, "not admitted"),
            Command::Answer(peer, call, score) => {
                self.open_calls.entry(peer).and_modify(|open| *open -= 1);
                self.open_calls.retain(|_, open| *open > 0);
                server.reply(peer, call, &score).err().map(text_of)
            }
        };
        // The client may have left during the lookup, which is no reason to stop.
        if let Some(error) = error {
            eprintln!("{error}");
        }
    }

    pub fn close(&mut self, server: &mut Server<Lobby>) {
        self.is_closing = true;
        server.disconnect_all("the lobby has closed");
    }
}

impl ServerHandler for Game {
    fn join_requested(&mut self, server: &mut Server<Lobby>, request: JoinRequest) {
        if self.lookups.len() >= MAX_LOOKUPS {
            return server.refuse(request.id, "the lobby is busy");
        }
        self.lookups.spawn(async move {
            Command::Admit(request.id, look_up(&request.credential).await.is_some())
        });
    }

    fn on_ask_score(&mut self, server: &mut Server<Lobby>, peer: PeerId, ask: Request<AskScore>) {
        let open = self.open_calls.entry(peer).or_default();
        if *open == MAX_CALLS_EACH {
            return server.disconnect(peer, "too many calls at once");
        }
        *open += 1;
        self.lookups.spawn(async move {
            let points = look_up(ask.message.player.as_bytes()).await.unwrap_or(0);
            Command::Answer(peer, ask.call, Score { points })
        });
    }
}

/// Stands for a database of players and their points.
async fn look_up(player: &[u8]) -> Option<u32> {
    tokio::time::sleep(Duration::from_millis(50)).await;
    (player == b"ada").then_some(1815)
}

fn text_of(error: impl std::error::Error) -> String {
    error.to_string()
}
