//! Floats to and from the integers on the wire. Generated code and the schema-driven codec both
//! call these, so they cannot disagree.

use core::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};

use crate::fewest_bits;

/// Rounds half to even, for magnitudes below 2^51: the sum's low bits are the integer.
#[inline(always)]
const fn round(x: f64) -> i64 {
    const MAGIC: f64 = (3_u64 << 51) as f64;
    ((x + MAGIC).to_bits() as i64).wrapping_sub(MAGIC.to_bits() as i64)
}

/// The steps of a quantised float. All arithmetic is in `f64`.
///
/// For an `f32` field, `min` and `max` are already rounded to `f32`. Neither is more than 2^23
/// steps from zero for an `f32` (2^24 if `step` is a power of two), or 2^50 for an `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// The distance between neighbours.
    pub step: f64,
}

impl Grid {
    /// How many steps `x` is from zero.
    #[inline(always)]
    pub const fn steps(self, x: f64) -> i64 {
        round(x * (1.0 / self.step))
    }

    /// The code of `max`.
    #[inline(always)]
    pub const fn max_code(self) -> u64 {
        self.code(self.max)
    }

    /// The width of a code.
    pub const fn bits(self) -> u8 {
        fewest_bits(self.max_code())
    }

    /// Whether `x` is in range. NaN is not.
    #[inline(always)]
    pub const fn holds(self, x: f64) -> bool {
        (x >= self.min) & (x <= self.max)
    }

    /// The code of a value that the grid holds.
    #[inline(always)]
    pub const fn code(self, x: f64) -> u64 {
        self.steps(x).wrapping_sub(self.steps(self.min)) as u64
    }

    /// The value of a code up to [`Self::max_code`]. Zero and both ends come back exactly, even
    /// ends that lie between steps.
    #[inline(always)]
    pub const fn value(self, code: u64) -> f64 {
        let steps = (code as i64).wrapping_add(self.steps(self.min));
        if steps == 0 && self.holds(0.0) {
            0.0
        } else if code == 0 {
            self.min
        } else if code == self.max_code() {
            self.max
        } else {
            steps as f64 * self.step
        }
    }
}

/// The code of a finite angle.
#[inline(always)]
pub fn angle_code(radians: f32, bits: u8) -> u64 {
    let mut turns = f64::from(radians) * (1.0 / TAU);
    if turns.abs() > 1e6 {
        turns %= 1.0;
    }
    round(turns * (1_u64 << bits) as f64) as u64 & ((1 << bits) - 1)
}

/// The angle in [−π, π) that a code stands for.
#[inline(always)]
pub fn angle_value(code: u64, bits: u8) -> f32 {
    let steps = ((code << (64 - bits)) as i64) >> (64 - bits);
    (steps as f64 * (TAU / (1_u64 << bits) as f64)) as f32
}

/// The code of zero in a component of a `quat` or a `normal`. The greatest code is twice this.
#[inline(always)]
pub const fn middle(bits: u8) -> u64 {
    (1 << (bits - 1)) - 1
}

#[inline(always)]
fn unit_code(component: f64, bits: u8) -> u64 {
    let middle = middle(bits) as i64;
    (round(component * middle as f64).clamp(-middle, middle) + middle) as u64
}

#[inline(always)]
fn unit_value(code: u64, bits: u8) -> f64 {
    (code as i64 - middle(bits) as i64) as f64 * (1.0 / middle(bits) as f64)
}

/// Whether the components are finite and their squared length is within 1% of one.
#[inline(always)]
pub fn is_unit<const N: usize>(components: [f32; N]) -> bool {
    (components.iter().map(|c| c * c).sum::<f32>() - 1.0).abs() <= 0.01
}

/// A unit quaternion's largest component and the codes of the other three.
#[inline(always)]
pub fn quat_codes(quat: [f32; 4], bits: u8) -> (u64, [u64; 3]) {
    let largest = (1..4).fold(0, |best, i| if quat[i].abs() > quat[best].abs() { i } else { best });
    let scale = if quat[largest] < 0.0 { -SQRT_2 } else { SQRT_2 };
    let code = |i: usize| unit_code(f64::from(quat[i + usize::from(i >= largest)]) * scale, bits);
    (largest as u64, [code(0), code(1), code(2)])
}

/// The unit quaternion that the codes stand for, or `None` if they leave no room for one.
#[inline(always)]
pub fn quat_value(largest: u64, codes: [u64; 3], bits: u8) -> Option<[f32; 4]> {
    if codes.iter().any(|&code| code > 2 * middle(bits)) {
        return None;
    }
    let [a, b, c] = codes.map(|code| unit_value(code, bits) * FRAC_1_SQRT_2);
    let sum = a * a + b * b + c * c;
    // Coarse steps can round the three past unit length, and the result must encode again.
    let scale = if sum > 1.0 { 1.0 / libm::sqrt(sum) } else { 1.0 };
    let rest = libm::sqrt((1.0 - sum).max(0.0)) as f32;
    let [a, b, c] = [a, b, c].map(|component| (component * scale) as f32);
    Some(match largest {
        0 => [rest, a, b, c],
        1 => [a, rest, b, c],
        2 => [a, b, rest, c],
        _ => [a, b, c, rest],
    })
}

/// Swaps the octahedron's lower half with the corners of the square. It is its own inverse.
#[inline(always)]
fn fold(x: f64, y: f64) -> (f64, f64) {
    let sign = |component: f64| if component < 0.0 { -1.0 } else { 1.0 };
    ((1.0 - y.abs()) * sign(x), (1.0 - x.abs()) * sign(y))
}

/// The two codes of a unit vector.
#[inline(always)]
pub fn normal_codes(normal: [f32; 3], bits: u8) -> [u64; 2] {
    let [x, y, z] = normal.map(f64::from);
    let sum = x.abs() + y.abs() + z.abs();
    let (x, y) = if z < 0.0 { fold(x / sum, y / sum) } else { (x / sum, y / sum) };
    [unit_code(x, bits), unit_code(y, bits)]
}

/// The unit vector that the codes stand for, or `None` if one is out of range.
#[inline(always)]
pub fn normal_value(codes: [u64; 2], bits: u8) -> Option<[f32; 3]> {
    if codes.iter().any(|&code| code > 2 * middle(bits)) {
        return None;
    }
    let [x, y] = codes.map(|code| unit_value(code, bits));
    let z = 1.0 - x.abs() - y.abs();
    let (x, y) = if z < 0.0 { fold(x, y) } else { (x, y) };
    let length = libm::sqrt(x * x + y * y + z * z);
    Some([x, y, z].map(|component| (component / length) as f32))
}
