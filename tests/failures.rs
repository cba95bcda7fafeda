//! Full disks, bad folders, closed pipes, changing files and small GPUs; and what a run says of itself.

mod common;
use common::process::{signal, start, text, wait_until};
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, project_file, random_letters};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

const SEARCH: &str = "search -q q.fa -d db.fa -e inf -k all --comp-based-stats 0";

fn sandbox() -> Sandbox {
    let random = &mut fastrand::Rng::with_seed(1);
    let records: Vec<_> = (0..2000).map(|_| random_letters(random, AMINO_ACIDS, 80)).collect();
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", &records[..2])).write("db.fa", fasta("s", &records)).write("out", "old");
    sandbox
}

fn search(sandbox: &Sandbox, flags: &str) -> Command {
    sandbox.seqsweep(&format!("{SEARCH} --backend cpu {flags}"))
}

fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!(sandbox.names(), ["db.fa", "out", "q.fa"]);
    assert_eq!(sandbox.read("out"), b"old");
}

/// Writes fail past this size of a file, as they do on a full disk.
fn with_room_for(bytes: u64, mut command: Command) -> Command {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit))) };
    command
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_old_file() {
    let sandbox = sandbox();
    for flags in ["-o /dev/full", "-o out --stats /dev/full"] {
        assert!(search(&sandbox, flags).fails_with(1).contains("No space left"));
    }
    let full = fs::File::create("/dev/full").unwrap();
    assert!(search(&sandbox, "").stdout(full).fails_with(1).contains("No space left"));
    for (flags, words) in
        [("", "cannot write the results"), ("--hit-memory 1", "TMPDIR"), ("--checkpoint state", "cannot write")]
    {
        let said = with_room_for(50_000, search(&sandbox, &format!("-o out {flags}"))).fails_with(1);
        assert!(said.contains(words), "{said}");
        assert_untouched(&sandbox);
    }
}

