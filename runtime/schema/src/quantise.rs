//! Floats to and from the integers on the wire. Generated code and the schema-driven codec both
//! call these, so they cannot disagree.

use core::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};
use core::hint::cold_path;

use crate::fewest_bits;

/// Rounds half to even, for magnitudes below 2^51: the sum's low bits are the integer.
#[inline(always)]
const fn round(x: f64) -> i64 {
    const MAGIC: f64 = (3_u64 << 51) as f64;
    ((x + MAGIC).to_bits() as i64).wrapping_sub(MAGIC.to_bits() as i64)
}

/// The steps of a quantised float. Its results are those of `f64` arithmetic.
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
        if self.ends_on_steps() {
            steps as f64 * self.step
        } else if steps == 0 && self.holds(0.0) {
            0.0
        } else if code == 0 {
            self.min
        } else if code == self.max_code() {
            self.max
        } else {
            steps as f64 * self.step
        }
    }

    /// The same as [`Self::code`], without leaving `f32` where that is exact.
    #[inline(always)]
    pub const fn code_f32(self, x: f32) -> u64 {
        const MAGIC: f32 = (3 << 22) as f32;
        if !self.is_exact_in_f32() {
            return self.code(x as f64);
        }
        let least = MAGIC.to_bits().wrapping_add_signed(self.steps(self.min) as i32);
        (x * (1.0 / self.step) as f32 + MAGIC).to_bits().wrapping_sub(least) as u64
    }

    /// The same as [`Self::value`], without leaving `f32` where that is exact.
    #[inline(always)]
    pub const fn value_f32(self, code: u64) -> f32 {
        if self.is_exact_in_f32() && self.ends_on_steps() {
            (code as i32).wrapping_add(self.steps(self.min) as i32) as f32 * self.step as f32
        } else {
            self.value(code) as f32
        }
    }

    /// Whether every value, both ends included, is a whole number of steps.
    #[inline(always)]
    pub const fn ends_on_steps(self) -> bool {
        self.steps(self.min) as f64 * self.step == self.min
            && self.steps(self.max) as f64 * self.step == self.max
    }

    /// Scaling by a power of two loses nothing, and the `f32` magic number rounds up to 2^22.
    #[inline(always)]
    const fn is_exact_in_f32(self) -> bool {
        let is_power_of_two = self.step.to_bits() << 12 == 0;
        let reach = self.min.abs().max(self.max.abs()) / self.step;
        is_power_of_two && self.step > 1e-30 && self.step < 1e30 && reach < (1 << 22) as f64
    }
}

