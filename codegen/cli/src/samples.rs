//! Draws the trained coder's samples from demo files.

use std::fs::File;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use sendtable::__tools::Samples;
use sendtable::DemoError;
use sendtable_schema::printable;

/// A bar on standard error, if that is a terminal.
pub fn progress_bar(label: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")
        .expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_message(printable(label))
}

pub fn add_demo(samples: &mut Samples, path: &Path) -> Result<(), DemoError> {
    let bar = progress_bar(&format!("reading {}", path.display()));
    let mut progress = |read, len| bar.update(|it| (it.set_len(len), it.set_pos(read)).1);
    let added = File::open(path)
        .map_err(DemoError::from)
        .and_then(|file| samples.add_demo(file, &mut progress));
    bar.finish_and_clear();
    added
}
