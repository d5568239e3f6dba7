//! `sendtable diff`.

mod formats;

use std::io::Write;
use std::path::PathBuf;

use sendtable_codegen::__private::{Disk, Loaded, Lock, load, shown_path};
use sendtable_schema::{Comparer, Report, Schema, Verdict, quoted};

use crate::failure::{Failure, Result, say};
use crate::git::Commit;

/// List every change between two versions, with its verdict and its remedy
///
/// With one file, it is compared with the served versions in its lock, or with itself at a commit.
#[derive(clap::Args)]
pub struct Diff {
    /// The schema file; with NEW, the older one
    schema: PathBuf,
    /// The newer schema file
    new: Option<PathBuf>,
    /// Compare with the schema as it stood at this commit, branch or tag
    #[arg(long, value_name = "GIT_REF", conflicts_with = "new")]
    against: Option<String>,
    /// How to print the changes
    #[arg(long, default_value = "text")]
    format: Format,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One object
    Json,
    /// Annotations for GitHub Actions
    Github,
}

/// One older version against the new one.
struct Comparison<'a> {
    old: &'a Schema,
    /// Where it came from.
    source: String,
    /// False for a version that `oldest` has retired, whose changes break nobody.
    counts: bool,
    report: Report,
}

impl Diff {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let path = self.new.as_ref().unwrap_or(&self.schema);
        let (new, lock) = (load(path, &Disk)?, Lock::beside(path, &Disk)?);
        let named = self.named_old()?;
        let olds = match &named {
            Some((old, _)) => vec![old],
            None => in_lock(&new.schema, &lock)?,
        };
        let source =
            named.as_ref().map_or_else(|| shown_path(&lock.path), |(_, source)| source.clone());
        let mut comparer = Comparer::new(&new.schema);
        let comparisons = olds.into_iter().enumerate().map(|(position, old)| {
            let mut report = comparer.report(old, &lock.between(old, &new.schema));
            // What only older releases warn of was accepted when the next one was released.
            report.warnings.retain(|_| position == 0);
            Comparison { old, source: source.clone(), counts: is_served(old, &new.schema), report }
        });
        let comparisons: Vec<_> = comparisons.collect();
        let has_warnings = comparisons.iter().any(|it| it.counts && !it.report.warnings.is_empty());
        let counted = comparisons.iter().filter(|it| it.counts);
        let verdict = counted.map(|it| it.report.verdict()).max().unwrap_or(Verdict::Compatible);
        let written = match self.format {
            Format::Text => formats::text(out, &new, &comparisons),
            Format::Json => formats::json(out, &new, &comparisons, verdict),
            Format::Github => formats::github(out, &new, &comparisons),
        };
        warn_if_released(&new, &lock);
        // A reader that stops early must not turn a breaking change into success.
        if verdict == Verdict::Breaking || self.deny_warnings && has_warnings {
            Err(Failure::Reported)
        } else {
            Ok(written?)
        }
    }

    fn named_old(&self) -> Result<Option<(Schema, String)>> {
        Ok(match (&self.new, &self.against) {
            (Some(_), _) => Some((load(&self.schema, &Disk)?.schema, shown_path(&self.schema))),
            (None, Some(name)) => {
                let old = load(&self.schema, &Commit::find(name, &self.schema)?).inspect_err(
                    |error| {
                        if error.is_finding() {
                            say(
                                "note",
                                &format!(
                                    "these mistakes are in the schema as it stood at {}",
                                    quoted(name)
                                ),
                            );
                        }
                    },
                )?;
                Some((old.schema, name.clone()))
            }
            (None, None) => None,
        })
    }
}

/// The newest release and every served one, newest first.
fn in_lock<'a>(new: &Schema, lock: &'a Lock) -> Result<Vec<&'a Schema>> {
    let path = shown_path(&lock.path);
    let Some(newest) = lock.released.last() else {
        return Err(Failure::Usage(format!(
            "there is no {path} to compare with; run `sendtable release`, name a second file, or use --against"
        )));
    };
    let shown = lock
        .released
        .iter()
        .rev()
        .filter(|old| is_served(old, new) || old.version == newest.version);
    Ok(shown.collect())
}

fn is_served(old: &Schema, new: &Schema) -> bool {
    old.version >= new.oldest.unwrap_or(0)
}

fn warn_if_released(Loaded { schema, .. }: &Loaded, lock: &Lock) {
    let Some(newest) = lock.released.last() else { return };
    if newest.version >= schema.version && newest.fingerprint() != schema.fingerprint() {
        let version = newest.version;
        say(
            "warning",
            &format!(
                "version {version} is released, so the build fails until `version` is above it"
            ),
        );
    }
}
