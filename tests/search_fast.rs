//! `seqsweep search --mode fast` between proteins, on the CPU and the emulated GPU. `doctor` holds its seeds against the reference.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use fastrand::Rng;
use std::collections::BTreeSet;

const PROTEINS: &str = "-q q.fa -d db.fa --query-type protein --db-type protein";
const PAIRS: &str = "6 qindex sindex score qstart qend sstart send";

/// Record `k` is a close relative of query `k`. Distant ones and unrelated records follow.
fn family(seed: u64, alphabet: &[u8], lens: &[usize]) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let random = &mut Rng::with_seed(seed);
    let queries: Vec<_> = lens.iter().map(|&len| random_letters(random, alphabet, len)).collect();
    let mut records = Vec::new();
    for every in [20, 4, 2, 2, 1] {
        records.extend(queries.iter().map(|query| mutated(random, alphabet, query, every)));
    }
    records.extend((1..12).map(|k| random_letters(random, alphabet, 13 * k)));
    (queries, records)
}

fn sandbox_of(queries: &[Vec<u8>], records: &[Vec<u8>]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", queries)).write("db.fa", fasta("s", records));
    sandbox
}

fn search(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.seqsweep(&format!("search {flags}")).args(["--outfmt", PAIRS]).succeeds()
}

fn pairs(output: &str) -> BTreeSet<[usize; 2]> {
    rows(output).iter().map(|row| [0, 1].map(|column| row[column].parse().unwrap())).collect()
}

/// Fast mode must print all of exact mode's rows for some pairs, and none for the rest. Gives both sets of pairs.
fn kept_and_lost(fast: &str, exact: &str) -> [BTreeSet<[usize; 2]>; 2] {
    let kept = pairs(fast);
    assert_eq!(fast, exact.split_inclusive('\n').filter(|line| pairs(line).is_subset(&kept)).collect::<String>());
    let lost = &pairs(exact) - &kept;
    [kept, lost]
}

#[test]
fn proteins_give_exact_rows_for_the_pairs_that_survive_however_they_run() {
    let (queries, records) = family(1, AMINO_ACIDS, &[60, 31, 32, 140]);
    let (sandbox, flags) = (sandbox_of(&queries, &records), format!("{PROTEINS} -e inf -k all"));
    let fast = sandbox.search_every_way(&format!("{flags} --mode fast"), PAIRS);
    let [kept, lost] = kept_and_lost(&fast, &search(&sandbox, &format!("{flags} --backend cpu")));
    assert!((0..4).all(|query| kept.contains(&[query, query])));
    assert_eq!(lost.iter().map(|pair| pair[0]).collect::<BTreeSet<_>>(), [0, 2, 3].into(), "31 residues are too few");
}

#[test]
fn more_queries_with_many_survivors_than_one_sweep_holds_give_the_cpu_s_rows() {
    let random = &mut Rng::with_seed(5);
    let ancestors = [(); 3].map(|()| random_letters(random, AMINO_ACIDS, 40));
    let mut descendants =
        |count| Vec::from_iter((0..count).map(|k| mutated(random, AMINO_ACIDS, &ancestors[k % 3], 20)));
    let sandbox = sandbox_of(&descendants(70), &descendants(1100));
    let flags = format!("{PROTEINS} --mode fast --comp-based-stats 0 -k 3 --batch-size 65536");
    let expected = search(&sandbox, &format!("{flags} --backend cpu"));
    assert_eq!((search(&sandbox, &format!("{flags} --backend gpu")), rows(&expected).len()), (expected.clone(), 210));
}

#[test]
fn top_counts_only_survivors() {
    let (queries, records) = family(2, AMINO_ACIDS, &[70, 45]);
    let sandbox = sandbox_of(&queries, &records);
    let flags = format!("{PROTEINS} -e inf --comp-based-stats 0 --mode fast --preset quick");
    let all = search(&sandbox, &format!("{flags} -k all"));
    let first_two = |query| all.split_inclusive('\n').filter(move |line| line.starts_with(query)).take(2);
    let expected: String = ["0\t", "1\t"].into_iter().flat_map(first_two).collect();
    assert_eq!(sandbox.search_every_way(&format!("{flags} -k 2"), PAIRS), expected);
}

