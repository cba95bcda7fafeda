//! The state folder is private, and works on a cluster's file systems.

use crate::common::Outcome;
use crate::daemon::{Daemon, locally, proteins, search};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

#[test]
fn no_other_account_can_read_jobs_and_no_memory_is_shared_through_a_file() {
    let sandbox = proteins(20);
    std::fs::create_dir_all(sandbox.path("state/work")).unwrap();
    sandbox.write("state/jobs.sqlite", "");
    std::fs::set_permissions(sandbox.path("state/jobs.sqlite"), Permissions::from_mode(0o644)).unwrap();
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    assert_eq!(daemon.at_once(&search(&sandbox, "q.fa")).0, 200);
    for entry in sandbox.path("state").read_dir().unwrap().flatten() {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
    assert!(!sandbox.path("state/jobs.sqlite-shm").exists());
}

#[test]
fn a_file_system_without_locks_holds_one_server_at_a_time() {
    let sandbox = proteins(20);
    sandbox.write("no_flock.cpp", "#include <cerrno>\nextern \"C\" int flock(int, int) { errno = ENOSYS; return -1; }");
    Command::new("c++")
        .args(["-shared", "-fPIC", "-o", "no_flock.so", "no_flock.cpp"])
        .current_dir(sandbox.path(""))
        .succeeds();
    let server = || {
        let mut command = sandbox.seqsweep("serve --listen 127.0.0.1:0 --db db.fa=db.fa --backend cpu");
        command.env("LD_PRELOAD", sandbox.path("no_flock.so"));
        command
    };
    let daemon = Daemon::of(&sandbox, server());
    let job = daemon.submit(&search(&sandbox, "q.fa"));
    assert!(server().fails_with(1).contains("another server"));
    daemon.end_with(libc::SIGKILL);
    assert_eq!(Daemon::of(&sandbox, server()).result(&job), (200, locally(&sandbox, "search -q q.fa -d db.fa")));
}