#[test]
fn a_full_disk_leaves_the_last_checkpoint_whole() {
    let (sandbox, flags) = (sandbox(), "-o out --checkpoint state --checkpoint-every 0 --batch-size 8K");
    let said = with_room_for(50_000, search(&sandbox, flags)).fails_with(1);
    assert!(said.contains("cannot write the checkpoint state") && sandbox.read("out") == b"old", "{said}");
    assert!(text(&ends_with(&mut search(&sandbox, flags), 0).stderr).contains("resuming"));
    assert_eq!(text(&sandbox.read("out")), search(&sandbox, "").succeeds());
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_scan() {
    let sandbox = sandbox();
    // Nobody can make a file in /sys, not even root.
    for path in ["absent/x", "/sys/x", "q.fa/x", "."] {
        for flag in ["-o", "-o out --stats", "-o out --checkpoint", "--checkpoint state -o"] {
            let said = search(&sandbox, &format!("{flag} {path}")).fails_with(1);
            assert!(said.contains(&format!("cannot write {path}")) && !said.contains("using CPU"), "{said}");
            assert_untouched(&sandbox);
        }
    }
}

#[test]
fn no_input_is_overwritten() {
    let sandbox = sandbox();
    for flags in ["-o ./db.fa", "--stats q.fa", "--checkpoint db.fa", "-o new --checkpoint new"] {
        assert!(search(&sandbox, flags).fails_with(2).contains("would overwrite"));
    }
    fs::copy(project_file("src/bio/matrices/PAM30"), sandbox.path("matrix")).unwrap();
    let job = "command = 'search'\nquery = 'q.fa'\ndb = 'db.fa'\n";
    sandbox.write("job.toml", job).write("later.fa", ">a\nW\n");
    sandbox.write("jobs.toml", format!("{job}[jobs.a]\nout = 'later.fa'\n[jobs.b]\ndb = 'later.fa'\n"));
    search(&sandbox, "--shard 1/1 -o search.part --matrix matrix").succeeds();
    sandbox.seqsweep("locate -p WW -d db.fa --backend cpu --shard 1/1 -o locate.part").succeeds();
    let contents = || Vec::from_iter(sandbox.names().iter().map(|name| sandbox.read(name)));
    let before = contents();
    for arguments in [
        "search -q q.fa -d db.fa --matrix matrix -o matrix",
        "align q.fa --matrix matrix --plot matrix",
        "run job.toml -o job.toml",
        "search --config job.toml --stats job.toml",
        "search -q q.fa -d - -o db.fa",
        "search -q q.fa -d /dev/stdin -o db.fa",
        "run jobs.toml",
        "search --config jobs.toml --job a",
        "merge search.part -o db.fa",
        "merge search.part -o q.fa",
        "merge search.part -o matrix",
        "merge locate.part -o db.fa",
    ] {
        let said = sandbox.seqsweep(arguments).stdin(fs::File::open(sandbox.path("db.fa")).unwrap()).fails_with(2);
        assert!(said.contains("would overwrite") && contents() == before, "{arguments}: {said}");
    }
    let appended = fs::File::options().append(true).open(sandbox.path("db.fa")).unwrap();
    assert!(search(&sandbox, "").stdout(appended).fails_with(2).contains("standard output would overwrite"));
}

#[test]
fn a_replaced_file_keeps_its_link_and_permissions() {
    let sandbox = sandbox();
    std::os::unix::fs::symlink("out", sandbox.path("link")).unwrap();
    fs::set_permissions(sandbox.path("out"), fs::Permissions::from_mode(0o640)).unwrap();
    search(&sandbox, "-o link").succeeds();
    assert_eq!(text(&sandbox.read("out")), search(&sandbox, "").succeeds());
    assert_eq!(sandbox.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = sandbox();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(ends_with(search(&sandbox, "--quiet").stdout(writer.try_clone().unwrap()), 0).stderr, b"");
    // Nor does a lost log end a scan.
    assert_eq!(search(&sandbox, "").stderr(writer).succeeds(), search(&sandbox, "").succeeds());
}

#[test]
fn a_closed_pipe_loses_no_other_output() {
    let sandbox = sandbox();
    let jobs = "command = 'search'\nquery = 'q.fa'\ndb = 'db.fa'\n[jobs.a]\n[jobs.b]\nout = 'later'\n";
    sandbox.write("jobs.toml", jobs);
    for (arguments, written) in [
        (&*format!("{SEARCH} --stats stats"), "stats"),
        (&format!("{SEARCH} --stats more-stats --checkpoint state"), "more-stats"),
        ("align q.fa db.fa --plot plot.svg --outfmt pairwise", "plot.svg"),
        ("run jobs.toml", "later"),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        ends_with(sandbox.seqsweep(&format!("{arguments} --backend cpu")).stdout(writer), 0);
        assert!(sandbox.read(written).len() > 50);
    }
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    for sent in [libc::SIGTERM, libc::SIGKILL] {
        let sandbox = sandbox();
        let mut child = start(&mut search(&sandbox, "-d - --db-type protein -o out"));
        let (_silent, open_files) = (child.stdin.take(), format!("/proc/{}/fd", child.id()));
        let is_draft = |path: std::path::PathBuf| path.starts_with(sandbox.path("")) && path.extension().is_none();
        let has_draft =
            || fs::read_dir(&open_files).unwrap().flatten().any(|fd| fd.path().read_link().is_ok_and(is_draft));
        wait_until(&mut child, has_draft);
        signal(&child, sent);
        assert_eq!(child.wait().unwrap().signal(), Some(sent));
        assert_untouched(&sandbox);
    }
}

#[test]
fn what_a_checkpoint_keeps_is_as_private_as_the_output_and_locked() {
    let (sandbox, flags) = (sandbox(), "--checkpoint state --checkpoint-every 0 --batch-size 100");
    fs::set_permissions(sandbox.path("out"), fs::Permissions::from_mode(0o600)).unwrap();
    let mut child = start(&mut search(&sandbox, &format!("{flags} -o out")));
    wait_until(&mut child, || sandbox.path("state").exists());
    signal(&child, libc::SIGSTOP);
    let second = search(&sandbox, &format!("{flags} -o other")).output().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(text(&second.stderr).contains("another run is writing state"), "{}", text(&second.stderr));
    for name in ["state", "out.seqsweep-partial"] {
        assert_eq!(sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

/// Makes one system call fail with "not supported".
fn without(call: i64, mut command: Command) -> Command {
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, call as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        let program = libc::sock_fprog { len: 4, filter: steps.as_ptr().cast_mut() };
        // SAFETY: the program outlives the call.
        let failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
        };
        if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: `prctl` may be called between fork and exec.
    unsafe { command.pre_exec(install) };
    command
}

#[test]
fn a_file_system_without_locks_or_links_works() {
    let sandbox = sandbox();
    let expected = search(&sandbox, "").succeeds();
    for (call, flags) in [(libc::SYS_flock, "--checkpoint state"), (libc::SYS_linkat, "")] {
        without(call, search(sandbox.write("out", "old"), &format!("-o out {flags}"))).succeeds();
        assert_eq!(text(&sandbox.read("out")), expected);
        assert_eq!(sandbox.names(), ["db.fa", "out", "q.fa"]);
    }
}

#[test]
fn a_database_that_changes_during_the_scan_is_an_error() {
    type Change = fn(&Sandbox);
    let changes: [Change; 4] = [
        |sandbox| fs::File::options().write(true).open(sandbox.path("db.fa")).unwrap().set_len(5000).unwrap(),
        |sandbox| _ = sandbox.write("db.fa", text(&sandbox.read("db.fa")).replace('W', "C")),
        |sandbox| fs::rename(sandbox.write("new", ">a\nW\n").path("new"), sandbox.path("db.fa")).unwrap(),
        |sandbox| fs::remove_file(sandbox.path("db.fa")).unwrap(),
    ];
    for change in changes {
        let sandbox = sandbox();
        assert!(Command::new("mkfifo").arg(sandbox.path("more")).status().unwrap().success());
        let child = start(&mut search(&sandbox, "-d more --db-type protein -o out"));
        // This returns once the run has mapped the first file and reached the second.
        let mut more = fs::File::create(sandbox.path("more")).unwrap();
        change(&sandbox);
        let _ = std::io::Write::write_all(&mut more, b">last\nWWW\n");
        drop(more);
        let output = child.wait_with_output().unwrap();
        let said = text(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains("db.fa changed while it was being read"), "{said}");
        assert_eq!(sandbox.read("out"), b"old");
    }
}

#[test]
fn batches_shrink_to_fit_the_gpu() {
    let sandbox = sandbox();
    let run = |flags: &str, memory: &str| {
        let mut command = sandbox.seqsweep(&format!("search -q q.fa -d db.fa --backend gpu --stats stats {flags}"));
        let output = command.env("EMULATOR_MEMORY", memory).output().unwrap();
        let stats: Value = serde_json::from_slice(&sandbox.read("stats")).unwrap();
        (text(&output.stdout), text(&output.stderr), stats["counts"]["batch_size"].as_u64().unwrap())
    };
    let (expected, _, usual) = run("", "1000000000");
    for (flags, memory) in [("--gpu-memory 2500K", "2560000"), ("--gpu-memory 2500K", "1000000000"), ("", "2560000")] {
        let (hits, said, batch) = run(flags, memory);
        assert!(hits == expected && batch < usual, "{flags}: {batch} of {usual}: {said}");
    }
    assert!(run("--gpu-memory 10K", "1000000000").1.contains("out of GPU memory"));
}

#[test]
fn what_one_job_or_block_of_queries_held_on_the_gpu_is_there_for_the_next() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(2));
    let mut records = |count, len| Vec::from_iter((0..count).map(|_| random_letters(random, AMINO_ACIDS, len)));
    sandbox.write("two-blocks.fa", fasta("q", &records(8200, 3))).write("q.fa", fasta("q", &records(1, 9)));
    let jobs: String = (0..12).map(|job| format!("[jobs.j{job}]\n")).collect();
    let job_file = format!("command = 'search'\nquery = 'q.fa'\ndb = 'db.fa'\n{jobs}");
    sandbox.write("db.fa", fasta("s", &records(2, 8))).write("jobs.toml", job_file);
    for command in ["run jobs.toml", "search -q two-blocks.fa -d db.fa"] {
        let run = |backend| {
            let flags = format!("-e inf --comp-based-stats 0 --backend {backend}");
            sandbox.seqsweep(&format!("{command} {flags}")).env("EMULATOR_MEMORY", "4000000").succeeds()
        };
        assert_eq!(run("gpu"), run("cpu"));
    }
}

/// The keys of every object, and the type of every other value.
fn shape(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| shape(value, &format!("{path}.{key}"))).collect()
        }
        other => vec![format!("{path}: {:?}", std::mem::discriminant(other))],
    }
}

