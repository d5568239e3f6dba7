//! `sendtable demo info`.

use std::io::Write;
use std::path::PathBuf;

use sendtable::__tools::demo::DemoEvent;
use sendtable::DemoOrigin;
use sendtable_schema::{printable, to_toml};

use super::scan::{Scan, Ticks};
use crate::failure::Result;
use crate::json;

/// Levels beyond these are only counted.
const LISTED_LEVELS: usize = 100;

/// Check every record of a demo, and say what it holds
#[derive(clap::Args)]
pub struct Info {
    /// The demo
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print the schema that it was recorded with instead, as TOML
    #[arg(long, conflicts_with = "json")]
    schema: bool,
}

#[derive(Default, serde::Serialize)]
struct Summary {
    format: u32,
    protocol: String,
    version: u32,
    fingerprint: String,
    origin: &'static str,
    tick_rate: u32,
    first_tick: u64,
    last_tick: u64,
    seconds: f64,
    complete: bool,
    bytes: u64,
    payload_bytes: u64,
    keyframes: usize,
    keyframe_bytes: u64,
    messages: u64,
    spawns: u64,
    changes: u64,
    entries: u64,
    level_count: u64,
    levels: Vec<Level>,
}

#[derive(serde::Serialize)]
struct Level {
    tick: u64,
    name: String,
}

impl Info {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let mut scan = Scan::open(&self.file, Ticks::default())?;
        if self.schema {
            let tree =
                sendtable_schema::export(&scan.demo.schema(), sendtable_schema::Detail::Wire);
            return Ok(write!(out, "{}", to_toml(&tree))?);
        }
        let summary = Summary::of(&mut scan);
        if self.json {
            writeln!(out, "{}", json::line(&summary))?;
        } else {
            summary.write(out)?;
        }
        out.flush()?;
        scan.finish()
    }
}

impl Summary {
    fn of(scan: &mut Scan) -> Self {
        let mut counts = Self::default();
        while scan.next_frame(|item| counts.count(item.tick, item.event)).is_some() {}
        let (info, totals) = (scan.demo.info(), scan.demo.totals());
        Self {
            format: info.format,
            protocol: info.protocol.clone(),
            version: info.version,
            fingerprint: format!("{:016x}", scan.demo.schema().fingerprint()),
            origin: if info.origin == DemoOrigin::Server { "server" } else { "client" },
            tick_rate: info.tick_rate,
            first_tick: info.first_tick.0,
            last_tick: info.last_tick.0,
            seconds: info.duration().as_secs_f64(),
            complete: info.is_complete && scan.error().is_none(),
            bytes: scan.demo.progress().1,
            payload_bytes: totals.payload_bytes,
            keyframes: scan.demo.keyframes(),
            keyframe_bytes: totals.keyframe_bytes,
            ..counts
        }
    }

    fn count(&mut self, tick: u64, event: DemoEvent<'_>) {
        match event {
            DemoEvent::Message(_) => self.messages += 1,
            DemoEvent::Spawn { .. } => self.spawns += 1,
            DemoEvent::Change { .. } => self.changes += 1,
            DemoEvent::Entry { .. } => self.entries += 1,
            DemoEvent::Level { name, .. } => {
                self.level_count += 1;
                if self.levels.len() < LISTED_LEVELS {
                    self.levels.push(Level { tick, name: name.into() });
                }
            }
            DemoEvent::Loaded
            | DemoEvent::Synced
            | DemoEvent::Despawn { .. }
            | DemoEvent::Hide { .. } => {}
        }
    }

    fn write(&self, out: &mut dyn Write) -> Result {
        let mut line = |key: &str, text: String| writeln!(out, "{key:11}{}", printable(&text));
        let Self { protocol, version, fingerprint, first_tick, last_tick, tick_rate, .. } = self;
        line("protocol", format!("{protocol} version {version}, fingerprint {fingerprint}"))?;
        line("recorded", format!("on the {}, in format {}", self.origin, self.format))?;
        line("ticks", format!("{first_tick} to {last_tick} at {tick_rate} Hz"))?;
        let (minutes, seconds) = ((self.seconds / 60.0) as u64, self.seconds % 60.0);
        line("length", format!("{minutes} min {seconds:.1} s"))?;
        line("size", format!("{} bytes, {} of them payload", self.bytes, self.payload_bytes))?;
        line("keyframes", format!("{}, in {} bytes", self.keyframes, self.keyframe_bytes))?;
        line("messages", self.messages.to_string())?;
        line("entities", format!("{} spawns, {} changes", self.spawns, self.changes))?;
        line("entries", format!("{} added or changed", self.entries))?;
        for Level { tick, name } in &self.levels {
            line("level", format!("{name:?} from tick {tick}"))?;
        }
        if let more @ 1.. = self.level_count - self.levels.len() as u64 {
            line("level", format!("and {more} more"))?;
        }
        Ok(())
    }
}
