//! Scores and alignments of `seqsweep align`, on the CPU and the emulated GPU.

mod common;
use common::scalar::Costs;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use fastrand::Rng;

const ENDS: [&str; 4] = ["local", "global", "semiglobal", "fit"];
const COLUMNS: &str = "6 qindex sindex score qstart qend sstart send qseq sseq";
/// None of these may change a byte.
const WAYS_TO_RUN: [&str; 5] = [
    "--backend cpu --threads 1",
    "--backend gpu",
    "--backend cpu --threads 3 --batch-size 90",
    "--backend cpu --simd portable --batch-size 1",
    "--backend gpu --batch-size 300 --devices 0,0 --gpu-memory 600K",
];

fn family(seed: u64, count: usize) -> Vec<Vec<u8>> {
    let random = &mut Rng::with_seed(seed);
    let letters = [AMINO_ACIDS, AMINO_ACIDS, b"BJOUXZ*"].concat();
    let ancestor = random_letters(&mut Rng::with_seed(0), &letters, 70);
    let member = |_| {
        let (start, end) = (random.usize(..30), random.usize(30..70));
        [mutated(random, &letters, &ancestor[start..end], 3), random_letters(random, &letters, 1)].concat()
    };
    (0..count).map(member).collect()
}

/// Checks that the rows are those of `pairs`, each with the best score and an alignment that has it. Gives the scores.
fn assert_exact(
    files: (&[Vec<u8>], &[Vec<u8>]),
    flags: &str,
    pairs: &[[usize; 2]],
    costs: &Costs,
    ends: &str,
    ways: &[&str],
) -> Vec<i32> {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", fasta("a", files.0)).write("b.fa", fasta("b", files.1));
    let flags = format!("align {flags} --query-type protein --ends {ends} {}", costs.flags);
    let align =
        |way: &str, format: &str| sandbox.seqsweep(&format!("{flags} {way}")).args(["--outfmt", format]).succeeds();
    let output = align(ways[0], COLUMNS);
    let (mut found, mut scores) = (Vec::new(), Vec::new());
    for row in rows(&output) {
        let [a, b, qstart, qend, sstart, send]: [usize; 6] = [0, 1, 3, 4, 5, 6].map(|at| row[at].parse().unwrap());
        let (query, subject, score) = (&files.0[a], &files.1[b], row[2].parse().unwrap());
        assert_eq!(score, costs.best_score(query, subject, ends), "{flags}: {row:?}");
        let [qseq, sseq] = if qend + send == 0 { ["", ""] } else { [row[7], row[8]] };
        assert_eq!(costs.rescore(qseq, sseq), score, "{flags}: {row:?}");
        assert_eq!(qseq.replace('-', "").as_bytes(), &query[qstart.max(1) - 1..qend]);
        assert_eq!(sseq.replace('-', "").as_bytes(), &subject[sstart.max(1) - 1..send]);
        assert!(!["global", "fit"].contains(&ends) || (qstart, qend) == (1, query.len()), "{flags}: {row:?}");
        assert!(ends != "global" || (sstart, send) == (1, subject.len()), "{flags}: {row:?}");
        found.push([a, b]);
        scores.push(score);
    }
    assert_eq!(found, pairs, "{flags}");
    for way in ways {
        assert_eq!(align(way, COLUMNS), output, "{flags} {way}");
        assert_eq!(
            align(way, "6 score").lines().map(|line| line.parse().unwrap()).collect::<Vec<i32>>(),
            scores,
            "{flags} {way}"
        );
    }
    scores
}

fn assert_one_pair(query: &[u8], subject: &[u8], costs: &Costs, ends: &str) -> i32 {
    assert_exact((&[query.into()], &[subject.into()]), "a.fa b.fa", &[[0, 0]], costs, ends, &WAYS_TO_RUN[..2])[0]
}

#[test]
fn one_file_gives_every_pair_once_in_order() {
    let set = family(1, 36);
    let pairs: Vec<_> = (0..36).flat_map(|a| (a + 1..36).map(move |b| [a, b])).collect();
    for ends in ENDS {
        assert_exact((&set, &set), "a.fa", &pairs, &Costs::matrix("BLOSUM62", 11, 1), ends, &WAYS_TO_RUN);
    }
}

