//! What all targets have in common: seeds, and a limit on memory.

use std::fs;
use std::path::Path;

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
    /// Puts the seeds where cargo-fuzz looks for the corpus. They are made at every start, so that
    /// they follow the formats.
    pub fn write_seeds(&self) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(self.name);
        fs::create_dir_all(&folder).unwrap();
        for (number, seed) in (self.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }

    /// Runs one input. libFuzzer's own limit on allocations works only under a sanitizer.
    pub fn check(&self, input: &[u8]) {
        let peak_bytes = allocation_counter::measure(|| (self.run)(input)).bytes_max;
        assert!(peak_bytes <= self.max_bytes, "{peak_bytes} bytes were allocated at once");
    }
}
