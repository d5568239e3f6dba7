//! Plans the top-level declarations: channels, tables, entities, the input and messages.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::Planner;
use super::fields::{Owner, Purpose};
use super::findings::{Place, RAISE_OLDEST};
use crate::canonical::Canonical;
use crate::versions::lineage::{Both, Matching, Named};
use crate::versions::step::{Step, Steps};
use crate::versions::translator::{EntityPlan, MessagePlan, TablePlan};
use crate::versions::{Rule, Translator};
use crate::{Channel, Field, Message, Outside, Record, Size, Table};

/// The rules for one sort of declaration, with what its absence means.
struct Sort {
    added: (Rule, &'static str),
    removed: (Rule, &'static str),
    renamed: Rule,
}

const CHANNEL: Sort = Sort {
    added: (Rule::ChannelAdded, "added; connections with old peers lack it"),
    removed: (Rule::ChannelRemoved, "removed; connections with old peers keep it"),
    renamed: Rule::ChannelRenamed,
};
const TABLE: Sort = Sort {
    added: (Rule::TableAdded, "added; old clients do not get it, and old servers leave it empty"),
    removed: (Rule::TableRemoved, "removed; old clients no longer get its entries"),
    renamed: Rule::TableRenamed,
};
const ENTITY: Sort = Sort {
    added: (Rule::EntityAdded, "added; old clients do not see these, and old servers have none"),
    removed: (
        Rule::EntityRemoved,
        "removed; old clients no longer get these, and new clients ignore an old server's",
    ),
    renamed: Rule::EntityRenamed,
};
const INPUT: Sort = Sort {
    added: (Rule::InputAdded, "added; old clients send none, and old servers get none"),
    removed: (
        Rule::InputRemoved,
        "removed; old servers no longer get any, and old clients' are dropped",
    ),
    renamed: Rule::InputRenamed,
};
const MESSAGE: Sort = Sort {
    added: (
        Rule::MessageAdded,
        "added; old peers never send it, and sending it to one is an error",
    ),
    removed: (Rule::MessageRemoved, "removed; old peers no longer get it, and theirs are dropped"),
    renamed: Rule::MessageRenamed,
};

fn same_fields(a: &[Field], b: &[Field]) -> bool {
    a.len() == b.len() && Canonical(a).to_string() == Canonical(b).to_string()
}

fn old_names<'a, T: Named>(matching: &Matching<'a, T>) -> BTreeMap<&'a str, &'a str> {
    let pairs = matching.lines.iter().filter_map(|line| matching.both(line));
    pairs.map(|both| (both.new.name(), both.old.name())).collect()
}

impl<'a> Planner<'a> {
    pub(super) fn translator(mut self) -> Translator {
        let schemas = self.schemas;
        let channels = self.matching(&CHANNEL, &schemas.map(|it| &it.channels[..]), |new, old| {
            (new.delivery, new.max_size) == (old.delivery, old.max_size)
        });
        let tables = self.matching(&TABLE, &schemas.map(|it| &it.tables[..]), |new, old| {
            (new.max, new.max_len) == (old.max, old.max_len)
                && same_fields(new.data_fields(), old.data_fields())
        });
        let entities = self.matching(&ENTITY, &schemas.map(|it| &it.entities[..]), |new, old| {
            same_fields(&new.fields, &old.fields)
        });
        let inputs = self.matching(&INPUT, &schemas.map(|it| it.input.as_slice()), |_, _| true);
        let messages = self.matching(&MESSAGE, &schemas.map(|it| &it.messages[..]), |new, old| {
            new.from == old.from && same_fields(&new.record.fields, &old.record.fields)
        });
        (self.entity_names, self.table_names) = (old_names(&entities), old_names(&tables));

        self.protocol();
        self.each(&channels, |planner, both, _| planner.channel(both));
        let messages = self.each(&messages, |planner, both, _| planner.message(both, &channels));
        self.may_refuse = false;
        let source = self.way.order(schemas.new, schemas.old).0;
        Translator {
            id_bits: source.id_bits,
            message_index: source.message_index.clone(),
            messages,
            tables: self.each(&tables, Self::table),
            entities: self.each(&entities, Self::entity),
            input: self
                .each(&inputs, |planner, both, _| planner.state(both, Purpose::Whole))
                .pop()
                .flatten(),
        }
    }

    /// Matches one sort of declaration, and reports those that came, went or changed their names.
    fn matching<T: Named>(
        &mut self,
        sort: &Sort,
        lists: &Both<'a, [T]>,
        is_alike: impl Fn(&T, &T) -> bool,
    ) -> Matching<'a, T> {
        let matching = Matching::new(lists);
        let renames = matching.look_alikes(|added, removed| is_alike(added.item, removed.item));
        self.findings.reaching.clear();
        for line in &matching.lines {
            let place = Place::of(line.item);
            // A channel holds no value that could be taken for another.
            let is_same = |new: &T, old: &T| sort.renamed == CHANNEL.renamed || is_alike(new, old);
            self.findings.naming(sort.renamed, &place, &matching, line, is_same);
            if let Some(&(_, old)) = renames.iter().find(|(new, _)| *new == line.index) {
                self.findings.unhinted_rename(sort.renamed, &place, line.item, &lists.old[old]);
            } else if line.other.is_none() && !line.is_ambiguous {
                self.findings.compatible(sort.added.0, &place, sort.added.1.into());
            }
        }
        for line in
            matching.removed.iter().filter(|line| renames.iter().all(|(_, old)| *old != line.index))
        {
            let place = Place::new(line.item.name(), self.schemas.new.span);
            self.findings.compatible(sort.removed.0, &place, sort.removed.1.into());
        }
        matching
    }

