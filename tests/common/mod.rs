//! Runs the real binary in a scratch folder, as a user would.

#![allow(dead_code)] // Each test file uses its own share of this.

pub mod dna;
pub mod emulator;
pub mod interrupt;
pub mod packing;
pub mod process;
pub mod reference_data;
pub mod scalar;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const AMINO_ACIDS: &[u8] = b"ACDEFGHIKLMNPQRSTVWY";

/// None of these may change a byte of a search.
pub const WAYS_TO_RUN: [&str; 7] = [
    "--backend cpu --threads 1 --sweep exact",
    "--backend cpu --threads 3 --batch-size 700 --sweep bound",
    "--backend cpu --simd portable --batch-size 2K",
    "--backend gpu",
    "--backend gpu --batch-size 3K --sweep bound",
    "--backend gpu --batch-size 5K --sweep exact",
    "--backend gpu --batch-size 4K --devices 0,0",
];

/// Each folder of `tests/fixtures/checkpoint-1`, with its job and the place where that was broken off.
pub const CHECKPOINT_FIXTURES: [(&str, &str, &str); 4] = [
    ("search", "search -q q.fa -d db.fa --comp-based-stats 0 -k 20", "record 9, after residue 763"),
    ("locate", "locate -p AC W -d db.fa", "record "),
    ("align", "align db.fa q.fa", "record "),
    ("shard", "locate -p AC W -d db.fa --shard 1/2", "record "),
];

/// A scratch folder that commands run in.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With copies of the files in these folders of `tests/fixtures`.
    pub fn with_fixtures(folders: &[&str]) -> Self {
        let sandbox = Self::new();
        for file in folders.iter().flat_map(|folder| project_file("tests/fixtures").join(folder).read_dir().unwrap()) {
            let file = file.unwrap();
            std::fs::copy(file.path(), sandbox.0.path().join(file.file_name())).unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `seqsweep` with these blank-separated arguments. Its GPU is the emulator, or with `SEQSWEEP_TEST_REAL_GPU` set,
    /// the machine's own.
    pub fn seqsweep(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_seqsweep"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        if std::env::var_os("SEQSWEEP_TEST_REAL_GPU").is_none() {
            command.env("LD_LIBRARY_PATH", emulator::library_folder());
        }
        command
    }
}

impl Sandbox {
    /// The output of a search, which must be the same however it runs: also with its hits on disk, and in shards.
    pub fn search_every_way(&self, flags: &str, format: &str) -> String {
        let run = |more: &str| self.seqsweep(&format!("search {flags} {more}")).args(["--outfmt", format]).succeeds();
        let output = run("--backend cpu --hit-memory 2K --batch-size 1K");
        WAYS_TO_RUN.iter().for_each(|way| assert_eq!(run(way), output, "{flags} {way}"));
        (1..=3).for_each(|shard| _ = run(&format!("--backend cpu --shard {shard}/3 -o {shard}.part")));
        assert_eq!(self.seqsweep("merge 1.part 2.part 3.part").succeeds(), output, "{flags} in shards");
        output
    }
}

pub trait Outcome {
    /// Standard output of a run that must succeed.
    fn succeeds(&mut self) -> String;
    /// Standard error of a run that must end with this exit code.
    fn fails_with(&mut self, code: i32) -> String;
}

impl Outcome for Command {
    fn succeeds(&mut self) -> String {
        String::from_utf8_lossy(&ends_with(self, 0).stdout).into_owned()
    }

    fn fails_with(&mut self, code: i32) -> String {
        String::from_utf8_lossy(&ends_with(self, code).stderr).into_owned()
    }
}

pub fn ends_with(command: &mut Command, code: i32) -> Output {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    output
}

/// A file of the repository.
pub fn project_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn random_letters(random: &mut fastrand::Rng, alphabet: &[u8], len: usize) -> Vec<u8> {
    (0..len).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// Of A, C, G and T.
pub fn reverse_complement(bases: &[u8]) -> Vec<u8> {
    bases.iter().rev().map(|base| b"TGCA"[b"ACGT".iter().position(|known| known == base).unwrap()]).collect()
}

/// FASTA with the IDs `{prefix}0`, `{prefix}1` and so on.
pub fn fasta(prefix: &str, sequences: &[Vec<u8>]) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, sequence) in sequences.iter().enumerate() {
        text.extend(format!(">{prefix}{index}\n").bytes());
        sequence.chunks(60).for_each(|line| text.extend(line.iter().chain(b"\n")));
    }
    text
}

/// The cells of tab-separated text.
pub fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split('\t').collect()).collect()
}

/// A copy with about one residue in `every` replaced, dropped or followed by a few more.
pub fn mutated(random: &mut fastrand::Rng, alphabet: &[u8], original: &[u8], every: usize) -> Vec<u8> {
    let mut copy = Vec::new();
    for &letter in original {
        let inserted = random.usize(2..6);
        match random.usize(..4 * every) {
            0 => {}
            1 => copy.extend(random_letters(random, alphabet, inserted)),
            2 | 3 => copy.extend(random_letters(random, alphabet, 1)),
            _ => copy.push(letter),
        }
    }
    copy
}
