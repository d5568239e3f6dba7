//! How a report writes a path.

use std::path::{Component, Path, PathBuf};

/// The path with `/` between its parts on every system, and without `.` or a needless `..`.
/// Editors and GitHub's annotations find a file by this text.
pub fn shown_path(path: &Path) -> String {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if ends_in_real_folder(&plain) => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    let text = plain.to_string_lossy();
    match &*text {
        "" if !path.as_os_str().is_empty() => ".".into(),
        // Windows takes no `/` in a verbatim path.
        verbatim if verbatim.starts_with(r"\\?\") => verbatim.into(),
        text => text.replace(std::path::MAIN_SEPARATOR, "/"),
    }
}

/// After a symbolic link, `..` leads somewhere else than the text says.
fn ends_in_real_folder(path: &Path) -> bool {
    path.file_name().is_some() && path.symlink_metadata().is_ok_and(|it| it.is_dir())
}
