//! The versions that one build serves.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;

use super::{Comparison, Report, Translation, compare};
use crate::Schema;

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

impl Versions {
    /// Checks `current` against the lock's versions, and plans the translation of those served.
    pub fn new(current: Schema, mut released: Vec<Schema>) -> Result<Self, VersionError> {
        released.sort_by_key(|schema| Reverse(schema.version));
        let (version, fingerprint) = (current.version, current.fingerprint());
        match released.first() {
            Some(newest) if newest.version > version => {
                return Err(VersionError::Behind { version, released: newest.version });
            }
            Some(newest) if newest.version == version && newest.fingerprint() != fingerprint => {
                return Err(VersionError::Changed {
                    version,
                    report: compare(newest, &[], &current).report,
                });
            }
            _ => {}
        }

        let oldest = current.oldest.unwrap_or(0);
        let current = Served { version, fingerprint, schema: Arc::new(current), translation: None };
        let mut versions = Self {
            served: alloc::vec![current],
            released: released.into_iter().map(Arc::new).collect(),
        };
        let mut breaking = Vec::new();
        for old in versions.released.clone().into_iter().filter(|old| old.version >= oldest) {
            let fingerprint = old.fingerprint();
            if versions.served.iter().any(|served| served.fingerprint == fingerprint) {
                continue;
            }
            match versions.compare_with(&old) {
                Comparison { translation: Some(translation), .. } => {
                    let translation = Some(Arc::new(translation));
                    versions.served.push(Served {
                        version: old.version,
                        fingerprint,
                        schema: old,
                        translation,
                    });
                }
                Comparison { report, .. } => breaking.push((old.version, report)),
            }
        }
        if breaking.is_empty() { Ok(versions) } else { Err(VersionError::Untranslatable(breaking)) }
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
        match self {
            Self::Changed { version, report } => {
                writeln!(
                    f,
                    "version {version} is released, and its wire has changed:\n\n{report}"
                )?;
                write!(f, "undo the change, or raise `version` to {}", u64::from(*version) + 1)
            }
            Self::Untranslatable(reports) => {
                for (version, report) in reports {
                    writeln!(
                        f,
                        "version {version} is served, and cannot be translated:\n\n{}",
                        report.only_breaking()
                    )?;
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
