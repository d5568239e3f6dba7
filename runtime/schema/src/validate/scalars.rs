//! The built-in types with their options.

use alloc::format;
use core::ops::RangeInclusive;

use super::properties::{Properties, describe};
use super::reporter::{Reporter, one_of};
use crate::quantise::Grid;
use crate::tree::Data;
use crate::{Diagnostic, Duration, Float, Int, Kind, quoted};

const OPTIONS: [&str; 6] = ["min", "max", "step", "bits", "allow_nan", "prefix"];

/// Whether `name` is `iN` or `uN`, and its N.
pub(crate) fn integer(name: &str) -> Option<(bool, u32)> {
    let (sign, digits) = name.split_at_checked(1).filter(|(sign, _)| matches!(*sign, "u" | "i"))?;
    let is_plain =
        digits.bytes().all(|b| b.is_ascii_digit()) && (digits == "0" || !digits.starts_with('0'));
    Some((sign == "i", digits.parse().ok().filter(|_| is_plain)?))
}

/// Reports the options that the type called `name` does not take. `advice` serves if it takes none.
pub(super) fn check_options(
    name: &str,
    properties: &Properties,
    advice: &str,
    reporter: &mut Reporter,
) {
    let taken: &[&str] = match name {
        "f32" | "f64" | "vec2" | "vec3" => &["min", "max", "step", "allow_nan"],
        "angle" | "quat" | "normal" => &["bits"],
        "string" | "bytes" | "cstring" => &["max"],
        "bits" => &["max", "prefix"],
        "duration" => &["max", "step"],
        "u128" | "i128" => &[],
        _ if integer(name).is_some() => &["min", "max"],
        _ => &[],
    };
    for option in OPTIONS.iter().filter(|it| properties.node(it).is_some() && !taken.contains(it)) {
        let help = match (*option, taken) {
            ("max", []) if !properties.has("list") => {
                format!("{advice}; a list's limit is `list = N`")
            }
            (_, []) => advice.into(),
            ("bits", ["min", "max"]) => "put the width in the type, as in `u5`".into(),
            _ => format!("it takes {}", one_of(taken.iter().map(|it| quoted(it)))),
        };
        reporter.error(
            properties.key_span(option),
            format!("{} takes no `{option}`", quoted(name)),
            help,
        );
    }
}

/// The type called `name`, which is an integer's or one of [`crate::keys::TYPE_WORDS`] but `ref`.
pub(super) fn read(name: &str, properties: &Properties, reporter: &mut Reporter) -> Option<Kind> {
    let mut options = OptionReader { name, properties, reporter };
    Some(match name {
        "bool" => Kind::Bool,
        "varint" => Kind::Varint,
        "svarint" => Kind::Svarint,
        "tick" => Kind::Tick,
        "u128" | "i128" => Kind::Int128 { signed: name == "i128" },
        "duration" => Kind::Duration(options.duration()?),
        "f32" | "f64" => Kind::Float(options.float()?),
        "vec2" => Kind::Vector { len: 2, component: options.float()? },
        "vec3" => Kind::Vector { len: 3, component: options.float()? },
        "angle" => Kind::Angle { bits: options.width(1, 24, 16)? },
        "quat" => Kind::Quat { bits: options.width(2, 20, 10)? },
        "normal" => Kind::Normal { bits: options.width(2, 20, 10)? },
        "string" => Kind::String { max: options.length("bytes")? },
        "bytes" => Kind::Bytes { max: options.length("bytes")? },
        "cstring" => Kind::CString { max: options.length("bytes")? },
        "bits" => {
            Kind::Bits { max: options.length("bits")?, varint_prefix: properties.has("prefix") }
        }
        _ => Kind::Int(options.int()?),
    })
}

struct OptionReader<'a> {
    name: &'a str,
    properties: &'a Properties<'a>,
    reporter: &'a mut Reporter,
}