#[test]
fn a_pair_survives_whatever_else_is_searched() {
    let (queries, records) = family(3, AMINO_ACIDS, &[50, 200, 80]);
    let flags = format!("{PROTEINS} -e inf -k all --mode fast --backend cpu");
    let together = pairs(&search(&sandbox_of(&queries, &records), &flags));
    let reversed: Vec<_> = records.iter().rev().cloned().collect();
    let mut apart = BTreeSet::new();
    for query in 0..queries.len() {
        let found = pairs(&search(&sandbox_of(&queries[query..=query], &reversed), &flags));
        apart.extend(found.iter().map(|[_, record]| [query, records.len() - 1 - record]));
    }
    assert_eq!(apart, together);
}

#[test]
fn presets_nest_and_word_flags_count() {
    let (queries, records) = family(4, AMINO_ACIDS, &[40; 60]);
    let sandbox = sandbox_of(&queries, &records);
    let found =
        |flags| pairs(&search(&sandbox, &format!("{PROTEINS} -e inf -k all --backend cpu --mode fast {flags}")));
    let [quick, balanced, sensitive] = ["--preset quick", "", "--preset sensitive"].map(found);
    let is_less = |a: &BTreeSet<_>, b: &BTreeSet<_>| a.is_subset(b) && a.len() < b.len();
    assert!(is_less(&quick, &balanced) && is_less(&balanced, &sensitive));
    let [equal_threes, equal_fours] = ["--word-threshold 99", "--word-threshold 99 --word-size 4"].map(found);
    assert!(is_less(&equal_fours, &equal_threes) && is_less(&equal_threes, &balanced));
}

/// W and Y are alike, but runs of them share no word at this threshold. Nor do the records hold another seed.
#[test]
fn long_records_are_searched_exactly_wherever_they_are_cut() {
    let records = [65_536, 65_537, 65_700, 200].map(|len| [vec![b'G'; len - 40], vec![b'Y'; 40]].concat());
    let sandbox = sandbox_of(&[vec![b'W'; 40]], &records);
    for way in ["--backend cpu", "--backend cpu --batch-size 1K", "--backend gpu --batch-size 70K"] {
        let flags = "--comp-based-stats 0 --mode fast --word-threshold 30 --min-score 80 -e inf";
        assert_eq!(pairs(&search(&sandbox, &format!("{PROTEINS} {flags} {way}"))), [[0, 1], [0, 2]].into(), "{way}");
    }
}

#[test]
fn parts_of_different_modes_do_not_merge() {
    let (queries, records) = family(7, AMINO_ACIDS, &[50]);
    let sandbox = sandbox_of(&queries, &records);
    search(&sandbox, &format!("{PROTEINS} --backend cpu --shard 1/2 -o 1.part --mode fast"));
    for other in ["", "--mode fast --preset quick"] {
        search(&sandbox, &format!("{PROTEINS} --backend cpu --shard 2/2 -o 2.part {other}"));
        let merge = sandbox.seqsweep("merge 1.part 2.part").output().unwrap();
        assert!(!merge.status.success() && String::from_utf8_lossy(&merge.stderr).contains("--mode"), "{merge:?}");
    }
}

#[test]
fn settings_that_cannot_seed_are_refused() {
    let sandbox = sandbox_of(&[b"ACGT".repeat(20)], &[b"ACGT".repeat(20)]);
    for (kind, flags, cause) in [
        ("protein", "--word-size 3", "need --mode fast"),
        ("protein", "--preset quick", "need --mode fast"),
        ("protein", "--mode fast --word-size 5", "from 2 to 4"),
        ("protein", "--mode fast --word-size 4 --word-threshold 5", "raise --word-threshold"),
        ("dna", "--mode fast --word-size 13", "from 4 to 12"),
        ("dna", "--mode fast --word-threshold 11", "exact words"),
        ("dna", "--mode fast --match 200 --mismatch -300", "--mode exact"),
        ("dna", "--mode fast --match 5 --mismatch -1", "--mode exact"),
    ] {
        let command = format!("search -q q.fa -d db.fa --query-type {kind} --db-type {kind} {flags}");
        assert!(sandbox.seqsweep(&command).fails_with(2).contains(cause), "{flags}");
    }
}
