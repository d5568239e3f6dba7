//! Plans a record: which source field or constant makes each field of the target.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::findings::Place;
use super::types::Context;
use super::{Planner, Way};
use crate::canonical::Canonical;
use crate::tree::Node;
use crate::versions::lineage::{Both, Line, Matching};
use crate::versions::step::{Step, Steps};
use crate::versions::{Rule, Verdict};
use crate::{Field, Kind, Record, Table, Type, Value};

/// Something with fields, as each version has it.
pub(super) struct Owner<'a> {
    place: Place,
    fields: Both<'a, [Field]>,
    /// The `removed` hints, newest first.
    removed: Vec<(&'a str, &'a Node)>,
    rules: (Rule, Rule),
}

impl<'a> Owner<'a> {
    pub(super) fn record(place: Place, both: &Both<'a, Record>) -> Self {
        let removed = both
            .hinting()
            .flat_map(|it| &it.removed)
            .map(|pair| (&*pair.key, &pair.value))
            .collect();
        Self {
            place,
            fields: both.map(|it| &it.fields[..]),
            removed,
            rules: (Rule::FieldAdded, Rule::FieldRemoved),
        }
    }

    pub(super) fn table(place: Place, both: &Both<'a, Table>) -> Self {
        let removed =
            both.hinting().filter_map(|it| Some(("data", it.removed_data.as_ref()?))).collect();
        Self {
            place,
            fields: both.map(Table::data_fields),
            removed,
            rules: (Rule::TableDataAdded, Rule::TableDataRemoved),
        }
    }

    /// The value that old peers get for a removed field, or what to write in the schema.
    fn value_of_removed(&self, line: &Line<'a, Field>) -> Result<Value, String> {
        let Field { name, ty, .. } = line.item;
        let owner = &self.place.name;
        if let Some((_, node)) = self.removed.iter().find(|(name, _)| line.was_called(name)) {
            return Value::from_tree(node, ty)
                .map_err(|error| format!("correct `removed.{name}` on `{owner}`: {error}"));
        }
        // TOML cannot write an absent value, so a removed optional needs no hint.
        let absent = matches!(ty.kind, Kind::Optional(_)).then_some(Value::Optional(None));
        default_among(line.forms(), ty).or(absent).ok_or_else(|| {
            format!("add `removed = {{ {name} = ... }}` to `{owner}`, with the value that old peers should get")
        })
    }
}

/// What a record is planned for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Whole,
    /// An entity as those who do not own it see it.
    Public,
    /// One variant made from another. These are the target's fields in today's version.
    Substitute(&'a [Field]),
}

/// The first default among these forms of one field that is a value of `ty`.
pub(super) fn default_among<'a>(
    mut forms: impl Iterator<Item = &'a Field>,
    ty: &Type,
) -> Option<Value> {
    forms.find_map(|form| Value::from_tree(&form.default.as_ref()?.to_tree(&form.ty), ty).ok())
}

fn value_of_added(line: &Line<'_, Field>) -> Option<Value> {
    let ty = &line.item.ty;
    let empty =
        matches!(ty.kind, Kind::Optional(_) | Kind::List { .. }).then(|| Value::nearest_zero(ty));
    line.item.default.clone().or_else(|| default_among(line.forms(), ty)).or(empty)
}

fn same_type(a: &Field, b: &Field) -> bool {
    Canonical(&a.ty).to_string() == Canonical(&b.ty).to_string()
}

/// How one field of the target is made.
struct Part {
    /// The source field that the steps read, if they read one.
    source: Option<usize>,
    steps: Steps,
}

impl<'a> Planner<'a> {
    pub(super) fn fields(&mut self, owner: &Owner<'a>, purpose: Purpose<'a>) -> Steps {
        let matching = Matching::new(&owner.fields);
        if !matches!(purpose, Purpose::Substitute(_)) {
            self.report_fields(owner, &matching);
        }
        let (source, target) = self.way.order(owner.fields.new, owner.fields.old);
        let mut parts = Vec::new();
        for (index, field) in target.iter().enumerate() {
            let line = if self.way == Way::Up { Some(index) } else { matching.new_index[index] }
                .map(|new| &matching.lines[new]);
            parts.push(
                match line.and_then(|line| Some((line, line.other?, matching.both(line)?))) {
                    Some((line, old, both)) => {
                        let steps = self.field(&owner.place.part(both.new), &both);
                        if matches!(purpose, Purpose::Public)
                            && (both.new.owner_only || both.old.owner_only)
                        {
                            let stand_in =
                                default_among(both.hinting().chain([both.old]), &field.ty);
                            Part {
                                source: None,
                                steps: Steps::put(
                                    stand_in.unwrap_or_else(|| field.stand_in()),
                                    &field.ty,
                                ),
                            }
                        } else {
                            Part { source: Some(self.way.order(line.index, old).0), steps }
                        }
                    }
                    None => Part {
                        source: None,
                        steps: self.constant(owner, &matching, (index, field), purpose),
                    },
                },
            );
        }
        arrange(source, parts)
    }

