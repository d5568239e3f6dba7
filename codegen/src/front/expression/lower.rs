//! From Rust's syntax to an expression's tree.

use quote::ToTokens;
use sendtable_schema::expression::Operator;
use sendtable_schema::limits::EXPRESSION_DEPTH;
use sendtable_schema::tree::{Data, Node};
use syn::ext::IdentExt;
use syn::{Expr, Lit, Member, Pat, UnOp};

use super::Problem;

/// Gives the value of a path that names a constant, and `None` for any other.
pub(crate) type Constants<'a> = &'a mut dyn FnMut(&syn::Path) -> Result<Option<Data>, Problem>;

type Lowered = Result<Data, Problem>;

pub(super) fn tree(expr: &Expr, constants: Constants<'_>) -> Lowered {
    Lowerer { constants, depth: 0 }.expression(expr)
}

fn form(head: &str, parts: impl IntoIterator<Item = Data>) -> Data {
    Data::List([Data::Text(head.into())].into_iter().chain(parts).map(Node::from).collect())
}

/// A path's last segment. The names of types are outside the fingerprint, so they are not checked.
fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default()
}

fn member(member: &Member) -> Data {
    Data::Text(match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    })
}

/// A struct or a variant, from its members' names and values.
fn record(path: &syn::Path, members: Vec<(Data, Data)>) -> Data {
    let members = members.into_iter().flat_map(<[Data; 2]>::from);
    form("record", [Data::Text(last_name(path))].into_iter().chain(members))
}

fn by_position(values: Vec<Data>) -> Vec<(Data, Data)> {
    values.into_iter().enumerate().map(|(at, value)| (Data::Text(at.to_string()), value)).collect()
}

fn literal(literal: &Lit) -> Lowered {
    let float =
        |digits: &str| digits.parse().ok().filter(|it: &f64| it.is_finite()).map(Data::Float);
    let number = match literal {
        Lit::Bool(flag) => return Ok(Data::Bool(flag.value)),
        Lit::Str(text) => return Ok(form("text", [Data::Text(text.value())])),
        Lit::Int(int) if int.suffix().starts_with('f') => float(int.base10_digits()),
        Lit::Int(int) => int.base10_parse().ok().map(Data::Int),
        Lit::Float(number) => float(number.base10_digits()),
        _ => return Err(Problem::unsupported("characters or bytes")),
    };
    number
        .ok_or_else(|| Problem::new("a number in the expression is too large", "use a smaller one"))
}

fn call(name: &str, arguments: Vec<Data>) -> Lowered {
    match (name, arguments.len()) {
        ("min" | "max", 2) | ("abs" | "len", 1) => Ok(form(name, arguments)),
        ("min" | "max", _) => {
            Err(Problem::new(format!("`{name}` takes two numbers"), "give it two"))
        }
        ("abs" | "len", _) => Err(Problem::new(format!("`{name}` takes one value"), "give it one")),
        _ => Err(Problem::unsupported(&format!("a call of `{name}`"))),
    }
}

struct Lowerer<'a> {
    constants: Constants<'a>,
    depth: usize,
}

