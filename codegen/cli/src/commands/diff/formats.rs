//! The three ways to print a diff.

use std::io::{Result, Write};

use sendtable_codegen::__private::Loaded;
use sendtable_schema::{Change, Schema, Size, SizeChange, Verdict, Warning, printable};
use serde_json::json;

use super::Comparison;
use crate::sizes;

fn heading(new: &Schema, comparison: &Comparison) -> String {
    let Comparison { old, source, counts, report } = comparison;
    let retired = if *counts { "" } else { ", but no longer served" };
    let verdict = report.verdict().name();
    printable(&format!(
        "version {} ({source}) -> version {}: {verdict}{retired}",
        old.version, new.version
    ))
}

fn size_line(SizeChange { name, old, new }: &SizeChange) -> String {
    format!("size {name}: {} -> {} bits", sizes::bits(*old), sizes::bits(*new))
}

/// The lines that follow a change's first.
fn details(change: &Change) -> impl Iterator<Item = String> {
    let reaches =
        (!change.reaches.is_empty()).then(|| format!("reaches: {}", change.reaches.join(", ")));
    reaches
        .into_iter()
        .chain(change.remedy.iter().map(|remedy| format!("remedy: {}", printable(remedy))))
}

fn summary(change: &Change) -> String {
    printable(&format!("{}: {}", change.place, change.what))
}

pub(super) fn text(out: &mut dyn Write, new: &Loaded, comparisons: &[Comparison]) -> Result<()> {
    for (index, comparison) in comparisons.iter().enumerate() {
        writeln!(
            out,
            "{}{}",
            if index == 0 { "" } else { "\n" },
            heading(&new.schema, comparison)
        )?;
        for change in &comparison.report.changes {
            let at = new.sources.locate(change.span);
            writeln!(
                out,
                "\n{}[{}] {}",
                change.verdict.name(),
                change.rule.name(),
                summary(change)
            )?;
            writeln!(out, "  --> {at}")?;
            details(change).try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        for Warning { kind, place, span, what, remedy } in &comparison.report.warnings {
            writeln!(out, "\nwarning[{}] {place}: {what}", kind.name())?;
            writeln!(out, "  --> {}\n  remedy: {remedy}", new.sources.locate(*span))?;
        }
        for (index, size) in comparison.report.sizes.iter().enumerate() {
            writeln!(out, "{}{}", if index == 0 { "\n" } else { "" }, size_line(size))?;
        }
    }
    Ok(())
}

pub(super) fn json(
    out: &mut dyn Write,
    new: &Loaded,
    comparisons: &[Comparison],
    verdict: Verdict,
) -> Result<()> {
    let change = |change: &Change| {
        let at = new.sources.locate(change.span);
        json!({
            "rule": change.rule.name(),
            "verdict": change.verdict.name(),
            "place": change.place,
            "file": at.file,
            "line": at.line,
            "column": at.column,
            "what": change.what,
            "reaches": change.reaches,
            "remedy": change.remedy,
        })
    };
    let warning = |warning: &Warning| {
        let at = new.sources.locate(warning.span);
        json!({
            "kind": warning.kind.name(),
            "place": warning.place,
            "file": at.file,
            "line": at.line,
            "column": at.column,
            "what": warning.what,
            "remedy": warning.remedy,
        })
    };
    let bits = |size: Size| json!({ "min_bits": size.min_bits, "max_bits": size.max_bits });
    let size = |size: &SizeChange| json!({ "name": size.name, "old": bits(size.old), "new": bits(size.new) });
    let fingerprint = |schema: &Schema| format!("{:016x}", schema.fingerprint());
    let against = comparisons.iter().map(|Comparison { old, source, counts, report }| {
        json!({
            "version": old.version,
            "fingerprint": fingerprint(old),
            "source": source,
            "retired": !counts,
            "verdict": report.verdict().name(),
            "changes": report.changes.iter().map(change).collect::<Vec<_>>(),
            "warnings": report.warnings.iter().map(warning).collect::<Vec<_>>(),
            "sizes": report.sizes.iter().map(size).collect::<Vec<_>>(),
        })
    });
    let all = json!({
        "verdict": verdict.name(),
        "version": new.schema.version,
        "fingerprint": fingerprint(&new.schema),
        "against": against.collect::<Vec<_>>(),
    });
    writeln!(out, "{}", crate::json::line(&all))
}

/// Workflow commands, in which `%` and line ends are escaped, and in properties also `:` and `,`.
pub(super) fn github(out: &mut dyn Write, new: &Loaded, comparisons: &[Comparison]) -> Result<()> {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&printable(text)).replace(':', "%3A").replace(',', "%2C");
    for comparison in comparisons {
        writeln!(out, "{}", heading(&new.schema, comparison))?;
        for change in &comparison.report.changes {
            let level = match change.verdict {
                Verdict::Breaking if comparison.counts => "error",
                Verdict::Breaking => "warning",
                Verdict::Compatible | Verdict::Same => "notice",
            };
            let at = new.sources.locate(change.span);
            let file = property(&at.file);
            let (verdict, rule, version) =
                (change.verdict.name(), change.rule.name(), comparison.old.version);
            let title = property(&format!("{verdict}[{rule}] against version {version}"));
            let lines: Vec<_> = [summary(change)].into_iter().chain(details(change)).collect();
            let (line, column, text) = (at.line, at.column, data(&lines.join("\n")));
            writeln!(out, "::{level} file={file},line={line},col={column},title={title}::{text}")?;
        }
        for Warning { kind, place, span, what, remedy } in &comparison.report.warnings {
            let (at, version) = (new.sources.locate(*span), comparison.old.version);
            let title = property(&format!("warning[{}] against version {version}", kind.name()));
            let (file, text) =
                (property(&at.file), data(&format!("{place}: {what}\nremedy: {remedy}")));
            writeln!(
                out,
                "::warning file={file},line={},col={},title={title}::{text}",
                at.line, at.column
            )?;
        }
        comparison.report.sizes.iter().try_for_each(|size| writeln!(out, "{}", size_line(size)))?;
    }
    Ok(())
}
