//! Files that earlier releases wrote must keep working. The fixtures are never written again.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, ends_with};
use std::time::Duration;

#[test]
fn checkpoints_of_version_1_resume() {
    for (folder, job, place) in common::CHECKPOINT_FIXTURES {
        let sandbox = Sandbox::with_fixtures(&["inputs", &format!("checkpoint-1/{folder}")]);
        let run = || ends_with(&mut sandbox.seqsweep(&format!("{job} -o out --checkpoint state --backend cpu")), 0);
        let said = text(&run().stderr);
        assert!(said.contains(&format!("resuming from state at {place}")), "{said}");
        assert_eq!(sandbox.names(), ["db.fa", "out", "q.fa"]);
        let resumed = sandbox.read("out");
        run();
        assert!(resumed.len() > 100 && resumed == sandbox.read("out"), "{folder}");
    }
}

#[test]
fn parts_of_version_1_merge() {
    let sandbox = Sandbox::with_fixtures(&["inputs", "part-1"]);
    for (name, job) in [
        ("search", "search -q q.fa -d db.fa --comp-based-stats 0 -k 2"),
        ("locate", "locate -p W-x(1,2)-[CD] --flank 2 -d db.fa"),
        ("count", "locate -p WC A --count -d db.fa"),
        ("align", "align db.fa q.fa"),
    ] {
        let merged = sandbox.seqsweep(&format!("merge {name}.1 {name}.2")).succeeds();
        assert!(merged.lines().count() >= 2, "{name}");
        assert_eq!(merged, sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds());
    }
}

#[test]
fn a_search_of_version_1_under_older_rules_keeps_its_parts_and_starts_its_checkpoint_anew() {
    let (sandbox, job) = (Sandbox::with_fixtures(&["inputs", "corrected-1"]), "search -q q.fa -d db.fa --backend cpu");
    assert_eq!(sandbox.seqsweep("merge 1.part 2.part").succeeds(), text(&sandbox.read("merged.tsv")));
    sandbox.seqsweep(&format!("{job} -o out --checkpoint state")).succeeds();
    assert_eq!(text(&sandbox.read("out")), sandbox.seqsweep(job).succeeds());
    assert!(!sandbox.path("state").exists());
}

/// A record of N with a site at each end and one in the middle.
fn write_large(sandbox: &Sandbox, mebibytes: usize, middle: &str, modified: Duration) {
    let half = "N".repeat(mebibytes << 19);
    sandbox.write("large.fa", format!(">a\nGATTACA{half}\n>b\n{middle}{half}GATTACA\n"));
    let file = std::fs::File::options().write(true).open(sandbox.path("large.fa")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + modified).unwrap();
}

const LOCATE: &str = "locate -p GATTACA -d large.fa --backend cpu";
const MODIFIED: Duration = Duration::new(1_700_000_000, 123_456_789);

#[test]
fn a_copy_with_a_rounded_time_is_the_same_database_and_an_edited_one_is_not() {
    for (mebibytes, copied) in [(2, Duration::ZERO), (17, Duration::from_secs(MODIFIED.as_secs()))] {
        let sandbox = Sandbox::new();
        let shard = |number, middle, modified| {
            write_large(&sandbox, mebibytes, middle, modified);
            sandbox.seqsweep(&format!("{LOCATE} --shard {number}/2 -o {number}.part")).succeeds();
            sandbox.seqsweep("merge 1.part 2.part")
        };
        shard(1, "GATTACA", MODIFIED);
        assert_eq!(shard(2, "GATTACA", copied).succeeds().lines().count(), 1 + 3);
        assert!(shard(2, "GATTACC", MODIFIED + Duration::from_secs(1)).fails_with(1).contains("in the database"));
    }
}

#[test]
fn files_of_version_1_still_know_a_large_database_by_its_exact_time() {
    let sandbox = Sandbox::with_fixtures(&["large-1"]);
    write_large(&sandbox, 2, "GATTACA", MODIFIED);
    let expected = sandbox.seqsweep(LOCATE).succeeds();
    sandbox.seqsweep(&format!("{LOCATE} --shard 2/2 -o 2.part")).succeeds();
    assert_eq!(sandbox.seqsweep("merge 1.part 2.part").succeeds(), expected);
    let said = text(&ends_with(&mut sandbox.seqsweep(&format!("{LOCATE} -o out --checkpoint state")), 0).stderr);
    assert!(said.contains("resuming") && text(&sandbox.read("out")) == expected, "{said}");
}
