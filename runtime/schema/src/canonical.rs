//! A version's canonical form and fingerprint, as docs/wire/fingerprint.md specifies them.
//!
//! Released peers hold these fingerprints, so the text for an existing schema can never change.
//! A new option may only add text to the schemas that use it.

use alloc::string::String;
use core::fmt::{self, Display, Formatter};

use sha2::{Digest, Sha256};

use crate::{Field, Float, Kind, MessageRole, Schema, Type, hex};

impl Schema {
    /// The text that holds every name and number that decides this version's bits or delivery.
    pub fn canonical(&self) -> String {
        alloc::format!("{}", Canonical(self))
    }

    /// The first eight bytes of the canonical form's SHA-256, read big-endian.
    pub fn fingerprint(&self) -> u64 {
        hash(self.canonical().as_bytes())
    }
}

/// The first eight bytes of the SHA-256, read big-endian.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes).iter().take(8).fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Displays its content in canonical form.
pub(crate) struct Canonical<'a, T: ?Sized>(pub(crate) &'a T);

impl Display for Canonical<'_, Schema> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let schema = self.0;
        writeln!(f, "protocol {} {}", schema.id_bits, schema.max_entities)?;
        for channel in &schema.channels {
            writeln!(
                f,
                "channel {} {} {}",
                channel.name,
                channel.delivery.name(),
                channel.max_size
            )?;
        }
        for table in &schema.tables {
            let life = if table.keep { "keep" } else { "reset" };
            writeln!(
                f,
                "table {} {} {} {life} {}",
                table.name,
                table.max,
                table.max_len,
                Canonical(table.data_fields())
            )?;
        }
        for message in &schema.messages {
            let (record, channel) = (&message.record, &schema.channels[message.channel].name);
            let (from, limit) = (message.from.name(), schema.size_limit(message));
            write!(
                f,
                "message {} {from} {} {channel} {limit} {}",
                record.name,
                message.id,
                Canonical(&*record.fields)
            )?;
            if let Some(key) = message.key {
                write!(f, " key({},{})", record.fields[key.field].name, key.max)?;
            }
            f.write_str(match message.role {
                MessageRole::Plain => "\n",
                MessageRole::Request { .. } => " request\n",
                MessageRole::Reply { .. } => " reply\n",
            })?;
        }
        for entity in &schema.entities {
            writeln!(f, "entity {} {}", entity.name, Canonical(&*entity.fields))?;
        }
        if let Some(input) = &schema.input {
            writeln!(f, "input {} {}", input.name, Canonical(&*input.fields))?;
        }
        schema
            .coder_model
            .iter()
            .try_for_each(|model| writeln!(f, "model {}", hex(&Sha256::digest(model.bytes()))))
    }
}

impl Display for Canonical<'_, [Field]> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for field in self.0 {
            // There is no `..`, so whoever adds an option must decide whether it changes the bits.
            let Field {
                name,
                ty,
                predict_linear,
                to,
                doc: _,
                span: _,
                renamed_from: _,
                default: _,
                interpolate: _,
                rate: _,
            } = field;
            let predict = if *predict_linear { " linear" } else { "" };
            let to = ["", " team", " owner"][*to as usize];
            write!(f, "{name}:{}{predict}{to};", Canonical(ty))?;
        }
        f.write_str("}")
    }
}

impl Display for Canonical<'_, Type> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.0.kind {
            Kind::Bool => f.write_str("bool"),
            Kind::Int(int) if int.is_twos_complement() => {
                write!(f, "signed({})", int.declared_bits)
            }
            Kind::Int(int) => write!(f, "int({},{})", int.range().0, int.range().1),
            Kind::Int128 { signed } => f.write_str(if *signed { "i128" } else { "u128" }),
            Kind::Duration(duration) => {
                let steps = Type::from(duration.steps());
                write!(f, "duration({},{})", duration.step_nanos, Canonical(&steps))
            }
            Kind::Varint => f.write_str("varint"),
            Kind::Svarint => f.write_str("svarint"),
            Kind::Float(float) => Canonical(float).fmt(f),
            Kind::Angle { bits } => write!(f, "angle({bits})"),
            Kind::Vector { len, component } => write!(f, "vec({len},{})", Canonical(component)),
            Kind::Quat { bits } => write!(f, "quat({bits})"),
            Kind::Normal { bits } => write!(f, "normal({bits})"),
            Kind::String { max } => write!(f, "string({max})"),
            Kind::Bytes { max } => write!(f, "bytes({max})"),
            Kind::CString { max } => write!(f, "cstring({max})"),
            Kind::Bits { max, varint_prefix: false } => write!(f, "bits({max})"),
            Kind::Bits { max, varint_prefix: true } => write!(f, "bits({max},varint)"),
            Kind::Struct(record) => Canonical(&*record.fields).fmt(f),
            Kind::Enum(choice) => {
                write!(f, "enum({}", choice.bits)?;
                for variant in &choice.variants {
                    write!(f, ",{}{}", variant.record.name, Canonical(&*variant.record.fields))?;
                }
                f.write_str(")")
            }
            Kind::Array { item, len } => write!(f, "array({len},{})", Canonical(&**item)),
            Kind::List { item, max } => write!(f, "list({max},{})", Canonical(&**item)),
            Kind::Map(map) if map.is_set => write!(f, "set({},{})", map.max, Canonical(&map.key)),
            Kind::Map(map) => {
                write!(f, "map({},{},{})", map.max, Canonical(&map.key), Canonical(&map.value))
            }
            Kind::Optional(item) => write!(f, "optional({})", Canonical(&**item)),
            Kind::Ref { entity, .. } => write!(f, "ref({})", entity.as_deref().unwrap_or("")),
            Kind::Entry { table, .. } => write!(f, "entry({table})"),
            Kind::Tick => f.write_str("tick"),
        }
    }
}

impl Display for Canonical<'_, Float> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.double { "f64" } else { "f32" })?;
        match self.0.grid {
            Some(grid) => {
                // Adding zero turns -0.0 into 0.0.
                let [min, max, step] =
                    [grid.min, grid.max, grid.step].map(|number| (number + 0.0).to_bits());
                write!(f, "({min:016x},{max:016x},{step:016x})")
            }
            None if self.0.allow_nan => f.write_str("(nan)"),
            None => Ok(()),
        }
    }
}
