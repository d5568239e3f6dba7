//! The server's long-term key pair.

use std::fmt;
use std::str::FromStr;

use super::entropy::{Entropy, RandomnessError};
use super::noise;

/// A server's X25519 secret key. Keep it across restarts if clients pin its [`PublicKey`].
///
/// ```
/// use sendtable::{ClientConfig, PublicKey, SecretKey, ServerConfig};
///
/// let key = SecretKey::generate()?;
/// let published = key.public_key().to_string();
/// let server = ServerConfig::default().key(key);
/// let client = ClientConfig::default().server_key(published.parse::<PublicKey>()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SecretKey([u8; 32]);

impl SecretKey {
    /// A new key from the system's random numbers.
    pub fn generate() -> Result<Self, RandomnessError> {
        Ok(Self(Entropy::new(None)?.bytes()))
    }

    /// The key that [`Self::to_bytes`] gave. Any 32 random bytes are a key.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The secret itself, for storage.
    pub const fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// The half that clients may pin.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(noise::public_key(&self.0))
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretKey(..)")
    }
}

/// A server's X25519 public key. It displays as, and parses from, 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicKey([u8; 32]);

impl PublicKey {
    /// The key that [`Self::to_bytes`] gave.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The key's bytes.
    pub const fn to_bytes(&self) -> [u8; 32] {
        self.0
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

/// Text that is not a [`PublicKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a public key is 64 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseKeyError;

impl FromStr for PublicKey {
    type Err = ParseKeyError;

    /// Ignores a byte order mark and white space around the digits, as a key read from a file has.
    fn from_str(text: &str) -> Result<Self, ParseKeyError> {
        let text = text.trim_start_matches('\u{FEFF}');
        let mut digits = text.trim().chars().map(|digit| digit.to_digit(16));
        let mut digit = || digits.next().flatten().ok_or(ParseKeyError);
        let mut bytes = [0; 32];
        for byte in &mut bytes {
            *byte = (digit()? << 4 | digit()?) as u8;
        }
        digits.next().map_or(Ok(Self(bytes)), |_| Err(ParseKeyError))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // The first key pair of RFC 7748, section 6.1.
    const SECRET: &str = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";
    const PUBLIC: &str = "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a";

    #[test]
    fn the_public_key_is_x25519() {
        let secret = SecretKey::from_bytes(SECRET.parse::<PublicKey>().unwrap().to_bytes());
        assert_eq!(secret.public_key().to_string(), PUBLIC);
        assert_eq!(format!("{secret:?}"), "SecretKey(..)");
    }

    #[test]
    fn parsing_wants_exactly_64_digits() {
        assert!(format!(" {}\r\n", PUBLIC.to_uppercase()).parse::<PublicKey>().is_ok());
        assert_eq!(
            format!("\u{FEFF}{PUBLIC}\r\n").parse(),
            Ok(PUBLIC.parse::<PublicKey>().unwrap())
        );
        for text in ["", &PUBLIC[1..], &format!("{PUBLIC}0"), &PUBLIC.replace('8', "é")] {
            assert_eq!(text.parse::<PublicKey>(), Err(ParseKeyError));
        }
    }
}
