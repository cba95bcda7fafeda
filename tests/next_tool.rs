//! The formats that feed other tools: FASTA of the hits, BED, GFF3, BLAST's XML and an identity matrix; and EMBOSS's scores.

mod common;
use common::interrupt::assert_survives_kills;
use common::process::{fed, text};
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use std::process::Command;

const GENE: &str = "ATGAAAGTGCTGGCGTGGGGCCATGAAGATTGCTGGTATTTTCCGAACCAGCGCAGCACCATGTGGCATTGC";
const PROTEIN: &str = "MKVLAWGHEDCWYFPNQRSTMWHC";
const SEARCH: &str = "search -q q.fa -d db.fa --translate --comp-based-stats 0";

/// The gene lies forward in `a`, and reversed in `b;<`. Two queries find each copy.
fn sandbox() -> (Sandbox, [String; 2]) {
    let reversed: String = GENE
        .bytes()
        .rev()
        .map(|base| char::from(b"TGCA"[b"ACGT".iter().position(|&known| known == base).unwrap()]))
        .collect();
    let (sandbox, records) = (Sandbox::new(), [format!("NNNN{GENE}NN"), format!("{}{reversed}NNN", "N".repeat(100))]);
    sandbox.write("db.fa", format!(">none\nNNNNNN\n>a first & best\n{}\n>b;<\n{}\n", records[0], records[1]));
    sandbox.write("q.fa", format!(">q\n{PROTEIN}\n>lone\nPPPPPPPPPPPPPP\n>again\n{PROTEIN}\n"));
    (sandbox, records)
}

fn wrapped(header: &str, letters: &str) -> String {
    letters.as_bytes().chunks(60).fold(format!(">{header}\n"), |all, line| all + &text(line) + "\n")
}

#[test]
fn hits_come_as_fasta_bed_and_gff() {
    let (sandbox, [a, b]) = sandbox();
    let run = |format: &str| sandbox.seqsweep(&format!("{SEARCH} --backend cpu --outfmt {format}")).succeeds();
    assert_eq!(run("subjects"), wrapped("a first & best", &a) + &wrapped("b;<", &b));
    assert_eq!(run("regions"), wrapped("a:5-76 first & best", GENE) + &wrapped("b;<:172-101", GENE));
    assert_eq!(run("6,frames,full_sseq,slen"), format!("0/2\t{a}\t78\n0/-1\t{b}\t175\n").repeat(2));
    let (bed, gff) = (run("bed"), run("gff"));
    let without = |row: &Vec<&str>, column| [&row[..column], &row[column + 1..]].concat().join(" ");
    assert_eq!([0, 1].map(|row| without(&rows(&bed)[row], 4)), ["a 4 76 q +", "b;< 100 172 q -"]);
    assert!(gff.starts_with("##gff-version 3\n"));
    assert!(
        without(&rows(&gff)[2], 5)
            .starts_with("b%3B%3C seqsweep protein_match 101 172 - . Name=q;Target=q 1 24;pident=100.000")
    );
}

#[test]
fn a_second_pass_gives_the_same_after_shards_a_checkpoint_or_a_pipe() {
    let (sandbox, _) = sandbox();
    (1..=2).for_each(|shard| {
        _ = sandbox.seqsweep(&format!("{SEARCH} --backend cpu --shard {shard}/2 -o {shard}.part")).succeeds()
    });
    for format in ["regions", "xml", "7,sseqid,full_sseq"] {
        let job = format!("{SEARCH} --backend cpu --outfmt {format}");
        let expected = sandbox.seqsweep(&job).succeeds();
        assert_eq!(sandbox.seqsweep(&format!("merge 1.part 2.part --outfmt {format}")).succeeds(), expected);
        assert_eq!(sandbox.seqsweep(&format!("{job} --checkpoint state")).succeeds(), expected);
        let piped = fed(&mut sandbox.seqsweep(&job.replace("db.fa", "-")), &sandbox.read("db.fa"));
        assert_eq!(text(&piped.stdout), expected.replace("db.fa", "-"));
    }
    let random = &mut fastrand::Rng::with_seed(1);
    sandbox.write("many.fa", fasta("s", &Vec::from_iter((0..300).map(|_| random_letters(random, AMINO_ACIDS, 70)))));
    let job = "search -q q.fa -d many.fa -e inf --comp-based-stats 0 --outfmt subjects";
    assert_survives_kills(&sandbox, job, 2, |_, _| "--backend cpu --batch-size 500".into());
}

#[test]
fn a_stretch_of_a_record_that_spans_many_slices_is_fetched() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(2));
    let records = [700_000, 1_200_000].map(|len| random_letters(random, b"ACGT", len));
    sandbox.write("db.fa", fasta("s", &records)).write("q.fa", fasta("q", &[records[1][1_100_000..][..40].into()]));
    let run = |format| {
        sandbox.seqsweep(&format!("search -q q.fa -d db.fa -e 1e-8 --backend cpu --outfmt {format}")).succeeds()
    };
    assert!(run("subjects") == wrapped("s1", &text(&records[1])));
    assert_eq!(run("regions"), wrapped("s1:1100001-1100040", &text(&records[1][1_100_000..][..40])));
}

