//! Pattern files as people save them, and what `seqsweep locate` says of bad patterns and flags.

mod common;
use common::{Outcome, Sandbox, ends_with, rows};
use std::io::Write;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dna.fa", ">s\nTTGAATTCGGATCCAA\n").write("protein.fa", ">p\nMKNLSWCAACPEPTIDE\n");
    sandbox
}

/// The name, pattern and matches of each pattern in the file, and the warnings.
fn counts(database: &str, content: impl AsRef<[u8]>) -> (String, String) {
    let sandbox = sandbox();
    sandbox.write("patterns", content);
    let output =
        ends_with(&mut sandbox.seqsweep(&format!("locate --backend cpu --quiet --count -f patterns -d {database}")), 0);
    let table = String::from_utf8(output.stdout).unwrap();
    let counts: Vec<_> = rows(&table)[1..].iter().map(|row| row[..3].join(":")).collect();
    (counts.join(", "), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn any_way_of_saving_patterns_gives_the_same_result() {
    let clean = "EcoRI:GAATTC:2, BamHI:GGATCC:2";
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(b"EcoRI\tGAATTC\nBamHI\tGGATCC\n").unwrap();
    let packed = packed.finish().unwrap();
    for content in [
        &b">EcoRI\nGAATTC\n>BamHI\nGGATCC\n"[..],
        b"\xef\xbb\xbf; sites\r\n> EcoRI\r\ngaa\r\nttc\r\n\r\n>BamHI\r\nGGATCC",
        b">EcoRI\rGAATTC\r>BamHI\rGGATCC\r",
        b"@EcoRI\nGAATTC\n+\nIIIIII\n@BamHI\nGGATCC\n+\nIIIIII\n",
        b"# name\tsite\nEcoRI\tsticky\tGAATTC\t\t\r\n\n\"BamHI\"\t ggatcc \n",
        &packed,
    ] {
        assert_eq!(counts("dna.fa", content), (clean.into(), String::new()), "{}", content.escape_ascii());
    }
    let (found, warnings) = counts("dna.fa", ">EcoRI\n1 GAA--TTC\n>none\n>BamHI\nGGA.TCC\n");
    assert_eq!(found, clean);
    assert!(warnings.contains("dropped 5 characters") && warnings.contains("skipped 1 record"), "{warnings}");
    assert_eq!(counts("dna.fa", "gaattc\nGGATCC").0, "GAATTC:GAATTC:2, GGATCC:GGATCC:2");
}

#[test]
fn any_way_of_saving_a_table_gives_the_same_result() {
    for content in [
        "EcoRI,GAATTC\nBamHI,GGATCC\n",
        "EcoRI GAATTC\nBamHI   GGATCC\n",
        "sep=;\nEcoRI;GAATTC;\n;;\nBamHI;GGATCC;\n",
        ";name;site\n;EcoRI;GAATTC\n;BamHI;GGATCC\n",
        "\"EcoRI\", \"GAATTC\"\n\"BamHI\", \"GGATCC\"\n",
        "GAATTC\tEcoRI\nGGATCC\tBamHI\n",
        "Enzym\tErkennung\nEcoRI\tGAATTC\nBamHI\tGGATCC\n",
        "Our enzymes, May,,\n,,\nSequence (5'-3'),Tm,Primer name\n5'-GAA TTC-3',\"5,1\",EcoRI\nGGATCC\u{a0},6,BamHI\n",
        ",name,sequence,note\n0,EcoRI,GAATTC,\"two\nlines\"\n,name,sequence,note\n1,BamHI,GGATCC,DNA\n",
        "name\tcontext\tpattern\nEcoRI\tTTGAATTCAA\tGAATTC\nBamHI\tTTGGATCCAA\tGGATCC\n",
    ] {
        assert_eq!(counts("dna.fa", content), ("EcoRI:GAATTC:2, BamHI:GGATCC:2".into(), String::new()), "{content}");
    }
    for content in [
        "A\tPEPTIDE\tbull\nB\tKNLS\tyeast\n",
        "name\tsequence\nA\tPEPTIDE\nB\tknls\n",
        "PEPTIDES\nID,SEQUENCE,SPECIES\nA,PEPTIDE,BULL\nB,KNLS,YEAST\n",
        "species;peptide;name\nbull;PEPTIDE;A\nyeast;KNLS;B\n",
        "A\tPEPTIDE\nB\tKNLS\n",
    ] {
        assert_eq!(counts("protein.fa", content), ("A:PEPTIDE:1, B:KNLS:1".into(), String::new()), "{content}");
    }
    for content in ["sequence\nPEPTIDE\nKNLS\n", "Peptide\nPEPTIDE\nKNLS\n", "PEPTIDE\nKNLS\n"] {
        assert_eq!(counts("protein.fa", content).0, "PEPTIDE:PEPTIDE:1, KNLS:KNLS:1", "{content}");
    }
    assert_eq!(counts("protein.fa", "PS1,ZINC,C-x(1,3)-C\n").0, "PS1:C-x(1,3)-C:1");
}

#[test]
fn both_primers_of_a_pair_are_sought() {
    let sandbox = Sandbox::new();
    sandbox.write("t.fa", ">t\nTTTTGAACGCAGCGAAGTGCGATTTTGAATTCAAGATCAAGACTC\n");
    for table in ["pair1\tGAACGCAGC\tGAGTCTTG\n", "Reverse primer,Pair,Forward primer\nGAGTCTTG,pair1,GAACGCAGC\n"] {
        let found =
            sandbox.write("pairs", table).seqsweep("locate -f pairs -d t.fa --outfmt bed --backend cpu").succeeds();
        assert_eq!(found, "t\t4\t13\tpair1_F\t0\t+\nt\t37\t45\tpair1_R\t0\t-\n", "{table}");
    }
}

#[test]
fn a_table_that_could_be_misread_names_the_cause() {
    let sandbox = sandbox();
    for (database, content, cause) in [
        ("protein", "pep1\tKNLS\tBULL\n", "could be in column 2 or 3"),
        ("protein", "PEPTIDE\tALB\n", "could be in column 1 or 2"),
        ("protein", "ALB\tpeptidek\n", "could be in column 1 or 2"),
        ("dna", "pair1,GAECGCAGC,GAGTCTTG\n", "pattern 1 (pair1_F), position 3"),
        ("dna", "first\tGAEATC\nsecond\tGGATCC\n", "pattern 1 (first), position 3"),
        ("dna", "a1,GAATTC\n\"b1,GGATCC\nc1,GGATCC\n", "line 2: a quote is opened"),
    ] {
        let said = sandbox.write("table", content).seqsweep(&format!("locate -f table -d {database}.fa")).fails_with(1);
        assert!(said.contains(cause), "{content}: {said}");
    }
    assert!(counts("dna.fa", "EcoRI,GAATTC\nBamHI,\nNotI,GCGGCCGC\n").1.contains("skipped 1 row with no pattern"));
}

#[test]
fn names_and_sequences_may_repeat_and_hold_anything() {
    assert_eq!(
        counts("dna.fa", ">a\nGAATTC\n>a\nGGG\n>b\tc\x01d\nGAATTC\n>\nTTG\n").0,
        "a:GAATTC:2, a:GGG:0, b c d:GAATTC:2, unnamed_4:TTG:2"
    );
}

#[test]
fn prosite_patterns_keep_their_punctuation_in_every_kind_of_file() {
    assert_eq!(
        counts("protein.fa", ">zinc\nC-x(1,3)-\nC.\n>plain\nPEPTIDE\n").0,
        "zinc:C-x(1,3)-C.:1, plain:PEPTIDE:1"
    );
    assert_eq!(counts("protein.fa", ">gap\nC-x-x-C\n").0, "gap:C-x-x-C:1");
    assert_eq!(counts("protein.fa", "<M-K\n{P}-L\n").0, "<M-K:<M-K:1, {P}-L:{P}-L:1");
    assert_eq!(counts("protein.fa", "zinc\t\"C-x(1,3)-C\"\n").0, "zinc:C-x(1,3)-C:1");
}

#[test]
fn a_bad_pattern_is_named_with_the_place_of_its_fault() {
    let sandbox = sandbox();
    for (database, pattern, position, problem) in [
        ("dna", "GAEATC", 3, "`E` is no IUPAC code"),
        ("dna", "GAATTC,GGATCC", 7, "a comma"),
        ("dna", "site GAATTC", 5, "a blank"),
        ("dna", "A-{N}", 3, "allows no letter"),
        ("protein", "PEP TIDE", 4, "a blank"),
        ("protein", "PEPTIDé", 7, "the byte 0xc3"),
        ("protein", "K.PEPTIDE.R", 2, "`.`"),
        ("protein", "A-[KR", 6, "a letter or `]`, but found the end"),
        ("protein", "A-[]", 4, "expected a letter"),
        ("protein", "A--C", 3, "found `-`"),
        ("protein", "A-", 3, "found the end"),
        ("protein", "A-x(4,2)", 4, "runs backwards"),
        ("protein", "A-x(2,)", 7, "a number"),
        ("protein", "A-x(2", 6, "`)`"),
        ("protein", "A-x(99999999999999999999)", 3, "more than 100000 positions"),
        ("protein", "A>-C", 3, "nothing can follow"),
        ("protein", "A-[G>](2)", 3, "cannot be repeated"),
        ("protein", "A-<C", 3, "found `<`"),
        ("protein", "x(0,2)", 1, "without any letter"),
        ("protein", "[G>]", 1, "without any letter"),
    ] {
        sandbox.write("patterns", format!("fine\tACGT\nfaulty\t{pattern}\n"));
        let said = sandbox.seqsweep(&format!("locate -f patterns -d {database}.fa -o out")).fails_with(1);
        assert!(
            said.contains(&format!("pattern 2 (faulty), position {position}: ")) && said.contains(problem),
            "{pattern}: {said}"
        );
        assert!(!sandbox.path("out").exists());
    }
    for (pattern, problem) in
        [("AC", "match anything"), ("<A-C-G", "`<` or `>`"), ("A-C(2,3)", "varies"), ("A-x(99)", "written out")]
    {
        assert!(sandbox.seqsweep(&format!("locate -d dna.fa --edits 2 -p {pattern}")).fails_with(1).contains(problem));
    }
    assert!(sandbox.seqsweep("locate -d dna.fa -p").arg("").fails_with(1).contains("it is empty"));
    assert!(sandbox.seqsweep("locate -d dna.fa -p A-C --syntax literal").fails_with(1).contains("position 2"));
    assert!(sandbox.seqsweep("locate -d dna.fa -p A-C(1,2) --pam NGG").fails_with(1).contains("its length varies"));
}

#[test]
fn a_file_of_another_kind_is_called_by_its_name() {
    let sandbox = sandbox();
    for (content, expected) in [
        ("", "is empty"),
        ("# only a remark\n", "is empty"),
        ("LOCUS       X   10 bp\n", "GenBank"),
        ("<html>\n<body>Not found</body></html>\n", "HTML"),
        ("{\"error\": 404}\n", "JSON"),
        (">a\nACGT>b\nACGT\n", "line 2"),
    ] {
        let said = sandbox.write("patterns", content).seqsweep("locate -f patterns -d protein.fa").fails_with(1);
        assert!(said.contains(expected) && said.contains("patterns"), "{content}: {said}");
    }
}

#[test]
fn flags_that_cannot_work_are_wrong_usage() {
    let sandbox = sandbox();
    sandbox.write("patterns", "ACGT\n");
    for (flags, expected) in [
        ("-d dna.fa", "--pattern"),
        ("-p A -d protein.fa --strand minus", "needs DNA"),
        ("-p A -d protein.fa --pam NGG", "needs DNA"),
        ("-p A -d dna.fa --pam NGE", "position 3"),
        ("-p A -d dna.fa --pam-side 5", "--pam"),
        ("-p A -d dna.fa -m 64", "63"),
        ("-p A -d dna.fa --equate I,L", "groups of letters"),
        ("-p A -d dna.fa --count --outfmt bed", "BED has no columns"),
        ("-p A -d dna.fa --circular --flank 2", "--flank"),
        ("-p AC -d dna.fa -m 1 --edits 1", "--edits"),
        ("-p A -d dna.fa --by-mismatches", "--count"),
        ("-f - -d -", "standard input"),
        ("-f patterns -d dna.fa -o patterns", "would overwrite the patterns"),
        ("-p A -d dna.fa --checkpoint state", "needs -o"),
    ] {
        let said = sandbox.seqsweep(&format!("locate {flags}")).fails_with(2);
        assert!(said.contains(expected), "{flags}: {said}");
    }
}

#[test]
fn patterns_can_come_from_a_job_file() {
    let sandbox = sandbox();
    sandbox.write(
        "job.toml",
        "pattern = [\"C-x(1,3)-C\", \"PEPTLDE\"]\ndb = \"protein.fa\"\nequate = \"IL\"\ncount = true\n",
    );
    let table = sandbox.seqsweep("locate --config job.toml --backend cpu").succeeds();
    assert_eq!(rows(&table)[1..].iter().map(|row| row[2]).collect::<Vec<_>>(), ["1", "1"]);
}
