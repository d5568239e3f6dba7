//! Reads a value from its JSON form, which `default` also uses.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::dynamic::{self, Path};
use crate::tree::{Data, Node, Pair, Span};
use crate::{Duration, Enum, Field, Kind, Map, Type, Value};

/// Why a written value is not one of its type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", path.prefix())]
pub struct ValueError {
    /// Where the offending part was written.
    pub span: Span,
    /// The path to it from the outermost value.
    pub path: Path,
    /// What is wrong with it.
    pub problem: String,
}

type Result<T> = core::result::Result<T, ValueError>;

fn error(span: Span, problem: impl Into<String>) -> ValueError {
    ValueError { span, path: Path::default(), problem: problem.into() }
}

fn expected(node: &Node, what: &str) -> ValueError {
    let found = match &node.data {
        Data::Null => "null".into(),
        Data::Bool(value) => value.to_string(),
        Data::Int(value) => value.to_string(),
        Data::Float(value) => format!("{value:?}"),
        Data::Text(text) => format!("the string {text:?}"),
        Data::List(items) => format!("an array of {}", items.len()),
        Data::Map(_) => "a table".into(),
    };
    error(node.span, format!("expected {what}, found {found}"))
}

/// The bytes of hexadecimal text in either case, or `None` if it is not two digits a byte.
pub fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    text.as_bytes()
        .chunks(2)
        .map(|pair| Some((digit(&pair[0])? << 4 | digit(pair.get(1)?)?) as u8))
        .collect()
}

impl Value {
    /// Reads a value of type `ty` and checks that it can be encoded.
    pub fn from_tree(node: &Node, ty: &Type) -> Result<Self> {
        let value = read(node, ty)?;
        match dynamic::check(&value, ty) {
            Ok(()) => Ok(value),
            Err(fault) => Err(ValueError {
                span: node.span,
                path: fault.path,
                problem: fault.problem.to_string(),
            }),
        }
    }

    /// Reads a record's values from an object, where an optional may be left out. Ranges and
    /// lengths are checked when the values are encoded.
    pub fn fields_from_tree(node: &Node, fields: &[Field]) -> Result<Vec<Self>> {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        let read_field = |(field, value): (&Field, Option<&Node>)| match (value, &field.ty.kind) {
            (Some(value), _) => read(value, &field.ty).map_err(|mut error| {
                error.path.within_field(&field.name);
                error
            }),
            (None, Kind::Optional(_)) => Ok(Self::Optional(None)),
            (None, _) => Err(error(node.span, format!("the field `{}` is missing", field.name))),
        };
        fields.iter().zip(by_name(node, &names)?).map(read_field).collect()
    }
}

/// The value under each of `names` in a table that has no other keys.
fn by_name<'a>(node: &'a Node, names: &[&str]) -> Result<Vec<Option<&'a Node>>> {
    let Data::Map(pairs) = &node.data else {
        return Err(expected(node, "a table"));
    };
    let mut values = alloc::vec![None; names.len()];
    for (place, Pair { key, key_span, value }) in pairs.iter().enumerate() {
        let in_order = (names.get(place) == Some(&key.as_str())).then_some(place);
        let Some(position) = in_order.or_else(|| names.iter().position(|name| name == key)) else {
            return Err(error(*key_span, format!("there is no field {key:?}; {}", one_of(names))));
        };
        if values[position].replace(value).is_some() {
            return Err(error(*key_span, format!("the field `{key}` is given twice")));
        }
    }
    Ok(values)
}

fn one_of(names: &[&str]) -> String {
    if names.is_empty() {
        "expected none".into()
    } else {
        format!("expected one of `{}`", names.join("`, `"))
    }
}

fn both<'a>(node: &'a Node, names: [&str; 2]) -> Result<[&'a Node; 2]> {
    match by_name(node, &names)?[..] {
        [Some(first), Some(second)] => Ok([first, second]),
        _ => Err(error(node.span, format!("expected both `{}` and `{}`", names[0], names[1]))),
    }
}

fn unsigned<T: TryFrom<i128>>(node: &Node) -> Result<T> {
    match node.data {
        Data::Int(value) => {
            T::try_from(value).map_err(|_| error(node.span, format!("{value} is out of range")))
        }
        _ => Err(expected(node, "a whole number")),
    }
}

