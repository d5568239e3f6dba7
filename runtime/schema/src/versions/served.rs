//! The versions that one build serves.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;

use super::report::Locate;
use super::{Comparer, Comparison, Report, Translation, Verdict, compare};
use crate::Schema;
use crate::tree::Span;

/// The current schema with every released version that it still plays with.
#[derive(Clone, Debug)]
pub struct Versions {
    served: Vec<Served>,
    /// The whole lock, newest first.
    released: Vec<Arc<Schema>>,
}

/// A version that peers may settle on.
#[derive(Clone, Debug)]
pub struct Served {
    /// Its number.
    pub version: u32,
    /// Its fingerprint.
    pub fingerprint: u64,
    /// Its schema.
    pub schema: Arc<Schema>,
    /// The translation to and from the current version, or `None` for the current version itself.
    pub translation: Option<Arc<Translation>>,
}

crate::prepared::prepared! {
    struct Versions { served; released }
    struct Served { version, fingerprint, schema, translation }
}

impl Versions {
    /// Checks `current` against the lock's versions, and plans the translation of those served.
    pub fn new(current: Schema, mut released: Vec<Schema>) -> Result<Self, VersionError> {
        released.sort_by_key(|schema| Reverse(schema.version));
        let (version, fingerprint) = (current.version, current.fingerprint());
        match released.first() {
            Some(newest) if newest.version > version => {
                return Err(VersionError::Behind { version, released: newest.version });
            }
            Some(newest) if newest.version == version => {
                let report = Comparer::new(&current).report(newest, &[]);
                if newest.fingerprint() != fingerprint || report.verdict() != Verdict::Same {
                    let report = Report { warnings: Vec::new(), ..report };
                    return Err(VersionError::Changed { version, report });
                }
            }
            _ => {}
        }

        let (oldest, current) = (current.oldest.unwrap_or(0), Arc::new(current));
        let released: Vec<_> = released.into_iter().map(Arc::new).collect();
        let schemas: Vec<_> = released.iter().map(|schema| &**schema).collect();
        let schema = Arc::clone(&current);
        let mut served = alloc::vec![Served { version, fingerprint, schema, translation: None }];
        let (mut comparer, mut breaking) = (Comparer::new(&current), Vec::new());
        for (position, old) in released.iter().enumerate() {
            if !(oldest..version).contains(&old.version) {
                continue;
            }
            let (between, old_fingerprint) = (&schemas[..position], old.fingerprint());
            if old_fingerprint == fingerprint {
                let report = comparer.report(old, between);
                breaking
                    .extend((report.verdict() != Verdict::Same).then_some((old.version, report)));
            } else if served.iter().all(|served| served.fingerprint != old_fingerprint) {
                match comparer.compare(old, between) {
                    Comparison { translation: Some(translation), .. } => served.push(Served {
                        version: old.version,
                        fingerprint: old_fingerprint,
                        schema: Arc::clone(old),
                        translation: Some(Arc::new(translation)),
                    }),
                    Comparison { report, .. } => breaking.push((old.version, report)),
                }
            }
        }
        if breaking.is_empty() {
            Ok(Self { served, released })
        } else {
            Err(VersionError::Untranslatable(breaking))
        }
    }

    /// The current version.
    pub fn current(&self) -> &Served {
        &self.served[0]
    }

    /// The served versions, newest first. No two share a fingerprint.
    pub fn served(&self) -> &[Served] {
        &self.served
    }

    /// Compares any older schema with the current one, using the hints of the releases in between.
    pub fn compare_with(&self, old: &Schema) -> Comparison {
        let newer = self.released.iter().filter(|schema| schema.version > old.version);
        compare(old, &newer.map(|schema| &**schema).collect::<Vec<_>>(), &self.current().schema)
    }
}

/// Why a schema cannot be built beside its lock.
#[derive(Clone, Debug)]
pub enum VersionError {
    /// The schema's version is released, and its wire is no longer what the lock holds.
    Changed {
        /// That version.
        version: u32,
        /// What changed.
        report: Report,
    },
    /// These served versions, newest first, cannot be translated.
    Untranslatable(Vec<(u32, Report)>),
    /// The lock holds a newer version than the schema's.
    Behind {
        /// The schema's version.
        version: u32,
        /// The lock's newest.
        released: u32,
    },
}

impl fmt::Display for VersionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &|_| None)
    }
}

impl VersionError {
    /// Its text, with the place of each change as `locate` gives it.
    pub fn located(&self, locate: impl Fn(Span) -> String) -> String {
        let mut text = String::new();
        _ = self.write(&mut text, &|span| Some(locate(span)));
        text
    }

    fn write(&self, f: &mut dyn fmt::Write, locate: Locate<'_>) -> fmt::Result {
        match self {
            Self::Changed { version, report } => {
                writeln!(f, "version {version} is released, and its wire has changed:\n")?;
                report.write(f, locate)?;
                write!(f, "\nundo the change, or raise `version` to {}", u64::from(*version) + 1)
            }
            Self::Untranslatable(reports) => {
                for (version, report) in reports {
                    writeln!(f, "version {version} is served, and cannot be translated:\n")?;
                    report.only_breaking().write(f, locate)?;
                    writeln!(f)?;
                }
                let newest = reports.first().map_or(0, |(version, _)| u64::from(*version));
                write!(
                    f,
                    "apply the remedies, or set `oldest = {}` to turn those peers away",
                    newest + 1
                )
            }
            Self::Behind { version, released } => write!(
                f,
                "the schema is at version {version}, but its lock already holds version {released}; \
                 set `version` to at least {released}"
            ),
        }
    }
}

impl core::error::Error for VersionError {}
