//! libFuzzer, on the target that `FUZZER` names.

#![no_main]

use std::sync::LazyLock;

use ironbloom_fuzz::{Target, named};

static TARGET: LazyLock<&Target> =
    LazyLock::new(|| named(&std::env::var("FUZZER").expect("FUZZER is set")));

libfuzzer_sys::fuzz_target!(|input: &[u8]| (TARGET.check)(input));
