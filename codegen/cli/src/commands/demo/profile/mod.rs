//! `sendtable demo profile`.

mod charge;
mod model;
mod table;
mod tree;

use std::io::Write;
use std::path::{Path, PathBuf};

use sendtable::__tools::demo::DemoEvent;
use sendtable::DemoOrigin;
use sendtable_codegen::__private::write_if_changed;

use self::tree::{Part, Timeline};
use super::scan::{Scan, Ticks};
use crate::failure::{Failure, Result};
use crate::json;

/// Later levels get no mark on the timeline.
const MARKED_LEVELS: usize = 100;

/// Show where a demo's bits went, by message, entity and field
#[derive(clap::Args)]
pub struct Profile {
    /// The demo
    file: PathBuf,
    #[command(flatten)]
    ticks: Ticks,
    /// Also write one self-contained page, with a timeline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Report {
    file: String,
    protocol: String,
    version: u32,
    origin: &'static str,
    tick_rate: u32,
    #[serde(flatten)]
    timeline: Timeline,
    levels: Vec<(u64, String)>,
    /// Why the figures end before the demo does.
    problem: Option<String>,
    payload: Part,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    model: Vec<model::Cost>,
}

impl Profile {
    pub fn run(self, out: &mut dyn Write) -> Result {
        if self.html.as_deref().is_some_and(|page| is_same_file(page, &self.file)) {
            return Err(Failure::Usage("--html would overwrite the demo".into()));
        }
        let mut scan = Scan::open(&self.file, self.ticks)?;
        let report = self.measure(&mut scan)?;
        if let Some(path) = &self.html {
            write_if_changed(path, page(&report))?;
        }
        if self.json {
            writeln!(out, "{}", json::line(&report))?;
        } else {
            table::write(&report, out)?;
            model::write(&report.model, out)?;
        }
        out.flush()?;
        scan.finish()
    }

    fn measure(&self, scan: &mut Scan) -> Result<Report> {
        let (schema, info) = (scan.demo.schema(), scan.demo.info().clone());
        let (first, last) = (info.first_tick.0, info.last_tick.0);
        let (from, to) =
            (self.ticks.from.unwrap_or(0).max(first), self.ticks.to.unwrap_or(last).min(last));
        if from > to {
            return Err(Failure::Usage(format!("the demo holds only ticks {first} to {last}")));
        }
        let (mut timeline, mut reached) = (Timeline::new(from, to), from);
        let (mut payload, mut levels) = (Part::new("total"), Vec::new());
        loop {
            let mut charged = 0;
            let frame = scan.next_frame(|item| {
                charged += item.bits;
                charge::item(&schema, item, timeline.column(item.tick), &mut payload);
                if let (DemoEvent::Level { name, .. }, true) =
                    (item.event, levels.len() < MARKED_LEVELS)
                {
                    levels.push((item.tick, name.to_owned()));
                }
            });
            let Some(frame) = frame else { break };
            reached = frame.tick.min(to);
            charge::frame(
                8 * frame.bytes as u64 - charged,
                timeline.column(frame.tick),
                &mut payload,
            );
        }
        // Rates count only the time that could be read.
        if scan.error().is_some() {
            timeline.last_tick = reached;
        }
        payload.settle();
        Ok(Report {
            file: self.file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            protocol: info.protocol,
            version: info.version,
            origin: if info.origin == DemoOrigin::Server { "server" } else { "client" },
            tick_rate: info.tick_rate,
            timeline,
            levels,
            problem: scan.error().map(ToString::to_string),
            payload,
            model: model::measure(&schema, &self.file),
        })
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// The report is the page's only variable part. With no `<` in it, nothing can end its element,
/// and the script puts it in the page as text alone.
fn page(report: &Report) -> String {
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        report = json::line(report).replace('<', "\\u003c"),
    )
}
