//! Reads a schema's files as they stood at a commit.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use sendtable_codegen::__private::Files;
use sendtable_schema::quoted;

use crate::failure::{Failure, Result};

pub struct Commit {
    /// The schema's folder as the user wrote it, which git runs in.
    folder: PathBuf,
    name: String,
    hash: String,
}

impl Commit {
    /// The commit called `name` in the repository that holds `schema`.
    pub fn find(name: &str, schema: &Path) -> Result<Self> {
        let folder = schema.parent().unwrap_or(schema).to_owned();
        let commit = format!("{name}^{{commit}}");
        let hash = git(&folder, ["rev-parse", "--verify", "--end-of-options", &commit]).map_err(
            |error| Failure::Usage(format!("cannot find the commit {}: {error}", quoted(name))),
        )?;
        Ok(Self { folder, name: name.into(), hash: String::from_utf8_lossy(&hash).trim().into() })
    }
}

impl Files for Commit {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let relative = path.strip_prefix(&self.folder).ok().filter(|path| path.is_relative());
        let relative =
            relative.ok_or_else(|| io::Error::other("an absolute path is in no commit"))?;
        let mut object = OsString::from(format!("{}:.", self.hash));
        relative.iter().for_each(|part| object.extend([OsStr::new("/"), part]));
        git(&self.folder, [OsStr::new("cat-file"), OsStr::new("blob"), &object])
            .map_err(|error| io::Error::other(format!("at {}: {error}", quoted(&self.name))))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        // The file may no longer be on disk, so `..` is resolved by the text alone.
        let mut plain = PathBuf::new();
        for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
                _ => plain.push(part),
            }
        }
        plain
    }
}

fn git(folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<Vec<u8>> {
    let output = Command::new("git").arg("-C").arg(folder).args(arguments).output();
    let output = output.map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!("git says: {}", said.trim().trim_start_matches("fatal: "))))
}
