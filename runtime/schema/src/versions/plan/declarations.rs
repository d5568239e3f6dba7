//! Plans the top-level declarations: channels, tables, entities, the input and messages.

use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::mem;

use super::findings::{Place, RAISE_OLDEST, rename_remedy};
use super::record::{MatchedRecord, RecordMode};
use super::targets::Targets;
use super::{AllSearches, Direction, Planner};
use crate::canonical::Canonical;
use crate::versions::lineage::{Lineage, Matched, Matching, Named, Searches};
use crate::versions::op::{Op, Ops};
use crate::versions::translator::{EntityPlan, MessagePlan, TablePlan};
use crate::versions::{Rule, Translator, WarningKind};
use crate::{Audience, Channel, Field, Message, MessageRole, Outside, Record, Size, Table};

/// The rules for one sort of declaration, with the report's text for one that came or went.
struct DeclarationRules {
    added: Rule,
    added_text: &'static str,
    removed: Rule,
    removed_text: &'static str,
    renamed: Rule,
}

const CHANNEL: DeclarationRules = DeclarationRules {
    added: Rule::ChannelAdded,
    added_text: "added; connections with old peers lack it",
    removed: Rule::ChannelRemoved,
    removed_text: "removed; connections with old peers keep it",
    renamed: Rule::ChannelRenamed,
};
const TABLE: DeclarationRules = DeclarationRules {
    added: Rule::TableAdded,
    added_text: "added; old clients do not get it, and old servers leave it empty",
    removed: Rule::TableRemoved,
    removed_text: "removed; old clients no longer get its entries",
    renamed: Rule::TableRenamed,
};
const ENTITY: DeclarationRules = DeclarationRules {
    added: Rule::EntityAdded,
    added_text: "added; old clients do not see these, and old servers have none",
    removed: Rule::EntityRemoved,
    removed_text: "removed; old clients no longer get these, and new clients ignore an old server's",
    renamed: Rule::EntityRenamed,
};
const INPUT: DeclarationRules = DeclarationRules {
    added: Rule::InputAdded,
    added_text: "added; old clients send none, and old servers get none",
    removed: Rule::InputRemoved,
    removed_text: "removed; old servers no longer get any, and old clients' are dropped",
    renamed: Rule::InputRenamed,
};
const MESSAGE: DeclarationRules = DeclarationRules {
    added: Rule::MessageAdded,
    added_text: "added; old peers never send it, and sending it to one is an error",
    removed: Rule::MessageRemoved,
    removed_text: "removed; old peers no longer get it, and theirs are dropped",
    renamed: Rule::MessageRenamed,
};

fn same_fields(a: &[Field], b: &[Field]) -> bool {
    a.len() == b.len() && Canonical(a).to_string() == Canonical(b).to_string()
}

/// Whether at least half of the longer list's names are in the other.
fn similar_fields(a: &[Field], b: &[Field]) -> bool {
    let shared = a.iter().filter(|field| b.iter().any(|other| other.name == field.name));
    2 * shared.count() >= a.len().max(b.len()).max(1)
}

/// A top-level declaration.
trait Declaration: Named {
    fn searches<'s, 'a>(all: &'s mut AllSearches<'a>) -> &'s mut Searches<'a, Self>;

    /// Whether it has all of `old` but its name.
    fn is_alike(&self, old: &Self) -> bool;

    /// Whether it has enough of `old` to be that, renamed and changed.
    fn is_similar(&self, _old: &Self) -> bool {
        false
    }
}

impl Declaration for Channel {
    fn searches<'s, 'a>(all: &'s mut AllSearches<'a>) -> &'s mut Searches<'a, Self> {
        &mut all.channels
    }

    fn is_alike(&self, old: &Self) -> bool {
        (self.delivery, self.max_size) == (old.delivery, old.max_size)
    }
}

impl Declaration for Table {
    fn searches<'s, 'a>(all: &'s mut AllSearches<'a>) -> &'s mut Searches<'a, Self> {
        &mut all.tables
    }

    fn is_alike(&self, old: &Self) -> bool {
        (self.max, self.max_len) == (old.max, old.max_len)
            && same_fields(self.data_fields(), old.data_fields())
    }

