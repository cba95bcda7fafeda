//! The server gives the command line's bytes, wherever its databases lie.

use crate::common::process::{signal, start, text};
use crate::common::{Outcome, Sandbox, ends_with, fasta, project_file, random_letters};
use crate::daemon::{Daemon, endless_search, locally, proteins, search};
use std::io::Write;

#[test]
fn jobs_with_different_options_run_together_and_give_the_local_bytes() {
    let sandbox = proteins(60);
    sandbox.write("patterns", "first\tWC\r\nsecond\tA-x(2)-[DE]-K\r\n");
    let jobs = [
        "search -q q.fa -d db.fa",
        "search -q q.fa q.fa -d db.fa -k 2 --matrix PAM70 --outfmt 7 --mask",
        "search -q q.fa -d db.fa -e inf --match 2 --mismatch -1 --keep-ties --outfmt pairwise",
        "search -q q.fa -d db.fa --outfmt sam",
        "search -q q.fa -d db.fa --mode fast --preset balanced",
        "locate -f patterns -d db.fa --flank 2",
        "locate -p WIC LLK -m 1 --equate IL,KQ --count -d db.fa",
        "align q.fa --ends global --outfmt phylip",
        "align q.fa q.fa --pairs zip --outfmt 7",
    ];
    let expected = jobs.map(|job| locally(&sandbox, job));
    assert!(expected.iter().all(|text| text.lines().count() >= 3));
    for (flags, place) in [
        ("--backend cpu", "host"),
        ("--backend cpu --resident-host 1K", "disk"),
        ("--backend gpu --batch-size 4K --resident-gpu 6K", "gpu"),
    ] {
        let daemon = Daemon::start(&sandbox, flags);
        assert_eq!(daemon.get_json("/v1/databases")["databases"][0]["resident"], place);
        std::thread::scope(|scope| {
            for (job, expected) in jobs.iter().zip(&expected) {
                let mut command = daemon.remotely(job);
                scope.spawn(move || assert_eq!(command.succeeds(), *expected, "{job} with {flags}"));
            }
        });
    }
}

#[test]
fn a_compressed_genome_is_held_in_memory_and_cut_for_each_job() {
    let (sandbox, genome) = (Sandbox::new(), random_letters(&mut fastrand::Rng::with_seed(1), b"ACGT", 150_000));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&[b"\xef\xbb\xbf", &fasta("chr", std::slice::from_ref(&genome))[..]].concat()).unwrap();
    sandbox.write("db.fa", packed.finish().unwrap()).write("q.fa", [b">caf\xe9\n", &genome[65_400..65_700]].concat());
    let jobs =
        ["search -q q.fa -d db.fa", "search -q q.fa -d db.fa --translate", "locate -p GAATTC --circular -d db.fa"];
    let expected = jobs.map(|job| ends_with(&mut sandbox.seqsweep(&format!("{job} --backend cpu")), 0).stdout);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    std::fs::remove_file(sandbox.path("db.fa")).unwrap();
    for (job, expected) in jobs.iter().zip(expected) {
        daemon.remotely(&format!("{job} -o out")).succeeds();
        assert!(!expected.is_empty() && sandbox.read("out") == expected, "{job}");
    }
}

#[test]
fn a_result_comes_in_any_format_and_in_chunks() {
    let sandbox = proteins(900);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    let job = daemon.submit(&search(&sandbox, "q.fa"));
    assert_eq!(daemon.result(&job), (200, locally(&sandbox, "search -q q.fa -d db.fa")));
    let other = daemon.get(&format!("{job}/result?outfmt=fasta"));
    assert_eq!(other, (200, locally(&sandbox, "search -q q.fa -d db.fa --outfmt fasta")));
    let large = "locate -p A C D --flank 200 -d db.fa";
    let expected = locally(&sandbox, large);
    assert!(expected.len() > 4 << 20 && daemon.remotely(large).succeeds() == expected);
}

