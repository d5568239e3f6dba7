//! A schema's types in TypeScript. All are plain data.

use sendtable_schema::{Enum, Int, Kind, Record, Type};

use super::{Emitter, properties, quoted};
use crate::emit::common::declared::Declared;
use crate::emit::common::describe;

/// Whether a `number` cannot hold every value of an integer's declared width.
pub(super) fn is_big(int: &Int) -> bool {
    int.declared_bits > 53
}

impl Emitter<'_> {
    pub(super) fn define(&mut self, declared: Declared<'_>) {
        let name = self.types[declared.name()].clone();
        self.comment(declared.doc(), &declared.role(self.schema));
        match declared {
            Declared::Record(record) | Declared::Flags(record) if record.fields.is_empty() => {
                self.code.line(format_args!("export type {name} = Record<string, never>;\n"));
            }
            Declared::Record(record) | Declared::Flags(record) => {
                self.code.line(format_args!("export interface {name} {{"));
                self.fields(record, false);
                self.code.line("}\n");
            }
            Declared::PlainEnum(choice) | Declared::Union(choice) => self.variants(choice, &name),
        }
    }

    fn fields(&mut self, record: &Record, is_variant: bool) {
        for (field, name) in record.fields.iter().zip(properties(record, is_variant)) {
            let unit = match field.ty.kind {
                Kind::Duration(_) => " Here it is in milliseconds.",
                _ => "",
            };
            let ours = if record.is_flags { String::new() } else { describe::field(field) + unit };
            self.comment(field.doc.as_deref(), &ours);
            self.code.line(format_args!("{name}: {};", self.type_of(&field.ty)));
        }
    }

    /// A union of names, or of objects that have theirs in `kind`.
    fn variants(&mut self, choice: &Enum, name: &str) {
        self.code.line(format_args!("export type {name} ="));
        for (position, variant) in choice.variants.iter().enumerate() {
            let end = if position + 1 == choice.variants.len() { ";\n" } else { "" };
            let (record, kind) = (&variant.record, quoted(&variant.record.name));
            if choice.is_plain() {
                self.comment(record.doc.as_deref(), "");
                self.code.line(format_args!("| {kind}{end}"));
            } else {
                self.code.line("| {");
                self.comment(record.doc.as_deref(), "");
                self.code.line(format_args!("kind: {kind};"));
                self.fields(record, true);
                self.code.line(format_args!("}}{end}"));
            }
        }
    }

    pub(super) fn type_of(&self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Bool => "boolean".into(),
            Kind::Int(int) if is_big(int) => "bigint".into(),
            Kind::Varint | Kind::Svarint | Kind::Int128 { .. } => "bigint".into(),
            Kind::Int(_) | Kind::Tick | Kind::Duration(_) | Kind::Float(_) | Kind::Angle { .. } => {
                "number".into()
            }
            Kind::Vector { len, .. } => format!("st.Vec{len}"),
            Kind::Normal { .. } => "st.Vec3".into(),
            Kind::Quat { .. } => "st.Quat".into(),
            Kind::String { .. } | Kind::CString { .. } => "string".into(),
            Kind::Bytes { .. } => "Uint8Array".into(),
            Kind::Bits { .. } => "boolean[]".into(),
            Kind::Struct(record) => self.types[&record.name].clone(),
            Kind::Enum(choice) => self.types[&choice.name].clone(),
            Kind::Array { item, .. } | Kind::List { item, .. } => match item.kind {
                Kind::Optional(_) => format!("({})[]", self.type_of(item)),
                _ => format!("{}[]", self.type_of(item)),
            },
            Kind::Map(map) if map.is_set => format!("Set<{}>", self.type_of(&map.key)),
            Kind::Map(map) => {
                format!("Map<{}, {}>", self.type_of(&map.key), self.type_of(&map.value))
            }
            Kind::Optional(item) => match item.kind {
                Kind::Optional(_) => format!("{{ some: {} }} | null", self.type_of(item)),
                _ => format!("{} | null", self.type_of(item)),
            },
            Kind::Ref { entity: None, .. } => "st.EntityId".into(),
            Kind::Ref { entity: Some(entity), .. } => format!("st.Id<{}>", self.types[entity]),
            Kind::Entry { table, .. } => format!("st.Entry<{}>", quoted(table)),
        }
    }
}
