//! Interpolation of flat values, in place. It gives what `blend_fields` gives.

use sendtable::__tools::blend;

use super::shape::{Form, Shape};
use super::{get, get_floats, put, put_floats, widen};

impl Shape {
    /// Moves `value` the fraction `t` of the way to `next`, apart from its lists and maps.
    #[inline]
    pub fn blend(&self, value: &mut [u8], next: &[u8], t: f32) {
        self.blend_at(value, next, 0, t);
    }

    #[inline(always)]
    fn blend_at(&self, value: &mut [u8], next: &[u8], at: usize, t: f32) {
        match self.form {
            _ if !self.is_blended => {}
            Form::Float(_) => {
                let number = |bytes: &[u8]| match self.size {
                    4 => get_floats::<1>(bytes, at)[0].into(),
                    _ => f64::from_bits(get(bytes, at, 8)),
                };
                if let Some(blended) = blend::real(number(value), number(next), t) {
                    self.put_float(value, at, blended);
                }
            }
            _ => self.blend_other(value, next, at, t),
        }
    }

    fn blend_other(&self, value: &mut [u8], next: &[u8], at: usize, t: f32) {
        match &self.form {
            &Form::Int { signed, .. } => {
                let number = |bytes: &[u8]| widen(get(bytes, at, self.size), self.size, signed);
                put(value, at, self.size, between(number(value), number(next), t));
            }
            Form::Duration(duration) => {
                let steps = |bytes: &[u8]| i128::from(get(bytes, at, 8) / duration.step_nanos);
                put(value, at, 8, between(steps(value), steps(next), t) * duration.step_nanos);
            }
            Form::Angle { .. } => {
                let ([from], [to]) = (get_floats(value, at), get_floats(next, at));
                put_floats(value, at, [blend::angle(from, to, t)]);
            }
            Form::Quat { .. } => {
                put_floats(value, at, blend::quat(get_floats(value, at), get_floats(next, at), t));
            }
            Form::Normal { .. } => {
                put_floats(
                    value,
                    at,
                    blend::normal(get_floats(value, at), get_floats(next, at), t),
                );
            }
            Form::Record(members) => {
                for member in members {
                    member.shape.blend_at(value, next, at + member.offset, t);
                }
            }
            Form::Array { item, len } => {
                for index in 0..*len {
                    item.blend_at(value, next, at + index * item.size, t);
                }
            }
            Form::Optional(item) if value[at] == 1 && next[at] == 1 => {
                item.shape.blend_at(value, next, at + item.offset, t);
            }
            Form::TaggedUnion { offset, variants, .. } if get(value, at, 4) == get(next, at, 4) => {
                variants[get(value, at, 4) as usize].shape.blend_other(value, next, at + offset, t);
            }
            _ => {}
        }
    }
}

fn between(from: i128, to: i128, t: f32) -> u64 {
    let step = i128::from(blend::integer_step(from.abs_diff(to) as u64, t));
    (if to >= from { from + step } else { from - step }) as u64
}
