//! What a name may be, and when two names collide in the generated code.

use alloc::collections::btree_map::{BTreeMap, Entry};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use heck::ToUpperCamelCase;

use super::properties::{Properties, text};
use super::reporter::Reporter;
use crate::tree::Span;
use crate::{Diagnostic, limits, quoted, rust_names};

pub(crate) fn is_identifier(name: &str) -> bool {
    name.len() <= limits::NAME_CHARS
        && name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(super) fn check_identifier(name: &str, span: Span, reporter: &mut Reporter) -> bool {
    let is_valid = is_identifier(name);
    if !is_valid {
        let help = format!(
            "use up to {} ASCII letters, digits and underscores, and no digit first",
            limits::NAME_CHARS
        );
        reporter.error(span, format!("{} is not a valid name", quoted(name)), help);
    }
    is_valid
}

pub(super) fn check_declared(name: &str, span: Span, reporter: &mut Reporter) {
    if check_identifier(name, span, reporter) && !name.starts_with(|c: char| c.is_ascii_uppercase())
    {
        let better = name.to_upper_camel_case();
        let help =
            if is_identifier(&better) { format!("call it `{better}`") } else { "rename it".into() };
        reporter.error(span, format!("the declared name `{name}` must start with a capital"), help);
    }
}

pub(super) fn check_not_generated(name: &str, span: Span, reporter: &mut Reporter) {
    if rust_names::GENERATED.contains(&name) {
        let message = format!("the generated code needs the name `{name}` for itself");
        reporter.error(span, message, "choose another name");
    }
}

/// Names that must differ from each other once `in_rust` has converted them.
pub(super) struct Namespace<'a> {
    in_rust: fn(&str) -> String,
    taken: BTreeMap<String, (&'a str, Span)>,
}

impl<'a> Namespace<'a> {
    pub fn new(in_rust: fn(&str) -> String) -> Self {
        Self { in_rust, taken: BTreeMap::new() }
    }

    /// The name that has taken the Rust name `in_rust`, and its place.
    pub fn holder(&self, in_rust: &str) -> Option<(&'a str, Span)> {
        self.taken.get(in_rust).copied()
    }

    /// Whether the name was free; reports both places if not.
    pub fn claim(&mut self, name: &'a str, span: Span, reporter: &mut Reporter) -> bool {
        match self.taken.entry((self.in_rust)(name)) {
            Entry::Vacant(vacant) => {
                vacant.insert((name, span));
                true
            }
            Entry::Occupied(taken) => {
                let (first, first_span) = *taken.get();
                let [name, first, rust] = [name, first, taken.key()].map(quoted);
                let message = if name == first {
                    format!("the name {name} is used twice")
                } else {
                    format!("{first} and {name} would both be {rust} in the generated code")
                };
                let mistake = Diagnostic::new(span, message, "rename one of them");
                reporter.add(mistake.beside(first_span, format!("{first} is declared here")));
                false
            }
        }
    }
}

/// The old names that `renamed_from` and `removed` hints give in one list. Each may be used once.
#[derive(Default)]
pub(super) struct OldNames<'a>(BTreeMap<&'a str, Span>);

impl<'a> OldNames<'a> {
    /// Checks and returns the `renamed_from` of the thing now called `name`.
    pub fn read(
        &mut self,
        name: &str,
        properties: &Properties<'a>,
        reporter: &mut Reporter,
    ) -> Vec<String> {
        for node in properties.items("renamed_from") {
            let Some(old) = text(node).filter(|old| check_identifier(old, node.span, reporter))
            else {
                continue;
            };
            if old == name {
                let help = "give the name that it had in an older version";
                reporter.error(node.span, format!("`{name}` is renamed from itself"), help);
            } else {
                self.claim(old, node.span, reporter);
            }
        }
        properties.renamed_from(name)
    }

    pub fn claim(&mut self, old: &'a str, span: Span, reporter: &mut Reporter) {
        if let Some(first) = self.0.insert(old, span) {
            let message = format!("two hints say what became of {}", quoted(old));
            reporter.add(
                Diagnostic::new(span, message, "keep one of them").beside(first, "the other one"),
            );
        }
    }
}
