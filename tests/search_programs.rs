//! DNA, translated and profile searches, and several alignments of one pair, against their definitions.

mod common;
use common::dna::{BASES, STANDARD_CODE, codon_number, gene_of, other_strand};
use common::scalar::Costs;
use common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters, rows};
use fastrand::Rng;

const COLUMNS: &str = "6 qindex sindex qframe sframe score qstart qend sstart send qseq sseq std";

/// Copies of the genes on either strand, some back to back and some cut short.
fn genome(random: &mut Rng, genes: &[Vec<u8>], copies: usize) -> Vec<u8> {
    let copy = |_| {
        let (gene, gap) = (&genes[random.usize(..genes.len())], [0, 1, 5, 700][random.usize(..4)]);
        let from = [0, 0, gene.len() / 3][random.usize(..3)];
        let copy = mutated(random, BASES, &gene[from..], 25);
        [if random.bool() { copy } else { other_strand(&copy) }, random_letters(random, BASES, gap)].concat()
    };
    (0..copies).flat_map(copy).collect()
}

/// How one side of a search is read.
#[derive(Clone, Copy)]
struct Side {
    frames: &'static [i32],
    unit: usize,
}

const PROTEIN: Side = Side { frames: &[0], unit: 1 };
const TRANSLATED: Side = Side { frames: &[1, 2, 3, -1, -2, -3], unit: 3 };

impl Side {
    fn read(self, letters: &[u8], frame: i32) -> Vec<u8> {
        let strand = if frame < 0 { other_strand(letters) } else { letters.to_vec() };
        let codons = || strand[(frame.abs() - 1) as usize..].chunks_exact(3);
        if self.unit == 1 { strand } else { codons().map(|codon| STANDARD_CODE[codon_number(codon)]).collect() }
    }

    /// From printed positions to those in the frame.
    fn range(self, len: usize, frame: i32, first: &str, last: &str) -> std::ops::Range<usize> {
        let on_strand = |at: &str| if frame < 0 { len + 1 - at.parse::<usize>().unwrap() } else { at.parse().unwrap() };
        let phase = (frame.abs() - 1).max(0) as usize;
        assert_eq!((on_strand(first) - 1 - phase) % self.unit, 0);
        (on_strand(first) - 1 - phase) / self.unit..(on_strand(last) - phase) / self.unit
    }
}

/// Each row must be the best alignment that shares no pair of letters with the rows before it, until none reaches `least`.
fn assert_every_alignment(sequences: [&[Vec<u8>]; 2], sides: [Side; 2], costs: &Costs, least: i32, flags: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("q.fa", fasta("q", sequences[0])).write("db.fa", fasta("s", sequences[1]));
    let flags = format!("-q q.fa -d db.fa --mode exact -e inf --min-score {least} {} {flags}", costs.flags);
    let output = sandbox.search_every_way(&flags, COLUMNS);
    let (all_rows, mut explained) = (rows(&output), 0);
    let [queries, subjects] = [0, 1].map(|side| {
        let frames = |index| sides[side].frames.iter().map(move |&frame| (index, frame));
        (0..sequences[side].len()).flat_map(frames).collect::<Vec<_>>()
    });
    for ((query, query_frame), (subject, frame)) in queries.iter().flat_map(|&a| subjects.iter().map(move |&b| (a, b)))
    {
        let (whole, frames) = ([&sequences[0][query], &sequences[1][subject]], [query_frame, frame]);
        let read = [0, 1].map(|side| sides[side].read(whole[side], frames[side]));
        let mut taken = vec![vec![false; read[1].len()]; read[0].len()];
        let best =
            |taken: &[Vec<bool>]| costs.best_local_score_without(&read[0], &read[1], |row, column| taken[row][column]);
        let key = format!("{query} {subject} {query_frame} {frame}");
        for row in all_rows.iter().filter(|row| row[..4].join(" ") == key) {
            assert_eq!(
                [costs.rescore(row[9], row[10]), best(&taken)].map(|score| score.to_string()),
                [row[4]; 2],
                "{row:?}"
            );
            let mut at = [0, 1].map(|side| {
                let range = sides[side].range(whole[side].len(), frames[side], row[5 + 2 * side], row[6 + 2 * side]);
                assert_eq!(row[9 + side].replace('-', "").as_bytes(), &read[side][range.clone()], "{row:?}");
                range.start
            });
            for (a, b) in row[9].bytes().zip(row[10].bytes()) {
                assert!(a == b'-' || b == b'-' || !std::mem::replace(&mut taken[at[0]][at[1]], true), "{row:?}");
                at = [at[0] + usize::from(a != b'-'), at[1] + usize::from(b != b'-')];
            }
            explained += 1;
        }
        assert!(best(&taken) < least, "{key} has more");
    }
    assert!(explained == all_rows.len() && explained > 8, "{explained} rows");
    sandbox.search_every_way(&format!("{flags} -k 5"), "6");
}