    /// Plans each shared declaration, given its position in the target, into its source position.
    fn each<T: Named, P>(
        &mut self,
        matching: &Matching<'a, T>,
        mut plan: impl FnMut(&mut Self, &Both<'a, T>, usize) -> P,
    ) -> Vec<Option<P>> {
        let source_len = self.way.order(matching.lines.len(), matching.new_index.len()).0;
        let mut plans: Vec<_> = (0..source_len).map(|_| None).collect();
        for line in &matching.lines {
            if let (Some(both), Some(old)) = (matching.both(line), line.other) {
                let (source, target) = self.way.order(line.index, old);
                self.findings.reaching = vec![line.item.name().into()];
                plans[source] = Some(plan(self, &both, target));
            }
        }
        plans
    }

    fn protocol(&mut self) {
        let Both { new, old, .. } = self.schemas;
        let place = Place::new(&new.name, new.span);
        if new.id_bits != old.id_bits {
            self.findings.compatible(
                Rule::IdChanged,
                &place,
                format!("ids go from {} to {} bits", old.id_bits, new.id_bits),
            );
        }
        self.capacity(&place, "max_entities", old.max_entities, new.max_entities);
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

    fn channel(&mut self, &Both { new, old, .. }: &Both<'a, Channel>) {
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
        both: &Both<'a, Message>,
        channels: &Matching<'a, Channel>,
    ) -> MessagePlan {
        let (&Both { new, old, .. }, schemas, place) = (both, self.schemas, Place::of(both.new));
        if new.from != old.from {
            let what = format!("`from` goes from {} to {}", old.from.name(), new.from.name());
            self.findings.breaking(
                Rule::DirectionChanged,
                &place,
                what,
                format!("declare a new message, or {RAISE_OLDEST}"),
            );
        }
        if new.id != old.id {
            self.findings.compatible(
                Rule::IdChanged,
                &place,
                format!("its id goes from {} to {}", old.id, new.id),
            );
        }
        let limits = (schemas.new.size_limit(new), schemas.old.size_limit(old));
        if channels.lines[new.channel].other != Some(old.channel) {
            let (from, to) =
                (&schemas.old.channels[old.channel].name, &schemas.new.channels[new.channel].name);
            let what =
                format!("moves from `{from}` to `{to}`; with old peers it stays on `{from}`");
            self.findings.compatible(Rule::MessageMoved, &place, what);
        }
        if new.max_size.or(old.max_size).is_some() {
            self.size_limit(&place, limits.1, limits.0);
        }
        self.findings.size(
            &place.name,
            Size::of_message(schemas.old, old),
            Size::of_message(schemas.new, new),
        );

        let (id, bits) =
            self.way.order((new.id, schemas.new.id_bits), (old.id, schemas.old.id_bits)).1;
        let fields =
            self.fields(&Owner::record(place, &both.map(|it| &*it.record)), Purpose::Whole);
        let (source_limit, target_limit) = self.way.order(limits.0 as usize, limits.1 as usize);
        MessagePlan {
            steps: Steps::from(Step::Put { code: id.into(), bits }).then(fields),
            source_limit,
            target_limit,
        }
    }

    fn state(&mut self, both: &Both<'a, Arc<Record>>, purpose: Purpose<'a>) -> Steps {
        let size = |record: &Record| Size::of_fields(&record.fields, 0);
        self.findings.size(&both.new.name, size(both.old), size(both.new));
        self.fields(&Owner::record(Place::of(both.new), &both.map(|it| &**it)), purpose)
    }

    fn entity(&mut self, both: &Both<'a, Arc<Record>>, target: usize) -> EntityPlan {
        let fields = Matching::new(&both.map(|it| &it.fields[..]));
        let hides_more = fields.lines.iter().filter_map(|line| fields.both(line)).any(|field| {
            let (source, target) = self.way.order(field.new, field.old);
            source.owner_only && !target.owner_only
        });
        EntityPlan {
            target,
            for_owner: self.state(both, Purpose::Whole),
            for_others: self.state(both, Purpose::Public),
            hides_more,
        }
    }

    fn table(&mut self, both: &Both<'a, Table>, target: usize) -> TablePlan {
        let (&Both { new, old, .. }, place) = (both, Place::of(both.new));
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
        let outside = both.hinting().find_map(|it| it.outside).filter(|&it| it != Outside::Refuse);
        if new.max_len != old.max_len {
            let what: String = format!("`max_len` goes from {} to {}", old.max_len, new.max_len);
            let remedy = "add `outside = \"clamp\"` to shorten a longer entry, or `outside = \"default\"` to leave it empty";
            self.findings.hinted(outside.is_some(), Rule::LengthChanged, &place, what, remedy);
        }
        let data = self.fields(&Owner::table(place, both), Purpose::Whole);
        TablePlan { target, data, max_len: self.way.order(new, old).1.max_len as usize, outside }
    }
}
