//! Fields, and the declarations made of them.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::complexity::Complexity;
use super::declarations::subject;
use super::names::{self, Namespace, OldNames};
use super::properties::{Properties, text};
use super::{Validator, count_nodes};
use crate::keys::{self, Section};
use crate::tree::{Node, Pair, Span};
use crate::{
    Audience, Category, Field, Kind, Outside, Record, Type, Value, printable, quoted, rust_names,
};

impl<'a> Validator<'a> {
    /// Reads a record whose fields follow `section`.
    pub(super) fn read_record(
        &mut self,
        name: &str,
        span: Span,
        properties: &Properties<'a>,
        section: &'static Section,
    ) -> Option<(Record, Complexity)> {
        // An entity's fields also become upper-case constants.
        let is_entity = core::ptr::eq(section, &keys::ENTITY_FIELD);
        let mut namespace =
            Namespace::new(if is_entity { rust_names::constant } else { rust_names::escaped });
        let mut old_names = OldNames::default();
        let outer = self.reporter.subject.clone();
        let nodes = properties.items("fields");
        let (mut fields, mut complexities) =
            (Vec::with_capacity(nodes.len()), Vec::with_capacity(nodes.len()));
        let mut rate_spans = Vec::new();
        for node in nodes {
            self.enter_member(&outer, node);
            let Some(field) = Properties::read(node, node.span, section, &mut self.reporter) else {
                continue;
            };
            let (name, span) = (field.text("name"), field.value_span("name"));
            if let Some(name) =
                name.filter(|name| names::check_identifier(name, span, &mut self.reporter))
            {
                namespace.claim(name, span, &mut self.reporter);
            }
            let renamed_from = old_names.read(name.unwrap_or_default(), &field, &mut self.reporter);
            let rate_span = field.value_span("rate");
            if let Some((field, complexity)) =
                self.read_field(name.unwrap_or_default(), span, &field)
                && name.is_some()
            {
                fields.push(Field { renamed_from, ..field });
                complexities.push(complexity);
                rate_spans.push(rate_span);
            }
        }
        self.reporter.subject = outer;
        if is_entity {
            self.check_keys_constants(&fields, &namespace);
        }
        // A field that says where it comes from may have the name of one that is gone.
        let kept = fields.iter().filter(|field| field.renamed_from.is_empty());
        let current = kept.map(|field| field.name.as_str());
        let is_whole = fields.len() == nodes.len() && !properties.is_broken("fields");
        let removed = self.read_removed(properties, current, &mut old_names).to_vec();
        if is_whole {
            self.check_rates(&fields, &rate_spans);
        }
        let record = Record {
            name: name.into(),
            doc: properties.doc(),
            span,
            renamed_from: properties.renamed_from(name),
            conversions: self.read_conversions(properties, is_whole.then_some(&fields)),
            is_flags: false,
            visible: self.read_visibility(properties),
            position: is_whole.then(|| self.read_position(properties, &fields)).flatten(),
            clock: is_whole.then(|| self.read_clock(properties, &fields)).flatten(),
            fields,
            removed,
            derives: properties.texts("derive"),
        };

        is_whole.then(|| (record, Complexity::all_of(&complexities)))
    }

    /// The position of the field that a key of its entity names.
    pub(super) fn find_field(&mut self, name: &str, span: Span, fields: &[Field]) -> Option<usize> {
        fields.iter().position(|field| field.name == name).or_else(|| {
            let names = fields.iter().map(|field| field.name.as_str());
            let help = self.reporter.suggest(name, names, "name one of the entity's fields");
            self.reporter.fail(span, format!("there is no field {}", quoted(name)), help)
        })
    }

    fn check_keys_constants(&mut self, fields: &[Field], constants: &Namespace) {
        for field in fields.iter().filter(|field| field.map().is_some()) {
            let constant = rust_names::keys_constant(&field.name);
            if let Some((_, span)) = constants.holder(&constant) {
                let message = format!(
                    "the generated code needs `{constant}` for the keys of `{}`",
                    field.name
                );
                self.reporter.error(span, message, "rename one of the two fields");
            }
        }
    }