#[test]
fn a_changed_file_is_loaded_anew_and_a_broken_one_is_not() {
    let sandbox = proteins(60);
    let mut daemon = Daemon::start(&sandbox, "--backend cpu");
    let before = daemon.at_once(&search(&sandbox, "q.fa"));
    sandbox.write("db.fa", ">broken\nMKV\nMK?V\n");
    signal(&daemon.child, libc::SIGHUP);
    daemon.wait_for_log("reload_failed", 1);
    assert!(daemon.logged("reload_failed")[0]["error"].as_str().unwrap().contains("db.fa"));
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")), before);
    sandbox.write("db.fa", sandbox.read("q.fa"));
    daemon.wait_for_log("loaded", 2);
    let after = daemon.at_once(&search(&sandbox, "q.fa"));
    assert!(after != before && after == (200, locally(&sandbox, "search -q q.fa -d db.fa")));
}

#[test]
fn a_quick_job_passes_a_long_one_which_an_interrupted_client_cancels() {
    let sandbox = proteins(5000);
    sandbox.write("many.fa", endless_search()["query"].as_str().unwrap());
    let mut daemon = Daemon::start(&sandbox, "--backend cpu --threads 1 --batch-size 16K");
    let mut client = start(&mut daemon.remotely("search -q many.fa -d db.fa"));
    daemon.wait_for_log("job_queued", 1);
    let long = format!("/v1/jobs/{}", daemon.logged("job_queued")[0]["job"].as_str().unwrap());
    daemon.wait_for(&long, |status| status.contains("GCUPS"));
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")), (200, locally(&sandbox, "search -q q.fa -d db.fa")));
    assert_eq!(daemon.get_json(&long)["state"], "running");
    signal(&client, libc::SIGINT);
    assert!(!client.wait().unwrap().success());
    daemon.wait_for(&long, |status| status.contains("cancelled"));
    assert_eq!(daemon.result(&long).0, 409);
    let metrics = daemon.get("/metrics").1;
    assert!(metrics.contains("seqsweep_jobs_total{command=\"search\",state=\"cancelled\"} 1\n"));
    // In OpenMetrics that name belongs to the counter's family.
    assert!(metrics.contains("seqsweep_unfinished_jobs{") && !metrics.contains("seqsweep_jobs{"), "{metrics}");
}

#[test]
fn the_client_passes_on_warnings_errors_and_exit_codes() {
    let sandbox = proteins(20);
    sandbox.write("gappy.fa", ">q\nMKV-LAAGIWHE\n").write("bad.fa", ">q\nMK?V\n");
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    for (flags, code) in [("-q gappy.fa", 0), ("-q bad.fa", 1), ("-q q.fa --strand minus", 2)] {
        let job = format!("search {flags} -d db.fa --quiet");
        let said = text(&ends_with(&mut daemon.remotely(&job), code).stderr);
        assert!(!said.is_empty());
        assert_eq!(said, sandbox.seqsweep(&format!("{job} --backend cpu")).fails_with(code));
    }
    assert!(daemon.remotely("search -q q.fa -d other").fails_with(2).contains("it has db.fa"));
    assert!(daemon.remotely("align q.fa --plot p.svg").fails_with(2).contains("--plot"));
    assert!(daemon.remotely("align q.fa -o q.fa").fails_with(2).contains("overwrite"));
}

#[test]
fn the_example_file_runs_and_a_misspelt_key_is_named() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.seqsweep("serve --listen 127.0.0.1:0 --state-dir here --backend cpu --config");
    command.arg(project_file("config/daemon.toml"));
    let daemon = Daemon::of(&sandbox, command);
    let found = daemon.remotely("search -d example").arg("-q").arg(project_file("examples/data/queries.fa")).succeeds();
    assert!(found.lines().count() >= 3 && sandbox.path("here/jobs.sqlite").exists());
    sandbox.write("bad.toml", "state_dir = 'x'\n");
    assert!(sandbox.seqsweep("serve --config bad.toml").fails_with(2).contains("`state-dir`"));
}