#[test]
fn align_gives_a_matrix_of_identities_and_a_header() {
    let sandbox = Sandbox::new();
    sandbox.write("x.fa", ">a\nWWWWCCCC\n>b\nWWWWCCCH\n>c\nWWWYCCHH\n");
    assert_eq!(
        sandbox.seqsweep("align x.fa --backend cpu --outfmt identity").succeeds(),
        "\ta\tb\tc\na\t100.000\t87.500\t62.500\nb\t87.500\t100.000\t75.000\nc\t62.500\t75.000\t100.000\n"
    );
    assert!(sandbox.seqsweep("align x.fa --backend cpu --header").succeeds().starts_with("qseqid\tsseqid\tpident\t"));
}

#[test]
fn emboss_s_matrices_bring_its_gap_costs() {
    let sandbox = Sandbox::new();
    sandbox.write("x.fa", ">a\nACGTACCTGGTTTTCATGCAAGTC\n>b\nACGTACCTGGCATGCAAGTC\n");
    // Twenty matches, and one gap of four.
    for (flags, score) in
        [("", "88.5"), ("--gapopen 10 --gapextend 0.5", "88.5"), ("--gapopen 12 --gapextend 0.01", "87.97")]
    {
        let job = format!("align x.fa --backend cpu --matrix EDNAFULL {flags} --outfmt 6,score");
        assert_eq!(sandbox.seqsweep(&job).succeeds().trim(), score);
        sandbox.seqsweep(&format!("{job} --shard 1/1 -o part")).succeeds();
        assert_eq!(sandbox.seqsweep("merge part").succeeds().trim(), score);
    }
    assert!(sandbox.seqsweep("search -q x.fa -d x.fa --gapextend 0.5").fails_with(2).contains("only align"));
}

#[test]
#[ignore = "needs EMBOSS"]
fn scores_are_those_of_needle_and_water() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(3));
    for (matrix, kind, alphabet) in [
        ("EDNAFULL", "-snucleotide", &b"ACGTACGTACGTACGTNRYUX"[..]),
        ("EBLOSUM62", "-sprotein", b"ACDEFGHIKLMNPQRSTVWYBZXUJ"),
    ] {
        let first = random_letters(random, alphabet, 150);
        let others: Vec<_> = (0..60).map(|place| mutated(random, alphabet, &first[place..], 2 + place % 9)).collect();
        sandbox.write("a.fa", fasta("a", &[first])).write("b.fa", fasta("b", &others));
        for (tool, ends) in [("needle", "semiglobal"), ("water", "local")] {
            let flags = format!("-asequence a.fa -bsequence b.fa {kind}1 {kind}2 -auto -stdout");
            let theirs = Command::new(tool).args(flags.split(' ')).current_dir(sandbox.path("")).succeeds();
            let theirs: Vec<f64> =
                theirs.lines().filter_map(|line| line.strip_prefix("# Score: ")?.parse().ok()).collect();
            let kind = if matrix == "EDNAFULL" { "dna" } else { "protein" };
            let job = format!(
                "align a.fa b.fa --backend cpu --query-type {kind} --strand plus --matrix {matrix} --ends {ends} --outfmt 6,score"
            );
            let ours: Vec<f64> = sandbox.seqsweep(&job).succeeds().lines().map(|line| line.parse().unwrap()).collect();
            assert!(ours.len() == 60 && ours == theirs, "{tool} with {matrix}: {ours:?} {theirs:?}");
        }
    }
}

#[test]
#[ignore = "needs Biopython"]
fn biopython_reads_the_xml() {
    const SCRIPT: &str = "
from Bio import Blast, SearchIO
from Bio.Blast import NCBIXML
for query in SearchIO.parse('out', 'blast-xml'):
    for hsp in query.hsps:
        print(query.id, hsp.hit_id, hsp.hit_start, hsp.hit_end, hsp.hit_strand, hsp.ident_num)
print([len(record.alignments) for record in NCBIXML.parse(open('out'))], [len(record) for record in Blast.parse('out')])";
    let (sandbox, _) = sandbox();
    sandbox.seqsweep(&format!("{SEARCH} --backend cpu --outfmt 5 -o out")).succeeds();
    assert_eq!(
        Command::new("python3").args(["-c", SCRIPT]).current_dir(sandbox.path("")).succeeds(),
        "q a 4 76 1 24\nq b;< 100 172 -1 24\nagain a 4 76 1 24\nagain b;< 100 172 -1 24\n[2, 0, 2] [2, 0, 2]\n"
    );
}
