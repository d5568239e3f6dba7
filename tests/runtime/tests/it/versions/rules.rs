//! Every rule has a folder in `rules/`: `before.toml`, `after.toml`, `remedied.toml` if a hint
//! can bridge the change, and the reports that they give. `SENDTABLE_BLESS=1` rewrites the
//! reports.

use std::fs;
use std::path::Path;

use sendtable_schema::{Report, Rule, Verdict, compare};

fn report(folder: &Path, after: &str) -> Option<Report> {
    let read =
        |name| fs::read_to_string(folder.join(name)).ok().map(|text| crate::versions::parse(&text));
    Some(compare(&read("before.toml")?, &[], &read(after)?).report)
}

#[test]
fn every_rule_has_a_fixture_that_shows_it() {
    for &rule in Rule::ALL {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("rules").join(rule.name());
        let after = report(&folder, "after.toml")
            .unwrap_or_else(|| panic!("{} has no fixture", rule.name()));
        let verdict =
            |report: &Report| report.changes.iter().find(|it| it.rule == rule).map(|it| it.verdict);
        assert_eq!(verdict(&after), Some(after.verdict()), "{}: {after}", rule.name());
        let mut text = after.to_string();
        if let Some(remedied) = report(&folder, "remedied.toml") {
            assert_eq!(after.verdict(), Verdict::Breaking, "{}", rule.name());
            assert_eq!(
                (verdict(&remedied), remedied.verdict()),
                (Some(Verdict::Compatible), Verdict::Compatible)
            );
            text += &format!("\nremedied:\n{remedied}");
        }
        if std::env::var_os("SENDTABLE_BLESS").is_some() {
            fs::write(folder.join("report.txt"), &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(folder.join("report.txt")).unwrap(), "{}", rule.name());
    }
}

#[test]
fn the_manual_names_every_rule() {
    let manual = include_str!("../../../../../docs/versioning.md");
    for rule in Rule::ALL {
        assert!(manual.contains(&format!("`{}`", rule.name())), "{}", rule.name());
    }
}
