//! Every format of a job gives that job's hits.

use crate::common::rows;
use crate::daemon::{Daemon, locally, proteins, search};
use serde_json::json;

#[test]
fn other_formats_give_the_jobs_own_hits_after_its_database_has_changed() {
    let sandbox = proteins(200);
    let mut daemon = Daemon::start(&sandbox, "--backend cpu");
    let queries = String::from_utf8(sandbox.read("q.fa")).unwrap();
    let jobs = [
        (search(&sandbox, "q.fa"), "search -q q.fa -d db.fa", &["6", "7", "jsonl", "pairwise", "fasta"][..]),
        (json!({"command": "locate", "pattern": "WC", "db": "db.fa"}), "locate -p WC -d db.fa", &["bed", "jsonl"]),
        (
            json!({"command": "jackhmmer", "query": queries, "db": "db.fa", "N": 2, "outfmt": "jsonl"}),
            "jackhmmer -N 2 q.fa db.fa --outfmt jsonl",
            &["a3m", "stockholm"],
        ),
        (json!({"command": "align", "a": queries}), "align q.fa", &["fasta"]),
    ];
    let mut expected = Vec::new();
    for (request, job, formats) in &jobs {
        let path = daemon.submit(request);
        assert_eq!(daemon.result(&path), (200, locally(&sandbox, job)));
        let job = job.trim_end_matches(" --outfmt jsonl");
        let local =
            |format| (format!("{path}/result?outfmt={format}"), locally(&sandbox, &format!("{job} --outfmt {format}")));
        expected.extend(formats.iter().map(local));
    }
    let (sam, whole) = (expected[0].0.replace("=6", "=sam"), locally(&sandbox, "search -q q.fa -d db.fa --outfmt sam"));
    assert_eq!(daemon.get(&sam), (200, whole.clone()));

    sandbox.write("db.fa", &queries);
    daemon.wait_for_log("loaded", 2);
    drop(daemon);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    for (path, text) in expected {
        assert_eq!(daemon.get(&path), (200, text), "{path}");
    }
    // The header lists subjects of the old database, among them all that rows name.
    let sam = daemon.get(&sam).1;
    let alignments = |sam: &str| Vec::from_iter(sam.lines().filter(|line| !line.starts_with('@')).map(String::from));
    assert_eq!(alignments(&sam), alignments(&whole));
    assert!(sam.lines().all(|line| whole.contains(line)));
    assert!(rows(&alignments(&sam).join("\n")).iter().all(|row| sam.contains(&format!("@SQ\tSN:{}\t", row[2]))));
}

#[test]
fn a_format_that_cannot_hold_the_hits_or_is_too_large_is_refused() {
    let sandbox = proteins(200);
    let daemon = Daemon::start(&sandbox, "--backend cpu --max-result 3K");
    let job = daemon.submit(&search(&sandbox, "q.fa"));
    assert_eq!(daemon.result(&job).0, 200);
    assert_eq!(
        ["pairwise", "nonsense"].map(|format| daemon.get(&format!("{job}/result?outfmt={format}")).0),
        [413, 400]
    );
    let counts = daemon.submit(&json!({"command": "locate", "pattern": "WC", "db": "db.fa", "count": true}));
    assert_eq!((daemon.result(&counts).0, daemon.get(&format!("{counts}/result?outfmt=bed")).0), (200, 400));
}

#[test]
fn products_of_pcr_come_in_every_format() {
    let sandbox = proteins(2);
    sandbox.write("dna.fa", ">s\nTTGAACGCAGCAAACCCCAAGACTCTT\n").write("pairs", "p,GAACGCAGC,GAGTCTTG\n");
    let daemon = Daemon::start(&sandbox, "--backend cpu --db dna=dna.fa");
    let job = daemon.submit(&json!({"command": "pcr", "primer-file": "p,GAACGCAGC,GAGTCTTG", "db": "dna"}));
    assert_eq!(daemon.result(&job), (200, locally(&sandbox, "pcr -f pairs -d dna.fa")));
    assert_eq!(
        daemon.get(&format!("{job}/result?outfmt=fasta")),
        (200, ">s:3-25(+) p FR\nGAACGCAGCAAACCCCAAGACTC\n".into())
    );
}
