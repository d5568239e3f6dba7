//! Settling on a version of the game's protocol, and on a packet format.
//!
//! A hello lists the client's fingerprints, and then a tag for each packet format after the first.
//! A server passes over entries that it does not know, so one of the first release settles on
//! format 1 with no further round trip. The welcome names the chosen fingerprint, XORed with the
//! chosen format's tag. With encryption, Noise authenticates both, so nobody on the path can force
//! an older choice.

use sendtable_schema::Versions;

use super::packets::Hello;
use crate::connection::{ByteReader, PacketFormat};
use crate::transport::Refusal;
use crate::transport::crypto::sha256;

/// A client offers its newest versions, up to this many.
const MAX_OFFERED: usize = 100;

/// The versions and packet formats that one side speaks.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    /// A hash of the protocol's name. It only decides which refusal a mismatch gets.
    pub(super) protocol: u64,
    /// Newest first.
    versions: Vec<OfferedVersion>,
    newest_format: PacketFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OfferedVersion {
    number: u32,
    fingerprint: u64,
}

/// What a session speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub fingerprint: u64,
    pub format: PacketFormat,
}

impl Choice {
    pub(super) fn to_bits(self) -> u64 {
        self.fingerprint ^ tag(self.format)
    }
}

fn tag(format: PacketFormat) -> u64 {
    match format {
        PacketFormat::V1 => 0,
        PacketFormat::V2 => u64::from_le_bytes(*b"format 2"),
    }
}

impl Offer {
    pub fn new(versions: &Versions, newest_format: PacketFormat) -> Self {
        let hash = sha256(versions.current().schema.name.as_bytes());
        let protocol = ByteReader(&hash).u64().expect("SHA-256 has 32 bytes");
        let mut versions: Vec<_> = (versions.served().iter())
            .map(|served| OfferedVersion {
                number: served.version,
                fingerprint: served.fingerprint,
            })
            .collect();
        versions.sort_unstable_by(|a, b| b.cmp(a));
        Self { protocol, versions, newest_format }
    }

    /// The list in a client's hello.
    pub(super) fn entries(&self) -> impl Iterator<Item = u64> {
        let tags = self.formats().filter(|&format| format != PacketFormat::V1).map(tag);
        self.fingerprints().take(MAX_OFFERED).chain(tags)
    }

    /// A server's choice: the newest version and the newest format that the client has too.
    pub(super) fn choose(&self, hello: &Hello<'_>) -> Result<Choice, Refusal> {
        let is_offered = |entry: u64| hello.offered.contains(&entry.to_le_bytes());
        let format = self.formats().find(|&format| is_offered(tag(format)));
        match (self.fingerprints().find(|&ours| is_offered(ours)), self.versions.last()) {
            (Some(fingerprint), _) => {
                Ok(Choice { fingerprint, format: format.unwrap_or(PacketFormat::V1) })
            }
            (None, Some(oldest)) if hello.protocol == self.protocol => {
                let newest = self.versions[0].number;
                Err(Refusal::NoCommonVersion { oldest: oldest.number, newest })
            }
            (None, _) => Err(Refusal::OtherProtocol),
        }
    }

    /// The choice that a server's welcome names, if it is among those offered.
    pub(super) fn recognise(&self, bits: u64) -> Option<Choice> {
        let mut choices =
            self.formats().map(|format| Choice { fingerprint: bits ^ tag(format), format });
        choices.find(|choice| self.fingerprints().any(|ours| ours == choice.fingerprint))
    }

    fn fingerprints(&self) -> impl Iterator<Item = u64> {
        self.versions.iter().map(|version| version.fingerprint)
    }

    fn formats(&self) -> impl Iterator<Item = PacketFormat> {
        PacketFormat::ALL.into_iter().filter(|&format| format <= self.newest_format)
    }
}
