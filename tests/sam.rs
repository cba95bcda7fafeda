//! SAM means what its readers take it to mean.

mod common;
use common::process::text;
use common::{Outcome, Sandbox, ends_with, random_letters, rows};

const JOBS: [&str; 2] = ["search -q q.fa -d db.fa -e inf", "align q.fa db.fa"];

fn sam(sandbox: &Sandbox, job: &str) -> std::process::Command {
    sandbox.seqsweep(&format!("{job} --outfmt sam --backend cpu"))
}

fn bases(seed: u64, len: usize) -> String {
    text(&random_letters(&mut fastrand::Rng::with_seed(seed), b"ACGT", len))
}

fn alignments(sam: &str) -> Vec<Vec<&str>> {
    rows(sam).into_iter().filter(|row| !row[0].starts_with('@')).collect()
}

#[test]
fn names_that_are_shared_are_refused() {
    let (sandbox, a, b) = (Sandbox::new(), bases(1, 60), bases(2, 60));
    for job in JOBS {
        sandbox.write("q.fa", format!(">r\n{a}\n")).write("db.fa", format!(">s\n{a}\n>s\n{b}\n"));
        assert!(sam(&sandbox, job).fails_with(1).contains("record 2: another sequence is named s"), "{job}");
        sandbox.write("q.fa", format!(">r 1\n{a}\n>r 2\n{b}\n")).write("db.fa", format!(">s\n{a}\n"));
        assert!(sam(&sandbox, job).fails_with(1).contains("record 2: another query is named r"), "{job}");
    }
}

#[test]
fn unknown_bases_differ_and_only_the_primary_row_has_the_letters() {
    let (sandbox, read) = (Sandbox::new(), format!("{}NNN{}R{}", bases(1, 40), bases(2, 40), bases(3, 20)));
    sandbox
        .write("q.fa", format!(">r\n{read}\n"))
        .write("db.fa", format!(">whole\n{read}\n>part(1)\n{}\n", &read[..40]));
    for job in JOBS {
        let output = ends_with(&mut sam(&sandbox, &format!("{job} --query-type dna").replace("-e inf", "")), 0);
        let (printed, said) = (text(&output.stdout), text(&output.stderr));
        let found: Vec<_> = alignments(&printed).iter().map(|row| [row[1], row[2], row[9], row[12]]).collect();
        assert_eq!(found, [["0", "whole", &read, "NM:i:3"], ["256", "part_1_", "*", "NM:i:0"]], "{job}");
        assert!(printed.contains("SN:part_1_\tLN:40\tDS:part(1)\n") && said.contains("part(1) is part_1_"), "{job}");
    }
}

#[test]
fn a_protein_s_letters_are_in_a_tag() {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", ">q\nMKVLIGDNHTWCYFRAEP\n").write("db.fa", ">s\nMKVLIGDNHTWCYFRAEP\n");
    for job in JOBS {
        let printed = sam(&sandbox, job).succeeds();
        let row = &alignments(&printed)[0];
        assert_eq!([row[5], row[9], row[13]], ["18M", "*", "ZS:Z:MKVLIGDNHTWCYFRAEP"]);
    }
}
