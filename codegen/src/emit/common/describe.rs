//! A schema's parts in words, for doc comments in any language and for `sendtable docs`.

use sendtable_schema::quantise::middle;
use sendtable_schema::{
    Audience, Field, Float, GENERATION_BITS, Kind, Message, MessageRole, Schema, Sender, Timing,
    Type, fewest_bits,
};

/// Who sends a message, and how.
pub(crate) fn route(schema: &Schema, message: &Message) -> String {
    let sender = match message.from {
        Sender::Client => "a client",
        Sender::Server => "the server",
        Sender::Both => "either side",
    };
    let channel = &schema.channels[message.channel];
    let timing = match message.timing {
        None => "",
        Some(Timing::State) => " A client gets it with the state of the entities that it names.",
        Some(Timing::Display) => " A client gets it when its display reaches the tick of the send.",
    };
    let (delivery, name) = (channel.delivery.name(), &channel.name);
    let role = match (&message.role, message.key) {
        (MessageRole::Reply { request }, _) => return format!("The end of a call of `{request}`."),
        (MessageRole::Request { reply, .. }, _) => {
            format!(" It is a request, whose answer is {}.", values(reply))
        }
        (_, Some(key)) => format!(
            " It replaces only one with the same `{}`.",
            message.record.fields[key.field].name
        ),
        (MessageRole::Plain, None) => String::new(),
    };
    format!("Sent by {sender} on the {delivery} channel `{name}`.{role}{timing}")
}

/// The limits that encoding enforces on a field, and who receives it.
pub(crate) fn field(field: &Field) -> String {
    let private = match field.to {
        Audience::Others => "",
        Audience::Team => " Only the entity's team and its owner receive it.",
        Audience::Owner => " Only the entity's owner receives it.",
    };
    format!("{}{private}", limits(&field.ty))
}

/// The limits that encoding enforces on a type, as sentences.
pub(crate) fn limits(ty: &Type) -> String {
    let clamped = if ty.clamp { " The sender clamps what does not fit." } else { "" };
    format!("On the wire: {}.{clamped}", values(ty))
}

/// The values that a type holds, for someone who fills it in.
fn values(ty: &Type) -> String {
    let float = |float: &Float| match float.grid {
        Some(grid) => format!("from {} in steps of {}", range(float), grid.step),
        None if float.allow_nan => format!("of {} bits", float.bits()),
        None => format!("of {} bits, which must be finite", float.bits()),
    };
    match &ty.kind {
        Kind::Bool => "one bit".into(),
        Kind::Int(int) => format!("an integer from {} to {}", int.range().0, int.range().1),
        Kind::Varint | Kind::Svarint | Kind::Tick => "a varint".into(),
        Kind::Int128 { .. } => "an integer of 128 bits".into(),
        Kind::Duration(duration) => {
            let limit = duration
                .max_steps
                .map(|max| format!(" of up to {} s", duration.seconds(max.into())));
            format!("a time{} in steps of {} s", limit.unwrap_or_default(), duration.seconds(1))
        }
        Kind::Map(map) if map.is_set => {
            format!("up to {} different items, each {}", map.max, values(&map.key))
        }
        Kind::Map(map) => format!(
            "up to {} keys, each {}, with {}",
            map.max,
            values(&map.key),
            values(&map.value)
        ),
        Kind::Struct(record) if record.is_flags => format!("the flags of `{}`", record.name),
        Kind::Float(number) => format!("a float {}", float(number)),
        Kind::Angle { bits } => format!("radians in {bits} bits, which arrive in -π..π"),
        Kind::Vector { len, component } => format!("{len} floats {}", float(component)),
        Kind::Quat { bits } => format!("a unit quaternion (x, y, z, w) in {} bits", 2 + 3 * bits),
        Kind::Normal { bits } => format!("a unit vector in {} bits", 2 * bits),
        Kind::String { max } => format!("up to {max} bytes of text"),
        Kind::CString { max } => format!("up to {max} bytes of text, none of them zero"),
        Kind::Bytes { max } => format!("up to {max} bytes"),
        Kind::Bits { max, .. } => format!("up to {max} bits"),
        Kind::Struct(record) => format!("the fields of `{}`", record.name),
        Kind::Enum(choice) => format!("a variant of `{}`", choice.name),
        Kind::Array { item, len } => format!("{len} items, each {}", values(item)),
        Kind::List { item, max } => format!("up to {max} items, each {}", values(item)),
        Kind::Optional(item) => format!("nothing, or {}", values(item)),
        Kind::Ref { .. } => "the id of an entity".into(),
        Kind::Entry { table, .. } => format!("an entry of `{table}`"),
    }
}

