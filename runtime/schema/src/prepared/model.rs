//! The prepared form of the model. Types with private fields have theirs beside them.

use super::prepared;
use crate::quantise::Grid;
use crate::{
    Audience, Channel, Delivery, Duration, Enum, Field, Float, Int, Kind, Map, Message, MessageKey,
    MessageRole, Outside, Record, Schema, Sender, Table, Timing, Type, Value, Variant, Visibility,
};

prepared! {
    struct Schema {
        name, version, oldest, max_entities, id_bits, coder_model, channels, tables, messages,
        message_index, entities, input;
        doc, span, derives, structs, enums, aliases, constants
    }
    struct Channel { name, delivery, max_size, priority; doc, span, renamed_from }
    struct Table {
        name, max, max_len, keep, data, outside;
        doc, span, renamed_from, removed_data, conversions
    }
    struct Message { record, role, key, from, channel, id, max_size, timing }
    struct MessageKey { field, max }
    struct Record {
        name, fields, is_flags, visible, position, clock;
        doc, span, renamed_from, removed, conversions, derives
    }
    struct Field { name, ty, default, predict_linear, interpolate, rate, to; doc, span, renamed_from }
    struct Enum { name, bits, variants, outside; doc, span, removed, derives }
    struct Variant { value, record, outside; fallback }
    struct Type { kind, clamp, outside; alias, rust }
    struct Map { key, value, max, is_set }
    struct Duration { step_nanos, max_steps }
    struct Int { signed, declared_bits, bounds }
    struct Float { double, grid, allow_nan }
    struct Grid { min, max, step }

    enum Delivery { Unreliable, Sequenced, Unordered, Ordered, Latest }
    enum Sender { Client, Server, Both }
    enum MessageRole { Plain, Request { declared, reply }, Reply { request } }
    enum Timing { State, Display }
    enum Audience { Others, Team, Owner }
    enum Visibility { All, None, Nearby }
    enum Outside { Clamp, Default, Refuse }
    enum Kind {
        Bool, Int(int), Int128 { signed }, Duration(duration), Varint, Svarint, Float(float),
        Angle { bits }, Vector { len, component }, Quat { bits }, Normal { bits }, String { max },
        Bytes { max }, CString { max }, Bits { max, varint_prefix }, Struct(record), Enum(choice),
        Array { item, len }, List { item, max }, Map(map), Optional(item),
        Ref { entity, slot_bits }, Entry { table, index_bits, stamp_bits }, Tick,
    }
    enum Value {
        Bool(value), Int(value), Int128(value), Float(value), Text(text), Bytes(bytes),
        Bits { len, bytes }, List(items), Map(pairs), Optional(item), Record(fields),
        Variant(index, fields), Handle { index, stamp },
    }
}
