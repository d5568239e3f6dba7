//! The one validator: from a tree, whoever wrote it, to the resolved model.
//!
//! It goes on after a mistake so as to report them all. A part with a mistake resolves to `None`,
//! and causes no further mistakes where it is used. Its time is linear in the size of the tree,
//! except for the work that [`Validator::spend`] counts and bounds.

mod calls;
mod coder;
mod complexity;
mod constants;
mod conversions;
mod declarations;
mod enums;
mod flags;
mod interest;
mod maps;
mod messages;
mod names;
mod properties;
mod records;
mod reporter;
mod scalars;
mod state;
mod types;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use self::complexity::Complexity;
use self::declarations::{Declaration, Declarations, subject};
pub(crate) use self::names::is_identifier;
use self::reporter::Reporter;
pub use self::reporter::nearest;
pub(crate) use self::scalars::integer;
use crate::tree::{Data, Node, Span};
use crate::{Alias, Diagnostic, Enum, MessageIndex, Record, Schema, keys, limits, quoted};

/// Resolves a schema, or reports all its mistakes in the order of their places.
///
/// The top level may repeat its keys, so several sources merge by joining their pairs.
pub fn validate(root: &Node) -> Result<Schema, Vec<Diagnostic>> {
    let mut reporter = Reporter::default();
    let (mut nodes, mut text_bytes) = (0, 0);
    if let Err(mistake) = check_tree_size(root, 0, &mut nodes, &mut text_bytes) {
        return Err(alloc::vec![mistake]);
    }
    let declared = Declarations::read(root, &mut reporter);
    let mut validator = Validator {
        declared: &declared,
        reporter,
        resolved: BTreeMap::new(),
        open: Vec::new(),
        spent: 0,
    };
    validator.schema().ok_or_else(|| validator.reporter.finish())
}

#[derive(Clone)]
enum Resolved {
    Alias(Arc<Alias>),
    Enum(Arc<Enum>),
    Record(Arc<Record>),
}

struct Validator<'a> {
    declared: &'a Declarations<'a>,
    reporter: Reporter,
    resolved: BTreeMap<&'a str, Option<(Resolved, Complexity)>>,
    /// The declarations being resolved, outermost first, each with the place that named it.
    open: Vec<(&'a str, Span)>,
    spent: u64,
}

impl<'a> Validator<'a> {
    fn schema(&mut self) -> Option<Schema> {
        let (mut aliases, mut enums, mut structs) = (Vec::new(), Vec::new(), Vec::new());
        let is_type = |it: &&Declaration| !matches!(it.keyword, "table" | "const");
        for declaration in self.declared.types.values().filter(is_type) {
            match self.resolve(declaration, declaration.span) {
                Some((Resolved::Alias(alias), _)) => aliases.push(alias),
                Some((Resolved::Enum(choice), _)) => enums.push(choice),
                Some((Resolved::Record(record), _))
                    if matches!(declaration.keyword, "struct" | "flags") =>
                {
                    structs.push(record)
                }
                _ => {}
            }
        }
        let (constants, channels) = (self.read_constants(), self.read_channels());
        let (messages, id_bits) = self.read_messages(&channels);
        let (tables, entities, input) =
            (self.read_tables(), self.read_entities(), self.read_input());
        let protocol = self.declared.protocol.as_ref()?;
        let (version, oldest) = (protocol.int("version").unwrap_or(1), protocol.int("oldest"));
        if let Some(oldest) =
            oldest.filter(|&oldest| oldest > version && !protocol.is_broken("version"))
        {
            self.reporter.subject.clear();
            let message = format!("`oldest` is {oldest}, but this is only version {version}");
            self.reporter.error(
                protocol.value_span("oldest"),
                message,
                "lower `oldest`, or raise `version`",
            );
        }
        let coder_model = self.read_coder_model(protocol);
        Some(Schema {
            coder_model,
            name: protocol.text("name").filter(|_| self.reporter.is_clean())?.into(),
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
            constants,
        })
    }

    fn max_entities(&self) -> u32 {
        self.declared.protocol.as_ref().and_then(|it| it.int("max_entities")).unwrap_or(4096)
    }

