//! A schema's types in C#. All are value types, so that numbers make no garbage.

use std::sync::Arc;

use sendtable_schema::flat::{Integer, Platform};
use sendtable_schema::{Enum, Kind, Record, Side, Type};

use super::{Emitter, RUNTIME, member_names};
use crate::emit::common::declared::{self, Declared};
use crate::emit::common::describe;
use crate::emit::common::names::pascal;

const COLLECTIONS: &str = "global::System.Collections.Generic";

pub(super) fn integer(Integer { signed, bytes }: Integer) -> &'static str {
    let names = [["byte", "sbyte"], ["ushort", "short"], ["uint", "int"], ["ulong", "long"]];
    names[bytes.ilog2() as usize][usize::from(signed)]
}

/// Whether C# has it as a class, for which `?` adds no `Nullable`.
pub(super) fn is_reference(ty: &Type) -> bool {
    use Kind::{Array, Bits, Bytes, CString, List, Map, String};
    matches!(
        ty.kind,
        String { .. }
            | CString { .. }
            | Bytes { .. }
            | Bits { .. }
            | Array { .. }
            | List { .. }
            | Map(_)
    )
}

/// The same type with a plain `ref`, if it is a `ref<E>` inside any optionals.
fn untyped(ty: &Type) -> Option<Type> {
    match &ty.kind {
        &Kind::Ref { entity: Some(_), slot_bits } => {
            Some(Kind::Ref { entity: None, slot_bits }.into())
        }
        Kind::Optional(item) => Some(Kind::Optional(untyped(item)?.into()).into()),
        _ => None,
    }
}

pub(super) fn variant_key(choice: &Enum, variant: &Record) -> String {
    format!("{}.{}", choice.name, variant.name)
}

