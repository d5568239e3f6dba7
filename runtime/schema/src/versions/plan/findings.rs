//! Collects the changes that planning meets, each once however often its type is used.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::tree::Span;
use crate::versions::lineage::{Lineage, Matching, Named};
use crate::versions::{Change, Report, Rule, SizeChange, Verdict, Warning, WarningKind};
use crate::{Size, quoted};

/// The only remedy for a change that no hint can bridge.
pub(super) const RAISE_OLDEST: &str = "raise `oldest` past the old version";

pub(super) fn rename_remedy(verb: &str, old: &str) -> String {
    format!("{verb} `renamed_from = \"{old}\"`, or `renamed_from = []` if the two are unrelated")
}

/// A declaration or a field, as the report names it.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) name: String,
    pub(super) span: Span,
}

impl Place {
    pub(super) fn new(name: &str, span: Span) -> Self {
        Self { name: name.into(), span }
    }

    pub(super) fn of(item: &impl Named) -> Self {
        Self::new(item.name(), item.span())
    }

    /// The name of the field or variant that this is.
    pub(super) fn member(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// A part of this place that the new version has.
    pub(super) fn part(&self, item: &impl Named) -> Self {
        Self { name: format!("{}.{}", self.name, item.name()), span: item.span() }
    }

    /// A part of this place that only the old version has.
    pub(super) fn removed_part(&self, item: &impl Named) -> Self {
        Self { span: self.span, ..self.part(item) }
    }
}

#[derive(Default)]
pub(super) struct Findings {
    changes: BTreeMap<(String, Rule, String), (Change, BTreeSet<String>)>,
    sizes: BTreeMap<String, (Size, Size)>,
    warnings: BTreeMap<(String, WarningKind), Warning>,
    /// Set while the newer side is a release, whose own places are not in the schema's files.
    pub(super) anchor: Option<Span>,
    /// The declarations that the changes being reported affect.
    pub(super) reaching: Vec<String>,
    /// Set while one thing is made from another, such as a variant's fallback from that variant. A
    /// difference between the two is reported only if it prevents that.
    pub(super) only_breaking: bool,
}

impl Findings {
    pub(super) fn compatible(&mut self, rule: Rule, place: &Place, what: String) {
        self.add(rule, Verdict::Compatible, place, what, None);
    }

    pub(super) fn breaking(
        &mut self,
        rule: Rule,
        place: &Place,
        what: String,
        remedy: impl Into<String>,
    ) {
        self.add(rule, Verdict::Breaking, place, what, Some(remedy.into()));
    }

    /// A change that is compatible if the schema has the hint that `remedy` asks for.
    pub(super) fn hinted(
        &mut self,
        has_hint: bool,
        rule: Rule,
        place: &Place,
        what: String,
        remedy: impl Into<String>,
    ) {
        if has_hint {
            self.compatible(rule, place, what);
        } else {
            self.breaking(rule, place, what, remedy);
        }
    }

    pub(super) fn add(
        &mut self,
        rule: Rule,
        verdict: Verdict,
        place: &Place,
        what: String,
        remedy: Option<String>,
    ) {
        if self.only_breaking && verdict != Verdict::Breaking {
            return;
        }
        let key = (place.name.clone(), rule, what.clone());
        let change = Change {
            rule,
            verdict,
            place: key.0.clone(),
            span: self.anchor.unwrap_or(place.span),
            what,
            reaches: Vec::new(),
            remedy,
        };
        let (known, reaches) =
            self.changes.entry(key).or_insert_with(|| (change.clone(), BTreeSet::new()));
        if verdict > known.verdict {
            *known = change;
        }
        reaches.extend(self.reaching.iter().cloned());
    }

    pub(super) fn warn(&mut self, kind: WarningKind, place: &Place, what: String, remedy: String) {
        if !self.only_breaking {
            let span = self.anchor.unwrap_or(place.span);
            let warning = Warning { kind, place: place.name.clone(), span, what, remedy };
            self.warnings.entry((place.name.clone(), kind)).or_insert(warning);
        }
    }

    /// Reports what an item's name shows: a declared rename, or a name with two meanings.
    pub(super) fn naming<T: Named>(
        &mut self,
        renamed: Rule,
        place: &Place,
        matching: &Matching<'_, T>,
        lineage: &Lineage<'_, T>,
        is_alike: impl Fn(&T, &T) -> bool,
    ) {
        if lineage.is_ambiguous || lineage.reuses_name(is_alike) {
            self.name_reused(place);
        } else if let Some(matched) =
            matching.matched(lineage).filter(|matched| matched.old.name() != matched.new.name())
        {
            self.compatible(renamed, place, format!("renamed from `{}`", matched.old.name()));
        }
    }

    fn name_reused(&mut self, place: &Place) {
        let what = "its name, or a name it had, means something else in the old version".into();
        self.breaking(
            Rule::NameReused,
            place,
            what,
            format!(
                "if it is new, add `renamed_from = []` and say what became of the old one; or \
                 choose another name, or {RAISE_OLDEST}"
            ),
        );
    }

    /// Reports an addition and a removal that look like a rename without the right hint.
    pub(super) fn unhinted_rename<T: Named>(
        &mut self,
        rule: Rule,
        place: &Place,
        new: &T,
        old: &T,
    ) {
        let old = old.name();
        let (verb, stray) = match new.renamed_from().first() {
            Some(hint) => ("write", format!(", and the old version has no {}", quoted(hint))),
            None => ("add", String::new()),
        };
        let remedy = rename_remedy(verb, old);
        self.breaking(rule, place, format!("looks like `{old}` renamed{stray}"), remedy);
    }

    pub(super) fn size(&mut self, name: &str, old: Size, new: Size) {
        if old != new {
            self.sizes.insert(name.into(), (old, new));
        }
    }

    pub(super) fn into_report(self) -> Report {
        let changes = self
            .changes
            .into_values()
            .map(|(change, reaches)| Change { reaches: reaches.into_iter().collect(), ..change });
        let sizes = self.sizes.into_iter().map(|(name, (old, new))| SizeChange { name, old, new });
        let warnings = self.warnings.into_values().collect();
        Report { changes: changes.collect(), warnings, sizes: sizes.collect() }
    }
}
