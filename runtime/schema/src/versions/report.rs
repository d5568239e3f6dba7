//! What a comparison tells its reader.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::Rule;
use crate::Size;
use crate::tree::Span;

/// Whether two versions play together, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// They have one fingerprint.
    Same,
    /// The newer side translates.
    Compatible,
    /// No translation exists.
    Breaking,
}

impl Verdict {
    /// The verdict's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Compatible => "compatible",
            Self::Breaking => "breaking",
        }
    }
}

/// One difference between two versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Its kind.
    pub rule: Rule,
    /// Whether it can be translated.
    pub verdict: Verdict,
    /// The declaration or field, such as `Hit.damage`.
    pub place: String,
    /// That place in the new schema, or what held it if it is gone.
    pub span: Span,
    /// What changed, and with what effect.
    pub what: String,
    /// The messages, entities, tables and input whose bits it affects.
    pub reaches: Vec<String>,
    /// What to write in the schema. Every breaking change has one.
    pub remedy: Option<String>,
}

/// A way in which a translation that works may still not be what its author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WarningKind {
    /// Old peers see one value in a field, whatever happens in the game.
    Constant,
    /// Different values are clamped into one.
    Clamped,
    /// A removal and an addition look like a rename.
    Rename,
    /// A field is converted in one direction, and copied in the other.
    OneWay,
}

impl WarningKind {
    /// Its name in reports. Scripts match on it, so it never changes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Clamped => "clamped",
            Self::Rename => "rename",
            Self::OneWay => "one-way",
        }
    }
}

/// Something to look at, which leaves the verdict alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Its kind.
    pub kind: WarningKind,
    /// The declaration or field.
    pub place: String,
    /// That place in the new schema, or what held it if it is gone.
    pub span: Span,
    /// What will happen.
    pub what: String,
    /// What to write in the schema, to prevent it or to say that it is meant.
    pub remedy: String,
}

/// A message, entity or input whose size differs between two versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizeChange {
    /// Its name in the new version.
    pub name: String,
    /// Its size in the old version.
    pub old: Size,
    /// Its size in the new version.
    pub new: Size,
}

/// Every difference within the fingerprint. It displays as plain text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The changes, by place.
    pub changes: Vec<Change>,
    /// The warnings, by place.
    pub warnings: Vec<Warning>,
    /// The sizes that they alter.
    pub sizes: Vec<SizeChange>,
}

impl Report {
    /// The worst verdict among the changes.
    pub fn verdict(&self) -> Verdict {
        self.changes.iter().map(|change| change.verdict).max().unwrap_or(Verdict::Same)
    }

    /// The same report with nothing but the changes that are breaking.
    pub fn only_breaking(&self) -> Self {
        let breaking = self.changes.iter().filter(|change| change.verdict == Verdict::Breaking);
        Self { changes: breaking.cloned().collect(), ..Self::default() }
    }

    /// Writes the report, with a line for each place that `locate` can name.
    pub(super) fn write(&self, f: &mut dyn fmt::Write, locate: Locate<'_>) -> fmt::Result {
        for Change { rule, verdict, place, span, what, reaches, remedy } in &self.changes {
            writeln!(f, "{}[{}] {place}: {what}", verdict.name(), rule.name())?;
            locate(*span).iter().try_for_each(|at| writeln!(f, "  --> {at}"))?;
            if !reaches.is_empty() {
                writeln!(f, "  reaches: {}", reaches.join(", "))?;
            }
            if let Some(remedy) = remedy {
                writeln!(f, "  remedy: {remedy}")?;
            }
        }
        for Warning { kind, place, span, what, remedy } in &self.warnings {
            writeln!(f, "warning[{}] {place}: {what}", kind.name())?;
            locate(*span).iter().try_for_each(|at| writeln!(f, "  --> {at}"))?;
            writeln!(f, "  remedy: {remedy}")?;
        }
        let bits = |size: Size| match size {
            Size { min_bits, max_bits } if min_bits == max_bits => format!("{min_bits}"),
            Size { min_bits, max_bits } => format!("{min_bits}..{max_bits}"),
        };
        self.sizes.iter().try_for_each(|size| {
            writeln!(f, "size {}: {} -> {} bits", size.name, bits(size.old), bits(size.new))
        })
    }
}

/// Gives a place as `file:line:column`, if the source is at hand.
pub(super) type Locate<'a> = &'a dyn Fn(Span) -> Option<String>;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &|_| None)
    }
}
