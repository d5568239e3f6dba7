//! Reading and writing the flat form. Only the functions that a client needs are written.
//!
//! A reader stores each number straight into the object that it reuses, which engines do without
//! allocating.

use std::collections::{HashMap, HashSet};

use sendtable_schema::{Enum, Kind, Record, Type};

use super::types::is_big;
use super::{Emitter, WASM, properties, quoted};

#[derive(Default)]
pub(super) struct Codec {
    /// Each comes after those that it calls.
    pub functions: Vec<String>,
    /// The names of those for declarations.
    names: HashSet<String>,
    /// The names of those for collections, by their code.
    collections: HashMap<String, String>,
}

fn plus(at: &str, offset: usize) -> String {
    if offset == 0 { at.to_owned() } else { format!("{at} + {offset}") }
}

/// What a read can overwrite.
#[derive(Clone, Copy)]
enum Reuse<'a> {
    Nothing,
    Value(&'a str),
}

impl Emitter<'_> {
    /// An expression of the type `gen.Read<T>`.
    pub(super) fn reader(&mut self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Struct(_)
            | Kind::Enum(_)
            | Kind::Array { .. }
            | Kind::List { .. }
            | Kind::Map(_) => self.read_function(ty),
            _ => format!("(flat, at) => {}", self.read_new(ty, "at")),
        }
    }

    /// An expression of the type `gen.Write<T>`.
    pub(super) fn writer(&mut self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Struct(_) | Kind::Enum(_) => self.write_function(ty),
            _ => format!("(flat, at, value) => {{ {}; }}", self.write(ty, "flat", "at", "value")),
        }
    }

    pub(super) fn read_new(&mut self, ty: &Type, at: &str) -> String {
        self.read(ty, at, Reuse::Nothing)
    }

    fn read(&mut self, ty: &Type, at: &str, reuse: Reuse<'_>) -> String {
        let into = match reuse {
            Reuse::Nothing => String::new(),
            Reuse::Value(place) => format!(", {place}"),
        };
        let view = |getter: &str| format!("flat.view.get{getter}({at}, true)");
        match &ty.kind {
            Kind::Bool => format!("flat.bool({at})"),
            Kind::Int(int) => match (WASM.layout(ty).size, if int.signed { "Int" } else { "Uint" })
            {
                (1, name) => format!("flat.view.get{name}8({at})"),
                (8, name) if is_big(int) => view(&format!("Big{name}64")),
                (8, _) => format!("flat.{}53({at})", if int.signed { 'i' } else { 'u' }),
                (size, name) => view(&format!("{name}{}", 8 * size)),
            },
            Kind::Varint => view("BigUint64"),
            Kind::Svarint => view("BigInt64"),
            &Kind::Int128 { signed } => format!("flat.{}128({at})", if signed { 'i' } else { 'u' }),
            Kind::Tick => format!("flat.u53({at})"),
            Kind::Duration(_) => format!("flat.duration({at})"),
            Kind::Ref { .. } | Kind::Entry { .. } => {
                format!("flat.u53({at}) as {}", self.type_of(ty))
            }
            Kind::Float(float) if float.double => view("Float64"),
            Kind::Float(_) | Kind::Angle { .. } => view("Float32"),
            Kind::Vector { len, .. } => format!("flat.vec{len}({at}{into})"),
            Kind::Normal { .. } => format!("flat.vec3({at}{into})"),
            Kind::Quat { .. } => format!("flat.quat({at}{into})"),
            Kind::String { .. } | Kind::CString { .. } => format!("flat.text({at}{into})"),
            Kind::Bytes { .. } => format!("flat.bytes({at}{into})"),
            Kind::Bits { .. } => format!("flat.bits({at}{into})"),
            Kind::Optional(item) => {
                let inner = plus(at, WASM.optional(item).offsets[1]);
                let present = match item.kind {
                    Kind::Optional(_) => format!("{{ some: {} }}", self.read_new(item, &inner)),
                    _ => self.read(item, &inner, reuse),
                };
                format!("flat.bool({at}) ? {present} : null")
            }
            _ => format!("{}(flat, {at}{into})", self.read_function(ty)),
        }
    }

    /// `flat` is the expression for the writer, which may name the field first.
    fn write(&mut self, ty: &Type, flat: &str, at: &str, value: &str) -> String {
        let size = WASM.layout(ty).size;
        let clamps = if ty.clamp { ", true" } else { "" };
        let integer = |signed: bool| {
            let method = if signed { "signed" } else { "unsigned" };
            format!("{flat}.{method}({at}, {size}, {value}{clamps})")
        };
        let plain = |method: &str| format!("{flat}.{method}({at}, {value})");
        match &ty.kind {
            Kind::Bool => plain("bool"),
            Kind::Int(int) => integer(int.signed),
            &Kind::Int128 { signed } => integer(signed),
            Kind::Svarint => integer(true),
            Kind::Varint | Kind::Tick | Kind::Ref { .. } | Kind::Entry { .. } => integer(false),
            Kind::Duration(_) => format!("{flat}.duration({at}, {value}{clamps})"),
            Kind::Float(_) | Kind::Angle { .. } => plain(&format!("f{}", 8 * size)),
            Kind::Vector { len, .. } => plain(&format!("vec{len}")),
            Kind::Normal { .. } => plain("vec3"),
            Kind::Quat { .. } => plain("quat"),
            Kind::String { .. } | Kind::CString { .. } => plain("text"),
            Kind::Bytes { .. } => plain("bytes"),
            Kind::Bits { .. } => plain("bitList"),
            Kind::Struct(_) | Kind::Enum(_) => {
                format!("{}({flat}, {at}, {value})", self.write_function(ty))
            }
            Kind::Optional(item) => {
                let write = match item.kind {
                    Kind::Optional(_) => {
                        let write = self.write(item, "flat", "at", "some");
                        format!("(flat, at, {{ some }}) => {{ {write}; }}")
                    }
                    _ => self.writer(item),
                };
                let offset = WASM.optional(item).offsets[1];
                format!("{flat}.optional({at}, {offset}, {value}, {write})")
            }
            Kind::Array { item, len } => {
                format!(
                    "{flat}.array({at}, {}, {len}, {value}, {})",
                    size / *len as usize,
                    self.writer(item)
                )
            }
            Kind::List { item, .. } => {
                format!(
                    "{flat}.list({at}, {}, {value}, {})",
                    WASM.layout(item).size,
                    self.writer(item)
                )
            }
            Kind::Map(map) => {
                let item = WASM.map_item(map);
                let write = if map.is_set {
                    self.writer(&map.key)
                } else {
                    let key = self.write(&map.key, "flat", "at", "key");
                    let value =
                        self.write(&map.value, "flat", &plus("at", item.offsets[1]), "value");
                    format!("(flat, at, [key, value]) => {{ {key}; {value}; }}")
                };
                format!("{flat}.list({at}, {}, {value}, {write})", item.layout.size)
            }
        }
    }

    fn read_function(&mut self, ty: &Type) -> String {
        let type_name = self.type_of(ty);
        let name = format!("read{type_name}");
        let function = match &ty.kind {
            Kind::Enum(choice) if choice.is_plain() => {
                return self.enumeration(ty, choice) + ".read";
            }
            Kind::Struct(_) | Kind::Enum(_) if !self.codec.names.insert(name.clone()) => {
                return name;
            }
            Kind::Struct(record) if record.fields.is_empty() => "() => ({})".to_owned(),
            Kind::Struct(record) => {
                format!("(flat, at, into) => {{\n{}\n}}", self.read_fields(record, None, 0))
            }
            Kind::Enum(choice) => self.read_variants(choice),
            _ => return self.read_collection(ty),
        };
        self.codec.functions.push(format!("const {name}: gen.Read<{type_name}> = {function};"));
        name
    }

    /// Statements that return a record, or with `kind` a variant, whose fields are from `start` on.
    fn read_fields(&mut self, record: &Record, kind: Option<&str>, start: usize) -> String {
        let (mut fresh, mut reused) = (Vec::new(), Vec::new());
        fresh.extend(kind.map(|kind| format!("kind: {kind},")));
        let fields = record.fields.iter().zip(properties(record, kind.is_some()));
        for (bit, ((field, name), offset)) in fields.zip(WASM.record(record).offsets).enumerate() {
            let (at, place) = (plus("at", start + offset), format!("into.{name}"));
            let mut read = |reuse| match record.is_flags {
                true => format!("flat.bit(at, {bit})"),
                false => self.read(&field.ty, &at, reuse),
            };
            fresh.push(format!("{name}: {},", read(Reuse::Nothing)));
            reused.push(format!("{place} = {};\n", read(Reuse::Value(&place))));
        }
        let is_new = kind.map_or("!into".to_owned(), |kind| format!("into?.kind !== {kind}"));
        format!(
            "if ({is_new}) {{\nreturn {{\n{}\n}};\n}}\n{}return into;",
            fresh.join("\n"),
            reused.concat()
        )
    }

    fn read_variants(&mut self, choice: &Enum) -> String {
        let start = WASM.tagged_union(choice).offsets[1];
        let arms = choice.variants.iter().enumerate().map(|(tag, variant)| {
            let body =
                self.read_fields(&variant.record, Some(&quoted(&variant.record.name)), start);
            let is_last = tag + 1 == choice.variants.len();
            if is_last { body } else { format!("if (flat.u32(at) === {tag}) {{\n{body}\n}}") }
        });
        format!("(flat, at, into) => {{\n{}\n}}", arms.collect::<Vec<_>>().join("\n"))
    }

    fn read_collection(&mut self, ty: &Type) -> String {
        const SLICE: &str = "const start = flat.u32(at);\nconst length = flat.u32(at + 4);";
        let each = |statement: String| {
            format!("for (let index = 0; index < length; index++) {{\n{statement};\n}}")
        };
        let function = if let Kind::Map(map) = &ty.kind {
            let item = WASM.map_item(map);
            let at = format!("start + index * {}", item.layout.size);
            let key = self.read_new(&map.key, &at);
            let (new, add) = match item.offsets.get(1) {
                Some(&offset) => (
                    "Map",
                    format!("into.set({key}, {})", self.read_new(&map.value, &plus(&at, offset))),
                ),
                None => ("Set", format!("into.add({key})")),
            };
            format!("{SLICE}\ninto ??= new {new}();\ninto.clear();\n{}", each(add))
        } else {
            let (item, find) = match &ty.kind {
                Kind::Array { item, len } => {
                    (&**item, format!("const start = at;\nconst length = {len};"))
                }
                _ => (ty.layers().nth(1).unwrap_or(ty), SLICE.to_owned()),
            };
            let at = format!("start + index * {}", WASM.layout(item).size);
            let read = self.read(item, &at, Reuse::Value("into[index]"));
            format!(
                "{find}\ninto ??= [];\n{}\ninto.length = length;",
                each(format!("into[index] = {read}"))
            )
        };
        let function = format!(
            "gen.Read<{}> = (flat, at, into) => {{\n{function}\nreturn into;\n}};",
            self.type_of(ty)
        );
        let Codec { functions, collections, .. } = &mut self.codec;
        let name = collections.entry(function).or_insert_with_key(|function| {
            let name = format!("read{}", functions.len());
            functions.push(format!("const {name}: {function}"));
            name
        });
        name.clone()
    }

    /// That of a struct or an enum.
    fn write_function(&mut self, ty: &Type) -> String {
        let type_name = self.type_of(ty);
        let name = format!("write{type_name}");
        let body = match &ty.kind {
            Kind::Enum(choice) if choice.is_plain() => {
                return self.enumeration(ty, choice) + ".write";
            }
            _ if !self.codec.names.insert(name.clone()) => return name,
            Kind::Enum(choice) => self.write_variants(choice, &type_name),
            Kind::Struct(record) => self.write_fields(record, &type_name, false, 0),
            _ => String::new(),
        };
        let function = match body.is_empty() {
            true => "() => undefined".to_owned(),
            false => format!("(flat, at, value) => {{\n{body}}}"),
        };
        self.codec.functions.push(format!("const {name}: gen.Write<{type_name}> = {function};"));
        name
    }

    fn write_fields(
        &mut self,
        record: &Record,
        holder: &str,
        is_variant: bool,
        start: usize,
    ) -> String {
        let fields = record.fields.iter().zip(properties(record, is_variant));
        let fields = fields.zip(WASM.record(record).offsets).enumerate();
        let statements = fields.map(|(bit, ((field, name), offset))| {
            if record.is_flags {
                return format!("flat.bit(at, {bit}, value.{name});\n");
            }
            let flat = format!("flat.named(\"{holder}.{name}\")");
            self.write(&field.ty, &flat, &plus("at", start + offset), &format!("value.{name}"))
                + ";\n"
        });
        statements.collect()
    }

    fn write_variants(&mut self, choice: &Enum, holder: &str) -> String {
        let kinds: Vec<_> = choice.variants.iter().map(|it| quoted(&it.record.name)).collect();
        let mut body = format!("flat.tag(at, [{}], value.kind);\n", kinds.join(", "));
        for (variant, kind) in choice.variants.iter().zip(&kinds) {
            let fields = self.write_fields(
                &variant.record,
                holder,
                true,
                WASM.tagged_union(choice).offsets[1],
            );
            body += &match fields.is_empty() || kinds.len() == 1 {
                true => fields,
                false => format!("if (value.kind === {kind}) {{\n{fields}}}\n"),
            };
        }
        body
    }

    fn enumeration(&mut self, ty: &Type, choice: &Enum) -> String {
        let type_name = self.type_of(ty);
        let name = format!("enum{type_name}");
        if self.codec.names.insert(name.clone()) {
            // As one list of pairs, a thousand of them are too much for the type checker.
            let variants = choice.variants.iter();
            let (names, values): (Vec<_>, Vec<_>) =
                variants.map(|it| (quoted(&it.record.name), format!("{}n", it.value))).unzip();
            let (size, names, values) = (WASM.layout(ty).size, names.join(", "), values.join(", "));
            self.codec.functions.push(format!(
                "const {name} = gen.enumeration<{type_name}>({size}, [{names}], [{values}]);"
            ));
        }
        name
    }
}
