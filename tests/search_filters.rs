//! Filters, ties, masking and the correction for composition.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, mutated, random_letters, rows};
use fastrand::Rng;

const FILES: &str = "-q q.fa -d db.fa -e inf";
const COLUMNS: &str = "6 qindex sindex score nident length qstart qend qlen sstart send slen";

/// The queries are the first two records. The others are parts of them, some twice, in flanks of any length.
fn family() -> Sandbox {
    let random = &mut Rng::with_seed(1);
    let mut records: Vec<_> = [60, 90].map(|len| random_letters(random, AMINO_ACIDS, len)).into();
    for k in 0..70 {
        let (query, flank) = (records[k % 2].clone(), [0, 3, 40, 3000][random.usize(..3 + k % 20 / 19)]);
        let part = &query[random.usize(..25)..query.len() - random.usize(..25)];
        let record =
            [mutated(random, AMINO_ACIDS, part, 2 + k % 9), random_letters(random, AMINO_ACIDS, flank)].concat();
        records.extend(vec![record; 1 + k % 3 / 2]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("s", &records[..2])).write("db.fa", fasta("s", &records));
    sandbox
}

fn numbers(output: &str) -> Vec<Vec<usize>> {
    rows(output).iter().map(|row| row.iter().map(|cell| cell.parse().unwrap()).collect()).collect()
}

#[test]
fn filters_apply_before_top() {
    type Row = Vec<usize>;
    type Passes = fn(&Row, &[Row]) -> bool;
    let cases: [(&str, Passes); 5] = [
        ("--id 80", |row, _| 100 * row[3] >= 80 * row[4]),
        ("--query-cover 90", |row, _| 100 * (row[6] - row[5] + 1) >= 90 * row[7]),
        ("--subject-cover 95", |row, _| 100 * (row[9] - row[8] + 1) >= 95 * row[10]),
        ("--no-self-hits", |row, _| row[0] != row[1]),
        ("--cull 2", |row, better| better.iter().filter(|other| other[5] <= row[5] && other[6] >= row[6]).count() < 2),
    ];
    let sandbox = family();
    for correction in ["--comp-based-stats 0", "--comp-based-stats 1"] {
        let all = numbers(&sandbox.search_every_way(&format!("{FILES} {correction} -k all"), COLUMNS));
        for (filter, passes) in cases {
            let of_query = |hits: &[Row]| {
                let passing = (0..hits.len()).filter(|&place| passes(&hits[place], &hits[..place]));
                passing.take(6).map(|place| hits[place].clone()).collect::<Vec<_>>()
            };
            let expected: Vec<_> = all.chunk_by(|a, b| a[0] == b[0]).flat_map(of_query).collect();
            let found = numbers(&sandbox.search_every_way(&format!("{FILES} {correction} -k 6 {filter}"), COLUMNS));
            assert_eq!(found, expected, "{filter} {correction}");
            assert!(!all.starts_with(&found[..found.len().min(6)]), "{filter} removes nothing");
        }
    }
}

#[test]
fn ties_with_the_last_hit_are_kept_on_request() {
    let (sandbox, flags) = (family(), format!("{FILES} --comp-based-stats 0"));
    let all = numbers(&sandbox.search_every_way(&format!("{flags} -k all"), COLUMNS));
    let top = 1 + all.windows(2).position(|pair| pair[0][2] == pair[1][2]).unwrap();
    let of_query =
        |hits: &[Vec<usize>]| hits.iter().filter(|hit| hit[2] >= hits[top - 1][2]).cloned().collect::<Vec<_>>();
    let expected: Vec<_> = all.chunk_by(|a, b| a[0] == b[0]).flat_map(of_query).collect();
    assert_eq!(numbers(&sandbox.search_every_way(&format!("{flags} -k {top} --keep-ties"), COLUMNS)), expected);
    assert!(expected.len() > 2 * top);
}

#[test]
fn the_correction_lowers_bits_reranks_and_leaves_alignments_alone() {
    let random = &mut Rng::with_seed(2);
    let domain = random_letters(random, AMINO_ACIDS, 30);
    let query = [domain.clone(), random_letters(random, b"EEKKQRLA", 120)].concat();
    let mut records: Vec<_> = (0..60).map(|_| random_letters(random, b"EEKKQRLA", 150)).collect();
    records.push(mutated(random, AMINO_ACIDS, &domain, 3));
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", &[query])).write("db.fa", fasta("s", &records));
    let search = |flags: &str| {
        sandbox.search_every_way(&format!("{FILES} {flags}"), "6 bitscore sindex score qstart sstart btop")
    };
    let (plain, corrected) = (search("--comp-based-stats 0"), search(""));
    let bits = |row: &Vec<&str>| row[0].parse::<f64>().unwrap();
    for row in rows(&corrected) {
        let gain = bits(&row) - bits(rows(&plain).iter().find(|other| other[1..] == row[1..]).unwrap());
        // Only the true relative may gain, by eight points at most.
        assert!(gain <= if row[1] == "60" { 3.2 } else { 0.0 }, "{row:?}");
    }
    assert!(rows(&corrected).is_sorted_by(|a, b| bits(a) >= bits(b)));
    assert!(rows(&corrected)[0][1] == "60" && rows(&plain)[0][1] != "60");
    assert_eq!(rows(&search("-k 4")), rows(&corrected)[..4]);
}

#[test]
fn masking_hides_repeats_and_is_suggested_for_them() {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", ">q\nMKVLIGDNHTWCYFRAEPqqqqqqqqqqqqqqqqqqqqqqqqwhcyfm\n");
    sandbox.write(
        "db.fa",
        format!(">domain\nMKVLIGDNHTWCYFRAEP\n>tail\nWHCYFM\n{}", format!(">repeat\n{}\n", "Q".repeat(20)).repeat(3)),
    );
    let run = |flags: &str| {
        let flags = format!("search {FILES} --min-score 40 --comp-based-stats 0 --outfmt 6,sseqid,qstart {flags}");
        let output = ends_with(&mut sandbox.seqsweep(&flags), 0);
        let ids: Vec<_> = rows(str::from_utf8(&output.stdout).unwrap()).iter().map(|row| row[0].to_owned()).collect();
        (ids.join(" "), String::from_utf8(output.stderr).unwrap().contains("--mask"))
    };
    assert_eq!(run(""), ("domain repeat repeat repeat tail".into(), true));
    assert_eq!(run("--mask"), ("domain tail".into(), false));
    assert_eq!(run("--mask lowercase"), ("domain".into(), false));
}

#[test]
fn flags_that_cannot_apply_are_refused() {
    let sandbox = family();
    sandbox.write("dna.fa", fasta("d", &[b"ACGTTGCA".repeat(30)]));
    for (flags, code, named) in [
        ("-q q.fa -d db.fa --translate", 2, "needs DNA"),
        ("-q q.fa -d db.fa --strand plus", 2, "needs DNA"),
        ("-q q.fa -d db.fa --id 101", 2, "percentage"),
        ("-q q.fa -d dna.fa --translate --gencode 7", 2, "11"),
        ("-q q.fa -d dna.fa --translate --outfmt sam", 2, "translated"),
        ("-q dna.fa -d dna.fa --comp-based-stats 1", 2, "for proteins"),
        ("-q dna.fa -d dna.fa --gencode 2", 2, "--translate"),
        ("--pssm q.fa -d db.fa", 1, "not a profile"),
    ] {
        assert!(sandbox.seqsweep(&format!("search {flags}")).fails_with(code).contains(named), "{flags}");
    }
}

#[test]
fn many_corrections_give_the_same_bytes_on_the_gpu() {
    let random = &mut Rng::with_seed(3);
    let mut biased = |len| random_letters(random, b"EEKKQRLAASTPDGNV", len);
    // Enough to be worth a GPU even without those of the small first batch.
    let (query, records) = (biased(1000), (0..98).map(|k| biased(500 + k)).collect::<Vec<_>>());
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", &[query])).write("db.fa", fasta("s", &records));
    let search =
        |flags: &str| sandbox.seqsweep(&format!("search {FILES} -t 1 --sweep exact --outfmt 6,sindex,evalue {flags}"));
    let expected = search("--backend cpu").succeeds();
    assert_eq!(search("--backend gpu").succeeds(), expected);
    // Nothing else in this search needs that kernel.
    assert_ne!(search("--backend gpu").env("EMULATOR_SKIP_KERNEL", "rescore").succeeds(), expected);
}
