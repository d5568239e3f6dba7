//! The short name of a hosted game.

use std::fmt::{self, Write};
use std::str::FromStr;

/// Crockford's base 32, which has no I, L, O or U.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const DIGITS: usize = 10;

/// What a player needs to join a game, such as `7QK2M-X9D4B`.
///
/// Parsing ignores case, hyphens and white space, and reads O as 0, and I and L as 1.
///
/// ```
/// let code: sendtable_online::JoinCode = "7qk2m x9d4b\n".parse()?;
/// assert_eq!(code.to_string(), "7QK2M-X9D4B");
/// # Ok::<(), sendtable_online::ParseCodeError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JoinCode(pub(crate) u64);

/// Text that is not a [`JoinCode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a join code is ten digits and letters other than U, such as 7QK2M-X9D4B")]
#[non_exhaustive]
pub struct ParseCodeError;

impl FromStr for JoinCode {
    type Err = ParseCodeError;

    fn from_str(text: &str) -> Result<Self, ParseCodeError> {
        let mut digits = text.chars().filter(|&it| it != '-' && !it.is_whitespace());
        let mut bits = 0;
        for _ in 0..DIGITS {
            let digit = match digits.next().ok_or(ParseCodeError)?.to_ascii_uppercase() {
                'O' => '0',
                'I' | 'L' => '1',
                digit => digit,
            };
            let value = ALPHABET.iter().position(|&it| char::from(it) == digit);
            bits = bits << 5 | value.ok_or(ParseCodeError)? as u64;
        }
        digits.next().map_or(Ok(Self(bits)), |_| Err(ParseCodeError))
    }
}

impl fmt::Display for JoinCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..DIGITS).rev().try_for_each(|place| {
            f.write_char(ALPHABET[(self.0 >> (5 * place)) as usize % 32].into())?;
            if place == DIGITS / 2 { f.write_char('-') } else { Ok(()) }
        })
    }
}

impl fmt::Debug for JoinCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JoinCode({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_survives_being_read_aloud() {
        for bits in [0, 1, 0x2_AAAA_5555_1234, (1 << 50) - 1] {
            assert_eq!(JoinCode(bits).to_string().parse(), Ok(JoinCode(bits)));
        }
        assert_eq!(" oOiIl-Lab c9\r\n".parse::<JoinCode>().unwrap().to_string(), "00111-1ABC9");
        for text in ["", "00000-0000", "00000-000000", "00000-0000U", "00000-0000é"] {
            assert_eq!(text.parse::<JoinCode>(), Err(ParseCodeError));
        }
    }
}
