//! DNA, translated and profile searches against BLAST+ on real sequences.

mod common;
use common::reference_data::{path, text};
use common::{Outcome, Sandbox, project_file, rows};
use std::collections::HashMap;
use std::process::Command;

fn first_records(name: &str, count: usize) -> String {
    text(name).split("\n>").take(count).collect::<Vec<_>>().join("\n>") + "\n"
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn a_16s_gene_has_seven_copies_in_e_coli_either_way_round() {
    let sandbox = Sandbox::new();
    sandbox.write("genome.fa", text("dna/ecoli_k12.fa.xz"));
    std::fs::copy(project_file("examples/data/genes.fa"), sandbox.path("gene.fa")).unwrap();
    for files in ["-q gene.fa -d genome.fa", "-q genome.fa -d gene.fa"] {
        let output = sandbox.seqsweep(&format!("search {files} -e 1e-20 --backend cpu --outfmt 6,sstrand")).succeeds();
        assert_eq!(["plus", "minus", "\n"].map(|word| output.matches(word).count()), [5, 2, 7], "{files}");
    }
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn profiles_find_what_psiblast_finds() {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", text("protein/db20k.fa.xz"));
    for name in ["gsta4", "adh1a"] {
        let mut search = sandbox.seqsweep("search -d db.fa --backend cpu --outfmt 6,sseqid --pssm");
        let found = search.arg(path(&format!("pssm/{name}.pssm"))).succeeds();
        let listed = text(&format!("expected/psiblast_{name}.tsv"));
        let listed = rows(&listed).into_iter().filter(|row| row.len() > 10 && row[10].parse::<f64>().unwrap() < 1e-5);
        assert!(listed.inspect(|row| assert!(found.lines().any(|id| id == row[1]), "{row:?}")).count() > 1);
    }
}

/// Compares each pair's best score, and the E-values of equal ones.
fn assert_as_good_as(sandbox: &Sandbox, program: &str, theirs: &str, ours: &str) {
    const COLUMNS: &str = "6 qseqid sseqid score evalue";
    let run = |program: &str, flags: &str| {
        let mut command = Command::new(program);
        command.current_dir(sandbox.path("")).args(flags.split_whitespace());
        command
    };
    run("makeblastdb", if program == "blastx" { "-in db.fa -dbtype prot" } else { "-in db.fa -dbtype nucl" })
        .succeeds();
    let theirs =
        run(program, &format!("-query q.fa -db db.fa -evalue 1e-4 {theirs}")).args(["-outfmt", COLUMNS]).succeeds();
    let ours = sandbox
        .seqsweep(&format!("search -q q.fa -d db.fa --backend cpu {ours}"))
        .args(["--outfmt", COLUMNS])
        .succeeds();
    let best = |output: &str| -> HashMap<String, (i32, f64)> {
        let mut rows: Vec<_> = rows(output)
            .iter()
            .map(|row| (row[..2].join(" "), (row[2].parse().unwrap(), row[3].parse().unwrap())))
            .collect();
        rows.sort_by_key(|(_, (score, _))| *score);
        rows.into_iter().collect()
    };
    let (ours, mut equal) = (best(&ours), 0);
    for (pair, (score, evalue)) in best(&theirs) {
        assert!(ours[&pair].0 >= score, "{program}, {pair}: {:?} against {score}", ours[&pair]);
        if ours[&pair].0 == score && evalue > 1e-170 {
            assert!(
                (0.5..2.0).contains(&(ours[&pair].1 / evalue)),
                "{program}, {pair}: {:?} against {evalue}",
                ours[&pair]
            );
            equal += 1;
        }
    }
    assert!(equal >= 10, "{program}: {equal}");
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA and BLAST+"]
fn no_score_is_below_blasts_and_evalues_agree() {
    let sandbox = Sandbox::new();
    let genes = first_records("dna/16s_200.fa.xz", 60);
    let bases = |record: &str| record.lines().skip(1).collect::<String>();
    let pieces = genes
        .split("\n>")
        .take(6)
        .enumerate()
        .map(|(k, gene)| format!(">p{k}\n{}\n", &bases(gene)[200 * k..][..60 + 50 * k]));
    sandbox.write("q.fa", pieces.collect::<String>()).write("db.fa", &genes);
    assert_as_good_as(&sandbox, "blastn", "-task blastn -dust no", "--mode exact");

    let genome = bases(&text("dna/ecoli_k12.fa.xz"));
    let contigs = (0..40).map(|k| format!(">c{k}\n{}\n", &genome[3_900_000 + 3000 * k..][..3000])).collect::<String>();
    let proteins = first_records("protein/db20k.fa.xz", 600);
    let (theirs, ours) = ("-seg no -comp_based_stats 0 -sum_stats false", "--translate --comp-based-stats 0");
    sandbox.write("q.fa", &contigs).write("db.fa", &proteins);
    assert_as_good_as(&sandbox, "blastx", theirs, ours);
    sandbox.write("q.fa", &proteins).write("db.fa", &contigs);
    assert_as_good_as(&sandbox, "tblastn", theirs, ours);
}
