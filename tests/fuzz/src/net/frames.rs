//! Writes frames, and reads those of an honest peer.

pub enum Frame<'a> {
    Ack,
    State(&'a [u8]),
    Data { channel: u64, offset: u64, bytes: &'a [u8] },
    Other,
}

pub fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

pub fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let groups = bytes.split_off(..bytes.iter().position(|&byte| byte < 0x80)? + 1)?;
    Some(groups.iter().rev().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
}

/// Acks `count` packets, of which `newest` is the last.
pub fn ack(newest: u64, count: u64) -> Vec<u8> {
    [&[0x40], &(newest as u16).to_le_bytes()[..], &[0], &varint(count - 1)].concat()
}

pub fn state(bytes: &[u8]) -> Vec<u8> {
    [&[0x60 | (bytes.len() >> 8) as u8, bytes.len() as u8], bytes].concat()
}

/// `channel` is below 15.
pub fn data(channel: u8, offset: u64, bytes: &[u8]) -> Vec<u8> {
    [&[0x20 | channel], &varint(offset)[..], &varint(bytes.len() as u64), bytes].concat()
}

pub fn take<'a>(bytes: &mut &'a [u8]) -> Option<Frame<'a>> {
    let first = *bytes.split_off_first()?;
    let skip = |bytes: &mut &[u8], count| (0..count).try_for_each(|_| take_varint(bytes).map(drop));
    let counted = |bytes: &mut &'a [u8], more: u64| {
        let len = take_varint(bytes)? + more;
        bytes.split_off(..len as usize)
    };
    match first {
        0 => return None,
        2 => _ = skip(bytes, 3).and_then(|()| counted(bytes, 0))?,
        3 => skip(bytes, 2)?,
        4 => skip(bytes, 3)?,
        5 => _ = counted(bytes, 0)?,
        7 => return Some(Frame::State(std::mem::take(bytes))),
        0x10..0x20 => {
            bytes.split_off(..2)?;
            return skip(bytes, 1).map(|()| Frame::Ack);
        }
        0x20..0x40 => {
            let (channel, offset) = (u64::from(first & 15), take_varint(bytes)?);
            return Some(Frame::Data { channel, offset, bytes: counted(bytes, 0)? });
        }
        0x40..0x60 => {
            bytes.split_off(..2)?;
            return skip(bytes, 2 + 2 * (first & 31)).map(|()| Frame::Ack);
        }
        0x60..0x80 => {
            let len = usize::from(first & 31) << 8 | usize::from(*bytes.split_off_first()?);
            return bytes.split_off(..len).map(Frame::State);
        }
        0x80..0xff => _ = bytes.split_off(..usize::from(first & 127))?,
        0xff => _ = counted(bytes, 127)?,
        _ => {}
    }
    Some(Frame::Other)
}
