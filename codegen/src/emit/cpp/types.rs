//! A schema's types in C++.

use sendtable_schema::flat::{Integer, Platform};
use sendtable_schema::{Enum, Kind, Record, Type};

use super::{Emitter, type_name};
use crate::emit::common::declared::{self, Declared};
use crate::emit::common::describe;
use crate::emit::common::literals::{c_integer, c_literal};
use crate::emit::common::names::{Scope, is_c_word, snake};

impl Emitter<'_> {
    pub(super) fn define(&mut self, declared: Declared<'_>) {
        let name = self.types[declared.name()].clone();
        let is_key = self.keys.contains(declared.name());
        match declared {
            Declared::Record(record) => {
                self.record(record, &name, &declared.role(self.schema), is_key);
                if declared::entity_kind(self.schema, &record.name).is_some() {
                    self.field_enum(record, &name);
                }
            }
            Declared::Flags(flags) => self.flags(flags, &name),
            Declared::PlainEnum(choice) => {
                self.code.comment(declared.doc(), "");
                let values = choice.variants.iter().map(|variant| {
                    (&*variant.record.name, variant.record.doc.as_deref(), c_literal(variant.value))
                });
                self.enumeration(&name, Integer::of_enum(choice), values.collect());
            }
            Declared::Union(choice) => self.variant(choice, &name, is_key),
        }
    }

    fn record(&mut self, record: &Record, name: &str, role: &str, is_key: bool) {
        let members =
            Scope::new(is_c_word).claim_all(record.fields.iter().map(|it| snake(&it.name)));
        self.code.comment(record.doc.as_deref(), role);
        self.code.line(format_args!("struct {name} {{"));
        for (field, member) in record.fields.iter().zip(&members) {
            self.code.comment(field.doc.as_deref(), &describe::field(field));
            let (ty, initial) = (self.type_of(&field.ty, ""), self.initial(&field.ty));
            self.code.line(format_args!("{ty} {member}{{{initial}}};"));
        }
        self.code.line("};\n");

        let (a, b) = if members.is_empty() { ("", "") } else { ("a", "b") };
        let compare = |operator: &str, body: &str| {
            format!(
                "inline bool operator{operator}(const {name} &{a}, const {name} &{b}) {{\nreturn {body};\n}}"
            )
        };
        let each = |text: fn(&String) -> String| members.iter().map(text).collect::<Vec<_>>();
        let equal = each(|it| format!("a.{it} == b.{it}")).join(" && ");
        self.code.line(compare("==", if members.is_empty() { "true" } else { &equal }));
        self.code.line(compare("!=", if members.is_empty() { "false" } else { "!(a == b)" }));
        if is_key {
            let [a, b] = [each(|it| format!("a.{it}")), each(|it| format!("b.{it}"))]
                .map(|it| it.join(", "));
            self.code.line(compare("<", &format!("std::tie({a}) < std::tie({b})")));
        }
        self.code.line("");

        let full = format!("::{}::{name}", self.namespace);
        let pointers: Vec<_> = members.iter().map(|member| format!("&{full}::{member}")).collect();
        self.layouts.push(format!(
            "template <> struct Flat<{full}> : FlatRecord<{}> {{}};\n\
             static_assert(sizeof(void *) != 8 || size_of<{full}> == {});",
            pointers.join(", "),
            Platform::WIDE.record(record).layout.size
        ));
    }

    fn enumeration(
        &mut self,
        name: &str,
        base: Integer,
        values: Vec<(&str, Option<&str>, String)>,
    ) {
        let names =
            Scope::new(|name| name == "I").claim_all(values.iter().map(|it| type_name(it.0)));
        self.code.line(format_args!("enum class {name} : std::{} {{", c_integer(base)));
        for ((_, doc, value), name) in values.into_iter().zip(names) {
            self.code.comment(doc, "");
            self.code.line(format_args!("{name} = {value},"));
        }
        self.code.line("};\n");
    }

    fn field_enum(&mut self, entity: &Record, name: &str) {
        let fields = self.scope.claim(&format!("{}Field", name.trim_end_matches('_')));
        self.code.comment(None, &format!("The fields of `{name}`, to ask a change event about."));
        let values =
            entity.fields.iter().enumerate().map(|(bit, it)| (&*it.name, None, bit.to_string()));
        self.enumeration(&fields, Integer::holding(false, 32), values.collect());
        self.types.insert(format!("{}.", entity.name), fields);
    }

    fn flags(&mut self, flags: &Record, name: &str) {
        let values = flags.fields.iter().enumerate();
        let values =
            values.map(|(bit, it)| (&*it.name, it.doc.as_deref(), format!("{:#x}u", 1_u64 << bit)));
        self.code.comment(flags.doc.as_deref(), "");
        self.enumeration(name, Integer::of_flags(flags), values.collect());
        let cast = format!("static_cast<std::{}>", c_integer(Integer::of_flags(flags)));
        for operator in ["|", "&", "^"] {
            self.code.line(format_args!(
                "constexpr {name} operator{operator}({name} a, {name} b) {{\n\
                 return static_cast<{name}>({cast}(a) {operator} {cast}(b));\n}}\n\
                 constexpr {name} &operator{operator}=({name} &a, {name} b) {{ return a = a {operator} b; }}"
            ));
        }
        self.code.line("");
    }

    fn variant(&mut self, choice: &Enum, name: &str, is_key: bool) {
        let mut alternatives = Vec::new();
        for variant in &choice.variants {
            let wanted =
                format!("{}{}", name.trim_end_matches('_'), type_name(&variant.record.name));
            let own = self.scope.claim(&type_name(&wanted));
            self.record(&variant.record, &own, &format!("A variant of `{name}`."), is_key);
            alternatives.push(own);
        }

        self.code.comment(choice.doc.as_deref(), "");
        self.code.line(format_args!("using {name} = std::variant<{}>;\n", alternatives.join(", ")));
    }

    /// What goes between a member's braces, so that zero is not its default where zero is invalid.
    fn initial(&self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Normal { .. } => "0, 0, 1".into(),
            Kind::Array { item, len } => match self.initial(item) {
                zero if zero.is_empty() => zero,
                one => {
                    format!("sendtable::detail::filled<{len}>({}{{{one}}})", self.type_of(item, ""))
                }
            },
            Kind::Enum(choice) if choice.is_plain() && choice.variants[0].value != 0 => {
                let (name, first) =
                    (&self.types[&choice.name], c_literal(choice.variants[0].value));
                format!("static_cast<{name}>({first})")
            }
            _ => String::new(),
        }
    }

    /// `scope` goes before the schema's own types.
    pub(super) fn type_of(&self, ty: &Type, scope: &str) -> String {
        let (own, of) =
            (|name: &str| format!("{scope}{}", self.types[name]), |ty| self.type_of(ty, scope));
        match &ty.kind {
            Kind::Bool => "bool".into(),
            Kind::Int(int) => {
                format!(
                    "std::{}",
                    c_integer(Integer::holding(int.signed, int.declared_bits.into()))
                )
            }
            Kind::Varint => "std::uint64_t".into(),
            Kind::Svarint => "std::int64_t".into(),
            Kind::Tick => "sendtable::Tick".into(),
            Kind::Duration(_) => "sendtable::Duration".into(),
            Kind::Int128 { .. } => "sendtable::Int128".into(),
            Kind::Float(float) if float.double => "double".into(),
            Kind::Float(_) | Kind::Angle { .. } => "float".into(),
            Kind::Vector { len, .. } => format!("sendtable::Vec{len}"),
            Kind::Normal { .. } => "sendtable::Vec3".into(),
            Kind::Quat { .. } => "sendtable::Quat".into(),
            Kind::String { .. } | Kind::CString { .. } => "std::string".into(),
            Kind::Bytes { .. } => "sendtable::Bytes".into(),
            Kind::Bits { .. } => "sendtable::Bits".into(),
            Kind::Struct(record) => own(&record.name),
            Kind::Enum(choice) => own(&choice.name),
            Kind::Array { item, len } => format!("std::array<{}, {len}>", of(item)),
            Kind::List { item, .. } => format!("std::vector<{}>", of(item)),
            Kind::Map(map) if map.is_set => format!("std::set<{}>", of(&map.key)),
            Kind::Map(map) => format!("std::map<{}, {}>", of(&map.key), of(&map.value)),
            Kind::Optional(item) => format!("std::optional<{}>", of(item)),
            Kind::Ref { entity: None, .. } => "sendtable::EntityId".into(),
            Kind::Ref { entity: Some(entity), .. } => format!("sendtable::Id<{}>", own(entity)),
            Kind::Entry { table, .. } => format!("sendtable::Entry<{}>", own(table)),
        }
    }
}
