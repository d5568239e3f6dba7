//! A random schema that can be changed, and written as TOML.

use std::fmt::Write;

use fastrand::Rng;
use sendtable_schema::Schema;

/// A name is its identity and a revision, so that a rename keeps the identity readable.
#[derive(Clone, Default)]
pub struct Name {
    pub id: u32,
    pub revision: u32,
    /// Whether `renamed_from` names revision 0.
    pub has_hint: bool,
}

impl Name {
    pub fn new(rng: &mut Rng) -> Self {
        Self { id: rng.u32(..), ..Self::default() }
    }

    pub fn text(&self, first: char) -> String {
        format!("{first}{}x{}", self.id, self.revision)
    }

    fn hint(&self, first: char, before: &str) -> String {
        if self.has_hint {
            format!("{before}renamed_from = \"{first}{}x0\"", self.id)
        } else {
            String::new()
        }
    }
}

#[derive(Clone)]
pub enum Base {
    /// A type with nothing to change.
    Plain(&'static str),
    Int(i32, i32),
    /// `f32`, `vec2` or `vec3`, with its bounds and steps per unit unless it is raw.
    Float(&'static str, Option<(i32, i32, u32)>),
    /// `angle`, `quat` or `normal`.
    ByBits(&'static str, u8),
    Blob(&'static str, u32),
    /// The most seconds, and the steps in one.
    Duration(u32, u32),
    Flags(Name, Vec<Name>),
    /// The greatest item, and the most items.
    Set(u32, u32),
    Struct(Record),
    Enum(Name, Vec<Variant>, Vec<(String, u32)>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    One,
    Array(u32),
    List(u32),
    /// The greatest key, and the most entries.
    Map(u32, u32),
}

#[derive(Clone)]
pub struct Field {
    pub name: Name,
    pub base: Base,
    pub count: Count,
    pub optional: bool,
    /// The seed of its default, so that the default follows changes to the type.
    pub default: Option<u64>,
    pub outside: Option<&'static str>,
    pub clamp: bool,
}

#[derive(Clone, Default)]
pub struct Record {
    pub name: Name,
    pub fields: Vec<Field>,
    /// `name = value` for each removed field with a hint.
    pub removed: Vec<String>,
    /// `name = "expression"` for each conversion.
    pub upgrade: Vec<String>,
    pub downgrade: Vec<String>,
}

#[derive(Clone)]
pub struct Variant {
    pub record: Record,
    pub fallback: Option<u32>,
}

pub struct Spec {
    pub messages: Vec<Record>,
    pub entity: Record,
    pub max_entities: u32,
    pub delivery: &'static str,
}

pub fn pick<T: Copy>(options: &[T], rng: &mut Rng) -> T {
    options[rng.usize(..options.len())]
}

impl Base {
    pub fn random(depth: u8, rng: &mut Rng) -> Self {
        match rng.u8(..if depth < 2 { 14 } else { 11 }) {
            0 => Self::Plain(pick(&["bool", "i7", "u64", "varint", "svarint", "tick", "ref"], rng)),
            1 | 2 => Self::Int(rng.i32(-9..5), rng.i32(5..300)),
            3 | 4 => {
                let grid = (rng.u8(..4) > 0)
                    .then(|| (rng.i32(-9..2), rng.i32(2..40), pick(&[1, 4, 10], rng)));
                Self::Float(pick(&["f32", "vec2", "vec3"], rng), grid)
            }
            5 => Self::ByBits(pick(&["angle", "quat", "normal"], rng), rng.u8(8..14)),
            6 => Self::Blob(pick(&["string", "cstring", "bytes", "bits"], rng), rng.u32(1..20)),
            7 => Self::Plain(pick(&["u128", "i128"], rng)),
            8 => Self::Duration(rng.u32(3..40), pick(&[1, 4, 10], rng)),
            9 => Self::Flags(Name::new(rng), (0..rng.u8(1..4)).map(|_| Name::new(rng)).collect()),
            10 => Self::Set(rng.u32(3..40), rng.u32(2..6)),
            11 => Self::Struct(Record::random(1, depth + 1, rng)),
            _ => {
                let variants = (0..rng.u8(2..5))
                    .map(|_| Variant { record: Record::random(0, depth + 1, rng), fallback: None });
                let variants = variants.collect();
                Self::Enum(Name::new(rng), variants, Vec::new())
            }
        }
    }

    fn literal(&self, rng: &mut Rng) -> String {
        match self {
            Self::Plain("bool") => rng.bool().to_string(),
            Self::Plain("ref") => "{ slot = 0, generation = 0 }".into(),
            Self::Plain(_) | Self::ByBits("angle", _) | Self::Duration(..) => {
                rng.u8(..3).to_string()
            }
            Self::Flags(_, names) => format!("[\"{}\"]", names[rng.usize(..names.len())].text('F')),
            Self::Set(..) => "[1]".into(),
            Self::Int(min, max) => rng.i32(*min..=(*max).min(12)).to_string(),
            Self::Float(name, _) => match *name {
                "f32" => "1.5",
                "vec2" => "[1, 2]",
                _ => "[2, 1.25, 1]",
            }
            .into(),
            Self::ByBits(name, _) => {
                if *name == "quat" { "[0, 0.6, 0, 0.8]" } else { "[0, 0.6, -0.8]" }.into()
            }
            Self::Blob("bits", _) => "{ bits = 1, hex = \"01\" }".into(),
            Self::Blob(name, _) => if *name == "bytes" { "\"7f\"" } else { "\"d\"" }.into(),
            Self::Struct(record) => record.literal(rng),
            Self::Enum(_, variants, _) => {
                let record = &variants[rng.usize(..variants.len())].record;
                format!("{{ {} = {} }}", record.name.text('V'), record.literal(rng))
            }
        }
    }

    /// The keys that give this type, after appending what it declares to `out`.
    fn keys(&self, out: &mut String) -> String {
        match self {
            Self::Plain(name) | Self::Float(name, None) => format!("type = \"{name}\""),
            Self::Int(min, max) => format!("type = \"i16\", min = {min}, max = {max}"),
            Self::Float(name, Some((min, max, steps))) => {
                format!(
                    "type = \"{name}\", min = {min}, max = {max}, step = {}",
                    1.0 / f64::from(*steps)
                )
            }
            Self::ByBits(name, bits) => format!("type = \"{name}\", bits = {bits}"),
            Self::Blob(name, max) => format!("type = \"{name}\", max = {max}"),
            Self::Duration(max, steps) => {
                format!("type = \"duration\", max = {max}, step = {}", 1.0 / f64::from(*steps))
            }
            Self::Flags(name, names) => {
                let flag =
                    |it: &Name| format!("{{ name = \"{}\"{} }}", it.text('F'), it.hint('F', ", "));
                let names: Vec<_> = names.iter().map(flag).collect();
                _ = writeln!(out, "[flags.{}]\nnames = [{}]", name.text('G'), names.join(", "));
                format!("type = \"{}\"", name.text('G'))
            }
            Self::Set(max, len) => {
                let name = format!("Set{}", out.len());
                _ = writeln!(out, "[type.{name}]\ntype = \"u8\"\nmax = {max}\nset = {len}");
                format!("type = \"{name}\"")
            }
            Self::Struct(record) => {
                let keys = record.keys("\n", out);
                _ = writeln!(out, "[struct.{}]\n{keys}", record.name.text('S'));
                format!("type = \"{}\"", record.name.text('S'))
            }
            Self::Enum(name, variants, removed) => {
                let name_of = |id: u32| {
                    variants
                        .iter()
                        .find(|it| it.record.name.id == id)
                        .map(|it| it.record.name.text('V'))
                };
                let mut listed = Vec::new();
                for Variant { record, fallback } in variants {
                    let fallback = fallback
                        .and_then(name_of)
                        .map_or_else(String::new, |it| format!(", fallback = \"{it}\""));
                    let (name, hint) = (record.name.text('V'), record.name.hint('V', ", "));
                    listed.push(format!(
                        "{{ name = \"{name}\", {}{hint}{fallback} }}",
                        record.keys(", ", out)
                    ));
                }
                let removed: Vec<_> = removed
                    .iter()
                    .filter_map(|(old, new)| Some(format!("{old} = \"{}\"", name_of(*new)?)))
                    .collect();
                let name = name.text('E');
                _ = writeln!(
                    out,
                    "[enum.{name}]\nvariants = [{}]\nremoved = {{ {} }}",
                    listed.join(", "),
                    removed.join(", ")
                );
                format!("type = \"{name}\"")
            }
        }
    }
}

impl Field {
    pub fn random(depth: u8, rng: &mut Rng) -> Self {
        Self {
            name: Name::new(rng),
            base: Base::random(depth, rng),
            count: pick(
                &[
                    Count::One,
                    Count::One,
                    Count::One,
                    Count::Array(2),
                    Count::List(3),
                    Count::Map(9, 3),
                ],
                rng,
            ),
            optional: rng.u8(..5) == 0,
            default: (rng.u8(..3) == 0).then(|| rng.u64(..)),
            outside: None,
            clamp: false,
        }
    }

    pub fn literal(&self, rng: &mut Rng) -> String {
        let mut items = |count| {
            format!(
                "[{}]",
                (0..count).map(|_| self.base.literal(rng)).collect::<Vec<_>>().join(", ")
            )
        };
        match self.count {
            Count::Array(len) => items(len),
            Count::List(_) => items(1),
            Count::Map(..) => format!("[[1, {}]]", self.base.literal(rng)),
            Count::One => self.base.literal(rng),
        }
    }

    fn table(&self, out: &mut String) -> String {
        let mut keys = vec![
            format!("name = \"{}\"{}", self.name.text('f'), self.name.hint('f', ", ")),
            self.base.keys(out),
        ];
        match self.count {
            Count::One => {}
            Count::Array(len) => keys.push(format!("array = {len}")),
            Count::List(max) => keys.push(format!("list = {max}")),
            Count::Map(key, max) => {
                keys.push(format!("key = {{ type = \"u8\", max = {key} }}, map = {max}"))
            }
        }
        keys.extend(self.optional.then(|| "optional = true".into()));
        keys.extend(self.clamp.then(|| "clamp = true".into()));
        keys.extend(
            self.default
                .map(|seed| format!("default = {}", self.literal(&mut Rng::with_seed(seed)))),
        );
        keys.extend(self.outside.map(|outside| format!("outside = \"{outside}\"")));
        format!("{{ {} }}", keys.join(", "))
    }
}

impl Record {
    pub fn random(least: u8, depth: u8, rng: &mut Rng) -> Self {
        let fields =
            (0..rng.u8(least..least + 4 - depth)).map(|_| Field::random(depth, rng)).collect();
        Self { name: Name::new(rng), fields, ..Self::default() }
    }

    /// The names of the fields that are one bounded integer.
    pub fn integers(&self) -> Vec<String> {
        let is_one = |it: &&Field| {
            matches!(it.base, Base::Int(..)) && it.count == Count::One && !it.optional
        };
        self.fields.iter().filter(is_one).map(|field| field.name.text('f')).collect()
    }

    fn literal(&self, rng: &mut Rng) -> String {
        let pairs: Vec<_> = self
            .fields
            .iter()
            .map(|field| format!("{} = {}", field.name.text('f'), field.literal(rng)))
            .collect();
        format!("{{ {} }}", pairs.join(", "))
    }

    fn keys(&self, between: &str, out: &mut String) -> String {
        let fields: Vec<_> = self.fields.iter().map(|field| field.table(out)).collect();
        let hints = [
            ("removed", &self.removed),
            ("upgrade", &self.upgrade),
            ("downgrade", &self.downgrade),
        ];
        let hints = hints.map(|(key, pairs)| format!("{key} = {{ {} }}", pairs.join(", ")));
        format!("fields = [{}]{between}{}", fields.join(", "), hints.join(between))
    }
}

impl Spec {
    pub fn random(rng: &mut Rng) -> Self {
        let messages = (0..rng.u8(1..4)).map(|_| Record::random(1, 0, rng)).collect();
        Self { messages, entity: Record::random(1, 0, rng), max_entities: 256, delivery: "ordered" }
    }

    pub fn schema(&self) -> Schema {
        let Self { max_entities, delivery, .. } = self;
        let mut out = format!(
            "[protocol]\nname = \"Game\"\nmax_entities = {max_entities}\n[channel.Events]\ndelivery = \"{delivery}\"\n"
        );
        for message in &self.messages {
            let (keys, name, hint) = (
                message.keys("\n", &mut out),
                message.name.text('M'),
                message.name.hint('M', "\n"),
            );
            _ = writeln!(
                out,
                "[message.{name}]\nfrom = \"client\"\nchannel = \"Events\"\n{keys}{hint}"
            );
        }
        let keys = self.entity.keys("\n", &mut out);
        _ = writeln!(out, "[entity.Player]\n{keys}");
        crate::versions::parse(&out)
    }
}
