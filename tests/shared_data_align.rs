//! `seqsweep align` against other tools, on real sequences.

mod common;
use common::reference_data::text;
use common::scalar::Costs;
use common::{Outcome, Sandbox, rows};
use std::process::Command;

fn pairs(kind: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for side in ["a", "b"] {
        sandbox.write(side, text(&format!("pairs/pairs_{kind}_{side}.fa.xz")));
    }
    sandbox
}

fn assert_all_scores(backend: &str) {
    for (kind, costs) in [("protein", Costs::matrix("BLOSUM62", 11, 1)), ("dna", Costs::uniform(2, -3, 5, 2))] {
        let (sandbox, answers) = (pairs(kind), text(&format!("expected/pairs_{kind}.tsv")));
        for (column, ends) in (5..).zip(["global", "semiglobal", "fit", "local"]) {
            let expected: Vec<_> = rows(&answers)[1..].iter().map(|row| row[column]).collect();
            let align = |format| {
                sandbox
                    .seqsweep(&format!(
                        "align a b --pairs zip --ends {ends} --strand plus --backend {backend} --outfmt {format}"
                    ))
                    .succeeds()
            };
            assert_eq!(align("6,score").lines().collect::<Vec<_>>(), expected, "{kind}, {ends}");
            let traced = align("6,score,qseq,sseq");
            let rescored = |row: &Vec<&str>| if row[1] == "*" { 0 } else { costs.rescore(row[1], row[2]) }.to_string();
            assert_eq!(rows(&traced).iter().map(|row| row[0]).collect::<Vec<_>>(), expected, "{kind}, {ends}");
            assert_eq!(rows(&traced).iter().map(rescored).collect::<Vec<_>>(), expected, "{kind}, {ends}");
        }
    }
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn the_cpu_gives_the_reference_scores() {
    assert_all_scores("cpu");
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA"]
fn the_emulated_gpu_gives_the_reference_scores() {
    assert_all_scores("gpu");
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA, an NVIDIA GPU and SEQSWEEP_TEST_REAL_GPU"]
fn real_gpu_gives_the_reference_scores() {
    assert_all_scores("gpu");
}

/// `calmd` recomputes each edit distance from the position, the CIGAR and the reference, and says if it differs.
#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA and samtools"]
fn samtools_reads_the_sam() {
    let sandbox = pairs("dna");
    // samtools counts an ambiguity code against itself as a difference.
    for side in ["a", "b"] {
        let text = std::fs::read_to_string(sandbox.path(side)).unwrap();
        let plain = |line: &str| {
            if line.starts_with('>') { line.into() } else { line.replace(|letter| !"ACGT".contains(letter), "A") }
        };
        sandbox.write(side, text.lines().map(|line| plain(line) + "\n").collect::<String>());
    }
    for ends in ["local", "global", "semiglobal", "fit"] {
        sandbox
            .seqsweep(&format!("align a b --pairs zip --ends {ends} --backend cpu --outfmt sam -o pairs.sam"))
            .succeeds();
        let samtools = |words: &str| {
            let output =
                common::ends_with(Command::new("samtools").current_dir(sandbox.path("")).args(words.split(' ')), 0);
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
        };
        assert_eq!(samtools("sort -o pairs.bam pairs.sam") + &samtools("view -c -F 260 pairs.bam"), "50\n");
        assert!(!samtools("calmd pairs.bam b").contains("different NM"), "{ends}");
    }
}

#[test]
#[ignore = "needs SEQSWEEP_REFERENCE_DATA and Biopython"]
fn biopython_builds_a_tree_and_the_plot_is_xml() {
    const BUILD: &str = "
import xml.dom.minidom
from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor
count, *rows = (line.split() for line in open('matrix'))
matrix = DistanceMatrix([row[0] for row in rows], [list(map(float, row[1 : at + 2])) for at, row in enumerate(rows)])
xml.dom.minidom.parse('plot.svg')
print(count[0], DistanceTreeConstructor().nj(matrix).count_terminals())";
    let sandbox = Sandbox::new();
    sandbox.write("set", text("protein/odd_letters.fa.xz"));
    sandbox.seqsweep("align set --ends global --outfmt phylip -o matrix --plot plot.svg --backend cpu").succeeds();
    assert_eq!(Command::new("python3").current_dir(sandbox.path("")).args(["-c", BUILD]).succeeds(), "24 24\n");
}
