//! Seeded properties of `seqsweep search`, on the CPU and the emulated GPU.

mod common;
use common::scalar::Costs;
use common::{AMINO_ACIDS, Outcome, Sandbox, WAYS_TO_RUN, fasta, mutated, random_letters, rows};
use fastrand::Rng;
use std::cmp::Reverse;

const SEARCH: &str = "search -q q.fa -d db.fa --query-type protein --db-type protein --comp-based-stats 0";

struct Case {
    sandbox: Sandbox,
    queries: Vec<Vec<u8>>,
    records: Vec<Vec<u8>>,
}

impl Case {
    fn new(queries: Vec<Vec<u8>>, records: Vec<Vec<u8>>) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("q.fa", fasta("q", &queries)).write("db.fa", fasta("s", &records));
        Self { sandbox, queries, records }
    }

    /// Relatives of the queries, records that end where a query does, repeats that tie, and one record that gets cut.
    fn seeded(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let letters = [AMINO_ACIDS, AMINO_ACIDS, AMINO_ACIDS, b"BJOUXZ*"].concat();
        let lens = [1, random.usize(5..20), random.usize(30..70), random.usize(70..130)];
        let queries: Vec<_> = lens.map(|len| random_letters(random, &letters, len)).into();
        let mut records: Vec<Vec<u8>> = Vec::new();
        for index in 0..90 {
            let (query, len) = (&queries[random.usize(..queries.len())], random.usize(1..60));
            let flank = random_letters(random, &letters, len);
            records.push(match random.u8(..4) {
                0 => [&flank, &query[random.usize(..query.len())..]].concat(),
                1 => [mutated(random, &letters, query, 4), flank].concat(),
                2 if index > 0 => records[random.usize(..index)].clone(),
                _ => flank,
            });
        }
        let long = (0..4).flat_map(|k| [random_letters(random, &letters, 900), queries[2 + k % 2].clone()].concat());
        records.insert(40, long.collect());
        Self::new(queries, records)
    }

    fn search(&self, flags: &str, columns: &str) -> String {
        self.sandbox.seqsweep(&format!("{SEARCH} {flags}")).args(["--outfmt", &format!("6 {columns}")]).succeeds()
    }

    /// Query, record and score of each row that must be printed.
    fn expected(&self, costs: &Costs, top: usize) -> Vec<[usize; 3]> {
        let hits_of = |(number, query): (usize, &Vec<u8>)| {
            let scores = self.records.iter().map(|record| costs.best_local_score(query, record) as usize);
            let mut hits: Vec<_> = scores.enumerate().map(|(index, score)| [number, index, score]).collect();
            hits.sort_by_key(|hit| Reverse(hit[2]));
            hits.into_iter().filter(|hit| hit[2] > 0).take(top)
        };
        self.queries.iter().enumerate().flat_map(hits_of).collect()
    }

    fn assert_exact(&self, costs: &Costs, top: usize, ways: &[&str]) {
        let flags = format!("{} -e inf -k {top}", costs.flags);
        let columns = "qindex sindex score qstart qend sstart send qseq sseq std slen";
        let output = self.search(&format!("{flags} {}", ways[0]), columns);
        let mut found = Vec::new();
        for row in rows(&output) {
            let [query, record, score, qstart, qend, sstart, send] = std::array::from_fn(|k| row[k].parse().unwrap());
            assert_eq!(costs.rescore(row[7], row[8]) as usize, score, "{flags}: {row:?}");
            assert_eq!(row[7].replace('-', "").as_bytes(), &self.queries[query][qstart - 1..qend]);
            assert_eq!(row[8].replace('-', "").as_bytes(), &self.records[record][sstart - 1..send]);
            assert_eq!(row[21], self.records[record].len().to_string());
            found.push([query, record, score]);
        }
        assert_eq!(found, self.expected(costs, top), "{flags}");
        for way in &ways[1..] {
            assert_eq!(self.search(&format!("{flags} {way}"), columns), output, "{flags} {way}");
        }
    }
}

#[test]
fn matrices_give_the_best_hits_in_the_same_bytes_however_they_run() {
    let schemes = [("BLOSUM62", 11, 1), ("BLOSUM45", 14, 2), ("PAM30", 9, 1), ("PAM30", 61, 3), ("PAM250", 0, 4)];
    for (seed, (name, open, extend)) in (1..).zip(schemes) {
        Case::seeded(seed).assert_exact(&Costs::matrix(name, open, extend), 2 + seed as usize, &WAYS_TO_RUN);
    }
}

