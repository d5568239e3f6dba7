//! A schema's types as C structs, which the compiler lays out as the flat form.

use sendtable_schema::flat::Integer;
use sendtable_schema::{Enum, Kind, Record, Type};

use super::Emitter;
use crate::emit::common::declared::Declared;
use crate::emit::common::describe;
use crate::emit::common::literals::{c_integer, c_literal};
use crate::emit::common::names::{Scope, is_c_word, snake};

impl Emitter<'_> {
    pub(super) fn define(&mut self, declared: Declared<'_>) {
        let (name, own) = (self.types[declared.name()].clone(), snake(declared.name()));
        let role = declared.role(self.schema);
        match declared {
            Declared::Record(record) => self.record(record, &name, &role),
            Declared::Flags(flags) => {
                self.code.comment(declared.doc(), "");
                self.code
                    .line(format_args!("typedef {} {name};", c_integer(Integer::of_flags(flags))));
                for (bit, flag) in flags.fields.iter().enumerate() {
                    self.code.comment(flag.doc.as_deref(), "");
                    let value = format_args!("(({name}){:#x}u)", 1_u64 << bit);
                    self.define_constant(&format!("{own}_{}", snake(&flag.name)), value);
                }
                self.code.line("");
            }
            Declared::PlainEnum(choice) => {
                self.code.comment(declared.doc(), "");
                self.code
                    .line(format_args!("typedef {} {name};", c_integer(Integer::of_enum(choice))));
                for variant in &choice.variants {
                    self.code.comment(variant.record.doc.as_deref(), "");
                    let value = format_args!("(({name}){})", c_literal(variant.value));
                    self.define_constant(&format!("{own}_{}", snake(&variant.record.name)), value);
                }
                self.code.line("");
            }
            Declared::Union(choice) => self.tagged_union(choice, &name),
        }
    }

    fn record(&mut self, record: &Record, name: &str, role: &str) {
        let names = self.members(record.fields.iter().map(|field| &field.name));
        let members = record.fields.iter().zip(names).map(|(field, name)| match &field.ty.kind {
            Kind::Array { item, len } => format!("{} {name}[{len}];", self.type_of(item)),
            _ => format!("{} {name};", self.type_of(&field.ty)),
        });
        let members: Vec<_> = members.collect();
        self.code.comment(record.doc.as_deref(), role);
        self.code.line("typedef struct {");
        for (field, member) in record.fields.iter().zip(members) {
            self.code.comment(field.doc.as_deref(), &describe::field(field));
            self.code.line(member);
        }
        if record.fields.is_empty() {
            self.code.line("uint8_t unused;");
        }
        self.code.line(format_args!("}} {name};\n"));
    }

    fn tagged_union(&mut self, choice: &Enum, name: &str) {
        let names = self.members(choice.variants.iter().map(|variant| &variant.record.name));
        let mut members = Vec::new();
        for (tag, (variant, member)) in choice.variants.iter().zip(names).enumerate() {
            let own = format!("{}_{}", snake(&choice.name), snake(&variant.record.name));
            self.code.comment(variant.record.doc.as_deref(), &format!("A `tag` of `{name}`."));
            self.define_constant(&own, format_args!("{tag}u\n"));
            if !variant.record.fields.is_empty() {
                let ty = self.global(&own);
                self.record(&variant.record, &ty, "");
                members.push(format!("{ty} {member};"));
            }
        }
        self.code
            .comment(choice.doc.as_deref(), "`tag` says which member of `as` is in use, if any.");
        self.code.line("typedef struct {\nuint32_t tag;\nunion {");
        self.code.line(format_args!("{}\n}} as;\n}} {name};\n", members.join("\n")));
    }

    /// In C++, which may include the header too, a member must not have the name of a type.
    fn members<'n>(&self, names: impl Iterator<Item = &'n String>) -> Vec<String> {
        let wanted = names.map(|name| snake(name)).map(|name| {
            let is_ours = [&self.prefix, "sendtable"]
                .iter()
                .any(|prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('_')));
            let is_type =
                name.starts_with("sendtable") || self.types.values().any(|ty| *ty == name);
            if is_ours && is_type { name + "_" } else { name }
        });
        Scope::new(is_c_word).claim_all(wanted)
    }

    /// The C type, which is first defined if it is a new kind of list, map or optional.
    pub(super) fn type_of(&mut self, ty: &Type) -> String {
        let slice = |item: &str| format!("const {item} *data;\nsize_t len;");
        let name = match &ty.kind {
            Kind::Bool => "bool",
            Kind::Int(int) => {
                return c_integer(Integer::holding(int.signed, int.declared_bits.into()));
            }
            Kind::Svarint => "int64_t",
            Kind::Varint | Kind::Tick | Kind::Duration(_) => "uint64_t",
            Kind::Ref { .. } | Kind::Entry { .. } => "uint64_t",
            Kind::Int128 { .. } => "sendtable_int128",
            Kind::Float(float) if float.double => "double",
            Kind::Float(_) | Kind::Angle { .. } => "float",
            Kind::Vector { len: 2, .. } => "sendtable_vec2",
            Kind::Vector { .. } | Kind::Normal { .. } => "sendtable_vec3",
            Kind::Quat { .. } => "sendtable_quat",
            Kind::String { .. } | Kind::CString { .. } => "sendtable_text",
            Kind::Bytes { .. } => "sendtable_bytes",
            Kind::Bits { .. } => "sendtable_bits",
            Kind::Struct(record) => &self.types[&record.name],
            Kind::Enum(choice) => &self.types[&choice.name],
            Kind::Optional(item) => {
                let item = self.type_of(item);
                return self.container(
                    "optional",
                    &[&item],
                    &format!("bool has_value;\n{item} value;"),
                );
            }
            Kind::Array { item, len } => {
                let item = self.type_of(item);
                return self.container(
                    &format!("array{len}"),
                    &[&item],
                    &format!("{item} items[{len}];"),
                );
            }
            Kind::List { item, .. } => {
                let item = self.type_of(item);
                return self.container("list", &[&item], &slice(&item));
            }
            Kind::Map(map) if map.is_set => {
                let item = self.type_of(&map.key);
                return self.container("list", &[&item], &slice(&item));
            }
            Kind::Map(map) => {
                let (key, value) = (self.type_of(&map.key), self.type_of(&map.value));
                let pair =
                    self.container("pair", &[&key, &value], &format!("{key} key;\n{value} value;"));
                return self.container("map", &[&key, &value], &slice(&pair));
            }
        };
        name.to_owned()
    }

    /// A struct that is named after what it holds, such as `chat_list_uint8`.
    fn container(&mut self, kind: &str, parts: &[&str], members: &str) -> String {
        if let Some(name) = self.types.get(members) {
            return name.clone();
        }
        let ours = self.prefixed("");
        let words = parts.iter().map(|part| {
            let part = part.strip_prefix(&ours).or(part.strip_prefix("sendtable_")).unwrap_or(part);
            part.strip_suffix("_t").unwrap_or(part).trim_end_matches('_')
        });
        let name = self.global(&[kind].into_iter().chain(words).collect::<Vec<_>>().join("_"));
        self.code.line(format_args!("typedef struct {{\n{members}\n}} {name};\n"));
        self.types.insert(members.to_owned(), name.clone());
        name
    }
}