fn float(node: &Node, double: bool) -> Result<Value> {
    let value = match &node.data {
        Data::Int(value) => *value as f64,
        Data::Float(value) => *value,
        Data::Text(text) if text == "NaN" => f64::NAN,
        Data::Text(text) if text == "inf" => f64::INFINITY,
        Data::Text(text) if text == "-inf" => f64::NEG_INFINITY,
        _ => return Err(expected(node, "a number")),
    };
    if !double && value.is_finite() && (value as f32).is_infinite() {
        return Err(error(node.span, format!("{value:?} is too large for an f32")));
    }
    Ok(Value::Float(if double { value } else { (value as f32).into() }))
}

fn components(node: &Node, len: u8) -> Result<Value> {
    match &node.data {
        Data::List(items) if items.len() == usize::from(len) => {
            items.iter().map(|item| float(item, false)).collect::<Result<_>>().map(Value::List)
        }
        _ => Err(expected(node, &format!("an array of {len} numbers"))),
    }
}

fn bytes(node: &Node) -> Result<Vec<u8>> {
    let parsed = if let Data::Text(text) = &node.data { parse_hex(text) } else { None };
    parsed.ok_or_else(|| expected(node, "a string of two hex digits a byte"))
}

fn bits(node: &Node) -> Result<Value> {
    let [len, text] = both(node, ["bits", "hex"])?;
    let (len, bytes): (u32, _) = (unsigned(len)?, bytes(text)?);
    if bytes.len() != len.div_ceil(8) as usize {
        return Err(error(
            text.span,
            format!("{len} bits take {} bytes, not {}", len.div_ceil(8), bytes.len()),
        ));
    }
    if len % 8 != 0 && bytes.last().is_some_and(|last| last >> (len % 8) != 0) {
        return Err(error(text.span, format!("a bit is set beyond the first {len}")));
    }
    Ok(Value::Bits { len, bytes })
}

fn variant(node: &Node, choice: &Enum) -> Result<Value> {
    let no_fields = Node { span: node.span, data: Data::Map(Vec::new()) };
    let (name, fields) = match &node.data {
        Data::Text(name) => (name, &no_fields),
        Data::Map(pairs) if pairs.len() == 1 => (&pairs[0].key, &pairs[0].value),
        _ => return Err(expected(node, "a variant's name, or a table with that one key")),
    };
    let Some((index, found)) = (0..).zip(&choice.variants).find(|(_, it)| it.record.name == *name)
    else {
        let names: Vec<_> = choice.variants.iter().map(|it| it.record.name.as_str()).collect();
        return Err(error(node.span, format!("there is no variant {name:?}; {}", one_of(&names))));
    };
    let values = Value::fields_from_tree(fields, &found.record.fields).map_err(|mut error| {
        error.path.within_field(name);
        error
    })?;
    Ok(Value::Variant(index, values))
}

fn int128(node: &Node, signed: bool) -> Result<Value> {
    let digits = match &node.data {
        Data::Int(value) => value.to_string(),
        Data::Text(text) => text.clone(),
        _ => String::new(),
    };
    let bits = if signed { digits.parse().map(i128::cast_unsigned) } else { digits.parse() };
    let name = if signed { "an i128" } else { "a u128" };
    bits.map(Value::Int128).map_err(|_| expected(node, &format!("{name} as a string of digits")))
}

fn duration(node: &Node, duration: Duration) -> Result<Value> {
    let most = duration.max_steps.unwrap_or(u64::MAX).into();
    let steps = match float(node, true) {
        Ok(Value::Float(seconds)) if seconds >= 0.0 => duration.steps_in(seconds),
        _ => return Err(expected(node, "a number of seconds, from 0")),
    };
    // The greatest counts round up to 2^64 as floats.
    if steps > most + (most >> 52) {
        return Err(expected(node, &format!("at most {} seconds", duration.seconds(most))));
    }
    Ok(Value::Int(steps.min(most)))
}

