//! What `seqsweep search` says when something is wrong or doubtful.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, random_letters};
use std::process::Command;

/// `q.fa` is the first record of `db.fa`.
fn sandbox() -> Sandbox {
    let random = &mut fastrand::Rng::with_seed(1);
    let records: Vec<_> = (0..200).map(|_| random_letters(random, AMINO_ACIDS, 80)).collect();
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", &records[..1])).write("db.fa", fasta("s", &records));
    sandbox
}

/// The one error line of a failed run.
fn error_of(command: &mut Command, code: i32) -> String {
    let said = command.fails_with(code);
    let errors: Vec<_> = said.lines().filter(|line| line.contains("error:")).collect();
    assert!(errors.len() == 1 && !said.contains("panicked"), "{said}");
    errors[0].into()
}

fn notes_of(command: &mut Command) -> String {
    String::from_utf8(ends_with(command, 0).stderr).unwrap()
}

#[test]
fn a_missing_file_is_named() {
    assert!(error_of(&mut sandbox().seqsweep("search -q q.fa -d absent.fa"), 1).contains("absent.fa"));
}

#[test]
fn bad_flags_are_wrong_usage() {
    let sandbox = sandbox();
    for (flags, named) in [
        ("--tpo 5", "--tpo"),
        ("-k 0", "--top"),
        ("-e nan", "--evalue"),
        ("--matrix BLOSUM61", "BLOSUM62"),
        ("--gapopen -11", "minus sign"),
        ("--outfmt 4", "--outfmt"),
        ("--comp-based-stats 3", "--comp-based-stats"),
    ] {
        let said = error_of(&mut sandbox.seqsweep(&format!("search -q q.fa -d db.fa {flags}")), 2);
        assert!(said.contains(named), "{said}");
    }
}

#[test]
fn without_a_usable_driver_auto_takes_the_cpu_and_gpu_fails() {
    let sandbox = sandbox();
    for (variable, value, cause) in [("EMULATOR_INIT_ERROR", "34", "unusable"), ("EMULATOR_DEVICES", "0", "no GPU")] {
        let database = common::process::piped(&sandbox.read("db.fa"));
        let said = notes_of(sandbox.seqsweep("search -q q.fa -d -").stdin(database).env(variable, value));
        assert!(said.contains("using CPU") && said.contains(cause), "{said}");
        let said = error_of(sandbox.seqsweep("search -q q.fa -d db.fa --backend gpu").env(variable, value), 1);
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_device_fault_in_mid_scan_leaves_the_old_results_whole() {
    let sandbox = sandbox();
    sandbox.write("hits.tsv", "old");
    for launch in ["1", "2", "7", "16"] {
        let mut command = sandbox.seqsweep("search -q q.fa -d db.fa --backend gpu --batch-size 1K -o hits.tsv");
        assert!(error_of(command.env("EMULATOR_FAIL_LAUNCH", launch), 1).contains("the GPU failed"));
        assert_eq!(std::fs::read(sandbox.path("hits.tsv")).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 3);
    }
}

#[test]
fn doctor_fails_when_a_kernel_is_wrong() {
    let sandbox = sandbox();
    let mut command = sandbox.seqsweep("doctor --backend gpu --job search");
    let output = ends_with(command.env("EMULATOR_SKIP_KERNEL", "sweep_bound"), 1);
    assert!(String::from_utf8(output.stdout).unwrap().contains("FAILED: sweep_bound"));
}

#[test]
fn dna_against_protein_is_refused() {
    let sandbox = sandbox();
    sandbox.write("dna.fa", fasta("d", &[b"ACGTTGCA".repeat(30)]));
    let said = error_of(&mut sandbox.seqsweep("search -q dna.fa -d db.fa"), 1);
    assert!(said.contains("--translate") && said.contains("--query-type"), "{said}");
}

#[test]
fn a_hopelessly_short_query_is_sent_to_locate() {
    let sandbox = sandbox();
    sandbox.write("short.fa", ">tiny\nKLM\n");
    let said = notes_of(&mut sandbox.seqsweep("search -q short.fa q.fa -d db.fa"));
    assert!(said.contains("query tiny is too short") && said.contains("locate"), "{said}");
    assert!(!notes_of(&mut sandbox.seqsweep("search -q q.fa -d db.fa")).contains("locate"));
}

#[test]
fn a_scheme_without_statistics_gives_na_and_one_warning() {
    let sandbox = sandbox();
    let output = ends_with(&mut sandbox.seqsweep("search -q q.fa -d db.fa --gapopen 30 -k 1"), 0);
    assert_eq!(output.stdout, b"q0\ts0\t100.000\t80\t0\t0\t1\t80\t1\t80\tNA\tNA\n");
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches("no statistics").count(), 1);
}
