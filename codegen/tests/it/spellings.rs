//! A schema as people really save it means what the clean one means.

use std::fs;

use sendtable_codegen::Builder;

const CLEAN: &str = r#"[protocol]
name = "Arena"
doc = """Première ligne.
Deuxième ligne."""

[channel.Events]
delivery = "ordered"

[message.Move]
from = "client"
channel = "Events"
fields = [
  { name = "speed", type = "f32", min = 0.0, max = 1000.0, step = 0.5 },
  { name = "gear", type = "u8", max = 15 },
]
"#;

const DOTTED: &str = r#"
message.Move.fields = [{ type = "f32", name = "speed", step = 5e-1, max = 1_000, min = -0.0 }, { name = "gear", type = "u8", max = 0xF }]
message."Move".from = "client"  # who
message.'Move'.channel = "Events"
channel = { Events = { delivery = "ordered" } }
protocol.doc = "Premi\u00e8re ligne.\nDeuxième ligne."
protocol.name = "Arena""#;

const FIELD_TABLES: &str = r#"
[[message.Move.fields]]
name = "speed"
type = "f32"
min = 0
max = +1000
step = 0.5

[[ message . Move . fields ]]
name = "gear"
type = "u8"
max = 15
"#;

fn generate(bytes: &[u8]) -> Result<String, String> {
    let folder = tempfile::Builder::new().prefix("schéma à moi").tempdir().unwrap();
    let path = folder.path().join("arène.toml");
    fs::write(&path, bytes).unwrap();
    Builder::new().generate(path).map_err(|error| error.to_string())
}

#[test]
fn every_way_to_save_a_schema_generates_the_same_code() {
    let clean = generate(CLEAN.as_bytes()).unwrap();
    assert!(clean.contains("Deuxième ligne."));
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let variants: [(_, Vec<u8>); _] = [
        ("a byte order mark", format!("\u{feff}{CLEAN}").into()),
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("UTF-16LE", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("tabs", CLEAN.replace(" = ", "\t=\t").replace("  {", "\t{").into()),
        ("single quotes", CLEAN.replace('"', "'").into()),
        ("whole numbers for floats", CLEAN.replace(".0,", ",").into()),
        ("inline tables over lines", CLEAN.replace(", ", ",\n").replace(" }", ", }").into()),
        ("dotted keys", DOTTED.into()),
        (
            "arrays of tables",
            format!("{}{FIELD_TABLES}", CLEAN.split("fields").next().unwrap()).into(),
        ),
    ];
    for (name, bytes) in variants {
        assert_eq!(generate(&bytes).as_ref(), Ok(&clean), "{name}");
    }
}

#[test]
fn a_near_miss_names_its_cause() {
    let changed = |from, to| CLEAN.replace(from, to).into_bytes();
    let cases = [
        (changed("\"ordered\"", "\"Ordered\""), "did you mean `ordered`?"),
        (changed("\"ordered\"", "\"ordered \""), "did you mean `ordered`?"),
        (changed("delivery", "Delivery"), "did you mean `delivery`?"),
        (changed("[protocol]", "[Protocol]"), "did you mean `protocol`?"),
        (changed("\"u8\"", "\"U8\""), "did you mean `u8`?"),
        (changed("\"u8\"", "\" u8\""), "did you mean `u8`?"),
        (changed("= \"Events\"", "= \"events\""), "did you mean `Events`?"),
        (changed("15", "\"15\""), "remove the quotes"),
        (changed("15", "15.0"), "without a fraction"),
        (changed("0.5", "0,5"), "invalid TOML"),
        (changed("1000.0", "1e999"), "too large"),
        (changed("\"client\"", "“client”"), "curly quotes"),
        (changed("from =", "from\u{a0}="), "no-break"),
        (changed("= 0.0", "= −1.0"), "typographic dash"),
        (format!("```toml\n{CLEAN}```").into(), "Markdown fence"),
        (changed("\n", "\r"), "carriage return"),
        (CLEAN.chars().map(|latin1| latin1 as u8).collect(), "not UTF-8"),
        (CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-8"),
        (Vec::new(), "no `[protocol]`"),
    ];
    for (bytes, cause) in cases {
        let said = generate(&bytes).unwrap_err();
        assert!(said.contains(cause), "expected {cause:?} in:\n{said}");
    }
}

#[test]
fn a_rust_type_is_generated_or_refused() {
    let with_type =
        |ty: &str| generate(CLEAN.replace("max = 15", &format!("rust = \"{ty}\"")).as_bytes());
    for ty in ["Gear", "a::B<'static, [u8; 4], 3>", "(A, [B; c::LEN])", "Box<[u8]>", "<A as B>::C"]
    {
        assert!(with_type(ty).unwrap().contains(ty), "{ty}");
    }
    for ty in ["", "_", "dyn* A", "Vec<impl const A>", "[u8; { become f() }]", "fn(mut self)"] {
        assert!(with_type(ty).unwrap_err().contains("not a plain Rust type"), "{ty}");
    }
}