    fn is_similar(&self, old: &Self) -> bool {
        self.max == old.max || self.max_len == old.max_len
    }
}

impl Declaration for Arc<Record> {
    fn searches<'s, 'a>(all: &'s mut AllSearches<'a>) -> &'s mut Searches<'a, Self> {
        &mut all.states
    }

    fn is_alike(&self, old: &Self) -> bool {
        same_fields(&self.fields, &old.fields)
    }

    fn is_similar(&self, old: &Self) -> bool {
        similar_fields(&self.fields, &old.fields)
    }
}

impl Declaration for Message {
    fn searches<'s, 'a>(all: &'s mut AllSearches<'a>) -> &'s mut Searches<'a, Self> {
        &mut all.messages
    }

    fn is_alike(&self, old: &Self) -> bool {
        // A reply is renamed with its request, and any two may have one shape.
        let is_same_call = match (&self.role, &old.role) {
            (MessageRole::Reply { request }, MessageRole::Reply { request: old }) => request == old,
            _ => true,
        };
        self.from == old.from && is_same_call && self.record.is_alike(&old.record)
    }

    fn is_similar(&self, old: &Self) -> bool {
        let records = self.declared().zip(old.declared());
        self.from == old.from && records.is_some_and(|(new, old)| new.is_similar(old))
    }
}

impl<'a> Planner<'a> {
    pub(super) fn translator(&mut self, direction: Direction) -> Translator {
        (self.direction, self.may_refuse) = (direction, true);
        let schemas = self.schemas.map(|it| it);
        let channels = self.matching(&CHANNEL, &schemas.map(|it| &it.channels[..]));
        let tables = self.matching(&TABLE, &schemas.map(|it| &it.tables[..]));
        let entities = self.matching(&ENTITY, &schemas.map(|it| &it.entities[..]));
        let inputs = self.matching(&INPUT, &schemas.map(|it| it.input.as_slice()));
        let messages = self.matching(&MESSAGE, &schemas.map(|it| &it.messages[..]));
        (self.entities, self.tables) = (Targets::new(&entities), Targets::new(&tables));

        self.protocol();
        self.each(&channels, |planner, matched, _| planner.channel(matched));
        let messages =
            self.each(&messages, |planner, matched, _| planner.message(matched, &channels));
        self.may_refuse = false;
        let source = self.direction.source(schemas.new, schemas.old);
        Translator {
            id_bits: source.id_bits,
            message_index: source.message_index.clone(),
            messages,
            tables: self.each(&tables, Self::table),
            entities: self.each(&entities, Self::entity),
            input: self
                .each(&inputs, |planner, matched, _| planner.state(matched, RecordMode::Whole))
                .pop()
                .flatten(),
        }
    }

