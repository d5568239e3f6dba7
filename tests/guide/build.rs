//! Follows the guide as a reader would. At each `console` block, the crate as it then stands goes
//! to a numbered folder of `OUT_DIR`, with the output that the guide promises in `output.txt`.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::PathBuf;

const GUIDE: &str = env!("CARGO_PKG_README");

type Files = BTreeMap<String, String>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={GUIDE}");
    let guide = fs::read_to_string(GUIDE)?.replace("\r\n", "\n");
    let (mut files, mut stage) = (Files::new(), 0);
    for block in guide.split("\n```").skip(1).step_by(2) {
        let block = format!("{block}\n");
        let [language, heading, body] = block.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            return Err(format!("this block is empty: {block}").into());
        };
        let name = heading.split_once(' ').ok_or("a block must start with its file's name")?.1;
        match (language, name.strip_suffix(", continued")) {
            ("console", _) => {
                stage += 1;
                files.insert("output.txt".into(), body.into());
                write_stage(stage, &files)?;
            }
            ("diff", _) => patch(files.get_mut(name).ok_or(name)?, body)?,
            ("rust" | "toml", Some(name)) => *files.get_mut(name).ok_or(name)? += body,
            ("rust" | "toml", None) => _ = files.insert(name.into(), body.into()),
            _ => return Err(format!("nothing would test a `{language}` block").into()),
        }
    }
    Ok(())
}

fn patch(file: &mut String, diff: &str) -> Result<(), String> {
    let without = |mark: char| -> String {
        diff.split_inclusive('\n').filter(|line| !line.starts_with(mark)).map(|l| &l[1..]).collect()
    };
    let (before, after) = (without('+'), without('-'));
    if file.matches(&before).count() != 1 {
        return Err(format!("this must match in exactly one place:\n{before}"));
    }
    *file = file.replace(&before, &after);
    Ok(())
}

fn write_stage(stage: u32, files: &Files) -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::var("OUT_DIR")?).join(stage.to_string());
    fs::create_dir_all(folder.join("src"))?;
    // The stages share one `OUT_DIR`, so each one's schema needs a file stem of its own.
    let stem = format!("dungeon{stage}");
    let include = |stem: &str| format!("include_protocol!({stem:?})");
    let schema = folder.join(&stem).with_extension("toml");
    let sources = files.iter().map(|(name, text)| (folder.join(name), text));
    for (path, text) in sources.chain([(schema.clone(), &files["dungeon.toml"])]) {
        let text = text.replace(&include("dungeon"), &include(&stem));
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(path, text)?;
        }
    }
    Ok(sendtable_codegen::compile(schema)?)
}
