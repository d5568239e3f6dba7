//! The values of `[const]`, and of the expressions that name them.

use std::collections::BTreeMap;

use sendtable_schema::expression::{Expr, Function, Number, Operator};
use sendtable_schema::tree::{Data, Node};
use sendtable_schema::{nearest, quoted};

use crate::front::expression::{self, Problem};

/// Each level holds a parsed expression on the stack.
const MAX_DEPTH: usize = 16;

pub(super) struct ConstantTable {
    declared: BTreeMap<String, Node>,
    values: BTreeMap<String, Result<Number, Problem>>,
    /// The constants being evaluated, outermost first.
    open: Vec<String>,
}

impl ConstantTable {
    pub fn new(root: &Node) -> Self {
        fn pairs(node: &Node) -> &[sendtable_schema::tree::Pair] {
            if let Data::Map(pairs) = &node.data { pairs } else { &[] }
        }
        let tables = pairs(root).iter().filter(|pair| pair.key == "const");
        let constants = tables.flat_map(|table| pairs(&table.value));
        let declared = constants.map(|pair| (pair.key.clone(), pair.value.clone())).collect();
        Self { declared, values: BTreeMap::new(), open: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.declared.is_empty()
    }

    /// The tree of an expression, with the value of each constant in place of its name.
    pub fn parse(&mut self, text: &str) -> Result<Data, Problem> {
        expression::parse(text, &mut |path| match path.get_ident().map(ToString::to_string) {
            Some(name) if self.declared.contains_key(&name) => {
                self.value(name).map(|it| Some(it.into()))
            }
            _ => Ok(None),
        })
    }

    /// The value of an expression of numbers and constants. For a float, `/` keeps the fraction.
    pub fn evaluate(&mut self, text: &str, is_float: bool) -> Result<Number, Problem> {
        let expression = Expr::from_tree(&self.parse(text)?.into());
        self.fold(&expression.ok_or_else(not_constant)?, is_float)
    }

    fn value(&mut self, name: String) -> Result<Number, Problem> {
        if let Some(known) = self.values.get(&name) {
            return known.clone();
        } else if self.open.contains(&name) {
            return Err(Problem::new(
                format!("{} depends on itself", quoted(&name)),
                "give it a number",
            ));
        } else if self.open.len() == MAX_DEPTH {
            let message = format!("constants depend on each other more than {MAX_DEPTH} deep");
            return Err(Problem::new(message, "give some of them a number"));
        }
        let declared = self.declared[&name].clone();
        let is_float = has_fractions(&declared);
        self.open.push(name.clone());
        let value = match &declared.get("value").unwrap_or(&declared).data {
            Data::Text(text) => self.evaluate(text, is_float),
            data => Number::of(data).ok_or_else(|| {
                Problem::new(format!("{} is not a number", quoted(&name)), "give it one")
            }),
        };
        self.open.pop();
        let value = value.map(|it| if is_float { Number::Float(it.to_float()) } else { it });
        self.values.insert(name, value.clone());
        value
    }

    fn fold(&self, expression: &Expr, is_float: bool) -> Result<Number, Problem> {
        match expression {
            Expr::Number(number) => Ok(*number),
            Expr::Name(name) => {
                let help = nearest(name, self.declared.keys().map(String::as_str)).map_or_else(
                    || "declare it under `[const]`".into(),
                    |it| format!("did you mean `{it}`?"),
                );
                Err(Problem::new(format!("there is no constant {}", quoted(name)), help))
            }
            Expr::Unary(Function::Negate, value) => {
                apply(Operator::Subtract, Number::Int(0), self.fold(value, is_float)?)
            }
            Expr::Binary(operator, sides) => {
                let is_float = is_float && !operator.is_bitwise();
                let mut left = self.fold(&sides[0], is_float)?;
                if is_float && *operator == Operator::Divide {
                    left = Number::Float(left.to_float());
                }
                apply(*operator, left, self.fold(&sides[1], is_float)?)
            }
            _ => Err(not_constant()),
        }
    }
}

/// Whether a table declares a type whose numbers need not be whole.
pub(super) fn has_fractions(table: &Node) -> bool {
    let Some(Node { data: Data::Text(word), .. }) = table.get("type") else { return false };
    matches!(word.as_str(), "f32" | "f64" | "vec2" | "vec3" | "angle" | "duration")
}

fn not_constant() -> Problem {
    Problem::new(
        "this is not a constant number",
        "use numbers, constants, arithmetic, `min` and `max`",
    )
}

fn apply(operator: Operator, left: Number, right: Number) -> Result<Number, Problem> {
    if operator.is_comparison() || matches!(operator, Operator::And | Operator::Or) {
        return Err(not_constant());
    } else if matches!(operator, Operator::Divide | Operator::Remainder) && right.to_float() == 0.0
    {
        return Err(Problem::new("this divides by zero", "use another divisor"));
    }
    let result = match (left, right) {
        (Number::Int(left), Number::Int(right)) => Number::Int(operator.on_ints(left, right)),
        _ if operator.is_bitwise() => {
            return Err(Problem::new(
                format!("`{}` takes integers", operator.symbol()),
                "remove the fraction",
            ));
        }
        _ => Number::Float(operator.on_floats(left.to_float(), right.to_float())),
    };
    match result {
        Number::Int(i128::MIN | i128::MAX) | Number::Float(f64::INFINITY | f64::NEG_INFINITY) => {
            Err(Problem::new("this number is too large", "use one that fits 64 bits"))
        }
        _ => Ok(result),
    }
}
