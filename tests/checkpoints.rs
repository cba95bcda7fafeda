//! A search that is broken off and resumed gives the bytes of an unbroken one.

mod common;
use common::interrupt::assert_survives_kills;
use common::packing::gzip;
use common::process::{fed, signal, start, text, wait_until};
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, mutated, random_letters};
use fastrand::Rng;
use std::os::unix::process::ExitStatusExt;

const SEARCH: &str = "search -q q.fa -d db.fa --comp-based-stats 0";

/// Relatives that tie, an empty record, and long records that get cut.
fn sandbox(records: usize) -> Sandbox {
    let random = &mut Rng::with_seed(1);
    let queries = [25, 40, 60].map(|len| random_letters(random, AMINO_ACIDS, len));
    let record = |index: usize| {
        let mut part = || {
            let (query, len) = (&queries[random.usize(..3)], random.usize(1..400));
            let relative = if random.bool() { query.clone() } else { mutated(random, AMINO_ACIDS, query, 3) };
            [random_letters(random, AMINO_ACIDS, len), relative].concat()
        };
        let parts = [(7, 40), (3, 0)].iter().find(|(place, _)| index % 40 == *place).map_or(1, |(_, parts)| *parts);
        (0..parts).flat_map(|_| part()).collect()
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("db.fa", fasta("s", &(0..records).map(record).collect::<Vec<_>>()))
        .write("q.fa", fasta("q", &queries));
    sandbox
}

fn on_the_cpu(random: &mut Rng, _: usize) -> String {
    format!("--backend cpu --threads {} --batch-size {}", random.usize(1..4), random.usize(500..3000))
}

#[test]
fn fifty_kills_change_nothing() {
    assert_survives_kills(&sandbox(600), &format!("{SEARCH} -k 30 --outfmt 7"), 50, on_the_cpu);
}

#[test]
fn nor_do_they_over_gzip_and_several_files() {
    let sandbox = sandbox(200);
    sandbox.write("db.gz", gzip(&sandbox.read("db.fa")));
    assert_survives_kills(&sandbox, &format!("{SEARCH} -d db.gz db.gz -k 150"), 50, on_the_cpu);
}

#[test]
fn nor_in_a_scan_that_is_begun_on_the_gpu_and_resumed_on_the_cpu() {
    let way = |random: &mut Rng, attempt| match attempt % 4 {
        0 => "--backend gpu --batch-size 3K".into(),
        _ => on_the_cpu(random, attempt),
    };
    assert_survives_kills(&sandbox(400), &format!("{SEARCH} -k 30"), 50, way);
}

#[test]
fn nor_with_hits_on_disk() {
    let way =
        |random: &mut Rng, attempt| format!("{} --hit-memory {}K", on_the_cpu(random, attempt), random.usize(1..40));
    assert_survives_kills(&sandbox(400), &format!("{SEARCH} -k all -e inf --outfmt 7"), 30, way);
}

/// Three blocks of queries.
fn with_many_queries() -> Sandbox {
    let (random, sandbox) = (&mut Rng::with_seed(3), Sandbox::new());
    let mut records = |count, len| Vec::from_iter((0..count).map(|_| random_letters(random, AMINO_ACIDS, len)));
    sandbox.write("q.fa", fasta("q", &records(17_000, 5))).write("db.fa", fasta("s", &records(4, 30)));
    sandbox
}

#[test]
fn nor_between_blocks_of_queries_or_in_their_output() {
    let way = |_: &mut Rng, _| "--backend cpu --batch-size 64 --hit-memory 1M".into();
    assert_survives_kills(
        &with_many_queries(),
        &format!("{SEARCH} -k 2 -e inf --outfmt 7,qseqid,sseqid,score"),
        14,
        way,
    );
}

#[test]
fn blocks_of_queries_give_what_each_part_gives_and_spool_a_pipe() {
    let (sandbox, flags) = (with_many_queries(), "--backend cpu -k 2 -e inf --outfmt 6,qseqid,sseqid,score");
    let queries = text(&sandbox.read("q.fa"));
    let in_parts: String = (queries.lines().collect::<Vec<_>>().chunks(2 * 6000))
        .map(|lines| {
            sandbox
                .write("part.fa", lines.join("\n"))
                .seqsweep(&format!("search -q part.fa -d db.fa {flags}"))
                .succeeds()
        })
        .collect();
    let piped = fed(&mut sandbox.seqsweep(&format!("search -q q.fa -d - {flags}")), &gzip(&sandbox.read("db.fa")));
    assert!(in_parts.len() > 100_000 && text(&piped.stdout) == in_parts, "{}", text(&piped.stderr));
    // The last query is checked before the first is searched.
    let output = ends_with(&mut sandbox.write("q.fa", queries + "?").seqsweep(&format!("{SEARCH} {flags}")), 1);
    assert!(output.stdout.is_empty());
}

#[test]
fn hits_on_disk_rank_as_those_in_memory() {
    let sandbox = sandbox(300);
    for cutoffs in ["-k all -e inf", "-k all", "-k 40", "-k 1"] {
        let search = |flags| {
            ends_with(&mut sandbox.seqsweep(&format!("{SEARCH} --backend cpu --outfmt 7 {cutoffs} {flags}")), 0)
        };
        let summary = |said: &[u8]| text(said).split_once("done: ").unwrap().1.split("; ").take(3).collect::<String>();
        let held = search("");
        for flags in ["--hit-memory 1 --batch-size 9K", "--hit-memory 20K --batch-size 2K"] {
            let spilled = search(flags);
            assert!(
                spilled.stdout == held.stdout && summary(&spilled.stderr) == summary(&held.stderr),
                "{cutoffs} {flags}"
            );
        }
    }
}

#[test]
fn sigint_and_sigterm_save_the_state() {
    let (sandbox, search) = (sandbox(3000), format!("{SEARCH} -k 30 --checkpoint state --checkpoint-every 9999"));
    let expected = sandbox.seqsweep(&format!("{search} --backend cpu")).succeeds();
    for number in [libc::SIGINT, libc::SIGTERM] {
        let mut child = start(&mut sandbox.seqsweep(&format!("{search} --backend gpu --batch-size 1K")));
        wait_until(&mut child, || sandbox.path("state.seqsweep-partial").exists());
        std::thread::sleep(std::time::Duration::from_millis(100));
        signal(&child, number);
        let output = child.wait_with_output().unwrap();
        assert!(output.status.signal() == Some(number) && output.stdout.is_empty(), "{}", text(&output.stderr));
        assert!(text(&output.stderr).contains("resumes from state") && sandbox.path("state").exists());
        assert_eq!(sandbox.seqsweep(&format!("{search} --backend cpu")).succeeds(), expected);
        assert_eq!(sandbox.names(), ["db.fa", "q.fa"]);
    }
}

const FIXTURE: &str = "search -q q.fa -d db.fa --comp-based-stats 0 -k 20 --checkpoint state --backend cpu";

/// A search that was broken off inside a record, with hits in memory and on disk.
fn fixture() -> Sandbox {
    Sandbox::with_fixtures(&["inputs", "checkpoint-1/search"])
}

#[test]
fn a_checkpoint_that_differs_or_is_damaged_is_refused_and_left() {
    type Change = fn(&mut Vec<u8>);
    let cases: [(&str, Change, &str, &str); 11] = [
        ("q.fa", |_| {}, "-e 1 --min-score 2", "differs in --evalue, --min-score"),
        ("q.fa", |_| {}, "--gapopen 10", "differs in the scoring"),
        ("q.fa", |_| {}, "--outfmt 7", "differs in --outfmt"),
        ("q.fa", |bytes| bytes[8] = b'X', "", "differs in the queries"),
        ("db.fa", |bytes| bytes[900] = b'X', "", "differs in the database"),
        ("state", |bytes| bytes[300] ^= 1, "", "is damaged"),
        ("state", |bytes| _ = bytes.pop(), "", "is damaged"),
        ("state", Vec::clear, "", "is damaged"),
        ("state", |bytes| bytes[20] = b'9', "", "version 9"),
        ("state.seqsweep-spill", |bytes| bytes[30] ^= 1, "", "state.seqsweep-spill"),
        ("state.seqsweep-spill", Vec::clear, "", "state.seqsweep-spill"),
    ];
    for (name, change, flags, words) in cases {
        let sandbox = fixture();
        let mut bytes = sandbox.read(name);
        change(&mut bytes);
        let contents = || sandbox.names().iter().map(|name| sandbox.read(name)).collect::<Vec<_>>();
        let before = (sandbox.write(name, bytes), contents()).1;
        let said = sandbox.seqsweep(&format!("{FIXTURE} {flags}")).fails_with(1);
        assert!(said.contains(words) && contents() == before, "{words}: {said}");
    }
}

#[test]
fn piped_input_is_refused_at_the_start() {
    let sandbox = sandbox(10);
    for files in ["-q q.fa -d -", "-q - -d db.fa"] {
        let output = fed(&mut sandbox.seqsweep(&format!("search {files} --checkpoint state")), &sandbox.read("q.fa"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains("comes from a pipe"));
        assert_eq!(sandbox.names(), ["db.fa", "q.fa"]);
    }
}

#[test]
fn two_runs_cannot_share_a_checkpoint() {
    let sandbox = fixture();
    let held = std::fs::File::create(sandbox.path("state.seqsweep-partial")).unwrap();
    held.lock().unwrap();
    assert!(sandbox.seqsweep(FIXTURE).fails_with(1).contains("another run"));
}
