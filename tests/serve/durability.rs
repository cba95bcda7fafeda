//! An acknowledged job is never lost.

use crate::common::process::text;
use crate::common::{Outcome, Sandbox};
use crate::daemon::{Daemon, locally, proteins, search};
use serde_json::json;
use std::time::Duration;

const SMALL_STEPS: &str = "--backend cpu --threads 1 --batch-size 2K --checkpoint-every 0";

#[test]
fn twenty_kills_lose_no_job() {
    let (sandbox, mut random) = (proteins(300), fastrand::Rng::with_seed(20));
    let queries = text(&sandbox.read("q.fa"));
    let kinds = [
        (search(&sandbox, "q.fa"), locally(&sandbox, "search -q q.fa -d db.fa")),
        (json!({"command": "locate", "pattern": "WC", "db": "db.fa"}), locally(&sandbox, "locate -p WC -d db.fa")),
        (
            json!({"command": "align", "a": text(&sandbox.read("db.fa")), "b": queries}),
            locally(&sandbox, "align db.fa q.fa"),
        ),
    ];
    let mut acknowledged = Vec::new();
    for kill in 0..20 {
        let daemon = Daemon::start(&sandbox, SMALL_STEPS);
        let (request, expected) = &kinds[kill % kinds.len()];
        acknowledged.push((daemon.submit(request), expected));
        std::thread::sleep(Duration::from_millis(random.u64(..80)));
    }
    let daemon = Daemon::start(&sandbox, SMALL_STEPS);
    for (job, expected) in &acknowledged {
        assert_eq!(daemon.result(job), (200, expected.to_string()));
    }
}

#[test]
fn a_stopped_job_resumes_from_its_checkpoint_or_starts_again_on_a_new_database() {
    for (signal, changes) in [(libc::SIGTERM, false), (libc::SIGKILL, false), (libc::SIGTERM, true)] {
        let sandbox = proteins(6000);
        let flags = format!("{SMALL_STEPS} --drain 0");
        let daemon = Daemon::start(&sandbox, &flags);
        let job = daemon.submit(&search(&sandbox, "q.fa"));
        daemon.wait_for(&job, |status| status.contains("GCUPS"));
        assert_eq!(daemon.end_with(signal).success(), signal == libc::SIGTERM);
        if changes {
            sandbox.write("db.fa", sandbox.read("q.fa"));
        }
        let daemon = Daemon::start(&sandbox, "--backend cpu --batch-size 2K");
        assert_eq!(daemon.result(&job), (200, locally(&sandbox, "search -q q.fa -d db.fa")));
        assert_eq!(daemon.get(&job).1.contains("resuming"), !changes);
    }
}

#[test]
fn sigterm_lets_jobs_finish_and_results_expire() {
    let sandbox = proteins(300);
    let daemon = Daemon::start(&sandbox, &format!("{SMALL_STEPS} --drain 100"));
    let job = daemon.submit(&search(&sandbox, "q.fa"));
    assert!(daemon.end_with(libc::SIGTERM).success());
    let daemon = Daemon::start(&sandbox, "--backend cpu --keep-results 0");
    assert_eq!(daemon.logged("listening")[0]["unfinished_jobs"], 0);
    daemon.wait_for(&job, |status| status.contains("not_found"));
}

#[test]
fn a_lost_gpu_ends_the_server_once_and_keeps_the_job() {
    for stays_faulty in [false, true] {
        let sandbox = proteins(20);
        let faulty = || {
            let mut command = sandbox.seqsweep("serve --listen 127.0.0.1:0 --db db.fa=db.fa --backend gpu");
            command.env("EMULATOR_FAIL_LAUNCH", "1");
            Daemon::of(&sandbox, command)
        };
        let mut daemon = faulty();
        let job = daemon.submit(&search(&sandbox, "q.fa"));
        assert_eq!(daemon.child.wait().unwrap().code(), Some(1));
        let daemon = if stays_faulty { faulty() } else { Daemon::start(&sandbox, "--backend gpu") };
        match daemon.result(&job) {
            (200, found) if !stays_faulty => assert_eq!(found, locally(&sandbox, "search -q q.fa -d db.fa")),
            (code, why) => assert!(stays_faulty && code == 500 && why.contains("the GPU failed"), "{why}"),
        }
        assert_eq!(daemon.get("/readyz").0, 200);
    }
}

/// Each store holds one unfinished and one finished job.
#[test]
fn a_store_of_each_version_gives_its_result_and_finishes_its_job() {
    for version in [1, 2] {
        let sandbox = Sandbox::with_fixtures(&["inputs", &format!("store-{version}")]);
        let store = || rusqlite::Connection::open(sandbox.path("jobs.sqlite")).unwrap();
        let id =
            |which| store().query_row(&format!("SELECT id FROM jobs WHERE finished {which}"), [], |row| row.get(0));
        let ids: [String; 2] = ["IS NULL", "IS NOT NULL"].map(|which| id(which).unwrap());
        let flags = "--backend cpu --state-dir . --keep-results 1e12";
        let daemon = Daemon::start(&sandbox, flags);
        let [table, bed] = ["tsv", "bed"]
            .map(|format| (200, locally(&sandbox, &format!("locate -p AC W -d db.fa --outfmt {format}"))));
        for (id, was_finished) in ids.iter().zip([false, true]) {
            assert_eq!(daemon.result(&format!("/v1/jobs/{id}")), table);
            assert_eq!(daemon.get(&format!("/v1/jobs/{id}/result?outfmt=tsv")), table);
            let other = daemon.get(&format!("/v1/jobs/{id}/result?outfmt=bed"));
            // Version 1 kept only the text.
            assert!(if version == 1 && was_finished { other.0 == 409 } else { other == bed }, "{other:?}");
        }
        let another = format!("serve --listen 127.0.0.1:0 --db db.fa=db.fa {flags}");
        assert!(sandbox.seqsweep(&another).fails_with(1).contains("another server"));
        drop(daemon);
        store().execute_batch("PRAGMA user_version = 3").unwrap();
        assert!(sandbox.seqsweep(&another).fails_with(1).contains("newer seqsweep"));
    }
}
