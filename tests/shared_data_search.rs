//! `seqsweep search` against other tools' answers on real proteins.

mod common;
use common::reference_data::text;
use common::{Outcome, Sandbox, rows};

const SEARCH: &str = "search -q q.fa -d db.fa -e inf --comp-based-stats 0";

fn sandbox(queries: &str, database: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", queries).write("db.fa", database);
    sandbox
}

fn search(sandbox: &Sandbox, flags: &str, format: &str) -> String {
    sandbox.seqsweep(&format!("{SEARCH} {flags}")).args(["--outfmt", format]).succeeds()
}

fn fifty_queries() -> String {
    text("protein/classic20.fa.xz") + &text("protein/queries30.fa.xz")
}

/// `queries` are among the fifty.
fn assert_top_50_and_sums(queries: &str, backend: &str) {
    let sandbox = sandbox(queries, &text("protein/db20k.fa.xz"));
    let asked = |row: &&Vec<&str>| queries.contains(&format!(">{} ", row[0]));

    let answers = text("expected/sw_top50.tsv");
    let expected: Vec<_> = rows(&answers).iter().filter(asked).map(|row| [&row[..1], &row[2..]].concat()).collect();
    assert_eq!(expected.len(), 50 * queries.lines().filter(|line| line.starts_with('>')).count());
    assert_eq!(rows(&search(&sandbox, &format!("-k 50 {backend}"), "6 qseqid sseqid sindex score")), expected);

    let output = search(&sandbox, &format!("-k all {backend}"), "6 qseqid score");
    let sum = |hits: &[Vec<&str>]| hits.iter().map(|row| row[1].parse::<u64>().unwrap()).sum::<u64>().to_string();
    let sums: Vec<_> = rows(&output).chunk_by(|a, b| a[0] == b[0]).map(sum).collect();
    assert_eq!(sums, rows(&text("expected/sw_summary.tsv")).iter().filter(asked).map(|row| row[2]).collect::<Vec<_>>());
}

fn assert_titin(backend: &str) {
    let titin = text("protein/titin.fa.xz");
    let output = search(&sandbox(&titin, &titin), backend, "6 score qstart qend sstart send cigar");
    assert_eq!(output, "178965\t1\t34350\t1\t34350\t34350M\n");
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn the_cpu_gives_the_reference_scores() {
    assert_top_50_and_sums(&fifty_queries(), "--backend cpu");
    assert_titin("--backend cpu");
}

/// The emulator is too slow for all fifty, so it takes the shortest.
#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn the_emulated_gpu_gives_the_reference_scores() {
    let queries = fifty_queries();
    let residues = |record: &&str| record.lines().skip(1).map(str::len).sum::<usize>();
    let shortest = queries.split("\n>").skip(1).min_by_key(residues).unwrap();
    assert_top_50_and_sums(&format!(">{shortest}\n"), "--backend gpu");
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA, an NVIDIA GPU and SEQSWEEP_TEST_REAL_GPU"]
fn real_gpu_gives_the_reference_scores() {
    assert_top_50_and_sums(&fifty_queries(), "--backend gpu");
    assert_titin("--backend gpu");
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA and Biopython"]
fn biopython_reads_both_tables() {
    const READ: &str = "
import sys
from Bio import SearchIO
for query in SearchIO.parse('hits', 'blast-tab', comments=sys.argv[1] == '7'):
    for hsp in query.hsps:
        print(hsp.query_id, hsp.hit_id, hsp.query_start + 1, hsp.hit_end, hsp.aln_span, sep='\t')";
    let sandbox = sandbox(&text("protein/queries30.fa.xz"), &text("protein/odd_letters.fa.xz"));
    let expected = search(&sandbox, "-k 5 --backend cpu", "6 qseqid sseqid qstart send length");
    assert_eq!(expected.lines().count(), 150);
    for format in ["6", "7"] {
        search(&sandbox, "-k 5 --backend cpu -o hits", format);
        let mut python = std::process::Command::new("python3");
        assert_eq!(python.current_dir(sandbox.path("")).args(["-c", READ, format]).succeeds(), expected);
    }
}
