//! What a compiled program relies on in `sendtable.h`, as a C compiler sees it.
//!
//! Each fact is a line: an enum's value, a struct's size, a member's offset and size, or the sizes
//! of a function's result and parameters.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use test_bindings::{checkout, run};

use crate::programs::dotnet;

/// The type and the name of a declaration such as `const char *data` or `float point[3]`.
fn declared(text: &str) -> (&str, &str) {
    let text = text.split('[').next().unwrap().trim();
    text.split_at(text.rfind([' ', '*']).map_or(0, |at| at + 1))
}

fn facts() -> BTreeSet<String> {
    let header = fs::read_to_string(checkout("runtime/ffi/include/sendtable.h")).unwrap();
    let lines = header.lines().map(str::trim).filter(|line| !line.starts_with(['/', '#']));
    let lines: Vec<_> = lines.collect();
    let mut program = "#include <stdio.h>\n#include <sendtable.h>\nint main(void) {\n".to_owned();
    let mut fact = |name: &str, numbers: Vec<String>| {
        let formats = " %d".repeat(numbers.len());
        program += &format!("printf(\"{name}{formats}\\n\", (int){});\n", numbers.join(", (int)"));
    };
    for (name, _) in lines.iter().filter_map(|line| line.split_once(" = ")) {
        fact(name, vec![name.into()]);
    }
    let code = lines.join("\n");
    for rest in code.split("typedef struct {").skip(1) {
        let (members, rest) = rest.split_once(";\n} ").unwrap();
        let name = rest.split_once(';').unwrap().0;
        fact(name, vec![format!("sizeof({name})")]);
        for (_, member) in members.split(';').map(declared) {
            let size = format!("sizeof((({name} *)0)->{member})");
            fact(&format!("{name}.{member}"), vec![format!("offsetof({name}, {member})"), size]);
        }
    }
    for function in code.split_once("extern \"C\" {").unwrap().1.split(");") {
        let Some((head, parameters)) = function.split_once('(') else { continue };
        let all = [head].into_iter().chain(parameters.split(',').filter(|&it| it != "void"));
        let sizes = all.map(|it| format!("sizeof({})", declared(it).0));
        fact(&format!("{}()", declared(head).1), sizes.collect());
    }

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("facts.c"), program + "}\n").unwrap();
    let include = checkout("runtime/ffi/include");
    run(Command::new("cc").arg("-I").arg(include).arg("facts.c").current_dir(&folder));
    run(&mut Command::new(folder.path().join("a.out"))).lines().map(String::from).collect()
}

/// `SENDTABLE_BLESS=1` adds the new facts to the file, which a release must do.
#[test]
fn the_header_keeps_all_that_was_released() {
    let (facts, path) = (facts(), checkout("tests/bindings/released/layout.txt"));
    let released = fs::read_to_string(&path).unwrap();
    let broken: Vec<_> = released.lines().filter(|&line| !facts.contains(line)).collect();
    assert!(broken.is_empty(), "these no longer hold: {broken:#?}");
    if std::env::var_os("SENDTABLE_BLESS").is_some() {
        let lasting = facts.into_iter().filter(|fact| !fact.contains(".reserved "));
        fs::write(path, lasting.map(|fact| fact + "\n").collect::<String>()).unwrap();
    } else {
        assert!(released.lines().count() > 300);
    }
}

#[test]
#[ignore = "needs CMake and the .NET SDK"]
fn csharp_has_every_value_size_and_offset_of_the_header() {
    // C# spells names in its own way, and gives times no unit.
    let plain = |fact: &str| fact.to_lowercase().replace("_ns ", " ").replace('_', "");
    let header: BTreeSet<_> = facts().iter().map(|fact| plain(fact)).collect();
    let csharp: BTreeSet<_> = run(dotnet().arg("layout")).lines().map(plain).collect();
    let differences: Vec<_> = header.symmetric_difference(&csharp).collect();
    assert!(differences.is_empty(), "only one of the two has these: {differences:#?}");
}
