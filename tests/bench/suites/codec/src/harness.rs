//! Times codecs in short, interleaved batches.

use std::fmt::Debug;
use std::hint::black_box;
use std::ops::Range;
use std::time::{Duration, Instant};

use bench_report::Report;

/// One way to send values of one type.
pub trait Subject<T> {
    /// Each codec's own, so that no conversion of the result is timed.
    type Error: Debug;

    /// Encodes into a buffer that it reuses.
    fn encode(&mut self, value: &T) -> &[u8];
    fn decode(&mut self, bytes: &[u8]) -> Result<T, Self::Error>;
}

trait Timed {
    fn time(&mut self, batch: Range<usize>) -> [Duration; 2];
}

struct Loaded<S, T> {
    subject: S,
    values: Vec<T>,
    encoded: Vec<Vec<u8>>,
}

impl<S: Subject<T>, T> Timed for Loaded<S, T> {
    fn time(&mut self, batch: Range<usize>) -> [Duration; 2] {
        let start = Instant::now();
        for value in &self.values[batch.clone()] {
            black_box(self.subject.encode(black_box(value)));
        }
        let middle = Instant::now();
        for bytes in &self.encoded[batch] {
            black_box(&self.subject.decode(black_box(bytes)));
        }
        [middle - start, middle.elapsed()]
    }
}

struct Entrant {
    name: &'static str,
    timed: Box<dyn Timed>,
    bytes: usize,
    /// Each batch's best times to encode and to decode.
    best: Vec<[Duration; 2]>,
}

/// One message shape's values, and all who send them.
pub struct Case<P> {
    name: &'static str,
    values: Vec<P>,
    entrants: Vec<Entrant>,
}

impl<P> Case<P> {
    pub fn new(name: &'static str, values: Vec<P>) -> Self {
        Self { name, values, entrants: Vec::new() }
    }

    /// Enters a subject whose own type `convert` gives, after checking that each value arrives as
    /// `received` says.
    pub fn add<T: PartialEq + Debug + 'static>(
        &mut self,
        name: &'static str,
        mut subject: impl Subject<T> + 'static,
        convert: fn(&P) -> T,
        received: fn(&P) -> P,
    ) {
        let values: Vec<_> = self.values.iter().map(convert).collect();
        let encoded: Vec<_> = values.iter().map(|it| subject.encode(it).to_vec()).collect();
        for (plain, bytes) in self.values.iter().zip(&encoded) {
            assert_eq!(subject.decode(bytes).unwrap(), convert(&received(plain)), "{name}");
        }
        let bytes = encoded.iter().map(Vec::len).sum();
        let timed = Box::new(Loaded { subject, values, encoded });
        self.entrants.push(Entrant { name, timed, bytes, best: Vec::new() });
    }

    /// Sums each batch's best time over the rounds, which leaves out the machine's interruptions.
    pub fn run(mut self, batch_len: usize, rounds: usize, report: &mut Report) {
        let (count, batches) = (self.values.len() as f64, self.values.len() / batch_len);
        for _ in 0..rounds {
            for entrant in &mut self.entrants {
                entrant.best.resize(batches, [Duration::MAX; 2]);
                for (batch, best) in entrant.best.iter_mut().enumerate() {
                    let times = entrant.timed.time(batch * batch_len..(batch + 1) * batch_len);
                    *best = [best[0].min(times[0]), best[1].min(times[1])];
                }
            }
        }
        for Entrant { name, bytes, best, .. } in &self.entrants {
            for (way, metric) in ["encode_ns", "decode_ns"].into_iter().enumerate() {
                let total: Duration = best.iter().map(|times| times[way]).sum();
                report.add(name, self.name, metric, total.as_nanos() as f64 / count);
            }
            report.add(name, self.name, "bytes", *bytes as f64 / count);
        }
    }
}
