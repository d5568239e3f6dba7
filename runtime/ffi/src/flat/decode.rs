//! Bits to flat values.
//!
//! Numbers, and what holds them, are read without allocating. The rest goes through the
//! schema-driven codec's values.

use sendtable_schema::bits::BitReader;
use sendtable_schema::{dynamic, fewest_bits, quantise};

use super::shape::{FloatCode, Form, IntCode, Shape};
use super::{add_slice, put, put_floats};

impl Shape {
    /// Replaces `value` with the relative form of what is left in `reader`. `None` unless that is
    /// exactly one valid value.
    #[inline]
    pub fn decode(&self, mut reader: BitReader<'_>, value: &mut Vec<u8>) -> Option<()> {
        value.clear();
        value.resize(self.size, 0);
        self.read(&mut reader, value, 0)?;
        reader.finish().ok()
    }

    /// The commonest forms, which are worth no call.
    #[inline(always)]
    fn read(&self, reader: &mut BitReader<'_>, value: &mut Vec<u8>, at: usize) -> Option<()> {
        match self.form {
            Form::Bool => value[at] = reader.read(1).ok()? as u8,
            Form::Int { code: Some(IntCode { bits, max_code, sign, base }), .. } => {
                let code = reader.read(bits).ok().filter(|&code| code <= max_code)?;
                put(value, at, self.size, (code ^ sign).wrapping_add(base));
            }
            Form::Float(FloatCode { float, bits, max_code, least_steps }) => {
                let code = reader.read(bits).ok().filter(|&code| code <= max_code)?;
                let number = match (float.grid, least_steps) {
                    (Some(grid), Some(least)) => (code as i64 + least) as f64 * grid.step,
                    (Some(grid), None) => grid.value(code),
                    (None, _) if float.double => f64::from_bits(code),
                    (None, _) => f32::from_bits(code as u32).into(),
                };
                (float.allow_nan || number.is_finite()).then_some(())?;
                self.put_float(value, at, number);
            }
            _ => self.read_other(reader, value, at)?,
        }
        Some(())
    }

    fn read_other(&self, reader: &mut BitReader<'_>, value: &mut Vec<u8>, at: usize) -> Option<()> {
        let mut code = |bits: u8| reader.read(bits).ok();
        match &self.form {
            &Form::Angle { bits } => {
                put_floats(value, at, [quantise::angle_value(code(bits)?, bits)])
            }
            &Form::Quat { bits } => {
                let (largest, codes) = (code(2)?, [code(bits)?, code(bits)?, code(bits)?]);
                put_floats(value, at, quantise::quat_value(largest, codes, bits)?);
            }
            &Form::Normal { bits } => {
                put_floats(value, at, quantise::normal_value([code(bits)?, code(bits)?], bits)?);
            }
            &Form::Flags { count } => put(value, at, self.size, code(count)?),
            Form::PlainEnum { choice, .. } => {
                let variant = choice.variants.get(code(choice.bits)? as usize)?;
                put(value, at, self.size, variant.value as u64);
            }
            Form::Record(members) => {
                for member in members {
                    member.shape.read(reader, value, at + member.offset)?;
                }
            }
            Form::TaggedUnion { bits, offset, variants } => {
                let tag = code(*bits)?;
                put(value, at, 4, tag);
                variants.get(tag as usize)?.shape.read_other(reader, value, at + offset)?;
            }
            Form::Optional(item) => {
                value[at] = code(1)? as u8;
                if value[at] == 1 {
                    item.shape.read(reader, value, at + item.offset)?;
                }
            }
            Form::Array { item, len } => item.read_items(reader, value, at, *len)?,
            &Form::List { ref item, max } => {
                let len =
                    code(fewest_bits(max.into())).filter(|&len| len <= u64::from(max))? as usize;
                // Each item takes a bit, so a short message cannot ask for much memory.
                (len <= reader.remaining()).then_some(())?;
                let start = add_slice(value, at, len, len.checked_mul(item.size)?)?;
                item.read_items(reader, value, start, len)?;
            }
            _ => self.write(&dynamic::read_value(reader, &self.ty).ok()?, value, at)?,
        }
        Some(())
    }

    #[inline]
    fn read_items(
        &self,
        reader: &mut BitReader<'_>,
        value: &mut Vec<u8>,
        start: usize,
        len: usize,
    ) -> Option<()> {
        (0..len).try_for_each(|index| self.read(reader, value, start + index * self.size))
    }

    #[inline(always)]
    pub(super) fn put_float(&self, value: &mut [u8], at: usize, number: f64) {
        let bits = if self.size == 8 { number.to_bits() } else { (number as f32).to_bits().into() };
        put(value, at, self.size, bits);
    }
}
