//! Replaces the strings that hold expressions: a conversion by its tree, and a bound by its value.

use sendtable_schema::keys::{self, Key, Section, Shape};
use sendtable_schema::tree::{Data, Node};
use sendtable_schema::{Diagnostic, Schema, validate};

use super::constants::{ConstantTable, has_fractions};
use crate::front::expression::{Problem, check_lockable};

/// Nobody reads more, and the validator stops at as many.
const MAX_MISTAKES: usize = 200;

/// Validates a schema as TOML has it.
pub(crate) fn resolve(mut root: Node) -> Result<Schema, Vec<Diagnostic>> {
    let mut lowering = Lowering { constants: ConstantTable::new(&root), mistakes: Vec::new() };
    lowering.table(&mut root, &keys::FILE);
    let mut mistakes = lowering.mistakes;
    match validate(&root) {
        Ok(schema) if mistakes.is_empty() => return Ok(schema),
        Ok(_) => {}
        Err(mut more) => {
            more.retain(|it| mistakes.iter().all(|known| known.span != it.span));
            mistakes.extend(more);
        }
    }
    Err(mistakes)
}

struct Lowering {
    constants: ConstantTable,
    mistakes: Vec<Diagnostic>,
}

/// Whether a table declares one number, so that a string cannot be its `default`.
fn is_one_number(table: &Node) -> bool {
    let is_number = |word: &str| {
        let is_sized = word
            .strip_prefix(['u', 'i', 'f'])
            .is_some_and(|it| matches!(it.parse(), Ok(1_u8..=64)));
        is_sized || matches!(word, "varint" | "svarint" | "angle" | "duration")
    };
    let is_many = ["array", "list", "map", "set"].iter().any(|key| table.get(key).is_some());
    !is_many
        && matches!(table.get("type"), Some(Node { data: Data::Text(word), .. }) if is_number(word))
}

impl Lowering {
    fn table(&mut self, node: &mut Node, section: &Section) {
        let (has_number, is_float) = (is_one_number(node), has_fractions(node));
        let Data::Map(pairs) = &mut node.data else {
            let short = section.shorthand().and_then(|key| section.key(key));
            return short.into_iter().for_each(|key| self.value(node, key));
        };
        for pair in pairs {
            match section.key(&pair.key) {
                Some(key)
                    if key.name == "default" && has_number
                        || matches!(key.shape, Shape::Number) =>
                {
                    self.number(&mut pair.value, is_float);
                }
                Some(key) => self.value(&mut pair.value, key),
                None => {}
            }
        }
    }

    fn value(&mut self, node: &mut Node, key: &Key) {
        match (key.shape, &mut node.data) {
            (Shape::Int(..) | Shape::Number, _) => self.number(node, false),
            (Shape::One(section), _) => self.table(node, section),
            (Shape::Named(section), Data::Map(pairs)) => {
                pairs.iter_mut().for_each(|pair| self.table(&mut pair.value, section));
            }
            (Shape::Array(section), Data::List(items)) => {
                items.iter_mut().for_each(|item| self.table(item, section));
            }
            (Shape::Expressions, Data::Map(pairs)) => {
                pairs.iter_mut().for_each(|pair| self.conversion(&mut pair.value));
            }
            _ => {}
        }
    }

    /// The validator has the better advice for a number in quotes, and for a schema that has no
    /// constants.
    fn number(&mut self, node: &mut Node, is_float: bool) {
        let Data::Text(text) = &node.data else { return };
        if text.trim().parse::<f64>().is_ok() {
            return;
        }
        match self.constants.evaluate(text, is_float) {
            Ok(number) => node.data = number.into(),
            Err(_) if self.constants.is_empty() => {}
            Err(problem) => self.report(node, problem),
        }
    }

    fn conversion(&mut self, node: &mut Node) {
        let tree = match &node.data {
            Data::Text(text) => self.constants.parse(text),
            Data::Bool(_) | Data::Int(_) | Data::Float(_) => return,
            _ => Err(Problem::new("an expression is a string", "put it in quotes")),
        };
        match tree.map(Node::from).and_then(|tree| check_lockable(&tree).map(|()| tree)) {
            Ok(tree) => node.data = tree.data,
            Err(problem) => {
                node.data = Data::Null;
                self.report(node, problem);
            }
        }
    }

    fn report(&mut self, node: &Node, Problem { message, help }: Problem) {
        if self.mistakes.len() < MAX_MISTAKES {
            self.mistakes.push(Diagnostic::new(node.span, message, help));
        }
    }
}
