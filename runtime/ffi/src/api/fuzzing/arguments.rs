//! How each type of parameter is made from an input's bytes.

use std::any::Any;
use std::mem::{MaybeUninit, transmute};
use std::ptr;
use std::rc::Rc;

use super::Caller;
use crate::endpoint::Endpoint;
use crate::flat::Buffer;
use crate::foreign::{Bytes, Space, Text, ZeroEnded};

/// As the first byte of a pointer, this makes it null.
const NULL: u8 = 0xFF;
/// From here on, the first byte of a number says that its bits follow.
const RAW: u8 = 0xE0;

pub(super) trait Argument {
    /// `name` is that of the parameter or the field.
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self;
}

impl Argument for bool {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        // Key exchanges would take most of the time.
        (caller.byte() % 2 == 1) != (name == "no_encryption")
    }
}

impl Argument for u8 {
    fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
        caller.byte()
    }
}

impl Argument for u16 {
    fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
        Self::from_le_bytes(caller.array())
    }
}

impl Argument for u32 {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        let number = match caller.byte() {
            RAW.. => Self::from_le_bytes(caller.array()),
            small => small.into(),
        };
        if matches!(name, "type_id" | "table") {
            caller.call.type_id = number;
        }
        number
    }
}

impl Argument for u64 {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        let choice = caller.byte();
        let given = match name {
            "child" | "parent" => "entity",
            "input" => "number",
            "seat" | "except" => "peer",
            name => name,
        };
        let given = caller.ids.get(given).filter(|ids| !ids.is_empty());
        match (choice, name, given) {
            (RAW.., ..) => Self::from_le_bytes(caller.array()),
            (0xC0.., ..) => Self::MAX >> ((choice - 0xC0) * 2),
            (_, "now", _) => caller.now,
            (..0x40, _, Some(ids)) => ids[usize::from(choice) % ids.len()],
            (..0x40, _, _) if name.ends_with("_ns") => Self::from(choice).pow(3) * 100_000,
            // A generation above a slot, as most ids are.
            _ => Self::from(choice >> 4 & 3) << 32 | Self::from(choice & 15),
        }
    }
}

impl Argument for f32 {
    fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
        match caller.byte() {
            RAW.. => Self::from_le_bytes(caller.array()),
            small => Self::from(small) / 8.0 + 0.5,
        }
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        std::array::from_fn(|_| caller.make(name))
    }
}

impl Argument for *mut Endpoint {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        let choice = caller.byte();
        let role = if name == "endpoint" { caller.call.role } else { name };
        let mut newest_first = caller.endpoints.iter().rev();
        let found = match choice {
            0 => newest_first.find(|it| it.0 == role),
            _ => newest_first.nth(usize::from(choice % 8)),
        };
        let made_up = ptr::without_provenance_mut(choice.into());
        caller.call.endpoint = found.map_or(made_up, |it| it.1);
        caller.call.endpoint
    }
}

impl Argument for *mut Buffer {
    fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
        let choice = usize::from(caller.byte());
        let found = caller.buffers.iter().nth_back(choice % 4).copied();
        found.unwrap_or(ptr::without_provenance_mut(choice))
    }
}

impl Argument for Bytes {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        if name == "protocol" {
            let protocol = caller.protocols[usize::from(caller.call.name.contains("client"))];
            return Self::new(protocol.as_ptr(), protocol.len());
        }
        let bytes = caller.bytes();
        let len = bytes.len();
        Self::new(caller.lend(bytes), len)
    }
}

impl Argument for Text {
    fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
        let bytes = caller.bytes();
        let len = bytes.len();
        Self::new(caller.lend(bytes), len)
    }
}

impl Argument for ZeroEnded {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        let choice = caller.byte();
        let mut text = match name {
            _ if choice == NULL => return Self::NULL,
            "name" | "reason" | "server_key" => caller.bytes(),
            "path" => caller.path.into(),
            // Any other text might be opened, or looked up in the DNS.
            _ => format!("127.0.0.1:{}", 1000 + u16::from(choice % 2)).into(),
        };
        text.push(0);
        // SAFETY: it is a transparent wrapper of a pointer.
        unsafe { transmute::<*mut u8, Self>(caller.lend(text)) }
    }
}

impl Argument for Space {
    fn make(caller: &mut Caller<'_>, _: &'static str) -> Self {
        #[repr(C)]
        struct Fields(*mut u8, usize);
        let len = 2040 - 8 * usize::from(caller.byte());
        // SAFETY: both are `repr(C)`, with the same fields.
        unsafe { transmute::<Fields, Self>(Fields(caller.lend(vec![0; len]), len)) }
    }
}

impl<T: Argument + 'static> Argument for Option<&T> {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        let value =
            Rc::new(Some(caller.byte()).filter(|&it| it != NULL).map(|_| caller.make(name))?);
        caller.call.structs.push(Rc::<T>::clone(&value));
        // SAFETY: the caller keeps it until the next call, and exports keep no pointers.
        Some(unsafe { &*Rc::as_ptr(&value) })
    }
}

impl<T: 'static> Argument for Option<&mut MaybeUninit<T>> {
    fn make(caller: &mut Caller<'_>, name: &'static str) -> Self {
        (caller.byte() != NULL).then(|| {
            let place = Box::into_raw(Box::new(MaybeUninit::<T>::uninit()));
            caller.call.results.push((name, place as *mut dyn Any));
            // SAFETY: nothing else uses the box until the export has returned.
            unsafe { &mut *place }
        })
    }
}
