//! `seqsweep locate` against other tools' answers on a real genome and real proteins.

mod common;
use common::reference_data::{path, text};
use common::{Outcome, Sandbox, rows};

fn sorted(table: &str, columns: &[usize]) -> Vec<Vec<String>> {
    let pick = |row: &Vec<&str>| columns.iter().map(|&column| row[column].to_owned()).collect();
    let mut picked: Vec<_> = rows(table).iter().skip(1).map(pick).collect();
    picked.sort();
    picked
}

fn assert_reference_answers(flags: &str) {
    let locate = |patterns: &str, database: &str, more: &str| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.seqsweep(&format!("locate {flags} {more} -f"));
        command.arg(path(&format!("patterns/{patterns}"))).arg("-d").arg(path(database)).succeeds()
    };
    let seqkit = [0, 1, 2, 3, 4, 5, 6];
    for (kind, more, count) in [("exact", "", 6659), ("degenerate", "", 13_435), ("mismatch", "-m 2", 248)] {
        let found = sorted(&locate(&format!("dna_{kind}.fa"), "dna/ecoli_k12.fa.xz", more), &seqkit);
        assert_eq!(found.len(), count, "{kind}, {flags}");
        assert!(found == sorted(&text(&format!("expected/locate_{kind}.tsv")), &seqkit), "{kind}, {flags}");
    }
    let found = sorted(&locate("prosite16.tsv", "protein/db20k.fa.xz", ""), &[1, 0, 4, 5]);
    assert_eq!(found.len(), 7458, "{flags}");
    assert!(found == sorted(&text("expected/prosite_all_spans.tsv"), &[0, 1, 2, 3]), "PROSITE, {flags}");
}

#[test]
#[ignore = "needs the reference data"]
fn the_cpu_gives_the_reference_answers() {
    for filter in ["auto", "wu-manber", "sampled", "planes"] {
        assert_reference_answers(&format!("--backend cpu --filter {filter}"));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_gpu_gives_the_reference_answers() {
    for filter in ["auto", "wu-manber", "planes"] {
        assert_reference_answers(&format!("--backend gpu --filter {filter}"));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn every_piece_of_the_genome_is_found_in_it() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.seqsweep("locate --backend cpu --count -f");
    let counts =
        command.arg(path("patterns/ecoli_20mers_10000.fa.xz")).arg("-d").arg(path("dna/ecoli_k12.fa.xz")).succeeds();
    assert_eq!(sorted(&counts, &[3]), vec![["1"]; 10_000]);
}
