#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| holdpoint::fuzz::git_config(input));
