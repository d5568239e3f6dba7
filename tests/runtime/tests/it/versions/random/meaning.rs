//! What a value should become in another version, worked out on values rather than bits.
//!
//! Every generated name starts with its identity, as in `f12_3`, so this needs no `renamed_from`.

use sendtable_schema::{Enum, Field, Kind, Map, Outside, Record, Type, Value};

use super::expressions::evaluate;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Down,
    Up,
}

#[derive(Debug)]
pub enum Miss {
    Default,
    Refused,
}

type Result<T = Value> = std::result::Result<T, Miss>;

pub fn same(a: &str, b: &str) -> bool {
    a.split(['_', 'x']).next() == b.split(['_', 'x']).next()
}

/// Equal, but for rotations and directions, which need not survive a second rounding exactly.
pub fn close(a: &[Value], b: &[Value]) -> bool {
    let is_unit = |parts: &[Value]| (dot(parts, parts) - 1.0).abs() < 1e-4;
    a.len() == b.len()
        && a.iter().zip(b).all(|pair| match pair {
            (Value::List(a), Value::List(b))
                if is_unit(a) && is_unit(b) && dot(a, b).abs() > 0.999 =>
            {
                true
            }
            (Value::List(a), Value::List(b)) | (Value::Record(a), Value::Record(b)) => close(a, b),
            (Value::Variant(i, a), Value::Variant(j, b)) => i == j && close(a, b),
            (Value::Optional(Some(a)), Value::Optional(Some(b))) => {
                close(&[(**a).clone()], &[(**b).clone()])
            }
            (Value::Map(a), Value::Map(b)) => {
                let flat = |entries: &[(Value, Value)]| {
                    Vec::from_iter(entries.iter().cloned().flat_map(<[Value; 2]>::from))
                };
                close(&flat(a), &flat(b))
            }
            (a, b) => a == b,
        })
}

fn dot(a: &[Value], b: &[Value]) -> f64 {
    a.iter()
        .zip(b)
        .map(|pair| if let (Value::Float(a), Value::Float(b)) = pair { a * b } else { f64::NAN })
        .sum()
}

fn allow(fits: bool, outside: Option<Outside>) -> Result<()> {
    match outside {
        _ if fits => Ok(()),
        Some(Outside::Clamp) => Ok(()),
        Some(Outside::Default) => Err(Miss::Default),
        Some(Outside::Refuse) => Err(Miss::Refused),
        None => panic!(
            "the diff said compatible, but a value does not fit and the field has no `outside`"
        ),
    }
}

fn is_list(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Optional(item) => is_list(item),
        kind => matches!(kind, Kind::List { .. }),
    }
}

/// A field's hints, with its default at the layer being translated.
#[derive(Clone, Copy)]
struct Hints<'a> {
    outside: Option<Outside>,
    new_default: Option<&'a Value>,
    old_default: Option<&'a Value>,
}

impl<'a> Hints<'a> {
    fn map(self, part: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        Self {
            new_default: self.new_default.and_then(&part),
            old_default: self.old_default.and_then(&part),
            ..self
        }
    }
}

impl Meaning {
    fn new_and_old<T>(self, source: T, target: T) -> (T, T) {
        if self == Self::Down { (source, target) } else { (target, source) }
    }

    pub fn record(self, values: &[Value], source: &Record, target: &Record) -> Result<Vec<Value>> {
        let own = &self.new_and_old(source, target).0.conversions;
        let conversions = self.new_and_old(&own.downgrade, &own.upgrade).0;
        let converted = |field: &Field| {
            let expression = &conversions.iter().find(|it| it.field == field.name)?.expression;
            let Kind::Int(int) = field.ty.kind else { panic!("only integers are converted") };
            let value = evaluate(expression, &source.fields, values);
            Some(Ok(Value::Int(value.clamp(int.range().0, int.range().1))))
        };
        let make =
            |field: &Field| match source.fields.iter().position(|it| same(&it.name, &field.name)) {
                Some(index) => self.field(&values[index], &source.fields[index], field),
                None => Ok(match source.removed.iter().find(|pair| pair.key == field.name) {
                    Some(pair) => Value::from_tree(&pair.value, &field.ty).unwrap(),
                    None => field.stand_in(),
                }),
            };
        target.fields.iter().map(|field| converted(field).unwrap_or_else(|| make(field))).collect()
    }

    fn field(self, value: &Value, source: &Field, target: &Field) -> Result {
        let (new, old) = self.new_and_old(source, target);
        let hints = Hints {
            outside: new.ty.outside,
            new_default: new.default.as_ref(),
            old_default: old.default.as_ref(),
        };
        match self.value(value, &source.ty, &target.ty, hints) {
            Err(Miss::Default) => Ok(self.default(&source.ty, &target.ty, hints)),
            result => result,
        }
    }