/// The bits that a type takes, for someone who writes a decoder.
pub fn bit_layout(ty: &Type) -> String {
    let count = |max: &u32| fewest_bits((*max).into());
    match &ty.kind {
        Kind::Bool => "1 for true".into(),
        Kind::Int(int) => match (int.range(), int.bits()) {
            ((min, max), bits) if int.is_twos_complement() => {
                format!("{min} to {max}, {bits}-bit two's complement")
            }
            ((0, max), bits) => format!("0 to {max}, {bits}-bit"),
            ((min, max), bits) => format!("{min} to {max}, as its {bits}-bit distance from {min}"),
        },
        Kind::Varint | Kind::Tick => "7 bits in each 8, the high bit meaning more".into(),
        Kind::Svarint => "zigzagged, then 7 bits in each 8, the high bit meaning more".into(),
        Kind::Float(kind) => float_layout(kind),
        Kind::Int128 { signed: true } => "128-bit two's complement".into(),
        Kind::Int128 { signed: false } => "128-bit".into(),
        Kind::Duration(duration) => {
            format!("steps of {} s: {}", duration.seconds(1), bit_layout(&duration.steps().into()))
        }
        Kind::Map(map) => {
            let value = if map.is_set {
                String::new()
            } else {
                format!("; then {}", bit_layout(&map.value))
            };
            format!(
                "{}-bit count, up to {} × ({}{value})",
                count(&map.max),
                map.max,
                bit_layout(&map.key)
            )
        }
        Kind::Angle { bits } => format!("a turn in {} steps", 1_u32 << bits),
        Kind::Vector { len, component } => format!("{len} × ({})", float_layout(component)),
        Kind::Quat { bits } => {
            let m = middle(*bits);
            format!(
                "2 bits for the largest component, then the other three as {bits}-bit round(c × √2 × {m}) + {m}"
            )
        }
        Kind::Normal { bits } => {
            format!(
                "two octahedral components as {bits}-bit round(c × {m}) + {m}",
                m = middle(*bits)
            )
        }
        Kind::String { max } | Kind::Bytes { max } => {
            format!("{}-bit length, padding to a byte, up to {max} bytes", count(max))
        }
        Kind::CString { max } => format!("up to {max} bytes, then a zero byte"),
        Kind::Bits { max, varint_prefix: true } => format!("varint length, up to {max} bits"),
        Kind::Bits { max, .. } => format!("{}-bit length, up to {max} bits", count(max)),
        Kind::Struct(_) => "its fields".into(),
        Kind::Enum(choice) => format!("{}-bit index, then that variant's fields", choice.bits),
        Kind::Array { item, len } => format!("{len} × ({})", bit_layout(item)),
        Kind::List { item, max } => {
            format!("{}-bit count, up to {max} × ({})", count(max), bit_layout(item))
        }
        Kind::Optional(item) => format!("1 bit, and if it is set: {}", bit_layout(item)),
        Kind::Ref { slot_bits, .. } => {
            format!("{slot_bits}-bit slot, {GENERATION_BITS}-bit generation")
        }
        Kind::Entry { index_bits, stamp_bits, .. } => {
            format!("{index_bits}-bit index, {stamp_bits}-bit stamp")
        }
    }
}

fn float_layout(float: &Float) -> String {
    let (bits, finite) = (float.bits(), if float.allow_nan { "" } else { ", finite" });
    match float.grid {
        Some(grid) => format!("{}, as a {bits}-bit count of steps of {}", range(float), grid.step),
        None => format!("{bits}-bit IEEE{finite}"),
    }
}

/// A float's least and greatest value, in the digits of its own width.
fn range(float: &Float) -> String {
    let (min, max) = float.range();
    if float.double {
        format!("{min} to {max}")
    } else {
        format!("{} to {}", min as f32, max as f32)
    }
}
