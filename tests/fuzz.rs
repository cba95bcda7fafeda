//! Damaged matrices, job files, checkpoints and parts give results or an error, and never a panic.
//!
//! Sequence text is fuzzed in `src/input/tests.rs`.

mod common;
use common::{Sandbox, project_file};
use fastrand::Rng;
use std::process::Command;

/// Set `SEQSWEEP_FUZZ_ROUNDS` to fuzz for longer.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEQSWEEP_FUZZ_ROUNDS").map_or(usual, |text| text.parse().unwrap())
}

/// Gives standard error.
fn assert_no_panic(command: &mut Command, seed: u64) -> String {
    let output = command.output().unwrap();
    let said = common::process::text(&output.stderr);
    assert!(matches!(output.status.code(), Some(0..=2)) && !said.contains("panicked"), "seed {seed}: {said}");
    said
}

/// Replaces, removes or adds a few words or bytes.
fn damaged(random: &mut Rng, text: &[u8], oddities: &[&str]) -> Vec<u8> {
    let mut words: Vec<_> = text.split_inclusive(u8::is_ascii_whitespace).map(Vec::from).collect();
    for _ in 0..random.usize(1..4) {
        let (at, oddity) = (random.usize(..words.len()), random.choice(oddities).unwrap().as_bytes());
        let word = &mut words[at];
        match random.u8(..8) {
            0 => word.clear(),
            1 => word.insert(0, random.u8(..)),
            2 => drop(word.splice(..0, oddity.to_vec())),
            _ => drop(word.splice(..word.len().saturating_sub(1), oddity.to_vec())),
        }
    }
    words.concat()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("x.fa", ">a\nACWX*ACCWWAUB\n>b\nWWCAACW*\n>c\nA\n");
    sandbox
}

#[test]
fn matrices() {
    let (sandbox, small) = (sandbox(), b"A C W *\nA 4 0 -3 -4\nC 0 9 -2 -4\nW -3 -2 11 -4\n* -4 -4 -4 1\n");
    let numbers = ["32767", "-32767", "-32768", "32768", "127", "128", "-128", "-129", "255", "0", "2048", "-0", "1e3"];
    let oddities = [&numbers[..], &numbers, &["A", "*", "#", "\n", "\r", "\u{feff}", "\u{2003}", "é"]].concat();
    let large = std::fs::read(project_file("src/bio/matrices/BLOSUM62")).unwrap();
    for seed in seeds(200) {
        let random = &mut Rng::with_seed(seed);
        sandbox.write("matrix", damaged(random, if seed % 8 == 0 { &large } else { small }, &oddities));
        let way = random.choice(["cpu --sweep bound", "cpu --sweep exact", "gpu"]).unwrap();
        let mut search = sandbox.seqsweep(&format!("search -q x.fa -d x.fa --matrix matrix --backend {way}"));
        let said = assert_no_panic(&mut search, seed);
        assert!(!said.contains("when traced"), "seed {seed}: {said}");
    }
}

#[test]
fn job_files() {
    let clean = b"command = 'search'\nquery = 'x.fa'\ndb = [ 'x.fa' , 'x.fa' ]\n[jobs.a]\ntop = 2\nevalue = 1.5\n\
                  [jobs.b]\nquiet = true\nbatch-size = '1K'\ngapopen = 3\nhit-memory = 9\ncheckpoint-every = 1\n";
    let oddities = [
        "''",
        "[]",
        "{}",
        "[[1]]",
        "-1",
        "0",
        "1",
        "nan",
        "inf",
        "1e400",
        "0xff",
        "99999999999999999999",
        "true",
        "'--'",
        "'-h'",
        "1979-05-27",
        "jobs",
        "[jobs]",
        "a.b",
        "dbsize",
        "command",
        "\n",
        "'''",
        "\"\\u0000\"",
        "é",
    ];
    let sandbox = sandbox();
    for seed in seeds(200) {
        sandbox.write("job.toml", damaged(&mut Rng::with_seed(seed), clean, &oddities));
        assert_no_panic(&mut sandbox.seqsweep("run job.toml --backend cpu"), seed);
    }
}

/// Puts a small, a huge or a random number in place of one byte, and makes the checksum at the end right again.
fn forge(random: &mut Rng, sandbox: &Sandbox, name: &str) {
    let mut bytes = sandbox.read(name);
    bytes.truncate(bytes.len() - 4);
    // Most numbers lie near the ends, and residues between.
    let len = bytes.len();
    let at = random.choice([130..len.min(300), len - 90..len, 0..len]).map(|range| random.usize(range)).unwrap();
    let number = [&[0xff].repeat(random.usize(..10))[..], &[random.choice([0, 1, 2, 9, 127]).unwrap()]].concat();
    // A part's frames know their lengths, so there the number overwrites what follows.
    let (is_part, number) = (name != "state", if random.bool() { number } else { vec![random.u8(..)] });
    bytes.splice(at..len.min(at + if is_part { number.len() } else { 1 }), number);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    sandbox.write(name, bytes);
}

#[test]
fn checkpoints() {
    for seed in seeds(200) {
        let (folder, job, _) = common::CHECKPOINT_FIXTURES[seed as usize % common::CHECKPOINT_FIXTURES.len()];
        let sandbox = Sandbox::with_fixtures(&["inputs", &format!("checkpoint-1/{folder}")]);
        forge(&mut Rng::with_seed(seed), &sandbox, "state");
        assert_no_panic(&mut sandbox.seqsweep(&format!("{job} -o out --checkpoint state --backend cpu")), seed);
    }
}

#[test]
fn parts() {
    for seed in seeds(200) {
        let job = ["search", "locate", "count", "align"][seed as usize % 4];
        let sandbox = Sandbox::with_fixtures(&["inputs", "part-1"]);
        forge(&mut Rng::with_seed(seed), &sandbox, &format!("{job}.1"));
        assert_no_panic(&mut sandbox.seqsweep(&format!("merge {job}.1 {job}.2")), seed);
    }
}
