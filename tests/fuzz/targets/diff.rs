#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| holdpoint::fuzz::diff(input));
