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
    /// The sizes that they alter.
    pub sizes: Vec<SizeChange>,
}

impl Report {
    /// The worst verdict among the changes.
    pub fn verdict(&self) -> Verdict {
        self.changes.iter().map(|change| change.verdict).max().unwrap_or(Verdict::Same)
    }

    /// The same report without the changes that are compatible.
    pub fn only_breaking(&self) -> Self {
        let breaking = self.changes.iter().filter(|change| change.verdict == Verdict::Breaking);
        Self { changes: breaking.cloned().collect(), sizes: Vec::new() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Change { rule, verdict, place, what, reaches, remedy, .. } in &self.changes {
            writeln!(f, "{}[{}] {place}: {what}", verdict.name(), rule.name())?;
            if !reaches.is_empty() {
                writeln!(f, "  reaches: {}", reaches.join(", "))?;
            }
            if let Some(remedy) = remedy {
                writeln!(f, "  remedy: {remedy}")?;
            }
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
