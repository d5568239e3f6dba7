//! The instructions that turn one version's bits into another's.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::bits::{BitReader, BitWriter};
use crate::{Float, Int, Kind, Size, Type, Value, dynamic};

/// What to do with a value that the target cannot hold.
#[derive(Clone, Debug)]
pub(super) enum Misfit {
    Clamp,
    /// Leaves the enclosing [`Step::OrElse`].
    Default,
    /// Refuses the message, naming this field.
    Refuse(Arc<str>),
}

/// How an integer is written.
#[derive(Clone, Copy, Debug)]
pub(super) enum Integer {
    Fixed(Int),
    Varint,
    Svarint,
}

impl Integer {
    pub(super) fn of(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Int(int) => Some(Self::Fixed(*int)),
            Kind::Varint => Some(Self::Varint),
            Kind::Svarint => Some(Self::Svarint),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn range(self) -> (i128, i128) {
        match self {
            Self::Fixed(int) => int.range(),
            Self::Varint => (0, u64::MAX.into()),
            Self::Svarint => (i64::MIN.into(), i64::MAX.into()),
        }
    }
}

/// How a run of bytes or bits is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Blob {
    String,
    Bytes,
    CString,
    Bits,
    VarintBits,
}

impl Blob {
    /// The kind's form and its limit.
    pub(super) fn of(kind: &Kind) -> Option<(Self, u32)> {
        match *kind {
            Kind::String { max } => Some((Self::String, max)),
            Kind::Bytes { max } => Some((Self::Bytes, max)),
            Kind::CString { max } => Some((Self::CString, max)),
            Kind::Bits { max, varint_prefix } => {
                Some((if varint_prefix { Self::VarintBits } else { Self::Bits }, max))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Copy(usize),
    Skip(usize),
    SkipValue(Box<Type>),
    Put {
        code: u64,
        bits: u8,
    },
    PutValue(Box<(Value, Type)>),
    /// Runs the steps, then moves the reader back to where they began.
    Peek(Steps),
    Integer(Box<(Integer, Integer, Misfit)>),
    Float(Box<(Float, Float, Misfit)>),
    Angle {
        from: u8,
        to: u8,
    },
    Quat {
        from: u8,
        to: u8,
    },
    Normal {
        from: u8,
        to: u8,
    },
    Blob {
        form: Blob,
        from: u32,
        to: u32,
        misfit: Misfit,
    },
    /// Copies a handle, or writes a null one if its index is not below `capacity`.
    Handle {
        from: u8,
        to: u8,
        stamp_bits: u8,
        capacity: u32,
    },
    /// Reads a tag and runs the arm that it selects.
    Branch {
        bits: u8,
        arms: Vec<Steps>,
    },
    Repeat(u32, Steps),
    List {
        from: u32,
        to: u32,
        misfit: Misfit,
        item: Steps,
        skip_item: Steps,
    },
    /// Runs the first steps. On [`Misfit::Default`] it undoes them and runs the second.
    OrElse(Steps, Steps),
    Fail(Misfit),
}

/// A sequence of steps, in which neighbours that can be one step are.
#[derive(Clone, Debug, Default)]
pub(super) struct Steps(pub(super) Vec<Step>);

impl Steps {
    pub(super) fn push(&mut self, step: Step) {
        match (self.0.last_mut(), step) {
            (_, Step::Copy(0) | Step::Skip(0) | Step::Put { bits: 0, .. }) => {}
            (Some(Step::Copy(bits)), Step::Copy(more))
            | (Some(Step::Skip(bits)), Step::Skip(more)) => {
                *bits = bits.saturating_add(more);
            }
            (Some(Step::Put { code, bits }), Step::Put { code: next, bits: more })
                if *bits + more <= 64 =>
            {
                *code |= next << *bits;
                *bits += more;
            }
            (_, step) => self.0.push(step),
        }
    }

    pub(super) fn then(mut self, next: impl Into<Self>) -> Self {
        next.into().0.into_iter().for_each(|step| self.push(step));
        self
    }

    pub(super) fn repeated(self, times: u32) -> Self {
        match self.0[..] {
            [] => self,
            [Step::Copy(bits)] => Step::Copy(bits.saturating_mul(times as usize)).into(),
            [Step::Skip(bits)] => Step::Skip(bits.saturating_mul(times as usize)).into(),
            _ => Step::Repeat(times, self).into(),
        }
    }

    pub(super) fn skip(ty: &Type) -> Self {
        match fixed_bits(ty) {
            Some(bits) => Step::Skip(bits).into(),
            None => Step::SkipValue(Box::new(ty.clone())).into(),
        }
    }

    /// Writes a value that fits `ty`.
    pub(super) fn put(value: Value, ty: &Type) -> Self {
        let code = fixed_bits(ty).filter(|&bits| bits <= 64).and_then(|bits| {
            let bytes = encode(&value, ty)?;
            Some(Step::Put {
                code: BitReader::new(&bytes).read(bits as u8).ok()?,
                bits: bits as u8,
            })
        });
        code.unwrap_or_else(|| Step::PutValue(Box::new((value, ty.clone())))).into()
    }

    /// What these steps make of a value.
    pub(super) fn convert(&self, value: &Value, from: &Type, to: &Type) -> Option<Value> {
        let (source, mut target) = (encode(value, from)?, Vec::new());
        dynamic::append(&mut target, |writer| self.run(&mut BitReader::new(&source), writer))
            .ok()?;
        dynamic::read_value(&mut BitReader::new(&target), to).ok()
    }
}

impl From<Step> for Steps {
    fn from(step: Step) -> Self {
        let mut steps = Self::default();
        steps.push(step);
        steps
    }
}

fn encode(value: &Value, ty: &Type) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::new(&mut bytes);
    dynamic::write_value(&mut writer, value, ty).ok()?;
    writer.finish();
    Some(bytes)
}

/// The size of a type whose values all have one size, wherever they start.
fn fixed_bits(ty: &Type) -> Option<usize> {
    // Padding shows as a difference between two neighbouring starts.
    let (size, shifted) = (Size::of_type(ty, 0), Size::of_type(ty, 1));
    usize::try_from(size.min_bits)
        .ok()
        .filter(|_| size.min_bits == size.max_bits && size == shifted)
}
