//! Profile searches of real proteins, beside HMMER's.

mod common;
use common::reference_data::text;
use common::{Outcome, Sandbox};
use std::collections::BTreeMap;
use std::process::Command;

/// The first 40 models of Pfam's sample, 14 queries, and a quarter of the proteins.
fn sandbox() -> Sandbox {
    let first = |name: &str, mark: &str, count: usize| text(name).split_inclusive(mark).take(count).collect::<String>();
    let (sandbox, records) = (Sandbox::new(), |name, count| first(name, "\n>", count).trim_end_matches('>').to_owned());
    sandbox.write("m.hmm", first("hmm/pfam200.hmm.xz", "//\n", 40));
    sandbox.write("q.fa", records("protein/queries30.fa.xz", 14)).write("db.fa", records("protein/db20k.fa.xz", 5000));
    sandbox
}

fn peer(sandbox: &Sandbox, job: &str) -> String {
    let mut words = job.split_whitespace();
    Command::new(words.next().unwrap()).args(words).current_dir(sandbox.path("")).succeeds()
}

/// The cells of each target's line in the table `t`, by its name and its query's.
fn targets(sandbox: &Sandbox) -> BTreeMap<[String; 2], Vec<String>> {
    let table = String::from_utf8(sandbox.read("t")).unwrap();
    let rows =
        table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_whitespace().map(String::from));
    rows.map(Vec::from_iter).map(|cells| ([cells[0].clone(), cells[2].clone()], cells)).collect()
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA and HMMER"]
fn the_same_targets_pass_and_get_hmmers_scores() {
    let sandbox = sandbox();
    for job in ["hmmsearch --tblout t m.hmm db.fa", "phmmer --tblout t q.fa db.fa"] {
        let passed =
            |output: String| Vec::from_iter(output.lines().filter(|line| line.starts_with("Passed")).map(String::from));
        let (theirs, wanted) = (passed(peer(&sandbox, job)), targets(&sandbox));
        assert_eq!(passed(sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds()), theirs, "{job}");
        let (found, number) = (targets(&sandbox), |cell: &String| cell.parse::<f64>().unwrap());
        let strong: Vec<_> = wanted.iter().filter(|(_, cells)| number(&cells[4]) <= 1e-5).collect();
        let near = strong.iter().filter(|(pair, cells)| (number(&found[*pair][5]) - number(&cells[5])).abs() <= 0.35);
        assert!(strong.len() > 30 && near.count() * 100 >= strong.len() * 95, "{job}");
    }
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA, HMMER and Biopython"]
fn other_programs_read_every_format() {
    const READ: &str = "from Bio import AlignIO, SearchIO; import sys
program, domains = sys.argv[1:]
formats = [('o', 'hmmer3-text'), ('t', 'hmmer3-tab'), ('d', domains + '3-domtab')]
hits = [[(query.id, hit.id, hit.bitscore) for query in SearchIO.parse(*own) for hit in query] for own in formats]
assert len(hits[0]) > 10 and hits[0] == hits[1] and set(hits[2]) <= set(hits[0])
assert program == 'hmmscan' or sum(map(len, AlignIO.parse('a.sto', 'stockholm'))) > 10";
    let sandbox = sandbox();
    for (program, inputs, domains) in [
        ("hmmscan", "m.hmm", "hmmscan"),
        ("hmmsearch", "-A a.sto m.hmm", "hmmsearch"),
        ("phmmer", "-A a.sto q.fa", "phmmer"),
    ] {
        sandbox.seqsweep(&format!("{program} --backend cpu -o o --tblout t --domtblout d {inputs} db.fa")).succeeds();
        Command::new("python3").args(["-c", READ, program, domains]).current_dir(sandbox.path("")).succeeds();
    }
    sandbox.seqsweep("jackhmmer --backend cpu -N 1 -A a.sto --chkhmm ours q.fa db.fa").succeeds();
    peer(&sandbox, "hmmbuild --amino theirs.hmm a.sto");
    assert!(peer(&sandbox, "hmmsearch ours-1.hmm q.fa").ends_with("[ok]\n"));
    // The models that are built of an alignment are hmmbuild's.
    let scores = ["theirs.hmm", "a.sto"].map(|models| {
        sandbox.seqsweep(&format!("hmmsearch --backend cpu -E 1e-10 --tblout t {models} db.fa")).succeeds();
        Vec::from_iter(targets(&sandbox).into_values().map(|cells| cells[5].parse::<f64>().unwrap()))
    });
    let differences = scores[0].iter().zip(&scores[1]).map(|(theirs, ours)| (theirs - ours).abs());
    assert!(scores[0].len() > 30 && scores[0].len() == scores[1].len() && differences.fold(0.0, f64::max) < 1.0);
}
