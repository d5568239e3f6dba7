//! Opens a demo and walks through it, behind a progress bar if that takes a while.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sendtable::__tools::demo::{FrameSize, Inspector, Item};
use sendtable::DemoError;

use crate::failure::{Failure, Result};

/// A file that is read within this time gets no progress bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// The part of a demo to read.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Ticks {
    /// Start at this tick
    #[arg(long, value_name = "TICK")]
    pub from: Option<u64>,
    /// End with this tick
    #[arg(long, value_name = "TICK")]
    pub to: Option<u64>,
}

pub struct Scan {
    pub demo: Inspector<File>,
    path: PathBuf,
    until: u64,
    /// When the progress bar is to appear, unless it has or never will.
    patience: Option<Instant>,
    bar: Option<ProgressBar>,
    /// What ended the walk early.
    error: Option<DemoError>,
}

impl Scan {
    pub fn open(path: &Path, ticks: Ticks) -> Result<Self> {
        let (from, until) = (ticks.from.unwrap_or(0), ticks.to.unwrap_or(u64::MAX));
        if from > until {
            return Err(Failure::Usage(format!("--from {from} is after --to {until}")));
        }
        let open = || {
            let mut demo = Inspector::open(File::open(path)?)?;
            demo.skip_to(from).map(|()| demo)
        };
        let demo = open().map_err(|error| Failure::of_demo(path, &error))?;
        let patience = Some(Instant::now() + PATIENCE);
        Ok(Self { demo, path: path.into(), until, patience, bar: None, error: None })
    }

    pub fn hide_progress(&mut self) {
        self.patience = None;
    }

    /// Shows `visit` the next frame's items. `None` is the end, or an error for [`Self::finish`].
    pub fn next_frame(&mut self, mut visit: impl FnMut(Item<'_>)) -> Option<FrameSize> {
        let frame = self.demo.next_frame(self.until, &mut visit);
        let frame = frame.map_err(|error| self.error = Some(error)).ok().flatten();
        let (read, len) = self.demo.progress();
        if self.patience.take_if(|until| Instant::now() >= *until).is_some() {
            let style =
                ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
            let bar = ProgressBar::new(len).with_style(style.expect("the template is valid"));
            self.bar = Some(bar.with_finish(ProgressFinish::AndClear));
        }
        self.bar.take_if(|_| frame.is_none());
        self.bar.iter().for_each(|bar| bar.set_position(read));
        frame
    }

    pub fn error(&self) -> Option<&DemoError> {
        self.error.as_ref()
    }

    /// Fails if the walk ended early. What came before is worth printing first.
    pub fn finish(self) -> Result {
        self.error.map_or(Ok(()), |error| Err(Failure::of_demo(&self.path, &error)))
    }
}