    /// Writes the target's field that the source lacks.
    fn constant(
        &mut self,
        owner: &Owner<'a>,
        matching: &Matching<'a, Field>,
        (index, field): (usize, &Field),
        purpose: Purpose<'a>,
    ) -> Steps {
        let mut value = match self.way {
            Way::Up => value_of_added(&matching.lines[index]),
            Way::Down => matching
                .removed
                .iter()
                .find(|line| line.index == index)
                .and_then(|line| owner.value_of_removed(line).ok()),
        };
        if let Purpose::Substitute(today) = purpose {
            let is_it =
                |it: &&Field| it.name == field.name || it.renamed_from.contains(&field.name);
            let empty =
                matches!(field.ty.kind, Kind::List { .. }).then_some(Value::List(Vec::new()));
            value = default_among(today.iter().filter(is_it), &field.ty).or(value).or(empty);
            if value.is_none() {
                let rule = self.way.order(Rule::VariantAdded, Rule::VariantRemoved).0;
                let what = format!("its replacement has a field `{}` that it lacks", field.name);
                self.findings.breaking(
                    rule,
                    &owner.place,
                    what,
                    format!("give the replacement's `{}` a `default`", field.name),
                );
            }
        }
        value.map(|value| Steps::put(value, &field.ty)).unwrap_or_default()
    }

    fn report_fields(&mut self, owner: &Owner<'a>, matching: &Matching<'a, Field>) {
        if matching.is_reordered() {
            self.findings.compatible(
                Rule::FieldsReordered,
                &owner.place,
                "its fields are in another order".into(),
            );
        }
        let renames = matching.look_alikes(|added, removed| same_type(added.item, removed.item));
        let mut removed: Vec<_> =
            matching.removed.iter().map(|line| (line, owner.value_of_removed(line))).collect();
        for line in &matching.lines {
            let place = owner.place.part(line.item);
            self.findings.naming(Rule::FieldRenamed, &place, matching, line, same_type);
            if line.other.is_some() {
                continue;
            }
            let has_value = value_of_added(line).is_some();
            let has_hint = !line.item.renamed_from.is_empty();
            let old = renames.iter().find(|(new, _)| *new == line.index).map(|&(_, old)| old);
            match removed.iter().position(|(line, _)| Some(line.index) == old) {
                _ if line.is_ambiguous => {}
                Some(twin) if has_value && !has_hint && removed[twin].1.is_ok() => {
                    let hint = format!(
                        "if this is `{0}` renamed, add `renamed_from = \"{0}\"`",
                        removed[twin].0.item.name
                    );
                    self.findings.add(
                        owner.rules.0,
                        Verdict::Compatible,
                        &place,
                        "added".into(),
                        Some(hint),
                    );
                }
                Some(twin) => self.findings.unhinted_rename(
                    Rule::FieldRenamed,
                    &place,
                    line.item,
                    removed.remove(twin).0.item,
                ),
                None => {
                    let remedy = "add a `default`, for what comes from old peers";
                    self.findings.hinted(has_value, owner.rules.0, &place, "added".into(), remedy);
                }
            }
        }
        for (line, value) in removed {
            let place = owner.place.lost_part(line.item);
            self.findings.hinted(
                value.is_ok(),
                owner.rules.1,
                &place,
                "removed".into(),
                value.err().unwrap_or_default(),
            );
        }
    }

    fn field(&mut self, place: &Place, both: &Both<'a, Field>) -> Steps {
        let &Both { new, old, .. } = both;
        if new.predict_linear != old.predict_linear {
            let what =
                if new.predict_linear { "is now predicted" } else { "is no longer predicted" };
            self.findings.compatible(Rule::PredictChanged, place, what.into());
        }
        if new.owner_only != old.owner_only {
            let what = if new.owner_only {
                "is now for its owner alone, which a new server also holds to for old clients"
            } else {
                "is now for everyone, but stays with its owner between an old and a new peer"
            };
            self.findings.compatible(Rule::AudienceChanged, place, what.into());
        }
        let default = new.default.clone().or_else(|| default_among(both.hinting(), &new.ty));
        self.whole_type(Context::new(place, default, old.default.clone()), &both.map(|it| &it.ty))
    }
}

/// Strings the parts together, passing over the source fields that none of them reads.
fn arrange(source: &[Field], parts: Vec<Part>) -> Steps {
    let skip = |fields: &[Field]| {
        fields.iter().fold(Steps::default(), |steps, field| steps.then(Steps::skip(&field.ty)))
    };
    // The reader may pass a source field only once no later part needs it.
    let mut first_needed = alloc::vec![source.len(); parts.len() + 1];
    for (index, part) in parts.iter().enumerate().rev() {
        first_needed[index] = first_needed[index + 1].min(part.source.unwrap_or(source.len()));
    }
    let (mut steps, mut next) = (Steps::default(), 0);
    for (part, &needed) in parts.into_iter().zip(&first_needed) {
        steps = steps.then(skip(&source[next..needed]));
        next = needed;
        steps = match part.source {
            Some(index) if index > next => {
                steps.then(Step::Peek(skip(&source[next..index]).then(part.steps)))
            }
            Some(_) => {
                next += 1;
                steps.then(part.steps)
            }
            None => steps.then(part.steps),
        };
    }
    steps.then(skip(&source[next..]))
}