impl Emitter<'_> {
    pub(super) fn define(&mut self, declared: Declared<'_>) {
        let name = self.types[declared.name()].clone();
        match declared {
            Declared::Record(record) => {
                self.summary(declared.doc(), &declared.role(self.schema));
                self.record(record, &record.name, self.keys.contains(declared.name()));
                if declared::entity_kind(self.schema, &record.name).is_some() {
                    self.field_constants(record, &name);
                }
            }
            Declared::Flags(flags) => {
                self.summary(declared.doc(), "");
                self.code.line("[global::System.Flags]");
                let values = flags.fields.iter().zip(0..);
                let values = values.map(|(it, bit)| (&it.name, it.doc.as_deref(), 1 << bit));
                self.enumeration(&name, Integer::of_flags(flags), values.collect());
            }
            Declared::PlainEnum(choice) => {
                self.summary(declared.doc(), "");
                let values = choice.variants.iter();
                let values = values.map(|it| (&it.record.name, it.record.doc.as_deref(), it.value));
                self.enumeration(&name, Integer::of_enum(choice), values.collect());
            }
            Declared::Union(choice) => self.tagged_union(choice, &name),
        }
    }

    /// Returns the names of the values.
    fn enumeration(
        &mut self,
        name: &str,
        base: Integer,
        values: Vec<(&String, Option<&str>, i128)>,
    ) -> Vec<String> {
        let names = member_names(&[], values.iter().map(|it| it.0));
        self.code.line(format_args!("public enum {name} : {}\n{{", integer(base)));
        for ((_, doc, value), name) in values.into_iter().zip(&names) {
            self.summary(doc, "");
            self.code.line(format_args!("{name} = {value},"));
        }
        self.code.line("}\n");
        names
    }

    fn record(&mut self, record: &Record, key: &str, is_key: bool) {
        let (name, full) = (self.types[key].clone(), self.declared(key));
        let members = member_names(&[&name], record.fields.iter().map(|field| &field.name));
        self.members.insert(key.to_owned(), members.clone());
        let role = if key == record.name { self.role(record) } else { None };
        let equatable = is_key.then(|| format!("global::System.IEquatable<{full}>"));
        let bases: Vec<_> = role.iter().flat_map(|role| role.0.clone()).chain(equatable).collect();
        let colon = if bases.is_empty() { "" } else { " : " };
        self.code.line(format_args!("public partial struct {name}{colon}{}\n{{", bases.join(", ")));
        for (field, member) in record.fields.iter().zip(&members) {
            self.summary(field.doc.as_deref(), &describe::field(field));
            self.member(&field.ty, member);
        }
        if let Some((_, type_id)) = role {
            let ty = Kind::Struct(Arc::new(record.clone())).into();
            let (read, write) = (self.read(&ty, "flat", "0"), self.write(&ty, "at", "this"));
            let size = Platform::WIDE.record(record).layout.size;
            self.code.line(format_args!(
                "\nuint {RUNTIME}.IFlat.TypeId => {type_id};\n\
                 int {RUNTIME}.IFlat.Size => {size};\n\
                 void {RUNTIME}.IFlat.Read({RUNTIME}.FlatReader flat) => this = {read};\n\
                 void {RUNTIME}.IFlat.Write({RUNTIME}.FlatWriter flat, int at) => {write};"
            ));
        }
        if is_key {
            let equal =
                members.iter().map(|it| format!("{RUNTIME}.Keys.AreEqual({it}, other.{it})"));
            self.equality(&full, equal.collect(), &members);
        }
        self.code.line("}\n");
    }

    /// .NET cannot load structs that name each other in the fields' type arguments, as two entities
    /// with a `ref` to each other would. So a typed id is a property over an untyped field.
    fn member(&mut self, ty: &Type, name: &str) {
        let (typed, Some(untyped)) = (self.type_of(ty), untyped(ty)) else {
            return self.code.line(format_args!("public {} {name};", self.type_of(ty)));
        };
        let (get, set) = (self.cast(ty, &format!("_{name}")), self.cast(&untyped, "value"));
        self.code.line(format_args!(
            "public {typed} {name} {{ readonly get => {get}; set => _{name} = {set}; }}\n\
         private {} _{name};",
            self.type_of(&untyped)
        ));
    }

    /// Converts an id, optional or not, to a type that differs only in whether it is typed.
    fn cast(&self, to: &Type, value: &str) -> String {
        let name = self.type_of(to);
        match &to.kind {
            Kind::Optional(item) if matches!(item.kind, Kind::Optional(_)) => {
                let inner = self.cast(item, &format!("{value}.Value.Value"));
                format!(
                    "({value}.HasValue ? new {RUNTIME}.Some<{}>({inner}) : ({name})null)",
                    self.type_of(item)
                )
            }
            Kind::Optional(item) => {
                format!(
                    "({value}.HasValue ? {} : ({name})null)",
                    self.cast(item, &format!("{value}.Value"))
                )
            }
            Kind::Ref { entity: Some(_), .. } => format!("new {name}({value})"),
            _ => format!("{value}.Untyped"),
        }
    }

    /// The interfaces and the type id of a message, an entity or the input.
    fn role(&self, record: &Record) -> Option<(Vec<String>, usize)> {
        let interface = |name: &str| format!("{RUNTIME}.I{name}<{}>", self.qualify("Protocol"));
        if let Some(sent) = declared::messages(self.schema).find(|it| it.name() == record.name) {
            let form = if sent.answer.is_some() { "Request" } else { "Message" };
            let sides = [Side::Client, Side::Server].into_iter().filter(|&side| sent.is_from(side));
            let interfaces = sides.map(|side| interface(&format!("{}{form}", pascal(side.name()))));
            Some((interfaces.collect(), sent.type_id))
        } else if let Some(kind) = declared::entity_kind(self.schema, &record.name) {
            Some((vec![interface("Entity")], kind))
        } else {
            declared::is_input(self.schema, &record.name).then(|| (vec![interface("Input")], 0))
        }
    }

    fn equality(&mut self, ty: &str, conditions: Vec<String>, hashed: &[String]) {
        let equal = if conditions.is_empty() { "true".into() } else { conditions.join(" && ") };
        self.code.line(format_args!(
            "\n/// <inheritdoc/>\npublic bool Equals({ty} other) => {equal};\n\
             /// <inheritdoc/>\npublic override bool Equals(object? other) => other is {ty} it && Equals(it);\n\
             /// <inheritdoc/>\npublic override int GetHashCode()\n{{\nint hash = 0;"
        ));
        for member in hashed {
            self.code.line(format_args!("hash = {RUNTIME}.Keys.Hash(hash, {member});"));
        }
        self.code.line("return hash;\n}");
    }

    fn field_constants(&mut self, entity: &Record, name: &str) {
        let class = self.scope.claim(&format!("{}Fields", name.trim_end_matches('_')));
        let field = format!("{RUNTIME}.Field<{}>", self.qualify(name));
        self.summary(None, &format!("The fields of {name}, to ask a change event about."));
        self.code.line(format_args!("public static class {class}\n{{"));
        for (bit, member) in
            member_names(&[&class], entity.fields.iter().map(|it| &it.name)).iter().enumerate()
        {
            self.summary(None, "The field of this name.");
            self.code.line(format_args!("public static {field} {member} => new {field}({bit});"));
        }
        self.code.line("}\n");
    }

    /// A struct with a `Kind`, and a field for each variant that has fields.
    fn tagged_union(&mut self, choice: &Enum, name: &str) {
        let (stem, full) = (name.trim_end_matches('_'), self.qualify(name));
        let is_key = self.keys.contains(choice.name.as_str());
        let kinds = self.scope.claim(&format!("{stem}Kind"));
        self.summary(None, &format!("The variants of {name}."));
        let values = choice.variants.iter().zip(0..);
        let values = values.map(|(it, tag)| (&it.record.name, it.record.doc.as_deref(), tag));
        let tags = self.enumeration(&kinds, Integer::holding(false, 32), values.collect());
        self.types.insert(format!("{}.", choice.name), kinds.clone());

        let tag = if name == "Kind" { "Kind_" } else { "Kind" };
        let members = member_names(&[name, tag], choice.variants.iter().map(|it| &it.record.name));
        let (kinds, mut with_fields) = (self.qualify(&kinds), Vec::new());
        for ((variant, member), value) in choice.variants.iter().zip(&members).zip(tags) {
            if !variant.record.fields.is_empty() {
                let key = variant_key(choice, &variant.record);
                let own = self.scope.claim(&format!("{stem}{}", pascal(&variant.record.name)));
                self.types.insert(key.clone(), own);
                self.summary(variant.record.doc.as_deref(), &format!("A variant of {name}."));
                self.record(&variant.record, &key, is_key);
                with_fields.push((self.declared(&key), member, format!("{kinds}.{value}")));
            }
        }

        self.summary(
            choice.doc.as_deref(),
            "A variant, or the kind of one without fields, converts to it.",
        );
        let bases =
            if is_key { format!(" : global::System.IEquatable<{full}>") } else { String::new() };
        self.code.line(format_args!("public partial struct {name}{bases}\n{{"));
        self.summary(None, "Which variant it is. Only that variant's field is in use.");
        self.code.line(format_args!("public {kinds} {tag};"));
        self.summary(None, "The variant of this kind, with default fields.");
        let convert = format!("public static implicit operator {full}");
        self.code.line(format_args!("{convert}({kinds} kind) => new {full} {{ {tag} = kind }};"));
        for (ty, member, value) in &with_fields {
            self.summary(None, "The fields of this variant.");
            self.code.line(format_args!("public {ty} {member};"));
            self.summary(None, "This variant.");
            self.code.line(format_args!(
                "{convert}({ty} fields) => new {full} {{ {tag} = {value}, {member} = fields }};"
            ));
        }
        if is_key {
            let variants = with_fields
                .iter()
                .map(|(_, it, value)| format!("({tag} != {value} || {it}.Equals(other.{it}))"));
            let conditions = [format!("{tag} == other.{tag}")].into_iter().chain(variants);
            self.equality(&full, conditions.collect(), &[tag.to_owned()]);
        }
        self.code.line("}\n");
        self.members
            .insert(choice.name.clone(), [tag.to_owned()].into_iter().chain(members).collect());
    }

    pub(super) fn type_of(&self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Bool => "bool".into(),
            Kind::Int(int) => {
                integer(Integer::holding(int.signed, int.declared_bits.into())).into()
            }
            Kind::Varint | Kind::Tick => "ulong".into(),
            Kind::Svarint => "long".into(),
            Kind::Duration(_) => "global::System.TimeSpan".into(),
            Kind::Int128 { .. } => format!("{RUNTIME}.Integer128"),
            Kind::Float(float) if float.double => "double".into(),
            Kind::Float(_) | Kind::Angle { .. } => "float".into(),
            Kind::Vector { len, .. } => format!("global::System.Numerics.Vector{len}"),
            Kind::Normal { .. } => "global::System.Numerics.Vector3".into(),
            Kind::Quat { .. } => "global::System.Numerics.Quaternion".into(),
            Kind::String { .. } | Kind::CString { .. } => "string".into(),
            Kind::Bytes { .. } => "byte[]".into(),
            Kind::Bits { .. } => "global::System.Collections.BitArray".into(),
            Kind::Struct(record) => self.declared(&record.name),
            Kind::Enum(choice) => self.declared(&choice.name),
            Kind::Array { item, .. } | Kind::List { item, .. } => {
                format!("{}[]", self.type_of(item))
            }
            Kind::Map(map) if map.is_set => {
                format!("{COLLECTIONS}.HashSet<{}>", self.type_of(&map.key))
            }
            Kind::Map(map) => {
                format!(
                    "{COLLECTIONS}.Dictionary<{}, {}>",
                    self.type_of(&map.key),
                    self.type_of(&map.value)
                )
            }
            Kind::Optional(item) if matches!(item.kind, Kind::Optional(_)) => {
                format!("{RUNTIME}.Some<{}>?", self.type_of(item))
            }
            Kind::Optional(item) => format!("{}?", self.type_of(item)),
            Kind::Ref { entity: None, .. } => format!("{RUNTIME}.EntityId"),
            Kind::Ref { entity: Some(entity), .. } => {
                format!("{RUNTIME}.Id<{}>", self.declared(entity))
            }
            Kind::Entry { table, .. } => format!("{RUNTIME}.Entry<{}>", self.declared(table)),
        }
    }
}
