//! The arithmetic of interpolation, which generated code and the schema-driven blend share.
//!
//! Each function gives the value at the fraction `t` of the way from one value to the next.

use core::f64::consts::{PI, TAU};

/// How far to go across a gap between two integers: rounded, and never past its end.
#[inline]
pub fn integer_step(gap: u64, t: f32) -> u64 {
    ((gap as f64 * f64::from(t) + 0.5) as u64).min(gap)
}

/// `None` if either end is NaN or infinite, since nothing lies part of the way to those.
#[inline]
pub fn real(from: f64, to: f64, t: f32) -> Option<f64> {
    let blended = if t == 1.0 { to } else { from + (to - from) * f64::from(t) };
    blended.is_finite().then_some(blended)
}

/// Turns the short way round.
#[inline]
pub fn angle(from: f32, to: f32, t: f32) -> f32 {
    if from == to {
        return from;
    }
    let turn = within_half_turn(f64::from(to) - f64::from(from));
    within_half_turn(f64::from(from) + turn * f64::from(t)) as f32
}

/// Turns the short way round.
#[inline]
pub fn quat(from: [f32; 4], to: [f32; 4], t: f32) -> [f32; 4] {
    if from == to {
        return from;
    }
    // `q` and `-q` are one rotation, and the nearer of the two is the short way.
    let sign = if dot(from, to) < 0.0 { -1.0 } else { 1.0 };
    slerp(from, to.map(|component| component * sign), t)
}

/// Turns a direction at a steady rate.
#[inline]
pub fn normal(from: [f32; 3], to: [f32; 3], t: f32) -> [f32; 3] {
    if from == to { from } else { slerp(from, to, t) }
}

fn within_half_turn(radians: f64) -> f64 {
    match radians % TAU {
        // The `f32` nearest to −π lies just below it, and must stay on its side.
        rest if (rest as f32) < -(PI as f32) => rest + TAU,
        rest if rest >= PI => rest - TAU,
        rest => rest,
    }
}

fn dot<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// sin(tθ) / sin(θ), as a power series in cos(θ) − 1. From a cosine of 0.8 on, these few terms are
/// as exact as an `f32`.
#[inline]
fn sine_ratio(cosine: f32, t: f32) -> f32 {
    let factor = |n: f32| (t * t - n * n) * (1.0 / (n * (2.0 * n + 1.0))) * (cosine - 1.0);
    t * [6.0, 5.0, 4.0, 3.0, 2.0, 1.0].into_iter().fold(1.0, |rest, n| 1.0 + factor(n) * rest)
}

/// Turns a unit vector at a steady rate. Opposite ones have no way between them, and stay.
fn slerp<const N: usize>(from: [f32; N], to: [f32; N], t: f32) -> [f32; N] {
    let (from_weight, to_weight) = match dot(from, to) {
        ..-0.9999 => return from,
        0.9995.. => (1.0 - t, t),
        cosine @ 0.8.. if (0.0..=1.0).contains(&t) => {
            (sine_ratio(cosine, 1.0 - t), sine_ratio(cosine, t))
        }
        cosine => {
            let angle = libm::acosf(cosine);
            (libm::sinf(angle * (1.0 - t)), libm::sinf(angle * t))
        }
    };
    let mixed = core::array::from_fn(|axis| from[axis] * from_weight + to[axis] * to_weight);
    let length = libm::sqrtf(dot(mixed, mixed));
    if length > 0.0 { mixed.map(|component| component / length) } else { from }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_of_any_size_has_a_steady_rate() {
        for (degrees, tenths) in (1..170_u8).flat_map(|it| (0..=10_u8).map(move |t| (it, t))) {
            let (angle, t) = (f32::from(degrees).to_radians(), f32::from(tenths) / 10.0);
            let [x, y, _] = normal([1.0, 0.0, 0.0], [angle.cos(), angle.sin(), 0.0], t);
            assert!((y.atan2(x) - t * angle).abs() < 5e-6, "{degrees}° at {t}");
        }
    }
}
