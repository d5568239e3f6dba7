//! The packets of A2S. Integers are little-endian, and `str` is UTF-8 that ends in a zero.
//!
//! ```text
//! whole      FF FF FF FF, then one of:
//!   54 "Source Engine Query" str, [challenge u32]     55 challenge u32     56 challenge u32
//!   41 challenge u32
//!   49 protocol u8, name, map, folder, game str, app id u16, players, max, bots u8, kind u8,
//!      platform u8, password u8, secured u8, version str, [flags u8, then as flagged: 80 port u16,
//!      10 server id u64, 40 relay port u16 and name str, 20 keywords str, 01 game id u64]
//!   44 count u8, then each: index u8, name str, score i32, seconds f32
//!   45 count u16, then each: name str, value str
//! split      FE FF FF FF, id u32, total u8, number u8, slice size u16, a slice of a whole reply
//! ```

use std::time::Duration;

use super::{Info, Platform, Player, ServerKind};
use crate::connection::ByteReader;

pub(crate) const WHOLE: [u8; 4] = [0xFF; 4];
pub(crate) const SPLIT: [u8; 4] = [0xFE, 0xFF, 0xFF, 0xFF];
pub(crate) const CHALLENGE: u8 = 0x41;

/// The longest reply that is sent whole, and the length of a longer one's slices. With its header a
/// slice has 1,200 bytes, which cross a link of 1,280 in IPv4 or IPv6.
pub(crate) const SLICE_BYTES: usize = 1188;

const INFO_PHRASE: &[u8] = b"Source Engine Query\0";
const PROTOCOL: u8 = 17;

pub(crate) type Challenge = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Info,
    Players,
    Rules,
}

impl Topic {
    pub fn reply_kind(self) -> u8 {
        [0x49, 0x44, 0x45][self as usize]
    }

    pub fn request(self, challenge: Option<Challenge>) -> Vec<u8> {
        let mut bytes = [&WHOLE[..], &[0x54 + self as u8]].concat();
        if self == Self::Info {
            bytes.extend(INFO_PHRASE.iter().chain(challenge.iter().flatten()));
        } else {
            bytes.extend(challenge.unwrap_or([0xFF; 4]));
        }
        bytes
    }

    /// No request is shorter than the challenge that answers it.
    pub fn of_request(datagram: &[u8]) -> Option<(Self, Option<Challenge>)> {
        match datagram.strip_prefix(&WHOLE)? {
            [0x54, rest @ ..] => {
                Some((Self::Info, rest.strip_prefix(INFO_PHRASE)?.first_chunk().copied()))
            }
            [0x55, rest @ ..] => Some((Self::Players, Some(*rest.first_chunk()?))),
            [0x56, rest @ ..] => Some((Self::Rules, Some(*rest.first_chunk()?))),
            _ => None,
        }
    }

    fn begin_reply(self) -> Vec<u8> {
        [&WHOLE[..], &[self.reply_kind()]].concat()
    }
}

fn put_text(out: &mut Vec<u8>, text: &str) {
    out.extend(text.replace('\0', "\u{FFFD}").bytes().chain([0]));
}

fn take_text(fields: &mut ByteReader<'_>) -> Option<String> {
    let len = fields.0.iter().position(|&byte| byte == 0)?;
    Some(String::from_utf8_lossy(&fields.slice(len + 1)?[..len]).into_owned())
}

pub(crate) fn write_info(info: &Info, fallback_id: u64) -> Vec<u8> {
    let mut out = Topic::Info.begin_reply();
    out.push(PROTOCOL);
    for text in [&info.name, &info.map, &info.folder, &info.game] {
        put_text(&mut out, text);
    }
    out.extend(info.app_id.to_le_bytes());
    let kind = match info.kind {
        ServerKind::Dedicated | ServerKind::Unknown => b'd',
        ServerKind::Listen => b'l',
        ServerKind::Relay => b'p',
    };
    let platform = match info.platform {
        Platform::Linux | Platform::Unknown => b'l',
        Platform::Windows => b'w',
        Platform::Mac => b'm',
    };
    out.extend([info.players, info.max_players, info.bots, kind, platform]);
    out.extend([info.has_password, info.is_secured].map(u8::from));
    put_text(&mut out, &info.version);

    let flag = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
    out.push(
        flag(info.port.is_some(), 0x80)
            | 0x10
            | flag(info.relay.is_some(), 0x40)
            | flag(info.keywords.is_some(), 0x20)
            | flag(info.game_id.is_some(), 0x01),
    );
    out.extend(info.port.iter().flat_map(|port| port.to_le_bytes()));
    out.extend(info.server_id.unwrap_or(fallback_id).to_le_bytes());
    if let Some((port, name)) = &info.relay {
        out.extend(port.to_le_bytes());
        put_text(&mut out, name);
    }
    if let Some(keywords) = &info.keywords {
        put_text(&mut out, keywords);
    }
    out.extend(info.game_id.iter().flat_map(|id| id.to_le_bytes()));
    out
}

