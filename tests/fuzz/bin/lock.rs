#![no_main]

use fuzz::targets::lock::TARGET;

libfuzzer_sys::fuzz_target!(init: TARGET.write_seeds(), |input: &[u8]| TARGET.check(input));

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], len: usize, max_len: usize, seed: u32| {
    fuzz::mutate_toml(input, len, max_len, seed)
        .unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(input, len, max_len))
});
