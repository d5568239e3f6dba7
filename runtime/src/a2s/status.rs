//! What a server says about itself.

use std::time::Duration;

/// Everything that queries can read. Start from `default()` and set the fields.
///
/// The protocol ends each text with a zero byte, so a zero inside one is sent as U+FFFD. Text that
/// a query returns is the server's: escape it before printing it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// What a server browser lists.
    pub info: Info,
    /// The players. The protocol has room for the first 255.
    pub players: Vec<Player>,
    /// Settings, as names and values.
    pub rules: Vec<(String, String)>,
}

/// What a server browser lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The server's name.
    pub name: String,
    /// The map being played.
    pub map: String,
    /// A short name for the game, such as its folder's.
    pub folder: String,
    /// The game's or the mode's full name.
    pub game: String,
    /// The low 16 bits of the game's Steam id, or zero.
    pub app_id: u16,
    /// How many are playing, bots included.
    pub players: u8,
    /// How many can.
    pub max_players: u8,
    /// How many of the players are bots.
    pub bots: u8,
    /// What kind of server it is.
    pub kind: ServerKind,
    /// What it runs on. The default is what this program runs on.
    pub platform: Platform,
    /// Whether joining takes a password.
    pub has_password: bool,
    /// Whether it runs anti-cheat.
    pub is_secured: bool,
    /// The game's version.
    pub version: String,
    /// The port to join at, if it is not the one queried.
    pub port: Option<u16>,
    /// The server's id. If it has none, a server sends a random one, by which
    /// [`Discovery`](crate::query::Discovery) knows it at several addresses.
    pub server_id: Option<u64>,
    /// The port and name of a relay for spectators.
    pub relay: Option<(u16, String)>,
    /// Tags for filters, usually separated by commas.
    pub keywords: Option<String>,
    /// The game's whole Steam id.
    pub game_id: Option<u64>,
}

/// What kind of server it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerKind {
    /// A program of its own.
    #[default]
    Dedicated,
    /// Part of a player's game.
    Listen,
    /// A relay for spectators.
    Relay,
    /// A letter that the protocol does not define.
    Unknown,
}

/// What a server runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Platform {
    /// Linux, or another Unix.
    Linux,
    /// Windows.
    Windows,
    /// macOS.
    Mac,
    /// A letter that the protocol does not define.
    Unknown,
}

impl Default for Platform {
    fn default() -> Self {
        if cfg!(windows) {
            Self::Windows
        } else if cfg!(target_os = "macos") {
            Self::Mac
        } else {
            Self::Linux
        }
    }
}

/// One player on a server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// The player's name.
    pub name: String,
    /// The player's score.
    pub score: i32,
    /// How long the player has been there.
    pub connected_for: Duration,
}

impl Player {
    /// A player who has just joined.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
