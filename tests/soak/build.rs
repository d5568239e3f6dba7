//! Compiles the three releases of the version tests.

fn main() -> Result<(), sendtable_codegen::Error> {
    (1..=3).try_for_each(|n| sendtable_codegen::compile(format!("../versions/releases/v{n}.toml")))
}
