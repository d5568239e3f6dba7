//! Several versions of one protocol: what differs between them, and how to translate.

mod compute;
mod lineage;
mod narrow;
mod op;
mod plan;
mod report;
mod revision;
mod rule;
mod run;
mod served;
mod translator;

pub use plan::{Comparer, Comparison, compare};
pub use report::{Change, Report, SizeChange, Verdict, Warning, WarningKind};
pub use rule::Rule;
pub use served::{Served, VersionError, Versions};
pub use translator::{TranslateError, Translation, Translator};
