//! Every key of the schema language. The validator, its suggestions and the JSON Schema for
//! editors all read this one table.

use crate::limits;

/// A kind of table in a schema.
#[derive(Debug)]
pub struct Section {
    /// What to call one, with its article.
    pub noun: &'static str,
    groups: &'static [&'static [Key]],
}

impl Section {
    /// The keys that it may hold.
    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + Clone {
        self.groups.iter().copied().flatten()
    }

    /// The key called `name`.
    pub fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys().find(|key| key.name == name)
    }
}

/// A key.
#[derive(Debug)]
pub struct Key {
    /// The key as written.
    pub name: &'static str,
    /// What its value looks like.
    pub shape: Shape,
    /// For a key that must be given, a value to show as an example.
    pub required: Option<&'static str>,
    /// What it means.
    pub doc: &'static str,
}

/// What a key's value looks like.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// `true` or `false`.
    Bool,
    /// A whole number within these inclusive bounds. The front ends also take an expression of
    /// constants for this shape and the next, and replace it with its value.
    Int(u32, u32),
    /// Any number.
    Number,
    /// Any string.
    Text,
    /// The name of a type.
    Type,
    /// One of these strings.
    Word(&'static [&'static str]),
    /// An array of strings, or one string alone.
    Texts,
    /// A value in its JSON form.
    Value,
    /// A table from names to values.
    Values,
    /// A table from names to expressions, which the front ends parse into trees.
    Expressions,
    /// One table.
    One(&'static Section),
    /// A table of tables, each under its declared name.
    Named(&'static Section),
    /// An array of tables.
    Array(&'static Section),
}

const fn key(name: &'static str, shape: Shape, doc: &'static str) -> Key {
    Key { name, shape, required: None, doc }
}

const fn required(
    name: &'static str,
    shape: Shape,
    example: &'static str,
    doc: &'static str,
) -> Key {
    Key { name, shape, required: Some(example), doc }
}

/// The types that are named by a fixed word. The others are `uN`, `iN`, `ref<..>` and `entry<..>`.
pub const TYPE_WORDS: &[&str] = &[
    "bool", "varint", "svarint", "f32", "f64", "angle", "vec2", "vec3", "quat", "normal", "string",
    "bytes", "cstring", "bits", "ref", "tick", "u128", "i128", "duration",
];

const DOC: Key = key("doc", Shape::Text, "Documentation, copied into the generated code.");
const DERIVE: Key = key("derive", Shape::Texts, "Extra derives, such as \"serde::Serialize\".");
const RENAMED_FROM: Key =
    key("renamed_from", Shape::Texts, "Its names in older versions; `[]` says that it is new.");
const REMOVED: Key =
    key("removed", Shape::Values, "The values that older versions see in fields it no longer has.");
const UPGRADE: Key = key(
    "upgrade",
    Shape::Expressions,
    "Expressions that make its fields from those of the previous release.",
);
const DOWNGRADE: Key = key(
    "downgrade",
    Shape::Expressions,
    "Expressions that make the previous release's fields from its own.",
);
const DEFAULT: Key =
    key("default", Shape::Value, "Its value for a peer that lacks it or may not see it.");
const FIELD_NAME: Key = required("name", Shape::Text, "\"health\"", "The field's name.");
const REFUSE: Key = key(
    "outside",
    Shape::Word(&["refuse"]),
    "Refuses a message with a variant that the other version lacks and that has no fallback.",
);

const fn fields(section: &'static Section) -> Key {
    key("fields", Shape::Array(section), "The fields, in wire order.")
}

const BASE_TYPE: &[Key] = &[
    required("type", Shape::Type, "\"u8\"", "A built-in type or a declared name."),
    key("min", Shape::Number, "The least value of a number."),
    key("max", Shape::Number, "The greatest value of a number, or the greatest length."),
    key(
        "step",
        Shape::Number,
        "The distance between the values of a quantised float or a duration.",
    ),
    key(
        "bits",
        Shape::Int(0, u32::MAX),
        "The width of an angle, or of each component of a quat or normal.",
    ),
    key("allow_nan", Shape::Bool, "Lets a raw float be NaN or infinite."),
    key("prefix", Shape::Word(&["varint"]), "Writes the length of `bits` as a varint."),
    key("array", Shape::Int(1, limits::VALUES), "Exactly this many items."),
];

const TYPE_OPTIONS: &[Key] = &[
    key("list", Shape::Int(1, u32::MAX), "A count, then up to this many items."),
    key("map", Shape::Int(1, u32::MAX), "Up to this many values, each under its own `key`."),
    key("key", Shape::One(&MAP_KEY), "The type of a map's keys."),
    key("set", Shape::Int(1, u32::MAX), "Up to this many items, all different."),
    key("optional", Shape::Bool, "One bit, then the value if it is present."),
    key("clamp", Shape::Bool, "The sender clamps or shortens a value that does not fit."),
    key(
        "outside",
        Shape::Word(&["clamp", "default", "refuse"]),
        "What translation does with a value that another version cannot hold.",
    ),
];

const RUST_TYPE: &[Key] = &[
    key("rust", Shape::Text, "Your own Rust type, which replaces the whole declared type."),
    key("with", Shape::Text, "The module whose `to_wire` and `from_wire` convert the `rust` type."),
];

const FIELD_BASICS: &[Key] = &[FIELD_NAME, DOC, DEFAULT, RENAMED_FROM];

const MOTION: &[Key] = &[
    key("predict", Shape::Word(&["linear", "none"]), "How the delta coder expects it to change."),
    key("interpolate", Shape::Bool, "Clients blend it between snapshots."),
];

/// A field of a message.
pub static MESSAGE_FIELD: Section = Section {
    noun: "a message's field",
    groups: &[FIELD_BASICS, BASE_TYPE, TYPE_OPTIONS, RUST_TYPE],
};

/// A field of a struct, a variant or the input.
pub static FIELD: Section = Section {
    noun: "a field",
    groups: &[FIELD_BASICS, BASE_TYPE, TYPE_OPTIONS, RUST_TYPE, MOTION],
};

/// A field of an entity.
pub static ENTITY_FIELD: Section = Section {
    noun: "an entity's field",
    groups: &[
        FIELD_BASICS,
        BASE_TYPE,
        TYPE_OPTIONS,
        RUST_TYPE,
        MOTION,
        &[
            key("to", Shape::Word(&["owner", "team", "all"]), "Who is sent this field."),
            key(
                "rate",
                Shape::Text,
                "The field that says how fast it changes, for `sendtable train`.",
            ),
        ],
    ],
};

/// A table's `data`. A type's name alone is short for `{ type = "..." }`.
pub static TABLE_DATA: Section = Section {
    noun: "a table's data",
    groups: &[BASE_TYPE, TYPE_OPTIONS, RUST_TYPE, &[DOC, DEFAULT]],
};

/// A map's `key`. A type's name alone is short for `{ type = "..." }`.
pub static MAP_KEY: Section = Section { noun: "a map's key", groups: &[BASE_TYPE, RUST_TYPE] };

/// A message's `reply`. A type's name alone is short for `{ type = "..." }`.
pub static REPLY: Section =
    Section { noun: "a reply", groups: &[BASE_TYPE, TYPE_OPTIONS, RUST_TYPE] };

/// One of `[const]`. A number alone is short for `{ value = ... }`.
pub static CONSTANT: Section = Section {
    noun: "a constant",
    groups: &[&[
        required("value", Shape::Number, "8", "A number, or an expression of other constants."),
        key(
            "type",
            Shape::Word(&[
                "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "f32", "f64",
            ]),
            "Its Rust type; by default the first of u32, i32, u64, i64 and f32 that holds it.",
        ),
        DOC,
    ]],
};

/// One of the `names` of flags. A string alone is short for `{ name = "..." }`.
pub static FLAG: Section = Section {
    noun: "a flag",
    groups: &[&[required("name", Shape::Text, "\"Jump\"", "The flag's name."), DOC, RENAMED_FROM]],
};

/// `[flags.Name]`.
pub static FLAGS: Section = Section {
    noun: "a set of flags",
    groups: &[&[
        required("names", Shape::Array(&FLAG), "[\"Jump\", \"Fire\"]", "The flags, low bit first."),
        DOC,
        UPGRADE,
        DOWNGRADE,
        DERIVE,
    ]],
};

/// An enum's variant. A string alone is short for `{ name = "..." }`.
pub static VARIANT: Section = Section {
    noun: "a variant",
    groups: &[&[
        required("name", Shape::Text, "\"Pistol\"", "The variant's name."),
        DOC,
        fields(&FIELD),
        key("value", Shape::Number, "Its number in code; by default one more than the last."),
        key("fallback", Shape::Text, "The variant that a version without this one sees."),
        REFUSE,
        RENAMED_FROM,
        REMOVED,
        UPGRADE,
        DOWNGRADE,
    ]],
};

/// `[protocol]`.
pub static PROTOCOL: Section = Section {
    noun: "the protocol",
    groups: &[&[
        required("name", Shape::Text, "\"Arena\"", "The name of the generated protocol type."),
        DOC,
        key("version", Shape::Int(1, u32::MAX), "This version's number; 1 by default."),
        key(
            "oldest",
            Shape::Int(1, u32::MAX),
            "The oldest version still served; by default all in the lock.",
        ),
        key(
            "max_entities",
            Shape::Int(1, limits::ENTITIES),
            "How many entities can exist at once; 4096 by default.",
        ),
        key("id_bits", Shape::Int(0, 16), "The width of a message id; by default the fewest bits."),
        key(
            "model",
            Shape::Text,
            "In a lock, the version's model. A schema's is the file beside it.",
        ),
        DERIVE,
    ]],
};

/// `[channel.Name]`.
pub static CHANNEL: Section = Section {
    noun: "a channel",
    groups: &[&[
        required(
            "delivery",
            Shape::Word(&["unreliable", "sequenced", "unordered", "ordered", "latest"]),
            "\"ordered\"",
            "What the channel promises.",
        ),
        DOC,
        key(
            "max_size",
            Shape::Int(1, limits::MESSAGE_BYTES),
            "The most bytes in one message; by default 256 KiB if reliable, else 1 KiB.",
        ),
        key("priority", Shape::Int(1, 255), "Its share of a crowded link; 1 by default."),
        RENAMED_FROM,
    ]],
};

/// `[table.Name]`.
pub static TABLE: Section = Section {
    noun: "a table",
    groups: &[&[
        required("max", Shape::Int(1, limits::TABLE_ENTRIES), "4096", "The most entries."),
        required(
            "max_len",
            Shape::Int(1, limits::ENTRY_BYTES),
            "128",
            "The most bytes in one entry.",
        ),
        DOC,
        key("data", Shape::One(&TABLE_DATA), "A typed value beside each string."),
        key("keep", Shape::Bool, "The entries survive a level change."),
        key(
            "outside",
            Shape::Word(&["clamp", "default"]),
            "Shortens or empties an entry that is too long for another version.",
        ),
        RENAMED_FROM,
        key("removed", Shape::Values, "As `{ data = ... }`: what older versions see as the data."),
        UPGRADE,
        DOWNGRADE,
    ]],
};

/// `[type.Name]`.
pub static ALIAS: Section =
    Section { noun: "an alias", groups: &[BASE_TYPE, TYPE_OPTIONS, RUST_TYPE, &[DOC]] };

/// `[struct.Name]`.
pub static STRUCT: Section = Section {
    noun: "a struct",
    groups: &[&[DOC, fields(&FIELD), REMOVED, UPGRADE, DOWNGRADE, DERIVE]],
};

/// `[enum.Name]`.
pub static ENUM: Section = Section {
    noun: "an enum",
    groups: &[&[
        required(
            "variants",
            Shape::Array(&VARIANT),
            "[\"On\", \"Off\"]",
            "The variants, in wire order.",
        ),
        DOC,
        key(
            "bits",
            Shape::Int(0, 32),
            "The width of the variant index; by default the fewest bits.",
        ),
        REFUSE,
        key(
            "removed",
            Shape::Values,
            "For each variant it no longer has, the one that replaces it.",
        ),
        DERIVE,
    ]],
};

/// `[message.Name]`.
pub static MESSAGE: Section = Section {
    noun: "a message",
    groups: &[&[
        required("from", Shape::Word(&["client", "server", "both"]), "\"client\"", "Who sends it."),
        required("channel", Shape::Text, "\"Events\"", "The channel that carries it."),
        DOC,
        key(
            "id",
            Shape::Int(0, 0xffff),
            "Its id, unique within its direction; by default the lowest free one.",
        ),
        key(
            "max_size",
            Shape::Int(1, limits::MESSAGE_BYTES),
            "Its own limit in bytes, enforced on encode and decode in place of its worst case.",
        ),
        key(
            "timing",
            Shape::Word(&["state", "display"]),
            "Orders a server's message with the entities that it names, or also with the display.",
        ),
        key("reply", Shape::One(&REPLY), "Makes it a request, which is answered with this type."),
        key(
            "reply_id",
            Shape::Int(0, 0xffff),
            "The id of its reply; by default the lowest free one.",
        ),
        key(
            "key",
            Shape::Text,
            "The field for each of whose values its channel keeps one message.",
        ),
        key(
            "max_keys",
            Shape::Int(1, limits::MESSAGE_KEYS),
            "How many keys a connection keeps track of; 4096 by default.",
        ),
        fields(&MESSAGE_FIELD),
        RENAMED_FROM,
        REMOVED,
        UPGRADE,
        DOWNGRADE,
        DERIVE,
    ]],
};

/// `[entity.Name]`.
pub static ENTITY: Section = Section {
    noun: "an entity",
    groups: &[&[
        DOC,
        key("visible", Shape::Word(&["all", "none", "nearby"]), "Who sees it at its spawn."),
        key("position", Shape::Text, "The field that says where it is, for views."),
        key(
            "clock",
            Shape::Text,
            "The field that says when it took its state, for `sendtable train`.",
        ),
        fields(&ENTITY_FIELD),
        RENAMED_FROM,
        REMOVED,
        UPGRADE,
        DOWNGRADE,
        DERIVE,
    ]],
};

/// `[input.Name]`.
pub static INPUT: Section = Section {
    noun: "the input",
    groups: &[&[DOC, fields(&FIELD), RENAMED_FROM, REMOVED, UPGRADE, DOWNGRADE, DERIVE]],
};

/// The top level of a file.
pub static FILE: Section = Section {
    noun: "a schema",
    groups: &[&[
        key("include", Shape::Texts, "Other files of this schema, relative to this one."),
        key("protocol", Shape::One(&PROTOCOL), "The protocol's name, version and limits."),
        key("const", Shape::Named(&CONSTANT), "Named numbers, for bounds and conversions."),
        key("channel", Shape::Named(&CHANNEL), "Channels, which carry messages."),
        key("table", Shape::Named(&TABLE), "String tables."),
        key("type", Shape::Named(&ALIAS), "Aliases: a type with its options, named once."),
        key("struct", Shape::Named(&STRUCT), "Structs."),
        key("enum", Shape::Named(&ENUM), "Enums."),
        key("flags", Shape::Named(&FLAGS), "Sets of named bits."),
        key("message", Shape::Named(&MESSAGE), "Messages."),
        key("entity", Shape::Named(&ENTITY), "Kinds of replicated entity."),
        key("input", Shape::Named(&INPUT), "The client's per-tick command; at most one."),
    ]],
};

/// Every section.
pub static SECTIONS: [&Section; 20] = [
    &FILE,
    &PROTOCOL,
    &CHANNEL,
    &TABLE,
    &TABLE_DATA,
    &ALIAS,
    &STRUCT,
    &ENUM,
    &VARIANT,
    &MESSAGE,
    &ENTITY,
    &INPUT,
    &FIELD,
    &MESSAGE_FIELD,
    &ENTITY_FIELD,
    &MAP_KEY,
    &REPLY,
    &CONSTANT,
    &FLAGS,
    &FLAG,
];

impl Section {
    /// The key that a lone value in place of this table belongs to.
    pub fn shorthand(&self) -> Option<&'static str> {
        let short = [&VARIANT, &FLAG, &TABLE_DATA, &MAP_KEY, &REPLY, &CONSTANT];
        let first = self.keys().next().filter(|_| short.iter().any(|it| core::ptr::eq(self, *it)));
        first.map(|key| key.name)
    }
}

/// The top-level key under which the table of a struct, an enum or an alias belongs.
pub fn keyword_of(table: &crate::tree::Node) -> &'static str {
    let has = |key| table.get(key).is_some();
    if has("fields") {
        "struct"
    } else if has("variants") {
        "enum"
    } else {
        "type"
    }
}
