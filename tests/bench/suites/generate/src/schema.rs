//! A schema of any size, with the mix of fields that a game has.

const SHARED: &str = r#"[protocol]
name = "Large"

[channel.Events]
delivery = "ordered"

[type.Position]
type = "vec3"
min = -512
max = 512
step = 0.03125

[struct.Hit]
fields = [{ name = "victim", type = "u10" }, { name = "damage", type = "u8", max = 200 }]

[enum.Weapon]
variants = ["Pistol", "Rifle", { name = "Rocket", fields = [{ name = "fuse_ms", type = "u16" }] }]
"#;

const TYPES: [&str; 11] = [
    r#""u16""#,
    r#""bool""#,
    r#""Position""#,
    r#""i16", min = -100, max = 1000"#,
    r#""string", max = 63"#,
    r#""Weapon""#,
    r#""angle", bits = 12"#,
    r#""u6", optional = true"#,
    r#""Hit", list = 15"#,
    r#""f32""#,
    r#""varint""#,
];

/// Documented messages of two to eight fields, half from each side.
pub fn with_messages(count: usize) -> String {
    let message = |index: usize| {
        let field = |at: usize| {
            format!(
                "  {{ name = \"field_{at}\", type = {} }},\n",
                TYPES[(index + 3 * at) % TYPES.len()]
            )
        };
        let fields: String = (0..2 + index % 7).map(field).collect();
        let from = ["client", "server"][index % 2];
        format!(
            "\n[message.Message{index}]\ndoc = \"Message number {index}.\"\nfrom = \"{from}\"\n\
             channel = \"Events\"\nfields = [\n{fields}]\n"
        )
    };
    SHARED.to_owned() + &(0..count).map(message).collect::<String>()
}