    /// Attributes the mistakes that follow to a field or a variant of `outer`.
    pub(super) fn enter_member(&mut self, outer: &str, member: &Node) {
        self.reporter.subject = match text(member.get("name").unwrap_or(member)) {
            Some(name) => format!("{outer}.{}", subject(name)),
            None => outer.into(),
        };
    }

    pub(super) fn read_removed<'n>(
        &mut self,
        properties: &Properties<'a>,
        current: impl Iterator<Item = &'n str>,
        old_names: &mut OldNames<'a>,
    ) -> &'a [Pair] {
        let removed = properties.pairs("removed");
        let current: BTreeSet<_> = current.filter(|_| !removed.is_empty()).collect();
        for pair in removed {
            if current.contains(pair.key.as_str()) {
                let message =
                    format!("{} is listed as removed, but is still declared", quoted(&pair.key));
                self.reporter.error(
                    pair.key_span,
                    message,
                    "take it out of `removed`, or give the new one another name",
                );
            } else if names::check_identifier(&pair.key, pair.key_span, &mut self.reporter) {
                old_names.claim(&pair.key, pair.key_span, &mut self.reporter);
            }
        }
        removed
    }

    pub(super) fn read_field(
        &mut self,
        name: &str,
        span: Span,
        properties: &Properties<'a>,
    ) -> Option<(Field, Complexity)> {
        let (ty, complexity) = self.read_type(properties)?;
        let default =
            properties.node("default").and_then(|node| self.read_default(node, &ty, complexity));
        let has_own_default =
            matches!(ty.kind, Kind::Optional(_) | Kind::List { .. } | Kind::Map(_));
        let wants_default = ty.layers().any(|layer| layer.outside == Some(Outside::Default));
        if wants_default && !has_own_default && !properties.has("default") {
            let message = "`outside = \"default\"` needs a `default`";
            let span =
                properties.value_span(if properties.has("outside") { "outside" } else { "type" });
            self.reporter.error(span, message, "give the field the value to fall back on");
        }
        let field = Field {
            name: name.into(),
            doc: properties.doc(),
            span,
            renamed_from: Vec::new(),
            default,
            predict_linear: properties.text("predict") == Some("linear"),
            interpolate: properties.flag("interpolate"),
            rate: properties.text("rate").map(String::from),
            to: match properties.text("to") {
                Some("owner") => Audience::Owner,
                Some("team") => Audience::Team,
                _ => Audience::Others,
            },
            ty,
        };
        for (key, is_set) in [
            ("predict", field.predict_linear),
            ("interpolate", field.interpolate),
            ("rate", field.rate.is_some()),
        ] {
            if is_set && !holds_numbers(&field.ty) {
                let message = format!("`{key}` needs a type that holds numbers");
                self.reporter.error(properties.key_span(key), message, "remove it");
            }
        }
        Some((field, complexity))
    }

    fn read_default(&mut self, node: &Node, ty: &Type, complexity: Complexity) -> Option<Value> {
        // Each part of the value may be looked up among the most fields or variants in its type.
        self.spend((count_nodes(node) as u64).saturating_mul(complexity.widest), node.span)?;
        match Value::from_tree(node, ty) {
            Ok(value) => Some(value),
            Err(error) => {
                // The cause may list every name in a large type.
                let cause: String = error.to_string().chars().take(400).collect();
                let message = format!("the default does not fit its field: {}", printable(&cause));
                self.reporter.fail(
                    error.span,
                    message,
                    "write a value that the field could be sent with",
                )
            }
        }
    }
}

/// Whether `predict`, `interpolate` and `rate` can apply. A struct or an enum may always have them.
pub(super) fn holds_numbers(ty: &Type) -> bool {
    ty.layers().all(|layer| match layer.kind.category() {
        Category::Number | Category::Tick | Category::Declared | Category::Wrapper => true,
        Category::Int128 | Category::Bool | Category::Blob | Category::Handle => false,
    })
}
