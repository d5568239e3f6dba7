//! What one side tells the other as it closes a session or refuses a credential.
//!
//! ```text
//! 0 text      UTF-8
//! 1 too slow
//! 2 redirect  address [20], flags u8; with flag 1, key [32]; with flag 4, length u8 and a URL;
//!             with flag 2, a credential to the end
//! 3 refusal   code u8, low u32, high u32, UTF-8
//! ```

use super::{Address, DisconnectReason, PublicKey, Refusal};
use crate::connection::{ByteReader, MAX_CLOSE_BYTES, PacketFormat};

/// The most bytes of text that `disconnect` and `refuse` send. Longer text is cut between
/// characters.
pub const MAX_REASON_BYTES: usize = 255;

const _: () = assert!(1 + Address::BYTES + 34 + Redirect::MAX_CREDENTIAL_BYTES <= MAX_CLOSE_BYTES);

/// An instruction to a client to leave for another server.
///
/// ```
/// # use sendtable::Redirect;
/// let shard: std::net::SocketAddr = "192.0.2.8:27015".parse()?;
/// let redirect = Redirect::to(shard).with_credential("ticket")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Redirect {
    address: Address,
    server_key: Option<PublicKey>,
    url: Option<String>,
    credential: Option<Vec<u8>>,
}

/// A credential or a URL that a [`Redirect`] cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
#[non_exhaustive]
pub struct RedirectError(Fault);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("a redirect's credential has at most {} bytes", Redirect::MAX_CREDENTIAL_BYTES)]
    LongCredential,
    #[error("a redirect's URL has at most {} bytes", Redirect::MAX_URL_BYTES)]
    LongUrl,
    #[error(
        "a redirect's credential and URL together have at most {} bytes",
        Redirect::MAX_CREDENTIAL_BYTES
    )]
    LongTogether,
    #[error("a redirect's URL starts with http://, https://, ws:// or wss://, and then a host")]
    Scheme,
    #[error("a redirect's URL is printable ASCII with no spaces: percent-encode the rest")]
    Character,
}

impl Redirect {
    /// The longest credential that fits a redirect. A URL's length counts toward it.
    pub const MAX_CREDENTIAL_BYTES: usize = 900;

    /// The longest URL that fits a redirect.
    pub const MAX_URL_BYTES: usize = 255;

    /// Sends the client to `address`, with the credential and pinned key that it has now.
    pub fn to(address: impl Into<Address>) -> Self {
        Self { address: address.into(), server_key: None, url: None, credential: None }
    }

    /// Has the client pin this key for the next server.
    pub fn with_server_key(self, key: PublicKey) -> Self {
        Self { server_key: Some(key), ..self }
    }

    /// Has the client present this credential to the next server.
    pub fn with_credential(self, credential: impl Into<Vec<u8>>) -> Result<Self, RedirectError> {
        let credential = credential.into();
        if credential.len() > Self::MAX_CREDENTIAL_BYTES {
            return Err(RedirectError(Fault::LongCredential));
        }
        Self { credential: Some(credential), ..self }.check_length()
    }

    /// Names the next server for browsers, which cannot dial an address: by its `http://` or
    /// `https://` join URL, or by a `ws://` or `wss://` URL. Native clients dial the address.
    ///
    /// ```
    /// # use sendtable::Redirect;
    /// let shard: std::net::SocketAddr = "192.0.2.8:27015".parse()?;
    /// let redirect = Redirect::to(shard).with_url("https://game.example.com/match/7")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_url(self, url: impl Into<String>) -> Result<Self, RedirectError> {
        let url = url.into();
        check_url(&url).map_err(RedirectError)?;
        Self { url: Some(url), ..self }.check_length()
    }

    fn check_length(self) -> Result<Self, RedirectError> {
        let bytes = self.url().map_or(0, str::len) + self.credential().map_or(0, <[u8]>::len);
        if bytes > Self::MAX_CREDENTIAL_BYTES {
            return Err(RedirectError(Fault::LongTogether));
        }
        Ok(self)
    }

    /// The next server.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The next server's key, if one was given.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.server_key
    }

    /// The credential for the next server, if one was given.
    pub fn credential(&self) -> Option<&[u8]> {
        self.credential.as_deref()
    }

    /// The next server's URL, if one was given.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// What a client of this packet format can read. Format 1 would take a URL for the credential.
    pub(crate) fn in_format(&self, format: PacketFormat) -> Self {
        Self { url: self.url.clone().filter(|_| format >= PacketFormat::V2), ..self.clone() }
    }

    fn read(mut fields: ByteReader<'_>) -> Option<Self> {
        let address = Address::from_bytes(fields.array()?)?;
        let flags = fields.u8()?;
        let server_key = match flags & 1 {
            0 => None,
            _ => Some(PublicKey::from_bytes(fields.array()?)),
        };
        let url = match flags & 4 {
            0 => None,
            _ => {
                let len = fields.u8()?.into();
                let url = str::from_utf8(fields.slice(len)?).ok()?;
                check_url(url).ok()?;
                Some(url.to_owned())
            }
        };
        let credential = (flags & 2 != 0).then(|| fields.0.to_vec());
        Some(Self { address, server_key, url, credential })
    }
}

