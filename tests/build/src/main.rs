//! A user's build script, compiled once so that the crates that the tests make need no
//! dependencies. Its arguments are the schemas.

fn main() -> Result<(), sendtable_codegen::Error> {
    std::env::args_os().skip(1).try_for_each(sendtable_codegen::compile)
}
