//! Files that earlier releases wrote must keep working. The fixtures are never written again.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, ends_with};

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