impl Lowerer<'_> {
    fn deeper(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        if self.depth == EXPRESSION_DEPTH {
            return Err(Problem::too_deep());
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    fn all<'e>(&mut self, items: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Data>, Problem> {
        items.into_iter().map(|item| self.expression(item)).collect()
    }

    fn expression(&mut self, expr: &Expr) -> Lowered {
        match expr {
            Expr::Paren(inner) => self.expression(&inner.expr),
            Expr::Group(inner) => self.expression(&inner.expr),
            Expr::Block(inner) => self.block(&inner.block),
            Expr::Unary(it) if matches!((it.op, &*it.expr), (UnOp::Neg(_), Expr::Lit(_))) => {
                self.negated(&it.expr)
            }
            _ => self.deeper(|lowerer| lowerer.operation(expr)),
        }
    }

    fn block(&mut self, block: &syn::Block) -> Lowered {
        match &block.stmts[..] {
            [syn::Stmt::Expr(expr, None)] => self.expression(expr),
            _ => Err(Problem::unsupported("a block that is not one value")),
        }
    }

    fn negated(&mut self, expr: &Expr) -> Lowered {
        Ok(match self.expression(expr)? {
            Data::Int(value) => Data::Int(value.saturating_neg()),
            Data::Float(value) => Data::Float(-value),
            other => form("-", [other]),
        })
    }

    fn operation(&mut self, expr: &Expr) -> Lowered {
        Ok(match expr {
            Expr::Lit(it) => literal(&it.lit)?,
            Expr::Path(it) => {
                (self.constants)(&it.path)?.unwrap_or_else(|| Data::Text(last_name(&it.path)))
            }
            Expr::Field(it) => form(".", [self.expression(&it.base)?, member(&it.member)]),
            Expr::Index(it) => form("[]", self.all([&*it.expr, &it.index])?),
            Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => self.negated(&it.expr)?,
            Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => {
                form("!", [self.expression(&it.expr)?])
            }
            Expr::Binary(it) => {
                let symbol = it.op.to_token_stream().to_string();
                Operator::named(&symbol)
                    .ok_or_else(|| Problem::unsupported(&format!("`{symbol}`")))?;
                form(&symbol, self.all([&*it.left, &it.right])?)
            }
            Expr::Cast(it) => form(
                "as",
                [self.expression(&it.expr)?, Data::Text(it.ty.to_token_stream().to_string())],
            ),
            Expr::MethodCall(it) => call(
                &it.method.to_string(),
                self.all([&*it.receiver].into_iter().chain(&it.args))?,
            )?,
            Expr::Call(it) => {
                let Expr::Path(function) = &*it.func else {
                    return Err(Problem::unsupported("this call"));
                };
                let (name, arguments) = (last_name(&function.path), self.all(&it.args)?);
                if name.starts_with(char::is_uppercase) {
                    record(&function.path, by_position(arguments))
                } else {
                    call(&name, arguments)?
                }
            }
            Expr::If(it) => {
                let no_else =
                    || Problem::new("an `if` needs an `else`", "give the value for that case");
                let (_, otherwise) = it.else_branch.as_ref().ok_or_else(no_else)?;
                form(
                    "if",
                    [
                        self.expression(&it.cond)?,
                        self.block(&it.then_branch)?,
                        self.expression(otherwise)?,
                    ],
                )
            }
            Expr::Match(it) => self.arms(it)?,
            Expr::Array(it) => form("array", self.all(&it.elems)?),
            Expr::Tuple(it) => record(&syn::parse_quote!(Tuple), by_position(self.all(&it.elems)?)),
            Expr::Struct(it) if it.dot2_token.is_none() => {
                let members = it
                    .fields
                    .iter()
                    .map(|field| Ok((member(&field.member), self.expression(&field.expr)?)));
                record(&it.path, members.collect::<Result<_, _>>()?)
            }
            Expr::Struct(_) | Expr::Range(_) => {
                return Err(Problem::unsupported("`..` outside a pattern"));
            }
            _ => return Err(Problem::unsupported("this form")),
        })
    }

    fn arms(&mut self, expr: &syn::ExprMatch) -> Lowered {
        let mut parts = vec![self.expression(&expr.expr)?];
        for arm in &expr.arms {
            parts.extend(match &arm.pat {
                Pat::Guard(it) => [self.pattern(&it.pat)?, self.expression(&it.guard)?],
                pattern => [self.pattern(pattern)?, Data::Null],
            });
            parts.push(self.expression(&arm.body)?);
        }
        Ok(form("match", parts))
    }

    fn patterns<'p>(
        &mut self,
        items: impl IntoIterator<Item = &'p Pat>,
    ) -> Result<Vec<Data>, Problem> {
        items.into_iter().map(|item| self.pattern(item)).collect()
    }

    fn pattern(&mut self, pattern: &Pat) -> Lowered {
        match pattern {
            Pat::Paren(inner) => self.pattern(&inner.pat),
            _ => self.deeper(|lowerer| lowerer.bare_pattern(pattern)),
        }
    }

    fn bare_pattern(&mut self, pattern: &Pat) -> Lowered {
        Ok(match pattern {
            Pat::Wild(_) => Data::Text("_".into()),
            Pat::Lit(it) => literal(&it.lit)?,
            Pat::Ident(it) => {
                let path = it.ident.clone().into();
                match ((self.constants)(&path)?, last_name(&path)) {
                    (Some(value), _) => value,
                    (None, name) if name.starts_with(char::is_uppercase) => {
                        record(&path, Vec::new())
                    }
                    (None, name) => Data::Text(name),
                }
            }
            Pat::Path(it) => {
                (self.constants)(&it.path)?.unwrap_or_else(|| record(&it.path, Vec::new()))
            }
            Pat::Range(it) => {
                let mut bound = |bound: &Option<Box<Expr>>| match bound
                    .as_deref()
                    .map(|it| self.expression(it))
                {
                    Some(Ok(Data::Text(_) | Data::List(_) | Data::Bool(_))) => {
                        Err(Problem::unsupported("a range of anything but numbers and constants"))
                    }
                    other => other.unwrap_or(Ok(Data::Null)),
                };
                form(&it.limits.to_token_stream().to_string(), [bound(&it.start)?, bound(&it.end)?])
            }
            Pat::Or(it) => form("|", self.patterns(&it.cases)?),
            Pat::TupleStruct(it) => {
                let has_rest = matches!(it.elems.last(), Some(Pat::Rest(_)));
                let given = it.elems.iter().take(it.elems.len() - usize::from(has_rest));
                record(&it.path, by_position(self.patterns(given)?))
            }
            Pat::Struct(it) => {
                let members = it
                    .fields
                    .iter()
                    .map(|field| Ok((member(&field.member), self.pattern(&field.pat)?)));
                record(&it.path, members.collect::<Result<_, _>>()?)
            }
            _ => return Err(Problem::unsupported("this pattern")),
        })
    }
}
