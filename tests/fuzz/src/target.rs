//! What all targets have in common: seeds, and a limit on memory.

use std::path::Path;
use std::{env, fs};

use sendtable::fuzzing::Datagram;

/// One parser under test.
pub struct Target {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&[u8]),
    /// Inputs that get deep, made from real traffic and the repository's files.
    pub(crate) seeds: fn() -> Vec<Vec<u8>>,
    /// The most that one input may have allocated at once.
    pub(crate) max_bytes: u64,
}

impl Target {
    /// Adds the seeds to the corpus that `run` names. They are made at every start, so that they
    /// follow the formats.
    pub fn write_seeds(&self) {
        let Some(corpus) = env::var_os("SENDTABLE_CORPUS") else { return };
        let folder = Path::new(&corpus).join(self.name);
        fs::create_dir_all(&folder).unwrap();
        for (number, seed) in (self.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }

    /// Runs one input. libFuzzer's own limit on allocations works only under a sanitizer.
    pub fn check(&self, input: &[u8]) {
        Datagram::drop_all();
        let peak_bytes = allocation_counter::measure(|| (self.run)(input)).bytes_max;
        assert!(peak_bytes <= self.max_bytes, "{peak_bytes} bytes were allocated at once");
    }
}
