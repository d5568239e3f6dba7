//! Reads a schema's files as they stood at a commit.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use sendtable_codegen::__private::{Files, read_bounded};
use sendtable_schema::quoted;

use crate::failure::{Failure, Result};

/// As many as Linux follows in one path.
const MAX_LINKS: usize = 40;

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

    /// The path from the schema's folder, with the commit's symbolic links followed. Git's own
    /// `--follow-symlinks` takes a link to `./file` for a broken one.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let absolute = || io::Error::other("an absolute path is in no commit");
        let mut rest = path.strip_prefix(&self.folder).map_err(|_| absolute())?.to_owned();
        let (mut resolved, mut links) = (PathBuf::new(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return Ok(resolved) };
            let mut after = parts.as_path().to_owned();
            match part {
                Component::Prefix(_) | Component::RootDir => return Err(absolute()),
                Component::CurDir => {}
                Component::ParentDir if resolved.file_name().is_some() => _ = resolved.pop(),
                Component::ParentDir => resolved.push(part),
                Component::Normal(name) => match self.link_target(&resolved.join(name))? {
                    None => resolved.push(name),
                    Some(_) if links == MAX_LINKS => {
                        return Err(io::Error::other("it leads through too many symbolic links"));
                    }
                    Some(target) => (after, links) = (target.join(after), links + 1),
                },
            }
            rest = after;
        }
    }

    fn link_target(&self, relative: &Path) -> io::Result<Option<PathBuf>> {
        if !self.entry(relative)?.starts_with(b"120000 ") {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&self.blob(relative)?).into_owned().into()))
    }

    /// Its line in the commit's tree, which is empty if there is no such file.
    fn entry(&self, relative: &Path) -> io::Result<Vec<u8>> {
        let list = ["--literal-pathspecs", "ls-tree", &self.hash, "--"].map(OsStr::new);
        git(&self.folder, list.into_iter().chain([&*with_slashes(relative)]))
    }

    fn blob(&self, relative: &Path) -> io::Result<Vec<u8>> {
        let mut object = OsString::from(format!("{}:", self.hash));
        object.push(with_slashes(relative));
        git(&self.folder, [OsStr::new("cat-file"), OsStr::new("blob"), &object])
    }
}

impl Files for Commit {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = self.resolve(path).and_then(|relative| match self.blob(&relative) {
            Err(error) if self.entry(&relative)?.is_empty() => {
                Err(io::Error::new(io::ErrorKind::NotFound, error))
            }
            blob => blob,
        });
        read.map_err(|error| {
            io::Error::new(error.kind(), format!("at {}: {error}", quoted(&self.name)))
        })
    }

    fn identity(&self, path: &Path) -> PathBuf {
        let folder = Path::new(".").join(&self.folder).canonicalize();
        let (Ok(mut plain), Ok(relative)) = (folder, self.resolve(path)) else {
            return path.into();
        };
        for part in relative.components() {
            match part {
                Component::ParentDir => _ = plain.pop(),
                _ => plain.push(part),
            }
        }
        plain
    }
}

/// A path as git takes it on every system.
fn with_slashes(relative: &Path) -> OsString {
    let mut text = OsString::from(".");
    relative.iter().for_each(|part| text.extend([OsStr::new("/"), part]));
    text
}

fn git(folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<Vec<u8>> {
    let mut command = command_in(folder)?;
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        command.spawn().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    // Dropping the pipe ends a git that has more to write.
    let bytes = read_bounded(child.stdout.take().expect("it is piped"));
    let output = child.wait_with_output()?;
    if bytes.is_err() || output.status.success() {
        return bytes;
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!("git says: {}", said.trim().trim_start_matches("fatal: "))))
}

/// Git gives its hooks `GIT_DIR`, with which it would take `folder` for the top of the work tree.
/// With `GIT_WORK_TREE` too the top is known, but both are relative to our folder.
fn command_in(folder: &Path) -> io::Result<Command> {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder);
    let names = ["GIT_DIR", "GIT_WORK_TREE"];
    if let [Some(store), Some(tree)] = names.map(env::var_os) {
        let here = env::current_dir()?;
        command.envs(names.into_iter().zip([here.join(store), here.join(tree)]));
    } else {
        command.env_remove(names[0]).env_remove(names[1]);
    }
    Ok(command)
}
