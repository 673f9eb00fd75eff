//! A flow's powers are read, as `check` does, and it is linted.
#![no_main]

use charter::base::Privilege;
use charter::flows::{self, Grant};
use charter::render;
use charter_fuzz::named;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((path, bytes)) = named(input) else { return };
    let grant = Grant { name: "builder".into(), privileges: Some(vec![Privilege::ReadOnlyGitlab]) };
    if let Some(powers) = flows::powers(&path, bytes) {
        for mismatch in powers.compare(grant.privileges.as_deref()) {
            assert!(!mismatch.message().is_empty() && !mismatch.remedy().is_empty());
        }
    }
    render::flows::text(&[flows::lint(&path, bytes, Some(grant))]);
});
