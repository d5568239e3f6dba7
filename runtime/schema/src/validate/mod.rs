//! The one validator: from a tree, whoever wrote it, to the resolved model.
//!
//! It goes on after a mistake so as to report them all. A part with a mistake resolves to `None`,
//! and whatever depends on that part stays silent. Its time is linear in the tree but for what
//! [`Validator::spend`] bounds.

mod bulk;
mod declarations;
mod entries;
mod enums;
mod messages;
mod names;
mod records;
mod report;
mod scalars;
mod state;
mod types;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use self::bulk::Bulk;
use self::declarations::{Declaration, Declarations, owner};
use self::report::Report;
pub use self::report::nearest;
use crate::tree::{Data, Node, Span};
use crate::{Alias, Diagnostic, Enum, MessageIndex, Record, Schema, keys, limits, quoted};

/// Resolves a schema, or reports all its mistakes in the order of their places.
///
/// The top level may repeat its keys, so several sources merge by joining their pairs.
pub fn validate(root: &Node) -> Result<Schema, Vec<Diagnostic>> {
    let mut report = Report::default();
    let (mut nodes, mut text_bytes) = (0, 0);
    if let Err(mistake) = check_extent(root, 0, &mut nodes, &mut text_bytes) {
        return Err(alloc::vec![mistake]);
    }
    let declared = Declarations::read(root, &mut report);
    let mut validator = Validator {
        declared: &declared,
        report,
        resolved: BTreeMap::new(),
        open: Vec::new(),
        spent: 0,
    };
    validator.schema().ok_or_else(|| validator.report.finish())
}

#[derive(Clone)]
enum Resolved {
    Alias(Arc<Alias>),
    Enum(Arc<Enum>),
    Record(Arc<Record>),
}

struct Validator<'a> {
    declared: &'a Declarations<'a>,
    report: Report,
    resolved: BTreeMap<&'a str, Option<(Resolved, Bulk)>>,
    /// The declarations being resolved, outermost first, each with the place that named it.
    open: Vec<(&'a str, Span)>,
    spent: u64,
}

impl<'a> Validator<'a> {
    fn schema(&mut self) -> Option<Schema> {
        let (mut aliases, mut enums, mut structs) = (Vec::new(), Vec::new(), Vec::new());
        for declaration in self.declared.types.values().filter(|it| it.keyword != "table") {
            match self.resolve(declaration, declaration.span) {
                Some((Resolved::Alias(alias), _)) => aliases.push(alias),
                Some((Resolved::Enum(choice), _)) => enums.push(choice),
                Some((Resolved::Record(record), _)) if declaration.keyword == "struct" => {
                    structs.push(record)
                }
                _ => {}
            }
        }
        let channels = self.read_channels();
        let (messages, id_bits) = self.read_messages(&channels);
        let (tables, entities, input) =
            (self.read_tables(), self.read_entities(), self.read_input());
        let protocol = self.declared.protocol.as_ref()?;
        let (version, oldest) = (protocol.int("version").unwrap_or(1), protocol.int("oldest"));
        if let Some(oldest) =
            oldest.filter(|&oldest| oldest > version && !protocol.is_broken("version"))
        {
            self.report.owner.clear();
            let message = format!("`oldest` is {oldest}, but this is only version {version}");
            self.report.error(
                protocol.value_span("oldest"),
                message,
                "lower `oldest`, or raise `version`",
            );
        }
        Some(Schema {
            name: protocol.text("name").filter(|_| self.report.is_clean())?.into(),
            doc: protocol.doc(),
            span: protocol.span,
            version,
            oldest,
            max_entities: self.max_entities(),
            id_bits,
            derives: protocol.texts("derive"),
            channels,
            tables,
            message_index: MessageIndex::new(&messages),
            messages,
            entities,
            input,
            structs,
            enums,
            aliases,
        })
    }

    fn max_entities(&self) -> u32 {
        self.declared.protocol.as_ref().and_then(|it| it.int("max_entities")).unwrap_or(4096)
    }

    fn record(&mut self, declaration: &'a Declaration<'a>) -> Option<(Arc<Record>, Bulk)> {
        match self.resolve(declaration, declaration.span)? {
            (Resolved::Record(record), bulk) => Some((record, bulk)),
            _ => None,
        }
    }

    /// Resolves a declaration once, however often it is named.
    fn resolve(
        &mut self,
        declaration: &'a Declaration<'a>,
        named_at: Span,
    ) -> Option<(Resolved, Bulk)> {
        let name = declaration.name;
        if let Some(known) = self.resolved.get(name) {
            return known.clone();
        }
        if let Some(start) = self.open.iter().position(|open| open.0 == name) {
            self.report_cycle(start, named_at);
            return None;
        }
        if self.open.len() >= limits::DEPTH as usize {
            return self.too_deep(named_at);
        }
        self.open.push((name, named_at));
        let outer = core::mem::replace(&mut self.report.owner, owner(name));
        let resolved = self.read_declaration(declaration);
        let resolved = resolved.filter(|(_, bulk)| self.check_bulk(declaration, *bulk).is_some());
        self.report.owner = outer;
        self.open.pop();
        self.resolved.insert(name, resolved.clone());
        resolved
    }

