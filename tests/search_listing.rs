//! The order of rows, `--max-subjects`, and what masks, self hits and `-e` mean.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use fastrand::Rng;

#[test]
fn a_subject_s_rows_come_together_and_subjects_can_be_counted() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(1));
    let gene = random_letters(random, b"ACGT", 200);
    let mut genome = |lens: &[usize]| {
        lens.iter().flat_map(|&len| [random_letters(random, b"ACGT", 300), gene[..len].to_vec()].concat()).collect()
    };
    let genomes = [genome(&[120, 180]), genome(&[200, 60, 160]), genome(&[140])];
    sandbox.write("q.fa", fasta("q", std::slice::from_ref(&gene))).write("db.fa", fasta("s", &genomes));
    for (flags, subjects) in
        [("", "111002"), ("-k 4", "1102"), ("--max-subjects 2", "11100"), ("--max-subjects 1 -k 3", "11")]
    {
        assert_eq!(
            sandbox.search_every_way(&format!("-q q.fa -d db.fa {flags}"), "6 sindex").replace('\n', ""),
            subjects,
            "{flags}"
        );
    }
    sandbox.write("halves.fa", fasta("s", &[[&gene[120..], &[b'N'; 200][..], &gene[..70]].concat()]));
    assert_eq!(sandbox.search_every_way("-q q.fa -d halves.fa", "6 qcovhsp qcovs"), "40\t75\n35\t75\n");
    for shard in 1..=2 {
        sandbox
            .seqsweep(&format!("search -q q.fa -d db.fa --max-subjects 2 --shard {shard}/2 -o {shard}.part"))
            .succeeds();
    }
    assert_eq!(sandbox.seqsweep("merge 1.part 2.part --outfmt 6,sindex").succeeds(), "1\n1\n1\n0\n0\n");
    assert!(sandbox.seqsweep("search -q q.fa -d db.fa --outfmt 7").succeeds().starts_with("# BLASTN seqsweep-"));
}

#[test]
fn max_subjects_lifts_the_usual_top() {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", ">q\nMKVLIGDNHTWCYFRAEP\n").write("db.fa", ">s\nMKVLIGDNHTWCYFRAEP\n".repeat(130));
    assert_eq!(sandbox.search_every_way("-q q.fa -d db.fa --max-subjects 120", "6 sindex").lines().count(), 120);
}

#[test]
fn a_masked_query_is_identical_to_itself_from_end_to_end() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(2));
    for (letters, repeat) in [(AMINO_ACIDS, &b"q"[..]), (b"ACGT", b"ca")] {
        let parts = [
            repeat.repeat(30),
            random_letters(random, letters, 60),
            repeat.repeat(200),
            random_letters(random, letters, 70),
        ];
        let (query, only_repeat) = (parts.concat(), repeat.repeat(300));
        sandbox
            .write("q.fa", fasta("q", std::slice::from_ref(&query)))
            .write("db.fa", fasta("s", &[only_repeat, query.clone()]));
        for mask in ["low-complexity", "lowercase"] {
            let flags = format!("-q q.fa -d db.fa --mask {mask} --id 100 --query-cover 100 --mode exact");
            let expected = format!("1\t100.000\t100\t{}\n", String::from_utf8(query.to_ascii_uppercase()).unwrap());
            assert_eq!(sandbox.search_every_way(&flags, "6 sindex pident qcovhsp qseq"), expected, "{mask}");
        }
    }
}

#[test]
fn a_self_hit_has_the_query_s_sequence_as_well_as_its_name() {
    let (sandbox, random) = (Sandbox::new(), &mut Rng::with_seed(3));
    let contig = random_letters(random, b"ACGT", 300);
    let mut other = mutated(random, b"ACGT", &contig, 30);
    other.resize(300, b'A');
    let [own, other] = [contig, other].map(|letters| fasta("contig_", &[letters]));
    sandbox.write("q.fa", &own).write("db.fa", [own, other].concat());
    assert_eq!(rows(&sandbox.search_every_way("-q q.fa -d db.fa --no-self-hits", "6 sindex")), [["1"]]);
}

#[test]
fn an_evalue_is_refused_where_there_are_no_statistics() {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", ">q\nMKVLIGDNHTWCYFRAEP\n");
    let search = |flags| sandbox.seqsweep(&format!("search -q q.fa -d q.fa --gapopen 3 --backend cpu {flags}"));
    assert!(search("-e 1e-3").fails_with(2).contains("--min-score"));
    assert!(search("").succeeds().contains("NA") && search("-e inf").succeeds().contains("NA"));
}