impl OptionReader<'_> {
    /// The value of `key`, if it is given and is a whole number in `range`.
    fn whole(&mut self, key: &str, range: RangeInclusive<i128>, help: &str) -> Option<i128> {
        let (min, max) = range.into_inner();
        let (node, name) = (self.properties.node(key)?, self.name);
        let (wanted, help) = match node.data {
            Data::Int(value) if (min..=max).contains(&value) => return Some(value),
            Data::Int(_) => (format!("from {min} to {max}"), help),
            _ => ("a whole number".into(), "write it without a fraction"),
        };
        self.reporter.fail(
            node.span,
            format!("`{key}` of `{name}` must be {wanted}, not {}", describe(node)),
            help,
        )
    }

    fn needed(&mut self, key: &str, range: RangeInclusive<i128>, help: &str) -> Option<i128> {
        if !self.properties.has(key) {
            let message = format!("`{}` needs `{key}`", self.name);
            return self.reporter.fail(self.properties.value_span("type"), message, help);
        }
        self.whole(key, range, "use a number in that range")
    }

    fn width(&mut self, min: i128, max: i128, usual: u8) -> Option<u8> {
        let help = format!("add its precision, as in `bits = {usual}`");
        self.needed("bits", min..=max, &help).map(|bits| bits as u8)
    }

    fn length(&mut self, unit: &str) -> Option<u32> {
        let help = format!(
            "everything on the wire is bounded: add the most {unit} it may hold, as in `max = 255`"
        );
        self.needed("max", 1..=u32::MAX.into(), &help).map(|max| max as u32)
    }

    fn int(&mut self) -> Option<Int> {
        let (signed, bits) = integer(self.name)?;
        if !(1 + u32::from(signed)..=64).contains(&bits) {
            let message = format!("there is no integer type `{}`", self.name);
            let help =
                "integers run from `u1` to `u64` and from `i2` to `i64`, then `u128` and `i128`";
            return self.reporter.fail(self.properties.value_span("type"), message, help);
        }
        let whole = Int { signed, declared_bits: bits as u8, bounds: None };
        if !self.properties.has("min") && !self.properties.has("max") {
            return Some(whole);
        }
        let (least, greatest) = whole.range();
        let [min, max] = [("min", least), ("max", greatest)].map(|(key, own)| {
            let help = "use a type that holds it, or a nearer bound";
            if self.properties.has(key) {
                self.whole(key, least..=greatest, help)
            } else {
                Some(own)
            }
        });
        let (min, max) = (min?, max?);
        self.ordered(min <= max)?;
        Some(Int { bounds: Some((min, max)), ..whole })
    }

    fn ordered(&mut self, is_ordered: bool) -> Option<()> {
        if !is_ordered {
            let mistake = Diagnostic::new(
                self.properties.value_span("min"),
                "`min` is above `max`",
                "swap them",
            );
            self.reporter.add(mistake.beside(self.properties.value_span("max"), "`max` is here"));
        }
        is_ordered.then_some(())
    }

    fn float(&mut self) -> Option<Float> {
        let (double, allow_nan) = (self.name == "f64", self.properties.flag("allow_nan"));
        let keys = ["min", "max", "step"].into_iter();
        let Some(given) = keys.clone().find(|key| self.properties.has(key)) else {
            return Some(Float { double, grid: None, allow_nan });
        };
        if let Some(missing) = keys.clone().find(|key| !self.properties.has(key)) {
            let message = format!("`{given}` on `{}` also needs `{missing}`", self.name);
            let help =
                "give `min`, `max` and `step` to quantise it, or none of them to send it raw";
            return self.reporter.fail(self.properties.key_span(given), message, help);
        }
        if allow_nan {
            let help = "remove `allow_nan`, or use `optional = true` for a missing value";
            self.reporter.error(
                self.properties.key_span("allow_nan"),
                "a quantised float cannot be NaN",
                help,
            );
        }
        let [min, max, step] = ["min", "max", "step"].map(|key| self.finite(key, double));
        let grid = Grid { min: min?, max: max?, step: step? };
        self.ordered(grid.min <= grid.max)?;
        self.check_step(grid, double)?;
        Some(Float { double, grid: Some(grid), allow_nan: false })
    }

    /// The bounds keep every value within Rust's `Duration`, and exact in an export.
    fn duration(&mut self) -> Option<Duration> {
        let mut seconds = |key: &str, range: RangeInclusive<f64>| {
            if !self.properties.has(key) {
                return Some(None);
            }
            let value = self.finite(key, true)?;
            if range.contains(&value) {
                return Some(Some(value));
            }
            let message = format!(
                "`{key}` of `duration` must be from {:e} to {:e}",
                range.start(),
                range.end()
            );
            let help = "give it in seconds; a step of over one second also needs `max`";
            self.reporter.fail(self.properties.value_span(key), message, help)
        };
        let max = seconds("max", 0.0..=1e12)?;
        let step = seconds("step", 1e-9..=if max.is_some() { 1e6 } else { 1.0 })?;
        let step_nanos = step.map_or(1, |step| libm::round(step * 1e9) as u64);
        let unbounded = Duration { step_nanos, max_steps: None };
        let max_steps = max.map(|max| unbounded.steps_in(max));
        if max_steps > Some(1 << 50) {
            let (span, message) = (self.properties.value_span("max"), "`max` is over 2^50 steps");
            return self.reporter.fail(span, message, "use a larger `step`, or no `max`");
        }
        Some(Duration { max_steps: max_steps.map(|steps| steps as u64), ..unbounded })
    }

    fn finite(&mut self, key: &str, double: bool) -> Option<f64> {
        let node = self.properties.node(key)?;
        let value = match node.data {
            Data::Int(value) => value as f64,
            Data::Float(value) => value,
            _ => return None,
        };
        let narrowed = if double { value } else { (value as f32).into() };
        if !narrowed.is_finite() {
            let message = format!("`{key}` is not a finite number for `{}`", self.name);
            return self.reporter.fail(node.span, message, "use a number that the type holds");
        }
        // Adding zero turns -0 into 0, which would otherwise be another fingerprint.
        Some(if key == "step" { value } else { narrowed + 0.0 })
    }

    fn check_step(&mut self, grid: Grid, double: bool) -> Option<()> {
        let span = self.properties.value_span("step");
        let smallest = if double { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        if grid.step < smallest {
            let help = "give the distance between neighbouring values, as in `step = 0.01`";
            return self.reporter.fail(span, "`step` must be above zero", help);
        }
        let is_power_of_two = grid.step.to_bits() << 12 == 0;
        let exact_bits = if double { 50 } else { 23 + u32::from(is_power_of_two) };
        let steps = grid.min.abs().max(grid.max.abs()) / grid.step;
        if steps > (1_u64 << exact_bits) as f64 {
            let message = format!(
                "the range reaches more than 2^{exact_bits} steps from zero, which `{}` cannot tell apart",
                self.name
            );
            let wider = if self.name == "f32" { ", or `f64`" } else { "" };
            return self.reporter.fail(
                span,
                message,
                format!("use a larger `step` or a smaller range{wider}"),
            );
        }
        if grid.min < grid.max && grid.max_code() == 0 {
            let message = "`step` is so large that `min` and `max` become one value";
            return self.reporter.fail(span, message, "use a smaller `step`");
        }
        Some(())
    }
}