    /// Matches one sort of declaration, and reports those that came, went or changed their names.
    fn matching<T: Declaration>(
        &mut self,
        rules: &DeclarationRules,
        lists: &Matched<'a, [T]>,
    ) -> Matching<'a, T> {
        let matching = Matching::new(lists, T::searches(&mut self.searches));
        // A protocol has only one input.
        let is_alike = |new: &T, old: &T| rules.renamed == INPUT.renamed || new.is_alike(old);
        let renames = matching.likely_renames(|added, removed| is_alike(added.item, removed.item));
        self.findings.reaching.clear();
        for lineage in &matching.lineages {
            let place = Place::of(lineage.item);
            // A channel holds no value that could be taken for another.
            let is_same = |new: &T, old: &T| rules.renamed == CHANNEL.renamed || is_alike(new, old);
            self.findings.naming(rules.renamed, &place, &matching, lineage, is_same);
            if let Some(&(_, old)) = renames.iter().find(|(new, _)| *new == lineage.index) {
                self.findings.unhinted_rename(rules.renamed, &place, lineage.item, &lists.old[old]);
            } else if lineage.other.is_none() && !lineage.is_ambiguous {
                self.findings.compatible(rules.added, &place, rules.added_text.into());
                self.warn_of_rename(&matching, lineage, &renames);
            }
        }
        for lineage in matching
            .removed
            .iter()
            .filter(|lineage| renames.iter().all(|(_, old)| *old != lineage.index))
        {
            let place = Place::new(lineage.item.name(), self.schemas.new.span);
            self.findings.compatible(rules.removed, &place, rules.removed_text.into());
        }
        matching
    }

    fn warn_of_rename<T: Declaration>(
        &mut self,
        matching: &Matching<'a, T>,
        added: &Lineage<'a, T>,
        renames: &[(usize, usize)],
    ) {
        let mut free =
            matching.removed.iter().filter(|it| renames.iter().all(|pair| pair.1 != it.index));
        let similar = free.find(|removed| added.item.is_similar(removed.item));
        if let Some(old) = similar.filter(|_| !added.has_rename_hint()) {
            let old = old.item.name();
            self.findings.warn(
                WarningKind::Rename,
                &Place::of(added.item),
                format!("looks like `{old}` renamed, but without a hint neither crosses"),
                rename_remedy("add", old),
            );
        }
    }

    /// Plans each shared declaration, given its position in the target, into its source position.
    fn each<T: Named, P>(
        &mut self,
        matching: &Matching<'a, T>,
        mut plan: impl FnMut(&mut Self, &Matched<'a, T>, usize) -> P,
    ) -> Vec<Option<P>> {
        let source_len = self.direction.source(matching.lineages.len(), matching.new_index.len());
        let mut plans: Vec<_> = (0..source_len).map(|_| None).collect();
        for lineage in &matching.lineages {
            if let (Some(matched), Some(old)) = (matching.matched(lineage), lineage.other) {
                let (source, target) = self.direction.order(lineage.index, old);
                self.findings.reaching = vec![lineage.item.name().into()];
                plans[source] = Some(plan(self, &matched, target));
            }
        }
        plans
    }

    fn protocol(&mut self) {
        let Matched { new, old, .. } = self.schemas;
        let place = Place::new(&new.name, new.span);
        if new.id_bits != old.id_bits {
            self.findings.compatible(
                Rule::IdChanged,
                &place,
                format!("ids go from {} to {} bits", old.id_bits, new.id_bits),
            );
        }
        self.capacity(&place, "max_entities", old.max_entities, new.max_entities);
        if old.coder_model != new.coder_model {
            let what = match (&old.coder_model, &new.coder_model) {
                (None, _) => "gains a model; older peers keep the plain coder",
                (_, None) => "loses its model; older peers keep it",
                _ => "has another model; older peers keep theirs",
            };
            self.findings.compatible(Rule::ModelChanged, &place, what.into());
        }
    }

    fn capacity(&mut self, place: &Place, key: &str, old: u32, new: u32) {
        if old != new {
            let what = format!(
                "`{key}` goes from {old} to {new}; a handle beyond the smaller resolves to `None`"
            );
            self.findings.compatible(Rule::CapacityChanged, place, what);
        }
    }

    fn size_limit(&mut self, place: &Place, old: u32, new: u32) {
        if old != new {
            let what = format!(
                "`max_size` goes from {old} to {new}; a message above the smaller is refused"
            );
            self.findings.compatible(Rule::SizeLimitChanged, place, what);
        }
    }

    fn channel(&mut self, &Matched { new, old, .. }: &Matched<'a, Channel>) {
        let schema = self.schemas.new;
        let carried = schema
            .messages
            .iter()
            .filter(|message| schema.channels[message.channel].name == new.name);
        self.findings.reaching = carried.map(|message| message.record.name.clone()).collect();
        if new.delivery != old.delivery {
            let what = format!(
                "goes from {0} to {1}; with old peers it stays {0}",
                old.delivery.name(),
                new.delivery.name()
            );
            self.findings.compatible(Rule::DeliveryChanged, &Place::of(new), what);
        }
        self.size_limit(&Place::of(new), old.max_size, new.max_size);
    }

    fn message(
        &mut self,
        matched: &Matched<'a, Message>,
        channels: &Matching<'a, Channel>,
    ) -> MessagePlan {
        let (&Matched { new, old, .. }, schemas, place) =
            (matched, Matched { between: Vec::new(), ..self.schemas }, Place::of(matched.new));
        if new.from != old.from {
            let what = format!("`from` goes from {} to {}", old.from.name(), new.from.name());
            self.findings.breaking(
                Rule::DirectionChanged,
                &place,
                what,
                format!("declare a new message, or {RAISE_OLDEST}"),
            );
        }
        let key = |it: &'a Message| it.key.map(|key| (&it.record.fields[key.field].name, key.max));
        if key(new) != key(old) {
            let what = "has another `key` or `max_keys`; with old peers it keeps the old ones";
            self.findings.compatible(Rule::KeyChanged, &place, what.into());
        }
        if new.id != old.id {
            self.findings.compatible(
                Rule::IdChanged,
                &place,
                format!("its id goes from {} to {}", old.id, new.id),
            );
        }
        let (new_limit, old_limit) = (schemas.new.size_limit(new), schemas.old.size_limit(old));
        if channels.lineages[new.channel].other != Some(old.channel) {
            let (from, to) =
                (&schemas.old.channels[old.channel].name, &schemas.new.channels[new.channel].name);
            let what =
                format!("moves from `{from}` to `{to}`; with old peers it stays on `{from}`");
            self.findings.compatible(Rule::MessageMoved, &place, what);
        }
        if new.max_size.or(old.max_size).is_some() {
            self.size_limit(&place, old_limit, new_limit);
        }
        self.findings.size(
            &place.name,
            Size::of_message(schemas.old, old),
            Size::of_message(schemas.new, new),
        );

        let id = self.direction.target(new.id, old.id);
        let bits = self.direction.target(schemas.new.id_bits, schemas.old.id_bits);
        let fields = if mem::discriminant(&new.role) == mem::discriminant(&old.role) {
            let record = MatchedRecord::record(place, &matched.map(|it| &*it.record));
            self.fields(&record, RecordMode::Whole)
        } else {
            let what = "is part of a call in only one of the versions".into();
            let remedy = format!("declare a new message, or {RAISE_OLDEST}");
            self.findings.breaking(Rule::ReplyChanged, &place, what, remedy);
            Ops::default()
        };
        let (source_limit, target_limit) =
            self.direction.order(new_limit as usize, old_limit as usize);
        MessagePlan {
            ops: Ops::from(Op::Put { code: id.into(), bits }).then(fields),
            target_id: id,
            source_limit,
            target_limit,
        }
    }

    fn state(&mut self, matched: &Matched<'a, Arc<Record>>, mode: RecordMode<'a>) -> Ops {
        let size = |record: &Record| Size::of_fields(&record.fields, 0);
        self.findings.size(&matched.new.name, size(matched.old), size(matched.new));
        self.fields(&MatchedRecord::record(Place::of(matched.new), &matched.map(|it| &**it)), mode)
    }

    fn entity(&mut self, matched: &Matched<'a, Arc<Record>>, target: usize) -> EntityPlan {
        let whole = self.state(matched, RecordMode::Whole);
        let others = self.state(matched, RecordMode::For(Audience::Others));
        let mut revisions = matched.hint_sources().chain([matched.old]);
        let team = match revisions.any(|it| it.has_team_fields()) {
            true => self.state(matched, RecordMode::For(Audience::Team)),
            false => others.clone(),
        };
        EntityPlan { target, ops: [others, team, whole] }
    }

    fn table(&mut self, matched: &Matched<'a, Table>, target: usize) -> TablePlan {
        let (&Matched { new, old, .. }, place) = (matched, Place::of(matched.new));
        self.capacity(&place, "max", old.max, new.max);
        if new.keep != old.keep {
            let what = format!("`keep` goes from {} to {}", old.keep, new.keep);
            self.findings.breaking(
                Rule::KeepChanged,
                &place,
                what,
                format!("declare a new table, or {RAISE_OLDEST}"),
            );
        }
        let outside =
            matched.hint_sources().find_map(|it| it.outside).filter(|&it| it != Outside::Refuse);
        if new.max_len != old.max_len {
            let what: String = format!("`max_len` goes from {} to {}", old.max_len, new.max_len);
            let remedy = "add `outside = \"clamp\"` to shorten a longer entry, or `outside = \"default\"` to leave it empty";
            self.findings.hinted(outside.is_some(), Rule::LengthChanged, &place, what, remedy);
        }
        let data = self.fields(&MatchedRecord::table(place, matched), RecordMode::Whole);
        TablePlan {
            target,
            data,
            max_len: self.direction.target(new, old).max_len as usize,
            outside,
        }
    }
}