    fn default(self, source: &Type, target: &Type, hints: Hints) -> Value {
        let convert = |value: Option<&Value>| {
            self.value(&as_received(value?, source), source, target, hints).ok()
        };
        let default = match self {
            Self::Down => convert(hints.new_default).or(hints.old_default.cloned()),
            Self::Up => hints.new_default.cloned().or_else(|| convert(hints.old_default)),
        };
        let empty = matches!(target.kind, Kind::Map(_)).then(|| Value::Map(Vec::new()));
        default
            .or(empty)
            .expect("the diff said compatible, but a default is needed and there is none")
    }

    fn value(self, value: &Value, source: &Type, target: &Type, hints: Hints) -> Result {
        let present = hints
            .map(|it| if let Value::Optional(inner) = it { inner.as_deref() } else { Some(it) });
        let item_at =
            |index| {
                hints.map(move |it| {
                    if let Value::List(all) = it { all.get(index).or(all.last()) } else { None }
                })
            };
        let shorten = |len: usize, max: &u32| {
            allow(len <= *max as usize, hints.outside).map(|()| len.min(*max as usize))
        };
        let int = |value: i128, (min, max)| {
            allow((min..=max).contains(&value), hints.outside)
                .map(|()| Value::Int(value.clamp(min, max)))
        };
        // The defaults of a list that the other version has as one value.
        let first = |is_source_list: bool| {
            let (new, old) = if is_source_list {
                self.new_and_old(item_at(0), present)
            } else {
                self.new_and_old(present, item_at(0))
            };
            Hints { new_default: new.new_default, old_default: old.old_default, ..hints }
        };
        Ok(match (value, &source.kind, &target.kind) {
            (Value::Optional(Some(value)), Kind::Optional(source), Kind::Optional(target)) => {
                Value::Optional(Some(Box::new(self.value(value, source, target, present)?)))
            }
            (Value::List(items), Kind::List { item, .. }, _) if !is_list(target) => {
                allow(items.len() <= 1, hints.outside)?;
                match (items.first(), &target.kind) {
                    (None, Kind::Optional(_)) => Value::Optional(None),
                    (None, _) => self.default(item, target, first(true)),
                    (Some(value), Kind::Optional(target)) => Value::Optional(Some(Box::new(
                        self.value(value, item, target, first(true))?,
                    ))),
                    (Some(value), _) => self.value(value, item, target, first(true))?,
                }
            }
            (_, _, Kind::List { item, .. }) if !is_list(source) => {
                Value::List(match (value, &source.kind) {
                    (Value::Optional(None), _) => Vec::new(),
                    (Value::Optional(Some(value)), Kind::Optional(source)) => {
                        vec![self.value(value, source, item, first(false))?]
                    }
                    _ => vec![self.value(value, source, item, first(false))?],
                })
            }
            (Value::Optional(None), _, Kind::Optional(_)) => Value::Optional(None),
            (Value::Optional(None), Kind::Optional(item), _) => self.default(item, target, present),
            (Value::Optional(Some(value)), Kind::Optional(item), _) => {
                self.value(value, item, target, present)?
            }
            (_, _, Kind::Optional(item)) => {
                Value::Optional(Some(Box::new(self.value(value, source, item, present)?)))
            }
            (Value::Int(steps), Kind::Duration(source), Kind::Duration(target)) => {
                let nanos = (steps * i128::from(source.step_nanos)) as f64;
                let steps = (nanos / target.step_nanos as f64).round() as i128;
                int(steps, (0, target.max_steps.unwrap().into()))?
            }
            (&Value::Int128(bits), &Kind::Int128 { signed }, Kind::Int(kind)) => int(
                if signed { bits as i128 } else { bits.min(u64::MAX.into()) as i128 },
                kind.range(),
            )?,
            (&Value::Int(value), _, &Kind::Int128 { signed }) => {
                allow(signed || value >= 0, hints.outside)?;
                Value::Int128(if signed { value } else { value.max(0) } as u128)
            }
            (Value::Float(value), _, Kind::Int(kind)) => int(value.round() as i128, kind.range())?,
            (&Value::Int(value), _, Kind::Float(_)) => {
                self.value(&Value::Float(value as f64), target, target, hints)?
            }
            (Value::Map(entries), Kind::Map(source), Kind::Map(target)) => {
                self.entries(entries, source, target, hints.map(|_| None))?
            }
            (Value::Int(value), _, Kind::Int(kind)) => int(*value, kind.range())?,
            (Value::Int(value), _, Kind::Varint) => int(*value, (0, u64::MAX.into()))?,
            (Value::Int(value), _, Kind::Svarint) => {
                int(*value, (i64::MIN.into(), i64::MAX.into()))?
            }
            (Value::Float(value), _, Kind::Float(kind) | Kind::Vector { component: kind, .. }) => {
                let (min, max) = kind.range();
                allow((min..=max).contains(value), hints.outside)?;
                Value::Float(value.clamp(min, max))
            }
            (Value::List(parts), _, Kind::Vector { len, component }) => {
                let z = match self.new_and_old(hints.old_default, hints.new_default).0 {
                    Some(Value::List(default)) => default.get(2).cloned(),
                    _ => None,
                };
                let z = z
                    .unwrap_or(Value::Float(0_f64.clamp(component.range().0, component.range().1)));
                let parts = parts.iter().map(|part| self.value(part, source, target, hints));
                Value::List(parts.chain([Ok(z)]).take((*len).into()).collect::<Result<_>>()?)
            }
            (Value::Text(text), _, Kind::String { max } | Kind::CString { max }) => {
                Value::Text(text[..text.floor_char_boundary(shorten(text.len(), max)?)].into())
            }
            (Value::Bytes(bytes), _, Kind::Bytes { max }) => {
                Value::Bytes(bytes[..shorten(bytes.len(), max)?].into())
            }
            (Value::Bits { len, bytes }, _, Kind::Bits { max, .. }) => {
                Value::Bits { len: shorten(*len as usize, max)? as u32, bytes: bytes.clone() }
            }
            (Value::Record(values), Kind::Struct(source), Kind::Struct(target)) => {
                Value::Record(self.record(values, source, target)?)
            }
            (Value::Variant(index, values), Kind::Enum(source), Kind::Enum(target)) => {
                self.variant(*index, values, source, target, hints.outside)?
            }
            (
                Value::List(items),
                Kind::List { item: source, .. },
                Kind::List { item: target, max },
            ) => {
                let kept = items[..shorten(items.len(), max)?].iter();
                Value::List(
                    kept.map(|item| self.value(item, source, target, item_at(usize::MAX)))
                        .collect::<Result<_>>()?,
                )
            }
            (
                Value::List(items),
                Kind::Array { item: source, .. },
                Kind::Array { item: target, len },
            ) => {
                let item = |index| match items.get(index) {
                    Some(item) => self.value(item, source, target, item_at(usize::MAX)),
                    None => Ok(self.default(source, target, item_at(index))),
                };
                Value::List((0..*len as usize).map(item).collect::<Result<_>>()?)
            }
            (Value::Handle { index, .. }, _, Kind::Ref { slot_bits, .. })
                if index >> slot_bits != 0 =>
            {
                Value::Handle { index: 0, stamp: 0 }
            }
            _ => value.clone(),
        })
    }

