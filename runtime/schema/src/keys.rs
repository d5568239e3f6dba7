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
    /// A whole number within these inclusive bounds.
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
    "bytes", "cstring", "bits", "ref", "tick",
];

const DOC: Key = key("doc", Shape::Text, "Documentation, copied into the generated code.");
const DERIVE: Key = key("derive", Shape::Texts, "Extra derives, such as \"serde::Serialize\".");
const RENAMED_FROM: Key =
    key("renamed_from", Shape::Texts, "Its names in older versions; `[]` says that it is new.");
const REMOVED: Key =
    key("removed", Shape::Values, "The values that older versions see in fields it no longer has.");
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

const TYPE_OPTIONS: &[Key] = &[
    required("type", Shape::Type, "\"u8\"", "A built-in type or a declared name."),
    key("min", Shape::Number, "The least value of a number."),
    key("max", Shape::Number, "The greatest value of a number, or the greatest length."),
    key("step", Shape::Number, "The distance between the values of a quantised float."),
    key(
        "bits",
        Shape::Int(0, u32::MAX),
        "The width of an angle, or of each component of a quat or normal.",
    ),
    key("allow_nan", Shape::Bool, "Lets a raw float be NaN or infinite."),
    key("prefix", Shape::Word(&["varint"]), "Writes the length of `bits` as a varint."),
    key("array", Shape::Int(1, limits::VALUES), "Exactly this many items."),
    key("list", Shape::Int(1, u32::MAX), "A count, then up to this many items."),
    key("optional", Shape::Bool, "One bit, then the value if it is present."),
    key("clamp", Shape::Bool, "The sender clamps or shortens a value that does not fit."),
    key(
        "outside",
        Shape::Word(&["clamp", "default", "refuse"]),
        "What translation does with a value that another version cannot hold.",
    ),
    key("rust", Shape::Text, "Your own Rust type, which replaces the whole declared type."),
    key("with", Shape::Text, "The module whose `to_wire` and `from_wire` convert the `rust` type."),
];

const FIELD_BASICS: &[Key] = &[FIELD_NAME, DOC, DEFAULT, RENAMED_FROM];

const MOTION: &[Key] = &[
    key("predict", Shape::Word(&["linear", "none"]), "How the delta coder expects it to change."),
    key("interpolate", Shape::Bool, "Clients blend it between snapshots."),
];

/// A field of a message.
pub static MESSAGE_FIELD: Section =
    Section { noun: "a message's field", groups: &[FIELD_BASICS, TYPE_OPTIONS] };

/// A field of a struct, a variant or the input.
pub static FIELD: Section =
    Section { noun: "a field", groups: &[FIELD_BASICS, TYPE_OPTIONS, MOTION] };

/// A field of an entity.
pub static ENTITY_FIELD: Section = Section {
    noun: "an entity's field",
    groups: &[
        FIELD_BASICS,
        TYPE_OPTIONS,
        MOTION,
        &[key("to", Shape::Word(&["owner", "all"]), "Who is sent this field.")],
    ],
};

/// A table's `data`. A type's name alone is short for `{ type = "..." }`.
pub static TABLE_DATA: Section =
    Section { noun: "a table's data", groups: &[TYPE_OPTIONS, &[DOC, DEFAULT]] };

/// An enum's variant. A string alone is short for `{ name = "..." }`.
pub static VARIANT: Section = Section {
    noun: "a variant",
    groups: &[&[
        required("name", Shape::Text, "\"Pistol\"", "The variant's name."),
        DOC,
        fields(&FIELD),
        key("fallback", Shape::Text, "The variant that a version without this one sees."),
        REFUSE,
        RENAMED_FROM,
        REMOVED,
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
    ]],
};

/// `[type.Name]`.
pub static ALIAS: Section = Section { noun: "an alias", groups: &[TYPE_OPTIONS, &[DOC]] };

/// `[struct.Name]`.
pub static STRUCT: Section =
    Section { noun: "a struct", groups: &[&[DOC, fields(&FIELD), REMOVED, DERIVE]] };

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
        fields(&MESSAGE_FIELD),
        RENAMED_FROM,
        REMOVED,
        DERIVE,
    ]],
};

/// `[entity.Name]`.
pub static ENTITY: Section = Section {
    noun: "an entity",
    groups: &[&[DOC, fields(&ENTITY_FIELD), RENAMED_FROM, REMOVED, DERIVE]],
};

/// `[input.Name]`.
pub static INPUT: Section =
    Section { noun: "the input", groups: &[&[DOC, fields(&FIELD), RENAMED_FROM, REMOVED, DERIVE]] };

/// The top level of a file.
pub static FILE: Section = Section {
    noun: "a schema",
    groups: &[&[
        key("include", Shape::Texts, "Other files of this schema, relative to this one."),
        key("protocol", Shape::One(&PROTOCOL), "The protocol's name, version and limits."),
        key("channel", Shape::Named(&CHANNEL), "Channels, which carry messages."),
        key("table", Shape::Named(&TABLE), "String tables."),
        key("type", Shape::Named(&ALIAS), "Aliases: a type with its options, named once."),
        key("struct", Shape::Named(&STRUCT), "Structs."),
        key("enum", Shape::Named(&ENUM), "Enums."),
        key("message", Shape::Named(&MESSAGE), "Messages."),
        key("entity", Shape::Named(&ENTITY), "Kinds of replicated entity."),
        key("input", Shape::Named(&INPUT), "The client's per-tick command; at most one."),
    ]],
};

/// Every section.
pub static SECTIONS: [&Section; 15] = [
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
];

impl Section {
    /// The key that a string in place of this table gives the value of.
    pub fn shorthand(&self) -> Option<&'static str> {
        let is = |other| core::ptr::eq(self, other);
        is(&VARIANT).then_some("name").or(is(&TABLE_DATA).then_some("type"))
    }
}