#[test]
fn dna_gives_every_copy_on_both_strands_either_way_round() {
    let random = &mut Rng::with_seed(1);
    let mut genes = [30, 55].map(|len| random_letters(random, BASES, len));
    let genomes = [genome(random, &genes, 24), b"AC".to_vec(), genome(random, &genes, 3)];
    (genes[1][7], genes[1][20], genes[1][21]) = (b'N', b'R', b'Y');
    let score = |a: u8, b: u8| match (a.max(b), a.min(b)) {
        (b'N', _) | (_, b'N') => -2,
        (b'R', b'A' | b'G' | b'R') | (b'Y', b'C' | b'T' | b'Y') => -1,
        _ => [-3, 2][usize::from(a == b)],
    };
    let costs = Costs::new(score, 5, 2, "--query-type dna --db-type dna".into());
    let sides = [Side { frames: &[1], unit: 1 }, Side { frames: &[1, -1], unit: 1 }];
    assert_every_alignment([&genes, &genomes], sides, &costs, 26, "");
    assert_every_alignment([&genomes, &genes], sides, &costs, 26, "");
    assert_every_alignment(
        [&genes, &genomes],
        [sides[0], Side { frames: &[-1], unit: 1 }],
        &costs,
        22,
        "--strand minus",
    );
}

#[test]
fn translated_searches_cover_six_frames_of_either_side() {
    let random = &mut Rng::with_seed(2);
    let proteins = [14, 22].map(|len| random_letters(random, AMINO_ACIDS, len));
    let genes = proteins.each_ref().map(|protein| gene_of(random, protein));
    let genomes = [genome(random, &genes, 22), b"AC".to_vec(), genome(random, &genes, 2)];
    let (costs, flags) = (Costs::matrix("BLOSUM62", 11, 1), "--translate --comp-based-stats 0");
    assert_every_alignment([&proteins, &genomes], [PROTEIN, TRANSLATED], &costs, 32, flags);
    assert_every_alignment([&genomes, &proteins], [TRANSLATED, PROTEIN], &costs, 32, flags);
    assert_every_alignment([&genes[..1], &genomes], [TRANSLATED; 2], &costs, 45, flags);

    let sandbox = Sandbox::new();
    sandbox.write("p.fa", fasta("p", &proteins)).write("dna.fa", fasta("d", &genomes));
    for flags in ["-q p.fa -d dna.fa", "-q p.fa -d dna.fa --max-hsps 1", "-q dna.fa -d p.fa --max-hsps 2 --mask -k 3"] {
        assert!(sandbox.search_every_way(&format!("{flags} --translate -e 1"), "pairwise").contains(" Frame = "));
    }
}

#[test]
fn proteins_give_every_domain_when_asked() {
    let random = &mut Rng::with_seed(3);
    let domain = random_letters(random, AMINO_ACIDS, 25);
    let repeats = (0..12).flat_map(|k| {
        [mutated(random, AMINO_ACIDS, &domain, 6), random_letters(random, AMINO_ACIDS, k % 3 * 150)].concat()
    });
    let (repeats, flags) = ([repeats.collect()], "--max-hsps all --comp-based-stats 0");
    assert_every_alignment([&[domain], &repeats], [PROTEIN; 2], &Costs::matrix("BLOSUM62", 11, 1), 30, flags);
}