/// Reads what follows the reply's kind, as do the other readers.
pub(crate) fn read_info(body: &[u8]) -> Option<Info> {
    let fields = &mut ByteReader(body.get(1..)?);
    let mut info = Info {
        name: take_text(fields)?,
        map: take_text(fields)?,
        folder: take_text(fields)?,
        game: take_text(fields)?,
        app_id: fields.u16()?,
        players: fields.u8()?,
        max_players: fields.u8()?,
        bots: fields.u8()?,
        kind: match fields.u8()?.to_ascii_lowercase() {
            b'd' => ServerKind::Dedicated,
            b'l' => ServerKind::Listen,
            b'p' => ServerKind::Relay,
            _ => ServerKind::Unknown,
        },
        platform: match fields.u8()?.to_ascii_lowercase() {
            b'l' => Platform::Linux,
            b'w' => Platform::Windows,
            b'm' | b'o' => Platform::Mac,
            _ => Platform::Unknown,
        },
        has_password: fields.u8()? != 0,
        is_secured: fields.u8()? != 0,
        version: take_text(fields)?,
        ..Info::default()
    };
    let flags = fields.u8().unwrap_or(0);
    if flags & 0x80 != 0 {
        info.port = Some(fields.u16()?);
    }
    if flags & 0x10 != 0 {
        info.server_id = Some(fields.u64()?);
    }
    if flags & 0x40 != 0 {
        info.relay = Some((fields.u16()?, take_text(fields)?));
    }
    if flags & 0x20 != 0 {
        info.keywords = Some(take_text(fields)?);
    }
    if flags & 0x01 != 0 {
        info.game_id = Some(fields.u64()?);
    }
    Some(info)
}

pub(crate) fn write_players(players: &[Player]) -> Vec<u8> {
    let mut out = Topic::Players.begin_reply();
    let count = u8::try_from(players.len()).unwrap_or(u8::MAX);
    out.push(count);
    for (index, player) in (0..count).zip(players) {
        out.push(index);
        put_text(&mut out, &player.name);
        out.extend(player.score.to_le_bytes());
        out.extend(player.connected_for.as_secs_f32().to_le_bytes());
    }
    out
}

/// Servers count players who are still connecting and do not list them, so the count may be high.
pub(crate) fn read_players(body: &[u8]) -> Option<Vec<Player>> {
    let fields = &mut ByteReader(body);
    let (count, mut players) = (usize::from(fields.u8()?), Vec::new());
    while players.len() < count && fields.u8().is_some() {
        let (name, score) = (take_text(fields)?, fields.u32()?.cast_signed());
        let seconds = Duration::try_from_secs_f32(f32::from_bits(fields.u32()?));
        players.push(Player { name, score, connected_for: seconds.unwrap_or_default() });
    }
    Some(players)
}

pub(crate) fn write_rules(rules: &[(String, String)]) -> Vec<u8> {
    let mut out = Topic::Rules.begin_reply();
    // More rules than the count holds make a reply that is refused as too large.
    out.extend((rules.len() as u16).to_le_bytes());
    for (name, value) in rules {
        put_text(&mut out, name);
        put_text(&mut out, value);
    }
    out
}

pub(crate) fn read_rules(body: &[u8]) -> Option<Vec<(String, String)>> {
    let fields = &mut ByteReader(body);
    (0..fields.u16()?).map(|_| Some((take_text(fields)?, take_text(fields)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn full_info() -> Info {
        Info {
            name: "a\0b".into(),
            map: "m".into(),
            folder: "f".into(),
            game: "g".into(),
            app_id: 0x0201,
            players: 3,
            max_players: 4,
            bots: 5,
            kind: ServerKind::Listen,
            platform: Platform::Windows,
            has_password: true,
            is_secured: false,
            version: "v".into(),
            port: Some(6),
            server_id: Some(7),
            relay: Some((8, "tv".into())),
            keywords: Some("k".into()),
            game_id: Some(9),
        }
    }

    #[test]
    fn the_info_reply_has_its_fields_in_the_protocols_order() {
        let bytes =
            b"\xFF\xFF\xFF\xFFI\x11a\xEF\xBF\xBDb\0m\0f\0g\0\x01\x02\x03\x04\x05lw\x01\0v\0\
            \xF1\x06\0\x07\0\0\0\0\0\0\0\x08\0tv\0k\0\x09\0\0\0\0\0\0\0";
        assert_eq!(write_info(&full_info(), 0), bytes);
        assert_eq!(read_info(&bytes[5..]), Some(Info { name: "a\u{FFFD}b".into(), ..full_info() }));
    }

    #[test]
    fn only_the_first_255_players_are_listed() {
        let players = vec![Player { score: -2, ..Player::new("p") }; 300];
        assert_eq!(read_players(&write_players(&players)[5..]).unwrap(), players[..255]);
    }

    #[test]
    fn damaged_replies_never_panic_a_reader() {
        let mut rng = fastrand::Rng::with_seed(1);
        let replies = [
            write_info(&full_info(), 0),
            write_players(&[Player::new("p"), Player::new("q")]),
            write_rules(&[("a".into(), "b".into())]),
        ];
        let mut refused = 0;
        for _ in 0..5000 {
            let mut body = replies[rng.usize(..3)][5..].to_vec();
            let (at, cut) = (rng.usize(..body.len()), rng.usize(..3));
            body[at] = rng.choice([0, 0x7F, 0xFF]).unwrap();
            body.truncate(body.len() - cut);
            let read = [
                read_info(&body).is_some(),
                read_players(&body).is_some(),
                read_rules(&body).is_some(),
            ];
            refused += usize::from(read == [false; 3]);
        }
        assert!((1..5000).contains(&refused));
    }
}