/// The code of a finite angle.
#[inline(always)]
pub fn angle_code(radians: f32, bits: u8) -> u64 {
    let count = (1_u64 << bits) as f64;
    let steps = if radians.abs() <= 1e6 {
        f64::from(radians) * (count * (1.0 / TAU))
    } else {
        cold_path();
        f64::from(radians) * (1.0 / TAU) % 1.0 * count
    };
    round(steps) as u64 & ((1 << bits) - 1)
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

/// A unit quaternion's largest component and the codes of the other three. One that has come from
/// [`quat_value`] gets codes that give it back exactly.
///
/// Which is largest is as good as random, so both directions choose without branches.
#[inline(always)]
pub fn quat_codes(quat: [f32; 4], bits: u8) -> (u64, [u64; 3]) {
    // Magnitudes order as their bits do, and the low bits break a tie in favour of the first.
    let key = |at: usize| u64::from(quat[at].to_bits() << 1) << 2 | (3 - at as u64);
    let largest = 3 - (key(0).max(key(1)).max(key(2).max(key(3))) & 3);
    // Rounding can leave one of the three above the component that is computed from them. It then
    // lies exactly on a step, unless the steps are so coarse that the three had to be shortened.
    let (top, step) = (quat[largest as usize], quat_step(bits));
    if bits <= 3 || round(f64::from(top) * (SQRT_2 * middle(bits) as f64)) as f32 * step == top {
        cold_path();
        if let Some(exact) = exact_quat_codes(quat, largest, bits) {
            return exact;
        }
    }
    (largest, quat_codes_without(quat, largest, bits))
}

#[inline(always)]
fn quat_step(bits: u8) -> f32 {
    (FRAC_1_SQRT_2 / middle(bits) as f64) as f32
}

#[inline(always)]
fn quat_codes_without(quat: [f32; 4], omitted: u64, bits: u8) -> [u64; 3] {
    const SIGN: u32 = 1 << 31;
    const LIMIT: f32 = FRAC_1_SQRT_2 as f32;
    static OTHERS: [[u8; 4]; 4] = [[1, 2, 3, 0], [0, 2, 3, 1], [0, 1, 3, 2], [0, 1, 2, 3]];

    let (others, sign) = (&OTHERS[omitted as usize], quat[omitted as usize].to_bits() & SIGN);
    let middle = middle(bits);
    let code = |at: u8| {
        let component = f32::from_bits(quat[usize::from(at & 3)].to_bits() ^ sign);
        let scaled = f64::from(component.clamp(-LIMIT, LIMIT)) * (SQRT_2 * middle as f64);
        middle.wrapping_add_signed(round(scaled))
    };
    [code(others[0]), code(others[1]), code(others[2])]
}

#[inline(never)]
fn exact_quat_codes(quat: [f32; 4], largest: u64, bits: u8) -> Option<(u64, [u64; 3])> {
    let omitted = core::iter::once(largest).chain(0..4);
    let mut choices = omitted.map(|omitted| (omitted, quat_codes_without(quat, omitted, bits)));
    choices.find(|&(omitted, codes)| quat_value(omitted, codes, bits) == Some(quat))
}

/// The unit quaternion that the codes stand for, or `None` if one is out of range.
#[inline(always)]
pub fn quat_value(largest: u64, [a, b, c]: [u64; 3], bits: u8) -> Option<[f32; 4]> {
    /// For each place of the largest: which places lie before it, at it and after it.
    static PLACES: [[[f32; 4]; 3]; 4] = [
        [[0.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 1.0, 1.0]],
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]],
        [[1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]],
        [[1.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 0.0]],
    ];

    let middle = middle(bits);
    if a > 2 * middle || b > 2 * middle || c > 2 * middle {
        return None;
    }
    let step = quat_step(bits);
    let value = |code: u64| (code as i32 - middle as i32) as f32 * step;
    let (mut a, mut b, mut c) = (value(a), value(b), value(c));
    let mut sum = a * a + b * b + c * c;
    if sum > 1.0 {
        // Coarse steps can round the three past unit length, and the result must encode again.
        cold_path();
        let length = libm::sqrtf(sum);
        (a, b, c, sum) = (a / length, b / length, c / length, 1.0);
    }
    let rest = libm::sqrtf(1.0 - sum);
    let [before, at, after] = &PLACES[largest as usize & 3];
    Some([
        a * before[0] + rest * at[0],
        b * before[1] + a * after[1] + rest * at[1],
        c * before[2] + b * after[2] + rest * at[2],
        c * after[3] + rest * at[3],
    ])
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

#[cfg(test)]
mod tests {
    use super::Grid;

    #[test]
    fn the_f32_shortcuts_change_no_result() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let step = 2_f64.powi(rng.i32(-110..100)) * [1.0, 1.0, 1.1][rng.usize(..3)];
            let (reach, offset) = (1 << rng.u32(1..24), [0.0, 0.3][rng.usize(..2)]);
            let mut end = || ((f64::from(rng.i32(-reach..=reach)) + offset) * step) as f32;
            let (a, b) = (end(), end());
            let grid = Grid { min: a.min(b).into(), max: a.max(b).into(), step };
            let within = f64::from(a) + rng.f64() * (f64::from(b) - f64::from(a));
            let tie = ((within / step).floor() + 0.5) * step;
            for x in [a, b, within as f32, tie as f32, 0.0, f32::MIN_POSITIVE] {
                if grid.holds(x.into()) {
                    let code = grid.code(x.into());
                    assert_eq!(grid.code_f32(x), code, "{x} in {grid:?}");
                    assert_eq!(grid.value_f32(code), grid.value(code) as f32, "{x} in {grid:?}");
                }
            }
        }
    }
}
