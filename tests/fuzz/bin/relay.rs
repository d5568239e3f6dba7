#![no_main]

use fuzz::targets::relay::TARGET;

libfuzzer_sys::fuzz_target!(init: TARGET.write_seeds(), |input: &[u8]| TARGET.check(input));
