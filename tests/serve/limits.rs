//! No client and no job can take the server from the others.

use crate::common::process::text;
use crate::common::{Sandbox, fasta, random_letters};
use crate::daemon::{Daemon, endless_search, locally, proteins, search};
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::time::Duration;

fn start_with_limit(sandbox: &Sandbox, resource: rustix::process::Resource, most: u64) -> Daemon<'_> {
    let mut command = sandbox.seqsweep("serve --listen 127.0.0.1:0 --db db.fa=db.fa --backend cpu --threads 2");
    let limit = rustix::process::Rlimit { current: Some(most), maximum: Some(most) };
    // SAFETY: it makes one system call.
    unsafe { command.pre_exec(move || Ok(rustix::process::setrlimit(resource, limit)?)) };
    Daemon::of(sandbox, command)
}

fn connect(daemon: &Daemon) -> TcpStream {
    TcpStream::connect(daemon.url.trim_start_matches("http://")).unwrap()
}

#[test]
fn idle_connections_leave_room_for_other_clients_and_for_jobs() {
    let sandbox = proteins(300);
    let daemon = start_with_limit(&sandbox, rustix::process::Resource::Nofile, 256);
    let submit = |_| daemon.submit(&search(&sandbox, "q.fa"));
    let jobs: Vec<_> = (0..40).map(submit).collect();
    let _idle: Vec<_> = (0..260).map(|_| connect(&daemon)).collect();
    assert_eq!(daemon.get("/healthz").0, 200);
    let expected = (200, locally(&sandbox, "search -q q.fa -d db.fa"));
    jobs.iter().for_each(|job| assert_eq!(daemon.result(job), expected));
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")), expected);
}

#[test]
fn stalled_uploads_share_a_bounded_memory_and_are_ended() {
    const BODY: usize = 15 << 20;
    let sandbox = proteins(20);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    let head = format!(
        "POST /v1/jobs HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {BODY}\r\n\r\n"
    );
    let upload = [head.as_bytes(), &vec![b' '; BODY - 1]].concat();
    let mut taken: Vec<_> = std::thread::scope(|scope| {
        let send = || {
            let mut socket = connect(&daemon);
            socket.set_write_timeout(Some(Duration::from_secs(2))).unwrap();
            socket.write_all(&upload).ok().map(|()| socket)
        };
        let senders: Vec<_> = (0..12).map(|_| scope.spawn(send)).collect();
        senders.into_iter().filter_map(|sender| sender.join().unwrap()).collect()
    });
    assert!((1..=4).contains(&taken.len()), "{} uploads were taken in", taken.len());
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")).0, 200);
    let mut answer = [0; 12];
    taken[0].set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    taken[0].read_exact(&mut answer).unwrap();
    assert_eq!(text(&answer), "HTTP/1.1 408");
}

#[test]
fn a_slow_locate_moves_to_the_long_lane_and_lets_searches_pass() {
    let sandbox = proteins(20);
    let genome = random_letters(&mut fastrand::Rng::with_seed(5), b"ACGT", 3_000_000);
    sandbox.write("genome.fa", fasta("chr", &[genome]));
    let mut daemon = Daemon::start(&sandbox, "--db genome=genome.fa --backend cpu --threads 1 --quick-jobs 1");
    let slow = daemon.submit(&json!({"command": "locate", "db": "genome", "pattern": "A-x(0,9000)-C", "count": true}));
    daemon.wait_for(&slow, |status| status.contains("running"));
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")), (200, locally(&sandbox, "search -q q.fa -d db.fa")));
    daemon.wait_for_log("job_is_long", 1);
    daemon.wait_for(&slow, |status| status.contains("running"));
}

#[test]
fn a_job_that_was_running_in_a_crash_can_end_only_its_own_process() {
    let sandbox = proteins(5000);
    let flags = "--backend cpu --threads 1 --batch-size 16K";
    let daemon = Daemon::start(&sandbox, flags);
    let jobs = [0, 1].map(|_| daemon.submit(&endless_search()));
    daemon.wait_for(&jobs[0], |status| status.contains("GCUPS"));
    daemon.end_with(libc::SIGKILL);

    let daemon = Daemon::start(&sandbox, flags);
    daemon.wait_for(&jobs[0], |status| status.contains("GCUPS"));
    let server = daemon.child.id() as i32;
    let mut processes = procfs::process::all_processes().unwrap().flatten();
    let child = processes.find(|process| process.stat().is_ok_and(|stat| stat.ppid == server)).unwrap();
    assert_eq!(child.oom_score_adj().unwrap(), 1000);
    rustix::process::kill_process(rustix::process::Pid::from_raw(child.pid).unwrap(), rustix::process::Signal::KILL)
        .unwrap();
    let (code, why) = daemon.result(&jobs[0]);
    assert!(code == 500 && why.contains("ended its process"), "{why}");
    daemon.wait_for(&jobs[1], |status| status.contains("GCUPS"));
    assert_eq!(daemon.logged("job_isolated").len(), 1);
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")).0, 200);
}
