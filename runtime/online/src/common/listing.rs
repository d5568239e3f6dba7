//! What a host says of its game.

use std::collections::BTreeMap;

/// A game as a server list shows it. All of it is the host's word.
///
/// ```
/// let mut listing = sendtable_online::Listing::default();
/// listing.name = "Friday frags".into();
/// (listing.players, listing.max_players) = (1, 16);
/// listing.properties.insert("mode".into(), "capture the flag".into());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The server's name, of up to 64 bytes.
    pub name: String,
    /// The map, of up to 64 bytes.
    pub map: String,
    /// How many are playing.
    pub players: u32,
    /// How many can.
    pub max_players: u32,
    /// Where browsers join, such as `https://eu1.example.com/`: an `http(s)://` or `ws(s)://` URL
    /// of up to 255 visible ASCII characters. Pages are not offered a server that has none.
    pub join_url: Option<String>,
    /// Up to 8 values of the game's own, of up to 200 bytes, under keys of up to 32.
    pub properties: BTreeMap<String, String>,
}
