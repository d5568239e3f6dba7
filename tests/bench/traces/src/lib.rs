//! Reads the recorded games in the folder that `SENDTABLE_DATA` names.

mod training;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

pub use self::training::with_model;

/// The columns before an entity's own: snapshot, entity, event, mask and two bit counts.
const LEADING_COLUMNS: usize = 6;

/// A file or folder of the data. Ends the process if there is no data.
pub fn data_path(name: &str) -> PathBuf {
    let Some(folder) = std::env::var_os("SENDTABLE_DATA") else {
        eprintln!("error: set SENDTABLE_DATA to the folder that holds the recorded games");
        std::process::exit(2);
    };
    Path::new(&folder).join(name)
}

fn fail(path: &Path, cause: impl std::fmt::Display) -> ! {
    eprintln!("error: cannot read {}: {cause}", path.display());
    std::process::exit(2);
}

fn unzip(path: &Path) -> String {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| GzDecoder::new(file).read_to_string(&mut text))
        .unwrap_or_else(|error| fail(path, error));
    text
}

pub struct Trace {
    /// The names of a row's values.
    pub columns: Vec<String>,
    /// Each column's width and meaning, as in `props.json`.
    pub props: serde_json::Value,
    /// The first is the starting state. Some are empty.
    pub snapshots: Vec<Vec<Row>>,
}

/// One entity in one snapshot.
pub struct Row {
    pub entity: u32,
    pub event: Event,
    /// What the game's own scheme spends on these columns.
    pub game_bits: u32,
    /// The whole state, as the integers that the game sent. Empty when the entity leaves.
    pub values: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Enters,
    Updated,
    Unchanged,
    Leaves,
}

impl Trace {
    pub fn hl2dm() -> Self {
        Self::read(&data_path("traces/hl2dm"), "players.csv.gz")
    }

    pub fn rocket_league() -> Self {
        Self::read(&data_path("traces/rocket-league"), "bodies.csv.gz")
    }

    /// Ends the process if the files are missing or malformed.
    pub fn read(folder: &Path, rows_file: &str) -> Self {
        let path = folder.join("props.json");
        let props = std::fs::read(&path).unwrap_or_else(|error| fail(&path, error));
        let props = serde_json::from_slice(&props).unwrap_or_else(|error| fail(&path, error));
        let count = unzip(&folder.join("snapshots.csv.gz")).lines().skip(1).count();
        let mut snapshots: Vec<_> = (0..count).map(|_| Vec::new()).collect();

        let path = folder.join(rows_file);
        let text = unzip(&path);
        let mut lines = text.lines();
        let names = lines.next().unwrap_or_default().split(',').skip(LEADING_COLUMNS);
        let columns: Vec<_> = names.map(String::from).collect();
        for (line, number) in lines.zip(2..) {
            match parse_row(line, columns.len()) {
                Some((snapshot, row)) if snapshot < count => snapshots[snapshot].push(row),
                _ => fail(&path, format_args!("line {number} is malformed")),
            }
        }
        Self { columns, props, snapshots }
    }

    /// Where a column stands among a row's values.
    pub fn column(&self, name: &str) -> usize {
        let position = self.columns.iter().position(|column| column == name);
        position.unwrap_or_else(|| panic!("the trace has no column `{name}`"))
    }
}

fn parse_row(line: &str, columns: usize) -> Option<(usize, Row)> {
    let cells: Vec<_> = line.split(',').collect();
    let ([snapshot, entity, event, _, _, game_bits], values) =
        cells.split_first_chunk::<LEADING_COLUMNS>()?;
    let event = match *event {
        "E" => Event::Enters,
        "U" => Event::Updated,
        "K" => Event::Unchanged,
        "L" => Event::Leaves,
        _ => return None,
    };
    let values = match event {
        Event::Leaves => Vec::new(),
        _ if values.len() != columns => return None,
        _ => values.iter().map(|value| value.parse().ok()).collect::<Option<_>>()?,
    };
    let (entity, game_bits) = (entity.parse().ok()?, game_bits.parse().ok()?);
    Some((snapshot.parse().ok()?, Row { entity, event, game_bits, values }))
}
