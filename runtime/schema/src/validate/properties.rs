//! Reads one table against its section of the key table.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::reporter::{Reporter, did_you_mean, one_of};
use crate::keys::{self, Key, Section, Shape};
use crate::tree::{Data, Node, Pair, Span};
use crate::{Diagnostic, Outside, quoted};

/// The known keys of a table. The getters give only values of the right shape, while [`Self::has`]
/// also counts misspelt and misshapen ones, so that one mistake is reported once.
pub(super) struct Properties<'a> {
    /// Where to report something that the table lacks.
    pub span: Span,
    given: Vec<Property<'a>>,
}

struct Property<'a> {
    key: &'static str,
    key_span: Span,
    value: Option<&'a Node>,
}

impl<'a> Properties<'a> {
    pub fn read(
        node: &'a Node,
        span: Span,
        section: &Section,
        reporter: &mut Reporter,
    ) -> Option<Self> {
        let mut properties = Self { span, given: Vec::new() };
        match (&node.data, section.shorthand()) {
            (Data::Map(pairs), _) => {
                let (known, unknown): (Vec<_>, Vec<_>) =
                    pairs.iter().partition(|pair| section.key(&pair.key).is_some());
                known
                    .into_iter()
                    .chain(unknown)
                    .for_each(|pair| properties.add(pair, section, reporter));
            }
            (Data::Text(_) | Data::Int(_) | Data::Float(_), Some(key @ "value")) => {
                let is_number = section.key(key).is_some_and(|it| check_shape(node, it, reporter));
                let value = is_number.then_some(node);
                properties.given.push(Property { key, key_span: node.span, value });
            }
            (Data::Text(_), Some(key)) => {
                properties.given.push(Property { key, key_span: node.span, value: Some(node) });
            }
            _ => {
                let message = format!("{} must be a table, not {}", section.noun, describe(node));
                return reporter.fail(node.span, message, format!("write {}", example(section)));
            }
        }
        for key in section.keys() {
            if let Some(example) = key.required.filter(|_| !properties.has(key.name)) {
                let help = match key.shape {
                    Shape::Word(words) => format!("add `{} = ` with {}", key.name, choices(words)),
                    _ => format!("add it, as in `{} = {example}`", key.name),
                };
                reporter.error(span, format!("{} needs `{}`", section.noun, key.name), help);
            }
        }
        Some(properties)
    }

    fn add(&mut self, pair: &'a Pair, section: &Section, reporter: &mut Reporter) {
        let key_span = pair.key_span;
        let Some(key) = section.key(&pair.key) else {
            if let Some(key) = unknown_key(pair, section, reporter).filter(|key| !self.has(key)) {
                self.given.push(Property { key, key_span, value: None });
            }
            return;
        };
        if let Some(first) = self.find(key.name) {
            let message = format!("`{}` is given twice", key.name);
            let mistake = Diagnostic::new(key_span, message, "remove one of them");
            return reporter.add(mistake.beside(first.key_span, "first given here"));
        }
        let value = check_shape(&pair.value, key, reporter).then_some(&pair.value);
        self.given.push(Property { key: key.name, key_span, value });
    }

    fn find(&self, key: &str) -> Option<&Property<'a>> {
        self.given.iter().find(|given| given.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// Whether the key is misspelt or its value has the wrong shape. That is already reported.
    pub fn is_broken(&self, key: &str) -> bool {
        self.find(key).is_some_and(|given| given.value.is_none())
    }

    pub fn key_span(&self, key: &str) -> Span {
        self.find(key).map_or(self.span, |given| given.key_span)
    }

    pub fn value_span(&self, key: &str) -> Span {
        self.node(key).map_or(self.span, |node| node.span)
    }

    pub fn node(&self, key: &str) -> Option<&'a Node> {
        self.find(key)?.value
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        text(self.node(key)?)
    }

    pub fn int(&self, key: &str) -> Option<u32> {
        match self.node(key)?.data {
            Data::Int(value) => value.try_into().ok(),
            _ => None,
        }
    }

    pub fn flag(&self, key: &str) -> bool {
        self.node(key).is_some_and(|node| node.data == Data::Bool(true))
    }

    /// The items of an array, or a value that stands alone in place of one.
    pub fn items(&self, key: &str) -> &'a [Node] {
        match self.node(key) {
            Some(Node { data: Data::List(items), .. }) => items,
            Some(node) => core::slice::from_ref(node),
            None => &[],
        }
    }

    pub fn texts(&self, key: &str) -> Vec<String> {
        self.items(key).iter().filter_map(text).map(String::from).collect()
    }

    /// `renamed_from = []` says that a name is new, which the model holds as the name itself.
    pub fn renamed_from(&self, name: &str) -> Vec<String> {
        let old = self.texts("renamed_from");
        if old.is_empty() && self.has("renamed_from") { alloc::vec![name.into()] } else { old }
    }

    pub fn pairs(&self, key: &str) -> &'a [Pair] {
        match self.node(key) {
            Some(Node { data: Data::Map(pairs), .. }) => pairs,
            _ => &[],
        }
    }

    pub fn doc(&self) -> Option<String> {
        self.text("doc").map(String::from)
    }

    pub fn outside(&self) -> Option<Outside> {
        let written = self.text("outside")?;
        [Outside::Clamp, Outside::Default, Outside::Refuse]
            .into_iter()
            .find(|it| it.name() == written)
    }
}

