//! Generates the master's protocol from its schema.

#[cfg(any(feature = "host", feature = "join", feature = "master"))]
fn main() -> Result<(), sendtable_codegen::Error> {
    // `cargo package` takes the folder along through a link, which a checkout on Windows may lack.
    let folder = if std::path::Path::new("schemas").is_dir() { "schemas" } else { "../../schemas" };
    let mut builder = sendtable_codegen::Builder::new();
    // Instances of the master pass these types to each other as JSON.
    if cfg!(feature = "master") {
        builder = builder.derive("serde::Serialize").derive("serde::Deserialize");
    }
    builder.compile(format!("{folder}/master.toml"))
}

#[cfg(not(any(feature = "host", feature = "join", feature = "master")))]
fn main() {}
