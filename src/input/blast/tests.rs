//! Databases that makeblastdb built from the FASTA files beside them, read in spans of a few bytes.

use crate::input::slices::Slicing;
use crate::input::tests::open_with;
use crate::input::title::Title;
use crate::input::{Files, Mark, Sequence, Shard};
use crate::stop::Stop;
use fastrand::Rng;
use std::path::Path;

const FOLDER: &str = "tests/fixtures/blast";

fn open(path: &Path, random: &mut Rng) -> crate::error::Result<Files> {
    open_with(&[path.into()], Slicing { bytes: 1 << random.u8(..14), ..Slicing::default() })
}

fn records(files: &Files) -> crate::error::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let text = |Sequence { title, residues, .. }| (Title::of(&title).text.to_vec(), residues);
    files.sequences(&Stop::default())?.map(|sequence| sequence.map(text)).collect()
}

#[test]
fn any_spans_shards_and_restarts_give_the_records_of_the_fasta() {
    for seed in 0..60 {
        let (random, name) = (&mut Rng::with_seed(seed), Path::new(FOLDER).join(["protein", "dna"][seed as usize % 2]));
        let wanted = records(&Files::open(&[name.with_extension("fa")]).unwrap()).unwrap();
        let files = open(&name, random).unwrap();
        assert!(records(&files).unwrap() == wanted, "seed {seed}");

        let mut copy = tempfile::NamedTempFile::new().unwrap();
        files.copy_text(0, copy.as_file_mut(), usize::MAX, 1, &Stop::default()).unwrap();
        assert!(records(&Files::open(&[copy.path().into()]).unwrap()).unwrap() == wanted, "seed {seed}");

        let count = random.u32(1..30);
        let share = |index| {
            let files = open(&name, random).unwrap();
            files.restrict_to(Shard { index, count });
            records(&files).unwrap()
        };
        assert!((0..count).flat_map(share).eq(wanted), "seed {seed}");

        let scan = |from| {
            let mut stream = files.stream(from, 2).unwrap();
            let slices = std::iter::from_fn(|| stream.next(&Stop::default()).unwrap());
            slices.map(|parsed| (parsed.start, parsed.continues, parsed.letters)).collect::<Vec<_>>()
        };
        let whole = scan(Mark::default());
        let place = random.choice((0..whole.len()).filter(|&place| !whole[place].1).collect::<Vec<_>>()).unwrap();
        assert!(scan(whole[place].0) == whole[place..], "seed {seed}");
    }
}

/// Set `SEQSWEEP_FUZZ_ROUNDS` to fuzz for longer.
#[test]
fn damage_gives_residues_or_an_error_that_names_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut paths: Vec<_> = Path::new(FOLDER).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() != "fa");
    paths.sort();
    let copy_of = |path: &Path| folder.path().join(path.file_name().unwrap());
    paths.iter().for_each(|path| _ = std::fs::copy(path, copy_of(path)).unwrap());
    for seed in 0..std::env::var("SEQSWEEP_FUZZ_ROUNDS").map_or(1500, |text| text.parse().unwrap()) {
        let random = &mut Rng::with_seed(seed);
        let path = random.choice(&paths).unwrap();
        let (mut bytes, is_cut) = (std::fs::read(path).unwrap(), random.u8(..8) == 0);
        for _ in 0..random.usize(1..4) {
            let (at, any) = (random.usize(..bytes.len()), random.u8(..));
            bytes[at] = random.choice([0, 1, 0x30, 0x80, 0x84, 0xff, any, any]).unwrap();
        }
        bytes.truncate(if is_cut { random.usize(..bytes.len()) } else { bytes.len() });
        std::fs::write(copy_of(path), bytes).unwrap();
        let name = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        match open(&folder.path().join(name), random).and_then(|files| records(&files)) {
            Ok(records) => {
                assert!(!is_cut || path.extension().unwrap() == "pal", "seed {seed}");
                assert!(records.iter().flat_map(|record| &record.1).all(|code| (1..=27).contains(code)), "seed {seed}");
            }
            Err(error) => assert!(error.to_string().contains(folder.path().to_str().unwrap()), "seed {seed}: {error}"),
        }
        std::fs::copy(path, copy_of(path)).unwrap();
    }
}

#[test]
#[ignore = "needs BLAST+"]
fn long_ambiguous_records_in_many_volumes_are_those_of_blastdbcmd() {
    let (folder, random) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(1));
    let mut letters = |alphabet: &[u8], len| Vec::from_iter((0..len).map(|_| alphabet[random.usize(..alphabet.len())]));
    let mut records: Vec<_> = (300..700).map(|len| letters(b"ACGTACGTACGTNRYSWKMBDHV", len)).collect();
    // Past 2^24 bases, and in long runs, ambiguous ones are stored in another way.
    records.push([letters(b"ACGT", 1 << 20), vec![b'N'; 9000], letters(b"ACGTRY", 99)].concat().repeat(17));
    let fasta = records.iter().flat_map(|letters| [b">made up\n", &letters[..], b"\n"].concat());
    std::fs::write(folder.path().join("made.fa"), fasta.collect::<Vec<_>>()).unwrap();
    for line in [
        "makeblastdb -in made.fa -dbtype nucl -out db -max_file_sz 50KB",
        "blastdbcmd -db db -entry all -out theirs.fa",
    ] {
        let words: Vec<_> = line.split(' ').collect();
        assert!(
            std::process::Command::new(words[0])
                .args(&words[1..])
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let [ours, theirs] =
        ["db", "theirs.fa"].map(|name| self::records(&Files::open(&[folder.path().join(name)]).unwrap()).unwrap());
    assert!(ours.len() == records.len() && ours == theirs && folder.path().join("db.03.nsq").exists());
}