    fn read_declaration(&mut self, declaration: &'a Declaration<'a>) -> Option<(Resolved, Bulk)> {
        let (name, span, entries) =
            (declaration.name, declaration.span, declaration.entries.as_ref()?);
        let section = match declaration.keyword {
            "type" => {
                let (ty, bulk) = self.read_type(entries)?;
                let alias = Alias { name: name.into(), doc: entries.doc(), span, ty };
                return Some((
                    Resolved::Alias(Arc::new(alias)),
                    Bulk { depth: bulk.depth + 1, ..bulk },
                ));
            }
            "enum" => {
                let (choice, bulk) = self.read_enum(name, span, entries)?;
                return Some((Resolved::Enum(Arc::new(choice)), bulk));
            }
            "message" => &keys::MESSAGE_FIELD,
            "entity" => &keys::ENTITY_FIELD,
            _ => &keys::FIELD,
        };
        let (record, bulk) = self.read_record(name, span, entries, section)?;
        Some((Resolved::Record(Arc::new(record)), bulk))
    }

    fn report_cycle(&mut self, start: usize, closed_at: Span) {
        let cycle = &self.open[start..];
        let names: Vec<String> =
            cycle.iter().chain(&cycle[..1]).map(|open| quoted(open.0)).collect();
        let message = format!("{} contains itself: {}", names[0], names.join(" -> "));
        let help =
            "every type needs a greatest size; flatten it into a list whose items hold indices";
        let mut mistake = Diagnostic::new(closed_at, message, help);
        for (pair, (_, span)) in names.windows(2).zip(&cycle[1..]) {
            mistake = mistake.beside(*span, format!("{} holds {}", pair[0], pair[1]));
        }
        self.report.add(mistake);
    }

    fn too_deep<T>(&mut self, span: Span) -> Option<T> {
        let message = format!("types are nested more than {} deep", limits::DEPTH);
        self.report.fail(span, message, "flatten some of the levels")
    }

    fn check_bulk(&mut self, declaration: &Declaration, bulk: Bulk) -> Option<()> {
        let excess = if bulk.depth > limits::DEPTH {
            return self.too_deep(declaration.span);
        } else if bulk.parts > limits::PARTS {
            format!("{} fields and variants once its types are written out", limits::PARTS)
        } else if bulk.values > limits::VALUES.into() {
            format!("{} values", limits::VALUES)
        } else {
            return self.spend(bulk.parts, declaration.span);
        };
        let message = format!("{} has more than {excess}", quoted(declaration.name));
        self.report.fail(
            declaration.span,
            message,
            "split it, or use lists and `bytes` for the bulk",
        )
    }

    /// Accounts for work that the size of the tree does not bound.
    fn spend(&mut self, parts: u64, span: Span) -> Option<()> {
        let was_within = self.spent <= limits::TOTAL_PARTS;
        self.spent = self.spent.saturating_add(parts);
        if was_within && self.spent > limits::TOTAL_PARTS {
            let message = format!(
                "the schema has more than {} fields and variants once its types are written out",
                limits::TOTAL_PARTS
            );
            self.report.error(span, message, "use its largest types in fewer places");
        }
        (self.spent <= limits::TOTAL_PARTS).then_some(())
    }

    fn check_count(
        &mut self,
        mut all: impl Iterator<Item = &'a Declaration<'a>>,
        most: usize,
        plural: &str,
    ) {
        if let Some(extra) = all.nth(most) {
            self.report.owner = owner(extra.name);
            self.report.error(
                extra.span,
                format!("a protocol has at most {most} {plural}"),
                "merge some of them",
            );
        }
    }
}

fn children(node: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let (items, pairs) = match &node.data {
        Data::List(items) => (&items[..], &[][..]),
        Data::Map(pairs) => (&[][..], &pairs[..]),
        _ => (&[][..], &[][..]),
    };
    items
        .iter()
        .map(|item| ("", item))
        .chain(pairs.iter().map(|pair| (pair.key.as_str(), &pair.value)))
}

fn count_nodes(node: &Node) -> usize {
    1 + children(node).map(|(_, child)| count_nodes(child)).sum::<usize>()
}

/// Keeps a valid schema within what its binary form may hold, and later recursion shallow.
fn check_extent(
    node: &Node,
    depth: usize,
    nodes: &mut usize,
    text_bytes: &mut usize,
) -> Result<(), Diagnostic> {
    *nodes += 1;
    *text_bytes += entries::text(node).map_or(0, str::len);
    let excess = if depth > limits::NESTING {
        format!("nests more than {} tables and arrays", limits::NESTING)
    } else if *nodes > limits::NODES {
        format!("has more than {} keys and items", limits::NODES)
    } else if *text_bytes > limits::TEXT_BYTES {
        format!("has more than {} bytes of text", limits::TEXT_BYTES)
    } else {
        return children(node).try_for_each(|(key, child)| {
            *text_bytes += key.len();
            check_extent(child, depth + 1, nodes, text_bytes)
        });
    };
    Err(Diagnostic::new(node.span, format!("the schema {excess}"), "make it smaller"))
}
