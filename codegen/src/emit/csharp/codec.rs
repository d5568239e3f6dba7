//! Reading and writing the flat form, with a pair of methods for each struct and collection.

use std::collections::HashMap;

use sendtable_schema::flat::Platform;
use sendtable_schema::{Enum, Kind, Map, Record, Type};

use super::types::{is_reference, variant_key};
use super::{Emitter, RUNTIME};

const WIDE: Platform = Platform::WIDE;

#[derive(Default)]
pub(super) struct Codec {
    /// The number of the methods for each type, by its name and the lengths of its arrays.
    numbers: HashMap<String, usize>,
    methods: Vec<String>,
}

/// The statements that read a `value` from `flat`, and those that write it at `at`.
struct Bodies {
    read: Vec<String>,
    write: Vec<String>,
}

/// The suffix of the runtime's own methods for a type, unless it needs generated ones.
fn built_in(ty: &Type) -> Option<&'static str> {
    match &ty.kind {
        Kind::String { .. } | Kind::CString { .. } => Some("Text"),
        Kind::Bytes { .. } => Some("Bytes"),
        Kind::Bits { .. } => Some("Bits"),
        Kind::Duration(_) => Some("Duration"),
        Kind::Struct(record) if !record.is_flags => None,
        Kind::Enum(choice) if !choice.is_plain() => None,
        Kind::Array { .. } | Kind::List { .. } | Kind::Map(_) | Kind::Optional(_) => None,
        _ => Some("Plain"),
    }
}

