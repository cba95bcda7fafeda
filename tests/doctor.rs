//! `seqsweep doctor`, which is also the seeded test of every kernel against its scalar reference.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, ends_with};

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

#[test]
fn an_unusable_gpu_is_named_and_the_others_are_used() {
    let sandbox = Sandbox::with_fixtures(&["inputs"]);
    let with_faults = |faults: &str, arguments: &str| {
        let mut command = sandbox.seqsweep(arguments);
        command.env("LD_LIBRARY_PATH", common::emulator::library_folder());
        command.env("EMULATOR_DEVICES", faults.len().to_string()).env("EMULATOR_FAULTS", faults);
        // With input of unknown length, `auto` wants a GPU.
        command.stdin(common::process::piped(&sandbox.read("db.fa")));
        command
    };
    let search = "search -q q.fa -d - -e inf";
    let expected = with_faults("-", &format!("{search} --backend cpu")).succeeds();
    for (fault, cause) in [("b", "is busy"), ("f", "0 MiB"), ("o", "older than"), ("k", "cannot load the kernels")] {
        for (faults, used) in [(format!("{fault}-"), "using GPU 1 (emulator); GPU 0 "), (fault.into(), "using CPU")] {
            let output = ends_with(&mut with_faults(&faults, search), 0);
            let said = text(&output.stderr);
            assert!(text(&output.stdout) == expected && said.contains(used) && said.contains(cause), "{said}");
        }
        assert!(with_faults(fault, &format!("{search} --backend gpu")).fails_with(1).contains(cause));
        assert!(with_faults(&format!("{fault}-"), &format!("{search} --devices 0,1")).fails_with(1).contains(cause));
        with_faults(fault, "doctor --backend gpu").fails_with(1);
    }
    let report = with_faults("bk-", "doctor --backend gpu --job fast").succeeds();
    assert!(report.contains("GPU 0 is busy") && report.contains("GPU 1 cannot") && report.contains(": ok"), "{report}");
}