#[test]
fn the_summary_and_the_stats_tell_what_was_done() {
    let sandbox = sandbox();
    sandbox.write("more.fa", ">empty\n>a\nW-W\n");
    let said = text(&ends_with(&mut search(&sandbox, "-d more.fa --stats stats"), 0).stderr);
    let summary = said.lines().last().unwrap();
    for words in ["hits for 2 queries", "2,001 records with 160,002 residues", "on the CPU", "GCUPS", "2 warnings"] {
        assert!(summary.contains(words), "{summary}");
    }
    assert!(!said.contains(['\r', '\x1b']), "{said}");
    let stats: Value = serde_json::from_slice(&sandbox.read("stats")).unwrap();
    let facts = ["/format", "/backend", "/counts/records", "/counts/empty_records", "/warnings", "/cells"];
    let facts = Vec::from_iter(facts.map(|pointer| stats.pointer(pointer).unwrap().clone()));
    assert_eq!(Value::from(facts), json!([1, "cpu", 2001, 1, 2, 160.0 * 160_002.0]));
    let first_version =
        serde_json::from_slice(&fs::read(project_file("tests/fixtures/stats-1.json")).unwrap()).unwrap();
    let fields = shape(&stats, "");
    shape(&first_version, "").iter().for_each(|field| assert!(fields.contains(field), "{field} is gone"));
}