#[test]
fn linear_free_and_huge_costs_do_too() {
    let schemes = [(2, 0, 0, 1), (1, -1, 0, 1), (3, -2, 4, 0), (1, -3, 0, 0), (900, -700, 1500, 300)];
    for (seed, (matched, mismatch, open, extend)) in (11..).zip(schemes) {
        Case::seeded(seed).assert_exact(&Costs::uniform(matched, mismatch, open, extend), 4, &WAYS_TO_RUN);
    }
}

#[test]
fn a_large_top_lists_every_pair_that_scores() {
    let (case, costs) = (Case::seeded(21), Costs::matrix("BLOSUM62", 11, 1));
    case.assert_exact(&costs, 1000, &WAYS_TO_RUN);
    assert_eq!(case.search("-e inf -k all", "std"), case.search("-e inf -k 1000", "std"));
}

#[test]
fn scores_past_16_bits_are_exact() {
    let random = &mut Rng::with_seed(31);
    let query = random_letters(random, AMINO_ACIDS, 1300);
    let records = vec![mutated(random, AMINO_ACIDS, &query, 40), query[..300].to_vec(), query.clone()];
    let costs = Costs::uniform(60, -20, 30, 5);
    assert_eq!(costs.best_local_score(&query, &query), 78_000);
    Case::new(vec![query], records).assert_exact(&costs, 2, &["--backend cpu", "--backend gpu"]);
}

#[test]
fn cutoffs_only_remove_rows() {
    let case = Case::seeded(41);
    let everything = case.search("-e inf -k 12", "qseqid sseqid score evalue");
    let kept = |keep: &dyn Fn(&[&str]) -> bool| -> String {
        rows(&everything).iter().filter(|row| keep(row)).map(|row| row.join("\t") + "\n").collect()
    };
    let significant = kept(&|row| row[3].parse::<f64>().unwrap() <= 1e-3);
    let high = kept(&|row| row[2].parse::<i32>().unwrap() >= 45);
    assert!(!significant.is_empty() && significant != everything && high != everything);
    for way in WAYS_TO_RUN {
        assert_eq!(case.search(&format!("-k 12 {way}"), "qseqid sseqid score evalue"), significant);
        assert_eq!(case.search(&format!("-k 12 -e inf --min-score 45 {way}"), "qseqid sseqid score evalue"), high);
    }
}

#[test]
fn a_gpu_with_little_shared_memory_gives_the_same_bytes() {
    let case = Case::seeded(51);
    let run = |flags: &str| case.sandbox.seqsweep(&format!("{SEARCH} -e inf -k 3 --batch-size 3K {flags}"));
    assert_eq!(run("--backend gpu").env("EMULATOR_SHARED", "65536").succeeds(), run("--backend cpu").succeeds());
}

#[test]
fn queries_that_fill_several_batches_of_their_own_give_the_rows_of_each_alone() {
    let random = &mut Rng::with_seed(62);
    let records: Vec<_> = [30, 25].map(|len| random_letters(random, AMINO_ACIDS, len)).into();
    let kinds = Vec::from_iter((0..10).map(|kind| mutated(random, AMINO_ACIDS, &records[kind % 2][2 * kind..], 5)));
    let search = |queries: Vec<_>, backend: &str| {
        let flags = format!("search -q q.fa -d db.fa --query-type protein --db-type protein -k 1 --backend {backend}");
        Case::new(queries, records.clone())
            .sandbox
            .seqsweep(&flags)
            .args(["--outfmt", "6 sindex score evalue"])
            .succeeds()
    };
    let alone: String = kinds.iter().map(|query| search(vec![query.clone()], "cpu")).collect();
    assert!(rows(&alone).len() > 5);
    for backend in ["cpu", "gpu"] {
        assert!(
            search(kinds.iter().cycle().take(25_000).cloned().collect(), backend) == alone.repeat(2500),
            "{backend}"
        );
    }
}

#[test]
fn many_queries_in_few_records_keep_their_own_side_of_the_matrix() {
    let random = &mut Rng::with_seed(61);
    let records: Vec<_> = [40, 1, 90].map(|len| random_letters(random, b"ACDE", len)).into();
    let queries = (0..60).map(|number| mutated(random, b"ACDE", &records[number % 2 * 2][number % 30..], 3)).collect();
    let case = Case::new(queries, records);
    let score = |a: u8, b: u8| {
        if a == b {
            4
        } else if a < b {
            1
        } else {
            -9
        }
    };
    let row = |a: char| format!("{a} {}\n", b"ACDE".map(|b| score(a as u8, b).to_string()).join(" "));
    case.sandbox.write("matrix", format!("A C D E\n{}", String::from_iter("ACDE".chars().map(row))));
    case.assert_exact(&Costs::new(score, 6, 2, "--matrix matrix".into()), 2, &WAYS_TO_RUN);
}
