//! The instructions that turn one version's bits into another's.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::compute::Output;
use super::narrow::Narrow;
use crate::bits::{BitReader, BitWriter};
use crate::{Duration, Float, Int, Kind, Size, Type, Value, dynamic};

/// What to do with a value that the target cannot hold.
#[derive(Clone, Debug)]
pub(super) enum OutsidePolicy {
    Clamp,
    /// Leaves the enclosing [`Op::OrElse`].
    Default,
    /// Refuses the message, naming this field.
    Refuse(Arc<str>),
}

/// How an integer is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Integer {
    Fixed(Int),
    /// A `u128` above the greatest `i128` is read as that.
    Wide {
        signed: bool,
    },
    Varint,
    Svarint,
}

impl Integer {
    pub(super) fn of(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Int(int) => Some(Self::Fixed(*int)),
            &Kind::Int128 { signed } => Some(Self::Wide { signed }),
            Kind::Varint => Some(Self::Varint),
            Kind::Svarint => Some(Self::Svarint),
            _ => None,
        }
    }

    pub(super) fn unsigned(bits: u8) -> Self {
        Self::Fixed(Int { signed: false, declared_bits: bits, bounds: None })
    }

    pub(super) fn steps(duration: Duration) -> Self {
        Self::of(&duration.steps()).unwrap_or(Self::Varint)
    }

    #[inline]
    pub(super) fn range(self) -> (i128, i128) {
        match self {
            Self::Fixed(int) => int.range(),
            Self::Wide { signed } => (if signed { i128::MIN } else { 0 }, i128::MAX),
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
    /// The kind's coding and its limit.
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

/// Reads a number in one coding and writes it in another.
#[derive(Clone, Debug)]
pub(super) struct Recoding<From, To = From> {
    pub(super) from: From,
    pub(super) to: To,
    pub(super) policy: OutsidePolicy,
}

/// A value that is written whatever the source holds.
#[derive(Clone, Debug)]
pub(super) struct FixedValue {
    pub(super) value: Value,
    pub(super) ty: Type,
}

/// Rewrites a map whose keys change their coding, so that some may not fit or may become one.
#[derive(Clone, Debug)]
pub(super) struct Rekeying {
    pub(super) max: Recoding<u32>,
    /// A key that does not fit leaves these with [`OutsidePolicy::Default`].
    pub(super) key: Ops,
    pub(super) value: Ops,
    pub(super) skip_key: Ops,
    pub(super) skip_value: Ops,
}

/// One instruction. `from` and `to` are the source's and the target's width or limit.
#[derive(Clone, Debug)]
pub(super) enum Op {
    Copy(usize),
    Skip(usize),
    SkipValue(Box<Type>),
    Put {
        code: u64,
        bits: u8,
    },
    PutValue(Box<FixedValue>),
    /// Runs the ops, then moves the reader back to where they began.
    Peek(Ops),
    Integer(Box<Recoding<Integer>>),
    Float(Box<Recoding<Float>>),
    IntegerToFloat(Box<Recoding<Integer, Float>>),
    FloatToInteger(Box<Recoding<Float, Integer>>),
    Duration(Box<Recoding<Duration>>),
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
        blob: Blob,
        from: u32,
        to: u32,
        policy: OutsidePolicy,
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
        arms: Vec<Ops>,
    },
    Repeat(u32, Ops),
    List {
        from: u32,
        to: u32,
        policy: OutsidePolicy,
        item: Ops,
        skip_item: Ops,
    },
    /// Reads a list, and writes its first item as `item` does, or else `empty`.
    First {
        from: u32,
        policy: OutsidePolicy,
        item: Ops,
        skip_item: Ops,
        empty: Ops,
    },
    Map(Box<Rekeying>),
    /// The ops of a record with conversions.
    Record(Ops),
    /// Writes a field of the enclosing [`Op::Record`] from any of its source's. It reads nothing
    /// from where the reader stands.
    Compute(Box<Output>),
    /// The same for an integer that has a faster form.
    ComputeNarrow(Box<(Narrow, Output)>),
    /// Runs each on what the one before wrote.
    Chain(Vec<Ops>),
    /// Runs the first ops. On [`OutsidePolicy::Default`] it undoes them and runs the second.
    OrElse(Ops, Ops),
    Fail(OutsidePolicy),
}

/// A sequence of ops. Neighbouring copies, skips and constants are merged as they are pushed.
#[derive(Clone, Debug, Default)]
pub(super) struct Ops(pub(super) Vec<Op>);

crate::prepared::prepared! {
    struct Ops(_);
    struct Recoding<From, To> { from, to, policy }
    struct FixedValue { value, ty }
    struct Rekeying { max, key, value, skip_key, skip_value }
    enum OutsidePolicy { Clamp, Default, Refuse(field) }
    enum Integer { Fixed(int), Wide { signed }, Varint, Svarint }
    enum Blob { String, Bytes, CString, Bits, VarintBits }
    enum Op {
        Copy(bits), Skip(bits), SkipValue(ty), Put { code, bits }, PutValue(value), Peek(ops),
        Integer(recoding), Float(recoding), IntegerToFloat(recoding), FloatToInteger(recoding),
        Duration(recoding), Angle { from, to }, Quat { from, to }, Normal { from, to },
        Blob { blob, from, to, policy }, Handle { from, to, stamp_bits, capacity },
        Branch { bits, arms }, Repeat(count, ops), List { from, to, policy, item, skip_item },
        First { from, policy, item, skip_item, empty }, Map(rekeying), Record(ops), Compute(output),
        ComputeNarrow(both), Chain(stages), OrElse(first, second), Fail(policy),
    }
}

impl Ops {
    pub(super) fn push(&mut self, op: Op) {
        match (self.0.last_mut(), op) {
            (_, Op::Copy(0) | Op::Skip(0) | Op::Put { bits: 0, .. }) => {}
            (Some(Op::Copy(bits)), Op::Copy(more)) | (Some(Op::Skip(bits)), Op::Skip(more)) => {
                *bits = bits.saturating_add(more);
            }
            (Some(Op::Put { code, bits }), Op::Put { code: next, bits: more })
                if *bits + more <= 64 =>
            {
                *code |= next << *bits;
                *bits += more;
            }
            (_, op) => self.0.push(op),
        }
    }

    pub(super) fn then(mut self, next: impl Into<Self>) -> Self {
        next.into().0.into_iter().for_each(|op| self.push(op));
        self
    }

    pub(super) fn repeated(self, times: u32) -> Self {
        match self.0[..] {
            [] => self,
            [Op::Copy(bits)] => Op::Copy(bits.saturating_mul(times as usize)).into(),
            [Op::Skip(bits)] => Op::Skip(bits.saturating_mul(times as usize)).into(),
            _ => Op::Repeat(times, self).into(),
        }
    }

    pub(super) fn skip(ty: &Type) -> Self {
        match fixed_bits(ty) {
            Some(bits) => Op::Skip(bits).into(),
            None => Op::SkipValue(Box::new(ty.clone())).into(),
        }
    }

    /// Writes a value that fits `ty`.
    pub(super) fn put(value: Value, ty: &Type) -> Self {
        let code = fixed_bits(ty).filter(|&bits| bits <= 64).and_then(|bits| {
            let bytes = encode(&value, ty)?;
            Some(Op::Put { code: BitReader::new(&bytes).read(bits as u8).ok()?, bits: bits as u8 })
        });
        code.unwrap_or_else(|| Op::PutValue(Box::new(FixedValue { value, ty: ty.clone() }))).into()
    }

    /// Whether they write exactly what they read.
    pub(super) fn is_identity(&self) -> bool {
        self.0.iter().all(Op::is_identity)
    }

    /// What these ops make of a value.
    pub(super) fn convert(&self, value: &Value, from: &Type, to: &Type) -> Option<Value> {
        let (source, mut target) = (encode(value, from)?, Vec::new());
        dynamic::append(&mut target, |writer| self.run(&mut BitReader::new(&source), writer))
            .ok()?;
        dynamic::read_value(&mut BitReader::new(&target), to).ok()
    }
}

impl Op {
    pub(super) fn compute(output: Output) -> Self {
        match &output {
            Output::Int(term, coding) if let Some(narrow) = Narrow::of(term, *coding) => {
                Self::ComputeNarrow(Box::new((narrow, output)))
            }
            _ => Self::Compute(Box::new(output)),
        }
    }

    fn is_identity(&self) -> bool {
        let is_own_arm = |index: u64, width: u8, arm: &Ops| match &arm.0[..] {
            rest if width == 0 => rest.iter().all(Self::is_identity),
            [Self::Put { code, bits }, rest @ ..] => {
                (*code, *bits) == (index, width) && rest.iter().all(Self::is_identity)
            }
            _ => false,
        };
        match self {
            Self::Copy(_) => true,
            Self::Integer(recoding) => recoding.from == recoding.to,
            Self::Blob { from, to, .. } => from == to,
            Self::Handle { from, to, capacity, .. } => from == to && *capacity >> to > 0,
            Self::Branch { bits, arms } => {
                (0..).zip(arms).all(|(at, arm)| is_own_arm(at, *bits, arm))
            }
            Self::Repeat(_, item) => item.is_identity(),
            Self::List { from, to, item, .. } => from == to && item.is_identity(),
            _ => false,
        }
    }
}

impl From<Op> for Ops {
    fn from(op: Op) -> Self {
        let mut ops = Self::default();
        ops.push(op);
        ops
    }
}

pub(super) fn encode(value: &Value, ty: &Type) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::new(&mut bytes);
    dynamic::write_value(&mut writer, value, ty).ok()?;
    writer.finish();
    Some(bytes)
}

/// The size of a type whose values all have one size, wherever they start.
pub(super) fn fixed_bits(ty: &Type) -> Option<usize> {
    // Padding shows as a difference between two neighbouring starts.
    let (size, shifted) = (Size::of_type(ty, 0), Size::of_type(ty, 1));
    usize::try_from(size.min_bits)
        .ok()
        .filter(|_| size.min_bits == size.max_bits && size == shifted)
}
