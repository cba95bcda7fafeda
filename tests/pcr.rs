//! What `seqsweep pcr` finds and prints.

mod common;
use common::{Outcome, Sandbox, fasta, random_letters, reverse_complement, rows};
use fastrand::Rng;

const HEAD: &str = "seqID\tpairName\tstrand\tstart\tend\tlength\tforwardMismatches\treverseMismatches\tprimers\n";
const TARGET: &str = ">plus\nTTGAACGCAGCAAACCCCAAGACTCTT\n>none\nACGT\n>minus\nGAGTCTTGGGGTTTGCTGCGTAC\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", TARGET).write("pairs", "p\tGAACGCRGC\tGAGTCTTG\n");
    sandbox
}

#[test]
fn each_format_has_its_columns() {
    let sandbox = sandbox();
    let pcr = |flags: &str| sandbox.seqsweep(&format!("pcr -f pairs -d db.fa -m 1 {flags}")).succeeds();
    assert_eq!(pcr(""), format!("{HEAD}plus\tp\t+\t3\t25\t23\t0\t0\tFR\nminus\tp\t-\t1\t23\t23\t1\t0\tFR\n"));
    assert_eq!(pcr("--outfmt bed"), "plus\t2\t25\tp\t0\t+\nminus\t0\t23\tp\t1\t-\n");
    assert!(pcr("--outfmt fasta").ends_with(">minus:1-23(-) p FR\nGTACGCAGCAAACCCCAAGACTC\n"));
    assert_eq!(pcr("--outfmt fasta --trim-primers"), ">plus:3-25(+) p FR\nAAACCC\n>minus:1-23(-) p FR\nAAACCC\n");
    assert!(pcr("--outfmt jsonl").starts_with(r#"{"seqID":"plus","pairName":"p","strand":"+","start":3,"end":25,"#));
    assert_eq!(pcr("--count"), "pairName\tforward\treverse\tproducts\trecords\np\tGAACGCRGC\tGAGTCTTG\t2\t2\n");
    assert_eq!(pcr("--count --by-record"), "seqID\tpairName\tproducts\nplus\tp\t1\nminus\tp\t1\n");
    let lengths = ["--max-length 22", "--max-length 23 --min-length 23", "--min-length 24", "--fixed-3prime 8"];
    assert_eq!(lengths.map(|flags| pcr(flags).lines().count() - 1), [0, 2, 0, 1]);
}

#[test]
fn one_primer_at_both_ends_gives_one_product() {
    let table =
        sandbox().write("db.fa", ">s\nGAACGTTTTCGTTC\n").seqsweep("pcr --primers GAACG gaacg -d db.fa").succeeds();
    assert_eq!(table, format!("{HEAD}s\tGAACG_GAACG\t+\t1\t14\t14\t0\t0\tFR\n"));
}

#[test]
fn any_way_of_saving_primers_gives_the_same_result() {
    let sandbox = sandbox();
    let expected = sandbox.seqsweep("pcr -f pairs -d db.fa --count").succeeds();
    for content in [
        "p GAACGCRGC GAGTCTTG\n",
        "Our assays;;\n\nReverse;Probe;Name;Forward\n5'-GAG TCT TG-3';AAACCCCA;p;gaacgcrgc\n",
        "name,sequence\np_R,GAGTCTTG\np_F,GAACGCRGC\n",
        ">p-fwd made in May\nGAACGCRGC\n>p-rev\nGAGTCTTG\n",
    ] {
        assert_eq!(
            sandbox.write("saved", content).seqsweep("pcr -f saved -d db.fa --count").succeeds(),
            expected,
            "{content}"
        );
    }
    for (content, name) in
        [(">806R\nGAGTCTTG\n>515F\nGAACGCRGC\n", "515F_806R"), ("GAACGCRGC\nGAGTCTTG\n", "GAACGCRGC_GAGTCTTG")]
    {
        let counts = sandbox.write("saved", content).seqsweep("pcr -f saved -d db.fa --count").succeeds();
        assert_eq!(counts, expected.replace("\np\t", &format!("\n{name}\t")));
    }
    sandbox.write("job.toml", "command = 'pcr'\nprimer-file = 'pairs'\ndb = 'db.fa'\ncount = true\n");
    assert_eq!(sandbox.seqsweep("run job.toml").succeeds(), expected);
}

#[test]
fn mistakes_are_named() {
    let sandbox = sandbox();
    sandbox.write("protein.fa", ">p\nMKWLEEFPQ\n");
    for (content, cause) in [
        ("a1,GAACGCAGC,GAGTCTTG\nb1,GAACGCAGC,\n", "line 2: the reverse primer of b1, position 1: it is empty"),
        ("a1,GAACGCAGC,GAGTCTTG\nb1,GAECGCAGC,GAGTCTTG\n", "line 2: the forward primer of b1, position 3"),
        ("a1,GAACGCAGC,GAGTCTTG,AAACCCCA\n", "3 columns of primers"),
        ("a1,GAACGCAGC\n", "a1 has no partner"),
        (">a_F\nGAACGCAGC\n>a_F\nGAACGCAGC\n", "a_F is there twice"),
        ("name,forward,reverse\n", "is empty"),
    ] {
        let said = sandbox.write("saved", content).seqsweep("pcr -f saved -d db.fa").fails_with(1);
        assert!(said.contains(cause), "{content}: {said}");
    }
    for (flags, cause) in [
        ("--primers ACGT -d db.fa", "takes two"),
        ("-d db.fa", "--primers"),
        ("-f pairs -d protein.fa", "needs DNA"),
        ("-f pairs -d db.fa --min-length 5000", "above --max-length"),
        ("-f pairs -d db.fa --trim-primers", "--outfmt fasta"),
        ("-f pairs -d db.fa --count --outfmt bed", "no place for --count"),
        ("-f pairs -d db.fa -o pairs", "would overwrite the primers"),
    ] {
        let said = sandbox.seqsweep(&format!("pcr {flags}")).fails_with(2);
        assert!(said.contains(cause), "{flags}: {said}");
    }
}

/// Each row with its sequence, by trying every span.
fn brute_force(
    records: &[Vec<u8>],
    pairs: &[[Vec<u8>; 2]],
    most: usize,
    longest: usize,
    circular: bool,
) -> Vec<(String, Vec<u8>)> {
    let mismatches = |primer: &[u8], text: &[u8]| {
        Some(primer.iter().zip(text).filter(|(a, b)| a != b).count())
            .filter(|&count| count <= most && primer.len() < text.len())
    };
    let mut found = Vec::new();
    for (record, text) in records.iter().enumerate() {
        let (len, text) = (text.len(), text.repeat(1 + usize::from(circular)));
        for (start, end) in (0..len)
            .flat_map(|start| (start + 1..=text.len().min(start + longest.min(len))).map(move |end| (start, end)))
        {
            let plus = &text[start..end];
            for (number, pair) in pairs.iter().enumerate() {
                for (first, last, strand, primers) in
                    [(0, 1, '+', "FR"), (1, 0, '-', "FR"), (0, 0, '+', "FF"), (1, 1, '+', "RR")]
                {
                    let Some(left) = mismatches(&pair[first], plus) else { continue };
                    let minus = reverse_complement(plus);
                    let Some(right) = mismatches(&pair[last], &minus) else { continue };
                    let (forward, reverse, letters) =
                        if strand == '+' { (left, right, plus.into()) } else { (right, left, minus) };
                    let span = format!("{}\t{end}\t{}", start + 1, end - start);
                    found.push((
                        format!("s{record}\tp{number}\t{strand}\t{span}\t{forward}\t{reverse}\t{primers}"),
                        letters,
                    ));
                }
            }
        }
    }
    found
}

#[test]
fn no_cut_shard_origin_or_break_shows() {
    for seed in 0..4 {
        let (sandbox, random, circular) = (Sandbox::new(), &mut Rng::with_seed(seed), seed % 2 == 0);
        let records = [900, 12, 30, 500, 41].map(|len| random_letters(random, b"ACGT", len));
        let (most, longest) = (usize::from(seed > 1), random.usize(30..50));
        let pairs = [(); 2].map(|()| [3, 4].map(|len| random_letters(random, b"ACGT", len + 2 * most)));
        let line = |(number, pair): (usize, &[Vec<u8>; 2])| {
            format!("p{number},{},{}\n", pair[0].escape_ascii(), pair[1].escape_ascii())
        };
        sandbox.write("db.fa", fasta("s", &records));
        sandbox.write(
            "pairs",
            format!("name,forward,reverse\n{}", pairs.iter().enumerate().map(line).collect::<String>()),
        );
        let expected = brute_force(&records, &pairs, most, longest, circular);
        assert!(expected.len() > 20, "seed {seed}");

        let job = format!(
            "pcr -f pairs -d db.fa -m {most} --max-length {longest} {}",
            if circular { "--circular" } else { "" }
        );
        let run = |flags: &str| sandbox.seqsweep(&format!("{job} {flags}")).succeeds();
        assert!(run("").lines().skip(1).eq(expected.iter().map(|(row, _)| row)), "seed {seed}");
        assert!(
            run("--outfmt fasta")
                .lines()
                .skip(1)
                .step_by(2)
                .map(str::as_bytes)
                .eq(expected.iter().map(|(_, letters)| letters))
        );
        for (shape, column) in [("--outfmt fasta", None), ("--count", Some(3)), ("--count --by-record", Some(2))] {
            let whole = run(shape);
            let total = |column: usize| rows(&whole)[1..].iter().map(|row| row[column].parse::<usize>().unwrap()).sum();
            assert!(column.map(total).is_none_or(|total: usize| total == expected.len()));
            (1..=2).for_each(|shard| _ = run(&format!("{shape} --batch-size 300 --shard {shard}/2 -o {shard}")));
            assert_eq!(sandbox.seqsweep("merge 1 2").succeeds(), whole, "seed {seed}");

            let resumable = format!("{shape} --batch-size 1 -o out --checkpoint state --checkpoint-every 0");
            let mut broken = sandbox.seqsweep(&format!("{job} {resumable} --backend gpu"));
            broken
                .env("LD_LIBRARY_PATH", common::emulator::library_folder())
                .env("EMULATOR_FAIL_LAUNCH", "6")
                .fails_with(1);
            assert!(sandbox.path("state").exists());
            run(&resumable);
            assert_eq!(sandbox.read("out"), whole.as_bytes(), "seed {seed}: {shape}");
        }
    }
}

#[test]
fn the_library_gives_typed_products() {
    use seqsweep::{Input, Job, PcrOptions, Strand};
    let mut options = PcrOptions::default();
    options.mismatches = 1;
    let job = Job::pcr(Input::text("p,GAACGCRGC,GAGTCTTG"), Input::text(TARGET)).options(&options);
    let products: Vec<_> = job.start().unwrap().map(Result::unwrap).collect();
    let [_, product] = &products[..] else { panic!("{products:?}") };
    assert_eq!((product.strand, product.end, product.forward_mismatches), (Strand::Minus, 23, 1));
    assert_eq!(product.sequence, "GTACGCAGCAAACCCCAAGACTC");
}
