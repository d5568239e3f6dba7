//! A request's headers, in QPACK (RFC 9204) with no dynamic table.

use httlib_huffman::DecoderSpeed;

use crate::connection::ByteReader;

const STATIC_ENTRIES: u32 = 99;

/// The headers that decide whether a session opens.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Request {
    pub method: Option<Vec<u8>>,
    pub protocol: Option<Vec<u8>>,
    pub origin: Option<Vec<u8>>,
}

impl Request {
    /// `None` for a malformed field section, or one that gives any of our headers twice.
    pub fn read(section: &[u8]) -> Option<Self> {
        let mut fields = ByteReader(section);
        let (insert_count, _base) = (integer(&mut fields, 8)?, integer(&mut fields, 7)?);
        if insert_count != 0 {
            return None;
        }
        let mut request = Self::default();
        while let Some(&first) = fields.0.first() {
            let (name, value) = match first {
                0b1100_0000.. => static_entry(integer(&mut fields, 6)?)?,
                _ if first & 0b1101_0000 == 0b0101_0000 => {
                    (static_entry(integer(&mut fields, 4)?)?.0, string(&mut fields, 7)?)
                }
                0b0010_0000..=0b0011_1111 => (string(&mut fields, 3)?, string(&mut fields, 7)?),
                // The other forms refer to the dynamic table.
                _ => return None,
            };
            let header = match &name.to_ascii_lowercase()[..] {
                b":method" => &mut request.method,
                b":protocol" => &mut request.protocol,
                b"origin" => &mut request.origin,
                _ => continue,
            };
            if header.replace(value).is_some() {
                return None;
            }
        }
        Some(request)
    }
}

/// A name and a value. Those that make no difference here are empty.
fn static_entry(index: u32) -> Option<(Vec<u8>, Vec<u8>)> {
    let (name, value) = match index {
        15 => (":method", "CONNECT"),
        16..=21 => (":method", ""),
        90 => ("origin", ""),
        STATIC_ENTRIES.. => return None,
        _ => ("", ""),
    };
    Some((name.into(), value.into()))
}

/// An integer that starts in the low `bits` of a byte.
fn integer(fields: &mut ByteReader<'_>, bits: u32) -> Option<u32> {
    let mask = (1 << bits) - 1;
    let mut value = u32::from(fields.u8()?) & mask;
    if value < mask {
        return Some(value);
    }
    for shift in [0, 7, 14] {
        let byte = fields.u8()?;
        value += u32::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// A string whose length starts in the low `bits` of a byte, below the flag for Huffman coding.
fn string(fields: &mut ByteReader<'_>, bits: u32) -> Option<Vec<u8>> {
    let is_coded = fields.0.first()? >> bits & 1 == 1;
    let len = integer(fields, bits)?;
    let bytes = fields.slice(len as usize)?;
    if !is_coded {
        return Some(bytes.to_vec());
    }
    let mut decoded = Vec::new();
    httlib_huffman::decode(bytes, &mut decoded, DecoderSpeed::OneBit).ok()?;
    Some(decoded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_found_in_each_form() {
        // RFC 7541, C.4.1: "www.example.com" in Huffman's code.
        let coded = b"\x8c\xf1\xe3\xc2\xe5\xf2\x3a\x6b\xa0\xab\x90\xf4\xff";
        for name in [&b"\x5f\x4b"[..], b"\x7f\x4b", b"\x26origin", b"\x36Origin"] {
            for value in [&coded[..], b"\x0fwww.example.com"] {
                let request = Request::read(&[b"\0\0\xcf", name, value].concat()).unwrap();
                assert_eq!(request.origin.unwrap(), b"www.example.com");
                assert_eq!(request.method.unwrap(), b"CONNECT");
            }
        }
    }

    #[test]
    fn malformed_sections_are_refused() {
        for section in [
            &b"\0"[..],
            b"\x01\0\xcf",
            b"\0\0\x80",
            b"\0\0\x10",
            b"\0\0\xff\x24",
            b"\0\0\xcf\xcf",
            b"\0\0\x51\x05a",
            b"\0\0\x51\x7f\xff\xff\xff\xff\x7f",
            b"\0\0\x51\x84\xff\xff\xff\xff",
        ] {
            assert_eq!(Request::read(section), None, "{section:?}");
        }
    }
}
