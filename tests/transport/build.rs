//! Generates the protocols that the tests speak.

fn main() -> Result<(), sendtable_codegen::Error> {
    ["probe", "probe_next", "ping", "world"]
        .into_iter()
        .try_for_each(|stem| sendtable_codegen::compile(format!("schemas/{stem}.toml")))
}