    fn entries(
        self,
        entries: &[(Value, Value)],
        source: &Map,
        target: &Map,
        hints: Hints,
    ) -> Result {
        let fits = |entry: &&(Value, Value)| {
            sendtable_schema::dynamic::check(&entry.0, &target.key).is_ok()
        };
        let kept: Vec<_> = entries.iter().filter(fits).take(target.max as usize).collect();
        allow(kept.len() == entries.len(), hints.outside)?;
        let entry = |(key, value): &(Value, Value)| {
            Ok((key.clone(), self.value(value, &source.value, &target.value, hints)?))
        };
        kept.into_iter().map(entry).collect::<Result<_>>().map(Value::Map)
    }

    fn variant(
        self,
        index: u32,
        values: &[Value],
        source: &Enum,
        target: &Enum,
        outside: Option<Outside>,
    ) -> Result {
        let sent = &source.variants[index as usize];
        let mut name = &sent.record.name;
        loop {
            if let Some(index) = target.variants.iter().position(|it| same(&it.record.name, name)) {
                let target = &target.variants[index].record;
                let values = if name == &sent.record.name {
                    self.record(values, &sent.record, target)?
                } else {
                    let today = source
                        .variants
                        .iter()
                        .find(|it| self == Self::Down && it.record.name == *name);
                    let default = |field: &Field| {
                        let today =
                            today?.record.fields.iter().find(|it| same(&it.name, &field.name))?;
                        Value::from_tree(&today.default.as_ref()?.to_tree(&today.ty), &field.ty)
                            .ok()
                    };
                    target
                        .fields
                        .iter()
                        .map(|field| default(field).unwrap_or_else(|| field.stand_in()))
                        .collect()
                };
                return Ok(Value::Variant(index as u32, values));
            }
            let next = match self {
                Self::Down => source
                    .variants
                    .iter()
                    .find(|it| it.record.name == *name)
                    .unwrap()
                    .fallback
                    .as_ref(),
                Self::Up => target.removed.iter().find(|(old, _)| old == name).map(|(_, new)| new),
            };
            match next {
                Some(next) => name = next,
                None => allow(false, outside.filter(|&it| it != Outside::Clamp))?,
            }
        }
    }
}

fn as_received(value: &Value, ty: &Type) -> Value {
    use sendtable_schema::{bits, dynamic};
    let mut bytes = Vec::new();
    let mut writer = bits::BitWriter::new(&mut bytes);
    dynamic::write_value(&mut writer, value, ty).unwrap();
    writer.finish();
    dynamic::read_value(&mut bits::BitReader::new(&bytes), ty).unwrap()
}