fn flags(names: &[Node], flags: &[Field]) -> Result<Value> {
    let mut values = alloc::vec![Value::Bool(false); flags.len()];
    for node in names {
        let Data::Text(name) = &node.data else { return Err(expected(node, "a flag's name")) };
        let position = flags.iter().position(|flag| flag.name == *name).ok_or_else(|| {
            let known: Vec<_> = flags.iter().map(|flag| flag.name.as_str()).collect();
            error(node.span, format!("there is no flag {name:?}; {}", one_of(&known)))
        })?;
        values[position] = Value::Bool(true);
    }
    Ok(Value::Record(values))
}

fn entry(node: &Node, map: &Map) -> Result<(Value, Value)> {
    match &node.data {
        _ if map.is_set => Ok((read(node, &map.key)?, Value::Record(Vec::new()))),
        Data::List(pair) if pair.len() == 2 => {
            Ok((read(&pair[0], &map.key)?, read(&pair[1], &map.value)?))
        }
        _ => Err(expected(node, "an array of a key and its value")),
    }
}

fn each<T>(items: &[Node], read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    let read_item = |(index, node)| {
        read(node).map_err(|mut error| {
            error.path.within_item(index);
            error
        })
    };
    items.iter().enumerate().map(read_item).collect()
}

fn handle(node: &Node, names: [&str; 2]) -> Result<Value> {
    let [index, stamp] = both(node, names)?;
    Ok(Value::Handle { index: unsigned(index)?, stamp: unsigned(stamp)? })
}

fn read(node: &Node, ty: &Type) -> Result<Value> {
    match (&ty.kind, &node.data) {
        (Kind::Bool, Data::Bool(value)) => Ok(Value::Bool(*value)),
        (Kind::Bool, _) => Err(expected(node, "true or false")),
        (Kind::Int(_) | Kind::Varint | Kind::Svarint | Kind::Tick, _) => {
            unsigned(node).map(Value::Int)
        }
        (Kind::Float(kind), _) => float(node, kind.double),
        (Kind::Angle { .. }, _) => float(node, false),
        (Kind::Vector { len, .. }, _) => components(node, *len),
        (Kind::Quat { .. }, _) => components(node, 4),
        (Kind::Normal { .. }, _) => components(node, 3),
        (Kind::String { .. } | Kind::CString { .. }, Data::Text(text)) => {
            Ok(Value::Text(text.clone()))
        }
        (Kind::String { .. } | Kind::CString { .. }, _) => Err(expected(node, "a string")),
        (Kind::Bytes { .. }, _) => bytes(node).map(Value::Bytes),
        (Kind::Bits { .. }, _) => bits(node),
        (Kind::Int128 { signed }, _) => int128(node, *signed),
        (Kind::Duration(kind), _) => duration(node, *kind),
        (Kind::Struct(record), Data::List(names)) if record.is_flags => {
            flags(names, &record.fields)
        }
        (Kind::Struct(record), data) if record.is_flags && !matches!(data, Data::Map(_)) => {
            Err(expected(node, "an array of the flags that are set"))
        }
        (Kind::Struct(record), _) => {
            Value::fields_from_tree(node, &record.fields).map(Value::Record)
        }
        (Kind::Enum(choice), _) => variant(node, choice),
        (Kind::Array { item, .. } | Kind::List { item, .. }, Data::List(items)) => {
            each(items, |node| read(node, item)).map(Value::List)
        }
        (Kind::Map(map), Data::List(items)) => each(items, |node| entry(node, map)).map(Value::Map),
        (Kind::Array { .. } | Kind::List { .. } | Kind::Map(_), _) => {
            Err(expected(node, "an array"))
        }
        (Kind::Optional(_), Data::Null) => Ok(Value::Optional(None)),
        (Kind::Optional(item), data) => {
            let inner = match (&item.kind, data) {
                (Kind::Optional(_), Data::List(items)) if items.len() == 1 => &items[0],
                (Kind::Optional(_), _) => {
                    return Err(expected(node, "null, or an array of one optional"));
                }
                _ => node,
            };
            Ok(Value::Optional(Some(Box::new(read(inner, item)?))))
        }
        (Kind::Ref { .. }, _) => handle(node, ["slot", "generation"]),
        (Kind::Entry { .. }, _) => handle(node, ["index", "stamp"]),
    }
}