#[test]
fn a_profile_scores_by_position() {
    const ORDER: &[u8] = b"ARNDCQEGHILKMFPSTWYV";
    let random = &mut Rng::with_seed(4);
    let consensus = random_letters(random, ORDER, 110);
    let mut score = |own: u8, letter: u8| if letter == own { random.i32(2..12) } else { random.i32(-6..3) };
    let scores: Vec<Vec<_>> =
        consensus.iter().map(|&own| ORDER.iter().map(|&letter| score(own, letter)).collect()).collect();
    let mut text: String = ORDER.iter().map(|&letter| format!("  {}", char::from(letter))).collect();
    for (position, (row, &own)) in (1..).zip(scores.iter().zip(&consensus)) {
        text += &format!("\n{position:5} {} ", char::from(own));
        text.extend(row.iter().map(|score| format!("{score:3}")));
    }
    let records: Vec<_> = (0..40)
        .map(|k| mutated(random, ORDER, &consensus[2 * k..110 - k / 2].repeat(1 + k % 20 / 19 * 90), 2))
        .collect();
    let sandbox = Sandbox::new();
    sandbox.write("family.pssm", text).write("db.fa", fasta("s", &records));

    // The reference sees each position as a letter of its own.
    let by_position = |a: u8, b: u8| Some(scores.get(usize::from(a))?[ORDER.iter().position(|&letter| letter == b)?]);
    let (costs, positions) =
        (Costs::new(|a, b| by_position(a, b).unwrap_or(0), 11, 1, String::new()), Vec::from_iter(0..110));
    let mut expected: Vec<_> =
        (0..).zip(&records).map(|(k, record)| (-costs.best_local_score(&positions, record), k)).collect();
    expected.sort_unstable();
    let expected: String = expected[..12].iter().map(|(score, k)| format!("family\t{k}\t{}\n", -score)).collect();
    let flags = "--pssm family.pssm -d db.fa -k 12";
    assert_eq!(sandbox.search_every_way(&format!("{flags} --comp-based-stats 0"), "6 qseqid sindex score"), expected);
    assert_eq!(rows(&sandbox.search_every_way(&format!("{flags} --max-hsps 2"), "6 std positive")).len(), 12);
}

#[test]
fn the_minus_strand_follows_blast_in_tables_and_sam_in_sam() {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", ">chr\nTTTTTGACCATGCAGGTACCGATAGCTTAGGACTCATTTTT\n>other\nCCCC\n");
    sandbox.write(
        "q.fq",
        "@read\nCCTGAGTCCTAAGCTACGGTACCTGCATGGTC\n+\nIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIII\n@lost\nCACACACA\n+\nIIIIIIII\n",
    );
    let output = |format| sandbox.search_every_way("-q q.fq -d db.fa", format);
    assert_eq!(output("6 qstart qend sstart send sstrand cigar"), "3\t32\t36\t6\tminus\t14M1D16M\n");
    assert!(output("pairwise").contains("Strand=Plus/Minus\n\nQuery  3   TGAGTCCTAAGCTA-CGGTACCTGCATGGTC  32\n"));
    assert_eq!(output("paf").replace('\t', " "), "read 32 2 32 - chr 41 5 36 30 31 255 NM:i:1 AS:i:53 cg:Z:16M1D14M\n");
    let sam = output("sam");
    let lines: Vec<_> = rows(&sam).iter().filter(|row| row[0] != "@PG").map(|row| row.join(" ")).collect();
    assert_eq!(
        lines[1..],
        [
            "@SQ SN:chr LN:41",
            "@SQ SN:other LN:4",
            "read 16 chr 6 255 16M1D14M2S * 0 0 GACCATGCAGGTACCGTAGCTTAGGACTCAGG * AS:i:53 NM:i:1",
            "lost 4 * 0 0 * * 0 0 CACACACA * AS:i:0"
        ]
    );
}

#[test]
fn the_genetic_code_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("p.fa", ">p\nMWWHWCW\n").write("dna.fa", ">d\nCATGTGATGACACTGATGCTGA\n");
    let flags = "search -q p.fa -d dna.fa --query-type protein --translate -e inf -k 1 --gencode 2 --outfmt 6,sseq,sstart,send,sframe";
    assert_eq!(sandbox.seqsweep(flags).succeeds(), "MWWHWCW\t2\t22\t2\n");
}
