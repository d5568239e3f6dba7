//! The links that are played.

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use sendtable::sim::{Conditions, Schedule, Trace};

const RATES_KBIT: [u64; 5] = [64, 256, 2000, 10_000, 100_000];
const ROUND_TRIPS_MS: [u64; 4] = [10, 60, 300, 700];
const QUEUES_MS: [u64; 3] = [20, 200, 2000];
const RECORDINGS: [&str; 3] = ["ATT-LTE-driving-2016", "TMobile-LTE-short", "Verizon-EVDO-driving"];

/// The time for starting up, after which a steady link is measured and a changing one changes.
const START: Duration = Duration::from_secs(15);
const TIME_TO_ADAPT: Duration = Duration::from_secs(5);

/// One direction at one time. The other direction is the same.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kbit: u64,
    pub round_trip_ms: u64,
    queue_ms: u64,
    jitter_ms: u64,
    loss_percent: u64,
}

impl Shape {
    const fn new(kbit: u64, round_trip_ms: u64, queue_ms: u64) -> Self {
        Self { kbit, round_trip_ms, queue_ms, jitter_ms: 0, loss_percent: 0 }
    }

    pub fn conditions(self) -> Conditions {
        let ms = Duration::from_millis;
        Conditions::default()
            .delay(ms(self.round_trip_ms) / 2)
            .jitter(ms(self.jitter_ms))
            .loss(self.loss_percent as f64 / 100.0)
            .bottleneck(self.kbit * 1000, ms(self.queue_ms))
    }

    fn name(self) -> String {
        format!("{}k {}ms q{}", self.kbit, self.round_trip_ms, self.queue_ms)
    }
}

#[derive(Clone)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub before: Shape,
    pub after: Shape,
    /// The downlink and the uplink.
    traces: Option<[Trace; 2]>,
    pub has_rival: bool,
    pub measured_from: Duration,
    pub measured_for: Duration,
}

impl Case {
    fn steady(group: &str, shape: Shape) -> Self {
        Self {
            group: group.to_owned(),
            name: format!("{group}: {}", shape.name()),
            before: shape,
            after: shape,
            traces: None,
            has_rival: false,
            measured_from: START,
            measured_for: Duration::from_secs(30),
        }
    }

    /// It is measured briefly, so that a slow recovery cannot hide in a long calm.
    fn changing(group: &str, before: Shape, after: Shape) -> Self {
        Self {
            name: format!("{group}: {} to {}", before.name(), after.name()),
            after,
            measured_from: START + TIME_TO_ADAPT,
            measured_for: Duration::from_secs(10),
            ..Self::steady(group, before)
        }
    }

    fn recorded(folder: &Path, name: &str) -> Self {
        let read = |direction| {
            let path = folder.join(format!("{name}.{direction}"));
            let text = fs::read_to_string(&path);
            text.unwrap_or_else(|error| panic!("{}: {error}", path.display())).parse().unwrap()
        };
        let traces: [Trace; 2] = ["down", "up"].map(read);
        let (from, length) = (Duration::from_secs(5), Duration::from_secs(115));
        let kbit = traces[0].bytes_within(from + length) * 8 / (from + length).as_millis() as u64;
        Self {
            name: name.to_owned(),
            traces: Some(traces),
            measured_from: from,
            measured_for: length,
            ..Self::steady(name, Shape::new(kbit, 40, 2000))
        }
    }

    /// The downlink and the uplink.
    pub fn schedules(&self) -> [Schedule; 2] {
        let plain = Schedule::new(self.before.conditions()).after(START, self.after.conditions());
        match self.traces.clone() {
            Some(traces) => traces.map(|each| plain.clone().trace(each, 1_000_000)),
            None => [plain.clone(), plain],
        }
    }

    /// What the downlink can deliver while it is measured.
    pub fn capacity_bytes(&self) -> f64 {
        let (from, length) = (self.measured_from, self.measured_for);
        match &self.traces {
            Some([down, _]) => (down.bytes_within(from + length) - down.bytes_within(from)) as f64,
            None => {
                let kept = 1.0 - self.after.loss_percent as f64 / 100.0;
                self.after.kbit as f64 * 125.0 * length.as_secs_f64() * kept
            }
        }
    }
}

fn shapes(rates: &[u64], round_trips: &[u64], queues: &[u64]) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for &kbit in rates {
        for &round_trip in round_trips {
            shapes.extend(queues.iter().map(|&queue| Shape::new(kbit, round_trip, queue)));
        }
    }
    shapes
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for shape in shapes(&RATES_KBIT, &ROUND_TRIPS_MS, &QUEUES_MS) {
        cases.push(Case::steady("clean", shape));
        let jitter_ms = (shape.round_trip_ms / 2).min(15);
        cases.push(Case::steady("jitter", Shape { jitter_ms, ..shape }));
        cases.push(Case::steady("loss10", Shape { loss_percent: 10, ..shape }));
    }
    for shape in shapes(&[256, 10_000], &[60, 300, 700], &[200]) {
        cases.push(Case::steady("loss30", Shape { loss_percent: 30, ..shape }));
        cases.push(Case::steady("loss50", Shape { loss_percent: 50, ..shape }));
    }
    for shape in shapes(&[640, 10_000], &ROUND_TRIPS_MS, &QUEUES_MS) {
        let slow = Shape { kbit: shape.kbit / 10, ..shape };
        cases.push(Case::changing("drop", shape, slow));
        cases.push(Case::changing("rise", slow, shape));
    }
    for shape in shapes(&[256, 10_000], &[10, 60, 300, 600], &QUEUES_MS) {
        let far = Shape { round_trip_ms: shape.round_trip_ms + 100, ..shape };
        cases.push(Case::changing("longer", shape, far));
        cases.push(Case::changing("shorter", far, shape));
    }
    for shape in shapes(&[2000, 10_000], &[10, 60, 300], &QUEUES_MS) {
        cases.push(Case { has_rival: true, ..Case::steady("rival", shape) });
    }
    let data = env::var_os("SENDTABLE_DATA").expect("SENDTABLE_DATA must name the data's folder");
    cases.extend(RECORDINGS.map(|name| Case::recorded(&Path::new(&data).join("cellular"), name)));
    cases
}