    fn record(&mut self, declaration: &'a Declaration<'a>) -> Option<(Arc<Record>, Complexity)> {
        match self.resolve(declaration, declaration.span)? {
            (Resolved::Record(record), complexity) => Some((record, complexity)),
            _ => None,
        }
    }

    /// Resolves a declaration once, however often it is named.
    fn resolve(
        &mut self,
        declaration: &'a Declaration<'a>,
        named_at: Span,
    ) -> Option<(Resolved, Complexity)> {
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
        let outer = core::mem::replace(&mut self.reporter.subject, subject(name));
        let resolved = self.read_declaration(declaration);
        let resolved = resolved
            .filter(|(_, complexity)| self.check_complexity(declaration, *complexity).is_some());
        self.reporter.subject = outer;
        self.open.pop();
        self.resolved.insert(name, resolved.clone());
        resolved
    }

    fn read_declaration(
        &mut self,
        declaration: &'a Declaration<'a>,
    ) -> Option<(Resolved, Complexity)> {
        let (name, span, properties) =
            (declaration.name, declaration.span, declaration.properties.as_ref()?);
        let section = match declaration.keyword {
            "type" => {
                let (ty, complexity) = self.read_type(properties)?;
                let alias = Alias { name: name.into(), doc: properties.doc(), span, ty };
                return Some((
                    Resolved::Alias(Arc::new(alias)),
                    Complexity { depth: complexity.depth + 1, ..complexity },
                ));
            }
            "enum" => {
                let (choice, complexity) = self.read_enum(name, span, properties)?;
                return Some((Resolved::Enum(Arc::new(choice)), complexity));
            }
            "flags" => {
                let (record, complexity) = self.read_flags(name, span, properties)?;
                return Some((Resolved::Record(Arc::new(record)), complexity));
            }
            "message" => &keys::MESSAGE_FIELD,
            "entity" => &keys::ENTITY_FIELD,
            _ => &keys::FIELD,
        };
        let (record, complexity) = self.read_record(name, span, properties, section)?;
        Some((Resolved::Record(Arc::new(record)), complexity))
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
        self.reporter.add(mistake);
    }

    fn too_deep<T>(&mut self, span: Span) -> Option<T> {
        let message = format!("types are nested more than {} deep", limits::DEPTH);
        self.reporter.fail(span, message, "flatten some of the levels")
    }

    fn check_complexity(
        &mut self,
        declaration: &Declaration,
        complexity: Complexity,
    ) -> Option<()> {
        let excess = if complexity.depth > limits::DEPTH {
            return self.too_deep(declaration.span);
        } else if complexity.parts > limits::PARTS {
            format!("{} fields and variants once its types are written out", limits::PARTS)
        } else if complexity.values > limits::VALUES.into() {
            format!("{} values", limits::VALUES)
        } else {
            return self.spend(complexity.parts, declaration.span);
        };
        let message = format!("{} has more than {excess}", quoted(declaration.name));
        self.reporter.fail(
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
            self.reporter.error(span, message, "use its largest types in fewer places");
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
            self.reporter.subject = subject(extra.name);
            self.reporter.error(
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
fn check_tree_size(
    node: &Node,
    depth: usize,
    nodes: &mut usize,
    text_bytes: &mut usize,
) -> Result<(), Diagnostic> {
    *nodes += 1;
    *text_bytes += properties::text(node).map_or(0, str::len);
    let excess = if depth > limits::NESTING {
        format!("nests more than {} tables and arrays", limits::NESTING)
    } else if *nodes > limits::NODES {
        format!("has more than {} keys and items", limits::NODES)
    } else if *text_bytes > limits::TEXT_BYTES {
        format!("has more than {} bytes of text", limits::TEXT_BYTES)
    } else {
        return children(node).try_for_each(|(key, child)| {
            *text_bytes += key.len();
            check_tree_size(child, depth + 1, nodes, text_bytes)
        });
    };
    Err(Diagnostic::new(node.span, format!("the schema {excess}"), "make it smaller"))
}
