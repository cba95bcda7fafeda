//! Searches that wait together share a sweep, and none can tell.

use crate::common::process::text;
use crate::common::{Sandbox, fasta, mutated, random_letters};
use crate::daemon::{Daemon, locally, proteins, search};
use serde_json::{Value, json};

const ONE_AT_A_TIME: &str = "--quick-jobs 1 --threads 4";

/// Submits the requests while the only runner is busy, and does `meanwhile` before it is free again.
fn queue_up(daemon: &Daemon, requests: impl Iterator<Item = Value>, meanwhile: impl FnOnce(&[String])) -> Vec<String> {
    // Few bytes make it a quick job, and their many pairs a lasting one.
    let busy = daemon.submit(&json!({"command": "align", "a": ">\nW\n".repeat(60_000), "outfmt": "6 length"}));
    daemon.wait_for(&busy, |status| status.contains("running"));
    let jobs: Vec<_> = requests.map(|request| daemon.submit(&request)).collect();
    meanwhile(&jobs);
    assert_eq!(daemon.get_json(&jobs[0])["state"], "queued");
    daemon.call(&format!("POST {busy}/cancel"), &[], "");
    jobs
}

/// `flags` are pairs of a key and its value.
fn request(sandbox: &Sandbox, queries: &str, flags: &str) -> Value {
    let (mut request, words) = (search(sandbox, queries), Vec::from_iter(flags.split_whitespace()));
    words.chunks(2).for_each(|pair| request[&pair[0][2..]] = pair[1].into());
    request
}

/// Runs the searches together, and waits until the server has counted these shared sweeps.
fn check_together(sandbox: &Sandbox, searches: &[(&str, &str)], places: &[&str], sweeps: usize) {
    let local = |(queries, flags): &(_, _)| locally(sandbox, &format!("search -q {queries} -d db.fa {flags}"));
    let expected: Vec<_> = searches.iter().map(local).collect();
    assert!(expected.iter().all(|text| !text.is_empty()));
    for place in places {
        let daemon = Daemon::start(sandbox, &format!("{ONE_AT_A_TIME} {place}"));
        let jobs = queue_up(&daemon, searches.iter().map(|(queries, flags)| request(sandbox, queries, flags)), |_| ());
        for ((job, expected), search) in jobs.iter().zip(&expected).zip(searches) {
            assert_eq!(daemon.result(job), (200, expected.clone()), "{search:?} with {place}");
        }
        let counts = format!("searches_sum {}.0\nseqsweep_shared_sweep_searches_count {sweeps}\n", searches.len());
        daemon.wait_for("/metrics", |metrics| metrics.contains(&counts));
        assert!(daemon.logged("job_restarted").is_empty());
    }
}

#[test]
fn searches_with_different_options_share_a_sweep_and_give_the_local_bytes() {
    let sandbox = proteins(150);
    let queries = text(&sandbox.read("q.fa"));
    sandbox.write("last.fa", &queries[queries.rfind('>').unwrap()..]);
    let searches = [
        ("q.fa", ""),
        ("last.fa", "--top 1 --comp-based-stats 0"),
        ("q.fa", "--top 3 --matrix PAM70"),
        ("q.fa", "--top all --evalue inf --comp-based-stats 0"),
        ("q.fa", "--top 2 --id 70 --outfmt pairwise"),
        ("last.fa", "--min-score 30 --evalue inf --max-hsps 2"),
        ("last.fa", "--matrix PAM70 --evalue 10"),
        ("q.fa", "--evalue 1e-40 --dbsize 1000000000 --mask low-complexity"),
    ];
    let places = [
        "--backend cpu --batch-size 4K",
        "--backend cpu --batch-size 2K --resident-host 1K",
        "--backend gpu --batch-size 8K --resident-gpu 12K",
    ];
    check_together(&sandbox, &searches, &places, 2);
}

#[test]
fn a_genome_is_cut_for_the_longest_query_of_a_shared_sweep() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(2));
    let genome = random_letters(random, b"ACGT", 90_000);
    let mut genes =
        |len| Vec::from_iter((1..9).map(|gene| mutated(random, b"ACGT", &genome[gene * 9000..][..len], 12)));
    sandbox.write("short.fa", fasta("s", &genes(60))).write("long.fa", fasta("l", &genes(900)));
    sandbox.write("db.fa", fasta("chr", std::slice::from_ref(&genome)));
    let searches = [
        ("short.fa", "--mode exact --evalue 5"),
        ("long.fa", "--mode exact --strand plus"),
        ("short.fa", "--mode exact --top 1"),
    ];
    check_together(&sandbox, &searches, &["--backend cpu --batch-size 2K"], 1);
}

#[test]
fn a_bad_or_cancelled_search_leaves_the_others_of_its_sweep_alone() {
    let sandbox = proteins(3000);
    sandbox.write("bad.fa", ">q\nMK?V\n");
    let daemon = Daemon::start(&sandbox, &format!("{ONE_AT_A_TIME} --backend cpu --batch-size 1K"));
    let searches = [("q.fa", "--top all --evalue inf"), ("bad.fa", ""), ("q.fa", "")];
    let jobs = queue_up(&daemon, searches.iter().map(|(queries, flags)| request(&sandbox, queries, flags)), |_| ());
    daemon.wait_for(&jobs[0], |status| status.contains("GCUPS"));
    daemon.call(&format!("POST {}/cancel", jobs[0]), &[], "");
    assert_eq!([0, 1].map(|job| daemon.result(&jobs[job]).0), [409, 422]);
    assert_eq!(daemon.result(&jobs[2]), (200, locally(&sandbox, "search -q q.fa -d db.fa")));
    assert!(daemon.logged("job_restarted").is_empty());
}

#[test]
fn a_sweep_that_breaks_off_gives_no_partial_result() {
    let sandbox = proteins(3000);
    let daemon = Daemon::start(&sandbox, &format!("{ONE_AT_A_TIME} --backend cpu --batch-size 4K --resident-host 1K"));
    let spoil = |_: &[String]| _ = sandbox.write("db.fa", [&sandbox.read("db.fa")[..], b">last\nMK?V\n"].concat());
    for job in queue_up(&daemon, std::iter::repeat_n(search(&sandbox, "q.fa"), 2), spoil) {
        let (code, why) = daemon.result(&job);
        assert!(code == 422 && why.contains("db.fa"), "{why}");
    }
    assert_eq!(daemon.logged("job_restarted").len(), 2);
}