pub(super) fn text(node: &Node) -> Option<&str> {
    match &node.data {
        Data::Text(text) => Some(text),
        _ => None,
    }
}

/// Reports a key that `section` lacks, and returns the one that it probably meant.
pub(super) fn unknown_key(
    pair: &Pair,
    section: &Section,
    reporter: &mut Reporter,
) -> Option<&'static str> {
    let names = section.keys().map(|key| key.name);
    let sections = keys::SECTIONS.iter().filter(|other| other.key(&pair.key).is_some());
    let sections = one_of(sections.map(|other| other.noun.into()));
    let nearest = reporter.nearest(&pair.key, names.clone());
    let (meant, help) = match nearest {
        _ if pair.key == "include" => {
            (None, "move `include` above the first `[table]` header".into())
        }
        _ if pair.key == "max_len" && section.key("type").is_some() => {
            (Some("max"), did_you_mean("max"))
        }
        Some(name) if sections.is_empty() => (nearest, did_you_mean(name)),
        _ if sections.is_empty() => (None, format!("expected {}", one_of(names.map(quoted)))),
        _ => (None, format!("`{}` belongs on {sections}", pair.key)),
    };
    reporter.error(
        pair.key_span,
        format!("unknown key {} in {}", quoted(&pair.key), section.noun),
        help,
    );
    meant
}

pub(super) fn describe(node: &Node) -> String {
    match &node.data {
        Data::Null => "null".into(),
        Data::Bool(value) => format!("`{value}`"),
        Data::Int(value) => value.to_string(),
        Data::Float(value) => format!("{value:?}"),
        Data::Text(text) => format!("the string {}", quoted(text)),
        Data::List(_) => "an array".into(),
        Data::Map(_) => "a table".into(),
    }
}

fn choices(words: &[&str]) -> String {
    one_of(words.iter().map(|word| format!("\"{word}\"")))
}

fn example(section: &Section) -> String {
    let pairs = section.keys().filter_map(|key| Some(format!("{} = {}", key.name, key.required?)));
    let pairs = pairs.collect::<Vec<_>>().join(", ");
    format!("`{{ {} }}`", if pairs.is_empty() { "fields = [...]" } else { &pairs })
}

/// Whether `node` has the shape that `key` wants; reports it if not.
pub(super) fn check_shape(node: &Node, key: &Key, reporter: &mut Reporter) -> bool {
    let name = key.name;
    let (wanted, help) = match (key.shape, &node.data) {
        (Shape::Bool, Data::Bool(_))
        | (Shape::Number, Data::Int(_) | Data::Float(_))
        | (Shape::Text | Shape::Type | Shape::Texts, Data::Text(_))
        | (Shape::Values | Shape::Expressions | Shape::Named(_), Data::Map(_))
        | (Shape::Array(_), Data::List(_))
        | (Shape::Value | Shape::One(_), _) => return true,
        (Shape::Int(min, max), Data::Int(value)) => {
            if (min.into()..=max.into()).contains(value) {
                return true;
            }
            (format!("from {min} to {max}"), "use a number in that range".into())
        }
        (Shape::Word(words), Data::Text(text)) => {
            if words.contains(&text.as_str()) {
                return true;
            }
            // The nearest spelling would be the opposite.
            let help = if name == "delivery" && text.eq_ignore_ascii_case("reliable") {
                "\"ordered\" and \"unordered\" deliver every message".into()
            } else {
                reporter.suggest(text, words.iter().copied(), "use one of those")
            };
            (choices(words), help)
        }
        (Shape::Texts, Data::List(items)) => {
            let Some(item) = items.iter().find(|item| text(item).is_none()) else { return true };
            let message = format!("`{name}` must hold strings, not {}", describe(item));
            reporter.error(item.span, message, "put it in quotes");
            return false;
        }
        (Shape::Int(..) | Shape::Number, data) => {
            let is_whole = matches!(key.shape, Shape::Int(..));
            let help = match data {
                Data::Text(text) if text.trim().parse::<f64>().is_ok() => {
                    "remove the quotes".into()
                }
                Data::Float(_) => "write it without a fraction".into(),
                _ => format!("write it as in `{name} = 8`"),
            };
            (if is_whole { "a whole number" } else { "a number" }.into(), help)
        }
        (Shape::Bool, _) => {
            ("`true` or `false`".into(), format!("write `{name} = true`, without quotes"))
        }
        (Shape::Word(words), _) => (choices(words), "use one of those".into()),
        (Shape::Text | Shape::Type, _) => ("a string".into(), format!("write `{name} = \"...\"`")),
        (Shape::Texts, _) => ("an array of strings".into(), format!("write `{name} = [\"...\"]`")),
        (Shape::Values, _) => ("a table".into(), format!("write `{name} = {{ old_name = ... }}`")),
        (Shape::Expressions, _) => {
            ("a table".into(), format!("write `{name} = {{ field = \"expression\" }}`"))
        }
        (Shape::Named(_), _) => {
            ("a table of declarations".into(), format!("declare each one as `[{name}.Name]`"))
        }
        (Shape::Array(section), _) => {
            let example = example(section);
            (
                "an array".into(),
                format!("its order is the wire order, so list items like {example} in `[...]`"),
            )
        }
    };
    reporter.error(node.span, format!("`{name}` must be {wanted}, not {}", describe(node)), help);
    false
}
