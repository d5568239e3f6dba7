//! The first pass: finds every declaration, so that the second can follow names in any order.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::{self, Namespace};
use super::properties::{Properties, check_shape, unknown_key};
use super::reporter::Reporter;
use crate::keys::{self, Section, Shape};
use crate::tree::{Data, Node, Pair, Span};
use crate::{Diagnostic, limits, printable, quoted, rust_names};

pub(super) struct Declaration<'a> {
    /// The top-level key that it stands under, such as `struct`.
    pub keyword: &'static str,
    pub noun: &'static str,
    pub name: &'a str,
    pub span: Span,
    /// `None` if it is not even a table.
    pub properties: Option<Properties<'a>>,
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub protocol: Option<Properties<'a>>,
    pub channels: BTreeMap<&'a str, Declaration<'a>>,
    /// All the others, which become Rust types and so share their names.
    pub types: BTreeMap<&'a str, Declaration<'a>>,
}

struct Namespaces<'a> {
    channels: Namespace<'a>,
    types: Namespace<'a>,
}

impl<'a> Declarations<'a> {
    /// Reads a top level, whose keys repeat when it was merged from several sources.
    pub fn read(root: &'a Node, reporter: &mut Reporter) -> Self {
        let pairs = if let Data::Map(pairs) = &root.data { &pairs[..] } else { &[] };
        let mut all = Self::default();
        let mut namespaces = Namespaces {
            channels: Namespace::new(|name| name.into()),
            types: Namespace::new(rust_names::escaped),
        };
        all.read_protocol(root.span, pairs, &mut namespaces.types, reporter);
        let mut found = Vec::new();
        for pair in pairs.iter().filter(|pair| pair.key != "protocol") {
            reporter.subject.clear();
            let Some(key) = keys::FILE.key(&pair.key) else {
                unknown_key(pair, &keys::FILE, reporter);
                continue;
            };
            match (key.shape, &pair.value.data) {
                (Shape::Named(section), Data::Map(named)) => {
                    found.extend(named.iter().map(|pair| (key.name, section, pair)));
                }
                (Shape::Named(_), _) => _ = check_shape(&pair.value, key, reporter),
                _ => reporter.error(
                    pair.key_span,
                    "only a file can include another",
                    "remove `include`",
                ),
            }
        }
        // Of two that collide, the later one is the mistake.
        found.sort_by_key(|(.., pair)| pair.key_span);
        for (keyword, section, pair) in found {
            all.declare(keyword, section, pair, &mut namespaces, reporter);
        }
        all
    }

    fn read_protocol(
        &mut self,
        top: Span,
        pairs: &'a [Pair],
        types: &mut Namespace<'a>,
        reporter: &mut Reporter,
    ) {
        let mut written = pairs.iter().filter(|pair| pair.key == "protocol");
        let Some(first) = written.next() else {
            let help = "add `[protocol]` with a `name`, or use the file that includes this one";
            return reporter.error(
                Span { end: top.start, ..top },
                "the schema has no `[protocol]`",
                help,
            );
        };
        for again in written {
            let help = "keep it in one file of the schema";
            let mistake = Diagnostic::new(again.key_span, "`[protocol]` is declared twice", help);
            reporter.add(mistake.beside(first.key_span, "first declared here"));
        }
        self.protocol = Properties::read(&first.value, first.key_span, &keys::PROTOCOL, reporter);
        if let Some(properties) = &self.protocol
            && let Some(name) = properties.text("name")
        {
            let span = properties.value_span("name");
            names::check_declared(name, span, reporter);
            names::check_not_generated(name, span, reporter);
            types.claim(name, span, reporter);
        }
    }

    fn declare(
        &mut self,
        keyword: &'static str,
        section: &'static Section,
        pair: &'a Pair,
        namespaces: &mut Namespaces<'a>,
        reporter: &mut Reporter,
    ) {
        let (name, span) = (pair.key.as_str(), pair.key_span);
        reporter.subject = subject(name);
        if section.key(name).is_some() && !matches!(pair.value.data, Data::Map(_)) {
            let help = format!("put its name in the header, as in `[{keyword}.Name]`");
            return reporter.error(
                span,
                format!("`{name}` is given for {} with no name", section.noun),
                help,
            );
        }
        names::check_declared(name, span, reporter);
        let (namespace, declared) = if keyword == "channel" {
            (&mut namespaces.channels, &mut self.channels)
        } else {
            names::check_not_generated(name, span, reporter);
            (&mut namespaces.types, &mut self.types)
        };
        let protocol = self.protocol.as_ref().and_then(|properties| properties.text("name"));
        if keyword != "channel" && protocol == Some(name) {
            let message =
                format!("the generated code needs the name {} for the protocol", quoted(name));
            let named =
                self.protocol.as_ref().map_or(span, |properties| properties.value_span("name"));
            let mistake = Diagnostic::new(span, message, "rename one of them");
            reporter.add(mistake.beside(named, "the protocol is named here"));
        } else {
            namespace.claim(name, span, reporter);
        }
        let properties = Properties::read(&pair.value, span, section, reporter);
        declared.entry(name).or_insert(Declaration {
            keyword,
            noun: section.noun,
            name,
            span,
            properties,
        });
    }

    /// The declarations under `keyword`, other than channels, in byte order of name.
    pub fn of(&self, keyword: &'static str) -> impl Iterator<Item = &Declaration<'a>> {
        self.types.values().filter(move |it| it.keyword == keyword)
    }
}

/// A name as [`Diagnostic::subject`] holds it.
pub(super) fn subject(name: &str) -> String {
    let cut = name.char_indices().nth(limits::NAME_CHARS).map_or(name.len(), |(cut, _)| cut);
    printable(&name[..cut])
}