#[test]
fn two_files_give_all_pairs_or_zip() {
    let (a, b, costs) = (family(2, 9), family(3, 17), Costs::matrix("PAM70", 4, 2));
    let all: Vec<_> = (0..9).flat_map(|a| (0..17).map(move |b| [a, b])).collect();
    assert_exact((&a, &b), "a.fa b.fa", &all, &costs, "fit", &WAYS_TO_RUN);
    let zipped: Vec<_> = (0..17).map(|k| [k, k]).collect();
    assert_exact((&family(4, 17), &b), "a.fa b.fa --pairs zip", &zipped, &costs, "semiglobal", &WAYS_TO_RUN);
}

/// Enough subjects for the 8-bit sweep, with scores on both sides of its limit.
#[test]
fn local_scores_of_a_large_set() {
    let (a, b) = (family(8, 12), family(9, 130));
    let all: Vec<_> = (0..12).flat_map(|a| (0..130).map(move |b| [a, b])).collect();
    let scores = assert_exact((&a, &b), "a.fa b.fa", &all, &Costs::uniform(20, -4, 11, 1), "local", &WAYS_TO_RUN[..1]);
    assert!(scores.iter().any(|&score| score < 200) && scores.iter().any(|&score| score > 300));
}

#[test]
fn free_gaps_worthless_matches_and_costly_gaps() {
    let (a, b) = (family(5, 2), family(6, 16));
    let all: Vec<_> = (0..2).flat_map(|a| (0..16).map(move |b| [a, b])).collect();
    for costs in [Costs::matrix("BLOSUM62", 0, 1), Costs::uniform(0, -1, 1, 1), Costs::matrix("BLOSUM62", 61, 3)] {
        for ends in ENDS {
            assert_exact((&a, &b), "a.fa b.fa", &all, &costs, ends, &WAYS_TO_RUN[..2]);
        }
    }
}

#[test]
fn unrelated_peptides_aligned_globally() {
    assert_eq!(assert_one_pair(b"GCPWDPWC", b"KNLRRITRKIIHIIKKYG", &Costs::matrix("BLOSUM62", 11, 1), "global"), -35);
}

#[test]
fn a_long_repeat_against_a_short_read() {
    let (repeat, read, costs) = (b"CG".repeat(20_000), b"CGCGCGTACGCGCG", Costs::uniform(2, -3, 5, 2));
    for (query, subject) in [(&repeat[..], &read[..]), (read, &repeat)] {
        assert_eq!(assert_one_pair(query, subject, &costs, "semiglobal"), 18);
        assert_eq!(assert_one_pair(query, subject, &costs, "global"), -79_959);
    }
}

#[test]
fn lengths_of_one() {
    let set = [&b"W"[..], b"P", b"PWP"].map(Vec::from);
    let all: Vec<_> = (0..3).flat_map(|a| (0..3).map(move |b| [a, b])).collect();
    let costs = Costs::matrix("BLOSUM62", 11, 1);
    let scores =
        ENDS.map(|ends| assert_exact((&set, &set), "a.fa b.fa", &all, &costs, ends, &WAYS_TO_RUN[..2])[..3].to_vec());
    assert_eq!(scores, [[11, 0, 11], [11, -4, -13], [11, 0, 11], [11, -4, 11]]);
}

/// Too large for the scratch that this much memory allows, so the pair is spread over the device.
#[test]
fn a_long_pair_in_little_memory() {
    let random = &mut Rng::with_seed(7);
    let query = random_letters(random, b"ACGT", 2700);
    let subject = [&random_letters(random, b"ACGT", 200), &mutated(random, b"ACGT", &query, 6)[400..]].concat();
    for ends in ["local", "global"] {
        let (files, ways) =
            ((&[query.clone()][..], &[subject.clone()][..]), ["--backend cpu", "--backend gpu --gpu-memory 2M"]);
        assert_exact(files, "a.fa b.fa", &[[0, 0]], &Costs::uniform(2, -3, 5, 2), ends, &ways);
    }
}
