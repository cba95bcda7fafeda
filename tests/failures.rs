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
fn a_signal_leaves_no_temporary_file() {
    let sandbox = sandbox();
    let mut child = start(&mut search(&sandbox, "-d - --db-type protein -o out"));
    let _silent = child.stdin.take();
    wait_until(&mut child, || sandbox.names().len() > 3);
    signal(&child, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_untouched(&sandbox);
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
