//! `seqsweep doctor`, which is also the seeded test of every kernel against its scalar reference.

mod common;
use common::{Outcome, Sandbox};

#[test]
fn every_cpu_form_agrees_with_the_reference() {
    let report = Sandbox::new().seqsweep("doctor --backend cpu").succeeds();
    assert!(report.contains("CPU, portable"), "{report}");
}

#[test]
fn emulated_gpu_agrees_with_the_reference() {
    let report = Sandbox::new().seqsweep("doctor --backend gpu").succeeds();
    assert!(report.contains("GPU 0"), "{report}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn real_gpu_agrees_with_the_reference() {
    let report = Sandbox::new().seqsweep("doctor --backend gpu").env_remove("LD_LIBRARY_PATH").succeeds();
    assert!(report.contains("GPU 0") && !report.contains("emulator"), "{report}");
}