impl Emitter<'_> {
    /// The expression that reads a value at an offset of a `FlatReader`.
    pub(super) fn read(&mut self, ty: &Type, reader: &str, offset: &str) -> String {
        match built_in(ty) {
            Some("Plain") => format!("{reader}.Plain<{}>({offset})", self.type_of(ty)),
            Some(method) => format!("{reader}.{method}({offset})"),
            None => format!(
                "{}.Read{}({reader}.At({offset}))",
                self.qualify("FlatCodec"),
                self.methods(ty)
            ),
        }
    }

    /// The expression that writes a value to the `FlatWriter` called `flat`.
    pub(super) fn write(&mut self, ty: &Type, at: &str, value: &str) -> String {
        match built_in(ty) {
            Some(method) => format!("flat.{method}({at}, {value})"),
            None => format!(
                "{}.Write{}(flat, {at}, {value})",
                self.qualify("FlatCodec"),
                self.methods(ty)
            ),
        }
    }

    pub(super) fn codec_class(&mut self) {
        self.code.line("internal static class FlatCodec\n{");
        self.code.line(self.codec.methods.join("\n\n"));
        self.code.line("}");
    }

    fn methods(&mut self, ty: &Type) -> usize {
        let name = self.type_of(ty);
        let key = format!("{name}{}", lengths(ty));
        if let Some(&number) = self.codec.numbers.get(&key) {
            return number;
        }
        let Bodies { read, write } = match &ty.kind {
            Kind::Struct(record) => self.fields(record, &record.name, "value", 0).starting(&name),
            Kind::Enum(choice) => self.variants(choice).starting(&name),
            Kind::Optional(item) => self.optional(item),
            Kind::Map(map) => self.map(map, &name),
            Kind::Array { item, len } => self.items(item, Some(*len)),
            _ => self.items(ty.layers().nth(1).unwrap_or(ty), None),
        };
        let (number, (read, write)) =
            (self.codec.methods.len(), (read.join("\n"), write.join("\n")));
        let parameter = if is_reference(ty) { format!("{name}?") } else { format!("in {name}") };
        self.codec.methods.push(format!(
            "internal static {name} Read{number}({RUNTIME}.FlatReader flat)\n{{\n{read}\nreturn value;\n}}\n\n\
             internal static void Write{number}({RUNTIME}.FlatWriter flat, int at, {parameter} value)\n{{\n{write}\n}}"
        ).replace("{\n\n}", "{\n}"));
        self.codec.numbers.insert(key, number);
        number
    }

    fn fields(&mut self, record: &Record, key: &str, holder: &str, start: usize) -> Bodies {
        let (members, mut bodies) =
            (self.members[key].clone(), Bodies { read: Vec::new(), write: Vec::new() });
        for ((field, member), offset) in
            record.fields.iter().zip(members).zip(WIDE.record(record).offsets)
        {
            let (place, offset) = (format!("{holder}.{member}"), start + offset);
            bodies
                .read
                .push(format!("{place} = {};", self.read(&field.ty, "flat", &offset.to_string())));
            bodies.write.push(self.write(&field.ty, &format!("at + {offset}"), &place) + ";");
        }
        bodies
    }

    fn variants(&mut self, choice: &Enum) -> Bodies {
        let (members, kinds) =
            (self.members[&choice.name].clone(), self.declared(&format!("{}.", choice.name)));
        let tag = format!("value.{}", members[0]);
        let mut bodies = Bodies {
            read: vec![format!("{tag} = flat.Plain<{kinds}>(0);")],
            write: vec![format!("flat.Plain(at, {tag});")],
        };
        let start = WIDE.tagged_union(choice).offsets[1];
        for (position, (variant, member)) in choice.variants.iter().zip(&members[1..]).enumerate() {
            if !variant.record.fields.is_empty() {
                let key = variant_key(choice, &variant.record);
                let own = self.fields(&variant.record, &key, &format!("value.{member}"), start);
                let guarded = |body: Vec<String>| {
                    format!("if ((uint){tag} == {position})\n{{\n{}\n}}", body.join("\n"))
                };
                bodies.read.push(guarded(own.read));
                bodies.write.push(guarded(own.write));
            }
        }
        bodies
    }

    fn optional(&mut self, item: &Type) -> Bodies {
        let offset = WIDE.optional(item).offsets[1];
        let (read, name) = (self.read(item, "flat", &offset.to_string()), self.type_of(item));
        let (read, present) = match item.kind {
            Kind::Optional(_) => (format!("new {RUNTIME}.Some<{name}>({read})"), "present.Value"),
            _ => (read, "present"),
        };
        let write = self.write(item, &format!("at + {offset}"), present);
        Bodies {
            read: vec![format!(
                "if (!flat.Plain<bool>(0))\n{{\nreturn null;\n}}\nvar value = {read};"
            )],
            write: vec![format!(
                "if (value is {{ }} present)\n{{\nflat.Plain(at, true);\n{write};\n}}"
            )],
        }
    }

    /// An array of `len` items in place, or a list. Null stands for zeros, or for no items.
    fn items(&mut self, item: &Type, len: Option<u32>) -> Bodies {
        let size = WIDE.layout(item).size;
        let (find, reserve) = match len {
            Some(len) => (
                format!("var items = flat;\nint count = {len};"),
                format!("{RUNTIME}.FlatWriter.Fixed(at, value.Length, {len})"),
            ),
            None => (
                "var items = flat.Items(out int count);".into(),
                format!("flat.Items(at, value.Length, {size})"),
            ),
        };
        let read = self.read(item, "items", &format!("index * {size}"));
        let write = self.write(item, &format!("start + (index * {size})"), "value[index]");
        let each = |count: &str, statement: String| {
            format!("for (int index = 0; index < {count}; index++)\n{{\n{statement};\n}}")
        };
        Bodies {
            read: vec![
                find,
                format!(
                    "var value = {RUNTIME}.FlatReader.NewArray<{}>(count);",
                    self.type_of(item)
                ),
                each("count", format!("value[index] = {read}")),
            ],
            write: vec![
                format!("if (value is null)\n{{\nreturn;\n}}\nint start = {reserve};"),
                each("value.Length", write),
            ],
        }
    }

    fn map(&mut self, map: &Map, name: &str) -> Bodies {
        let item = WIDE.map_item(map);
        let size = item.layout.size;
        let parts = if map.is_set {
            vec![(&map.key, "item")]
        } else {
            vec![(&map.key, "item.Key"), (&map.value, "item.Value")]
        };
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for ((ty, value), offset) in parts.into_iter().zip(item.offsets) {
            reads.push(self.read(ty, "items", &format!("(index * {size}) + {offset}")));
            writes.push(self.write(ty, &format!("next + {offset}"), value) + ";");
        }
        let comparer = match map.key.kind {
            Kind::Array { .. } | Kind::Bytes { .. } => {
                format!("new {RUNTIME}.KeyComparer<{}>()", self.type_of(&map.key))
            }
            _ => String::new(),
        };
        Bodies {
            read: vec![format!(
                "var items = flat.Items(out int count);\nvar value = new {name}({comparer});\n\
                 for (int index = 0; index < count; index++)\n{{\nvalue.Add({});\n}}",
                reads.join(", ")
            )],
            write: vec![format!(
                "if (value is null)\n{{\nreturn;\n}}\nint next = flat.Items(at, value.Count, {size});\n\
                 foreach (var item in value)\n{{\n{}\nnext += {size};\n}}",
                writes.join("\n")
            )],
        }
    }
}

impl Bodies {
    /// Has reading start with a default `value` of this struct.
    fn starting(mut self, name: &str) -> Self {
        self.read.insert(0, format!("{name} value = default;"));
        self
    }
}

/// What tells two flat forms of one C# type apart: which of its arrays are in place, and how long.
fn lengths(ty: &Type) -> String {
    match &ty.kind {
        Kind::Array { item, len } => format!(" {len}{}", lengths(item)),
        Kind::List { item, .. } => format!(" list{}", lengths(item)),
        Kind::Bytes { .. } => " list".into(),
        Kind::Optional(item) => lengths(item),
        Kind::Map(map) => format!("({},{})", lengths(&map.key), lengths(&map.value)),
        _ => String::new(),
    }
}
