//! The correction for composition finds true copies, and not what only shares a bias.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use fastrand::Rng;

/// The second is a bull's protamine (UniProt, CC BY 4.0).
const BIASED: [&str; 2] = ["PPGPPGPPGLTGSRGIAGPPGPPGPPGPPG", "MARYRCCLTHSGSRCRRRRRRRCRRRRRRFGRRRRRRVCCRRYTVIRCTRQ"];

#[test]
fn a_biased_protein_finds_its_copy_first_also_through_translation() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(1));
    let queries = BIASED.map(Vec::from);
    let mut records: Vec<_> =
        queries.iter().flat_map(|query| [6, 9].map(|every| mutated(random, AMINO_ACIDS, query, every))).collect();
    records.extend(queries.clone());
    sandbox.write("q.fa", fasta("q", &queries)).write("db.fa", fasta("s", &records));
    let codon = |letter: &u8| {
        let at = AMINO_ACIDS.iter().position(|known| known == letter).unwrap();
        assert_eq!(AMINO_ACIDS, b"ACDEFGHIKLMNPQRSTVWY");
        b"GCTTGTGATGAATTTGGTCATATTAAACTGATGAATCCGCAACGTTCTACTGTTTGGTAT"[3 * at..][..3].to_vec()
    };
    let genes = |proteins: &[Vec<u8>]| {
        proteins.iter().map(|protein| protein.iter().flat_map(codon).collect()).collect::<Vec<_>>()
    };
    sandbox.write("q.dna", fasta("q", &genes(&queries))).write("db.dna", fasta("s", &genes(&records)));
    for flags in [
        "-q q.fa -d db.fa",
        "-q q.fa -d db.fa --comp-based-stats 1",
        "-q q.dna -d db.fa --translate",
        "-q q.fa -d db.dna --translate",
    ] {
        let found = sandbox.search_every_way(&format!("{flags} -k 1"), "6 sindex pident evalue");
        let found: Vec<_> =
            rows(&found).iter().map(|row| (row[0], row[1], row[2].parse::<f64>().unwrap() < 1e-10)).collect();
        assert_eq!(found, [("4", "100.000", true), ("5", "100.000", true)], "{flags}");
    }
}

#[test]
fn unrelated_proteins_of_one_bias_are_no_hits() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(2));
    let mut biased =
        |count| (0..count).map(|_| random_letters(random, b"EEEEKKKKQQRLASDTNGIV", 1200)).collect::<Vec<_>>();
    sandbox.write("q.fa", fasta("q", &biased(2))).write("db.fa", fasta("s", &biased(30)));
    let hits = |flags| {
        sandbox.seqsweep(&format!("search -q q.fa -d db.fa -e 1e-5 --backend cpu {flags}")).succeeds().lines().count()
    };
    assert_eq!([hits("--comp-based-stats 0"), hits("")], [60, 0]);
}

#[test]
fn fast_mode_passes_over_a_shared_bias_only_if_hits_are_corrected() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(3));
    let mut records: Vec<_> = (0..20).map(|_| random_letters(random, b"QQQQQPPS", 150)).collect();
    records[7] = vec![b'Q'; 150];
    sandbox.write("q.fa", fasta("q", &records[7..8])).write("db.fa", fasta("s", &records));
    let found =
        |flags| sandbox.search_every_way(&format!("-q q.fa -d db.fa --mode fast -e inf {flags}"), "6 qindex sindex");
    assert_eq!(found("--comp-based-stats 0").lines().count(), 20);
    assert_eq!(found(""), "0\t7\n");
}

#[test]
fn of_equal_alignments_the_one_in_a_record_of_like_length_ranks_first() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(4));
    let query = random_letters(random, AMINO_ACIDS, 200);
    let relative = mutated(random, AMINO_ACIDS, &query, 2);
    // Unknown letters lengthen a record and leave its composition alone.
    let records = [[&relative[..], &[b'X'; 300]].concat(), relative];
    sandbox.write("q.fa", fasta("q", &[query])).write("db.fa", fasta("s", &records));
    let order = |flags| sandbox.search_every_way(&format!("-q q.fa -d db.fa --db-type protein {flags}"), "6 sindex");
    assert_eq!([order("--comp-based-stats 1"), order("")], ["0\n1\n", "1\n0\n"]);
}
