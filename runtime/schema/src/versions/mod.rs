//! Several versions of one protocol: what differs between them, and how to translate.

mod lineage;
mod op;
mod plan;
mod report;
mod rule;
mod run;
mod served;
mod translator;

pub use plan::{Comparison, compare};
pub use report::{Change, Report, SizeChange, Verdict};
pub use rule::Rule;
pub use served::{Served, VersionError, Versions};
pub use translator::{Audience, TranslateError, Translation, Translator};