fn check_url(url: &str) -> Result<(), Fault> {
    let is_web = |scheme: &str| {
        ["http", "https", "ws", "wss"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
    };
    let has_host = |rest: &str| rest.starts_with(|first| !"/\\?#:".contains(first));
    if url.len() > Redirect::MAX_URL_BYTES {
        Err(Fault::LongUrl)
    } else if !url.bytes().all(|byte| byte.is_ascii_graphic()) {
        Err(Fault::Character)
    } else if !url.split_once("://").is_some_and(|(scheme, rest)| is_web(scheme) && has_host(rest))
    {
        Err(Fault::Scheme)
    } else {
        Ok(())
    }
}

/// Leaves out the credential, and the URL, whose query may hold one, so that logging a reason
/// leaks no secret.
impl std::fmt::Debug for Redirect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Redirect")
            .field("address", &self.address)
            .field("server_key", &self.server_key)
            .finish_non_exhaustive()
    }
}

pub(crate) enum CloseReason<'a> {
    Text(&'a str),
    TooSlow,
    Redirect(&'a Redirect),
    Refusal(&'a Refusal),
}

impl CloseReason<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => [&[0], cut(text)].concat(),
            Self::TooSlow => vec![1],
            Self::Redirect(Redirect { address, server_key, url, credential }) => {
                let mut bytes = vec![2];
                bytes.extend(address.to_bytes());
                bytes.push(
                    u8::from(server_key.is_some())
                        | u8::from(credential.is_some()) << 1
                        | u8::from(url.is_some()) << 2,
                );
                bytes.extend(server_key.iter().flat_map(PublicKey::to_bytes));
                if let Some(url) = url {
                    bytes.push(url.len() as u8);
                    bytes.extend(url.bytes());
                }
                bytes.extend(credential.iter().flatten());
                bytes
            }
            Self::Refusal(refusal) => {
                let text = if let Refusal::Denied(text) = refusal { cut(text) } else { &[] };
                [&[3], &refusal.to_bytes()[..], text].concat()
            }
        }
    }

    /// What a server's close reason means to its client. An unknown kind is a close with no text.
    pub fn from_server(bytes: &[u8]) -> DisconnectReason {
        let reason = match bytes {
            [1, ..] => Some(DisconnectReason::TooSlow),
            [2, rest @ ..] => Redirect::read(ByteReader(rest))
                .map(|redirect| DisconnectReason::Redirected(Box::new(redirect))),
            [3, rest @ ..] => Refusal::from_bytes(rest).map(|refusal| match refusal {
                Refusal::Denied(_) => DisconnectReason::Refused(Refusal::Denied(text(&rest[9..]))),
                refusal => DisconnectReason::Refused(refusal),
            }),
            _ => None,
        };
        reason.unwrap_or_else(|| Self::from_client(bytes))
    }

    /// A client can only give text, so that it cannot pass for one of the server's own decisions.
    pub fn from_client(bytes: &[u8]) -> DisconnectReason {
        DisconnectReason::Remote(bytes.strip_prefix(&[0]).map(text).unwrap_or_default())
    }
}

fn cut(text: &str) -> &[u8] {
    &text.as_bytes()[..text.floor_char_boundary(MAX_REASON_BYTES)]
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_between_characters() {
        let bytes = CloseReason::Text(&"é".repeat(300)).to_bytes();
        assert_eq!(CloseReason::from_server(&bytes), DisconnectReason::Remote("é".repeat(127)));
    }

    #[test]
    fn a_url_is_checked_by_its_sender_and_by_its_receiver() {
        let plain = Redirect::to(Address::custom_stream(1, 2));
        let longest = format!("wss://{}", "a".repeat(249));
        for (url, cause) in [
            ("javascript://a", "starts with"),
            ("a.example", "starts with"),
            ("https:///a", "host"),
            ("ws://", "host"),
            ("ws://a/b c", "printable"),
            ("ws://a/\r\n", "printable"),
            ("ws://é", "printable"),
            (&format!("{longest}a"), "255 bytes"),
        ] {
            let error = plain.clone().with_url(url).unwrap_err();
            assert!(error.to_string().contains(cause), "{url}: {error}");
        }
        let unchecked = Redirect { url: Some("javascript://a".into()), ..plain.clone() };
        let bytes = CloseReason::Redirect(&unchecked).to_bytes();
        assert_eq!(CloseReason::from_server(&bytes), DisconnectReason::Remote(String::new()));

        let full = plain.clone().with_url(&longest).unwrap().with_credential([4; 645]).unwrap();
        let bytes = CloseReason::Redirect(&full).to_bytes();
        assert_eq!(
            CloseReason::from_server(&bytes),
            DisconnectReason::Redirected(full.clone().into())
        );
        let url_first = full.with_credential([4; 646]).unwrap_err();
        assert!(url_first.to_string().contains("together"), "{url_first}");
        assert_eq!(plain.with_credential([4; 646]).unwrap().with_url(longest), Err(url_first));
    }

    #[test]
    fn the_largest_redirect_fits_a_close_and_only_a_server_can_send_it() {
        let redirect = Redirect::to(Address::custom_stream(1, 2))
            .with_server_key(PublicKey::from_bytes([3; 32]))
            .with_credential(vec![4; Redirect::MAX_CREDENTIAL_BYTES])
            .unwrap();
        let bytes = CloseReason::Redirect(&redirect).to_bytes();
        assert!(bytes.len() <= MAX_CLOSE_BYTES);
        assert_eq!(
            CloseReason::from_server(&bytes),
            DisconnectReason::Redirected(Box::new(redirect))
        );
        assert_eq!(CloseReason::from_client(&bytes), DisconnectReason::Remote(String::new()));
        for end in 0..54 {
            assert_eq!(
                CloseReason::from_server(&bytes[..end]),
                DisconnectReason::Remote("".into())
            );
        }
    }
}
