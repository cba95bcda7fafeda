//! Each row of the input table in docs/input.md, for databases and for queries.

mod common;
use common::packing::{BGZF_END_MARKER_LEN, PACKERS, bgzf, gzip, zstd};
use common::process::{fed, start, text};
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, random_letters, rows};
use fastrand::Rng;
use std::io::Write;
use std::process::Command;

const FLAGS: &str = "--backend cpu --query-type protein --db-type protein --comp-based-stats 0 -e inf --quiet";
const COLUMNS: &str = "6 std score qlen slen stitle sindex qseq sseq";
const CLEAN: &str = ">a first\nMKVLAWGHED\nCWYFPNQRST\n>b second\nMKVLAWGHEE\nCWYF\n>c\nWGHEDCWYFP\n";

fn search(sandbox: &Sandbox, files: &str, columns: &str) -> Command {
    let mut command = sandbox.seqsweep(&format!("search {files} {FLAGS}"));
    command.args(["--outfmt", columns]);
    command
}

/// The rows and the warnings of a file that is searched against itself.
fn against_itself(content: impl AsRef<[u8]>, columns: &str) -> (Vec<u8>, String) {
    let output = ends_with(&mut search(Sandbox::new().write("x", content), "-q x -d x", columns), 0);
    (output.stdout, text(&output.stderr))
}

fn assert_reads_as_clean(content: impl AsRef<[u8]>) {
    let clean = against_itself(CLEAN, COLUMNS);
    assert_eq!(rows(&text(&clean.0)).len(), 9);
    assert_eq!(against_itself(&content, COLUMNS), clean, "{}", content.as_ref().escape_ascii());
}

/// As the queries and as the database: no rows, exit code 1, and these words.
fn assert_refused(content: impl AsRef<[u8]>, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("bad.fa", content).write("clean.fa", CLEAN);
    for files in ["-q bad.fa -d clean.fa", "-q clean.fa -d clean.fa bad.fa"] {
        let output = ends_with(&mut search(&sandbox, files, "pairwise"), 1);
        let said = text(&output.stderr);
        assert!(output.stdout.is_empty() && said.contains("bad.fa"), "{said}");
        assert!(words.iter().all(|word| said.contains(word)), "{words:?}: {said}");
    }
}

#[test]
fn line_ends_widths_case_and_comments_change_nothing() {
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_reads_as_clean(utf16);
    for variant in [
        CLEAN.replace("D\nC", "DC").replace("MKV", "M\nK\nV"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("\n{}", CLEAN.replace('\n', "\n\n")),
        CLEAN.replace("WGHE", "wghe"),
        format!("\u{feff}{CLEAN}"),
        format!("; made > by hand\n{}", CLEAN.replace("\nCW", "\n;WWW\nCW")),
    ] {
        assert_reads_as_clean(variant);
    }
}

#[test]
fn blanks_digits_and_gaps_are_dropped_and_counted() {
    let (hits, said) = against_itself(CLEAN.replace("CWYF\n", "11 CW\tY--F.\n"), COLUMNS);
    assert_eq!(hits, against_itself(CLEAN, COLUMNS).0);
    let warnings: Vec<_> = said.lines().collect();
    assert!(warnings.len() == 2 && warnings.iter().all(|line| line.contains("dropped 7 characters")), "{said}");
    assert!(warnings[0].ends_with("the queries") && warnings[1].ends_with("the database"), "{said}");
}

#[test]
fn a_stop_is_scored_by_the_matrix() {
    assert_eq!(against_itself(">a\nWW*WW\n", "6 score qseq").0, b"45\tWW*WW\n");
}

#[test]
fn archives_of_one_member_or_many_read_as_the_plain_file() {
    for (_, pack) in PACKERS {
        assert_reads_as_clean(pack(CLEAN.as_bytes()));
        assert_reads_as_clean(CLEAN.as_bytes().chunks(7).flat_map(pack).collect::<Vec<_>>());
    }
}

#[test]
fn fastq_reads_as_fasta() {
    let fastq = "@a first\nMKVLAWGHEDCWYFPNQRST\n+\n@>IIIIIIIIIIIIIIIIII\n@b second\nMKVLAWGHEECWYF\n+b second\n\
                 >IIIIIIIIIIIII\n@c\nWGHED\nCWYFP\n+\n@IIII\n+IIII\n";
    assert_reads_as_clean(fastq);
    assert_reads_as_clean(gzip(fastq.as_bytes()));
    assert_refused(&fastq[..fastq.len() - 3], &["record 3", "cut short"]);
}

#[test]
fn a_pipe_reads_as_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("x", CLEAN);
    let expected = sandbox.seqsweep("search -q x -d x -e inf --backend cpu").succeeds();
    for files in ["-q - -d x", "-q x -d -", "-q x -d /dev/stdin"] {
        for content in [CLEAN.into(), gzip(CLEAN.as_bytes())] {
            let output = fed(&mut sandbox.seqsweep(&format!("search {files} -e inf --backend cpu")), &content);
            assert!(output.status.success() && text(&output.stdout) == expected, "{}", text(&output.stderr));
        }
    }
    assert!(sandbox.seqsweep("search -q - -d -").fails_with(2).contains("only once"));
}

#[test]
fn an_empty_record_is_skipped_and_keeps_its_number() {
    let (hits, said) = against_itself(">first\n>a\nWWW\n>middle\n\n>b\nCCC\n>last", "6 qseqid sseqid sindex");
    assert_eq!(text(&hits), "a\ta\t1\nb\tb\t3\n");
    assert!(said.contains("skipped 3 records with no residues in the database, such as `>first`"), "{said}");
    let sandbox = Sandbox::new();
    sandbox.write("headers", ">a\n>b\n").write("x", CLEAN);
    assert!(search(&sandbox, "-q headers -d x", "6").fails_with(1).contains("only headers"));
    assert!(sandbox.seqsweep("search -q x -d headers").fails_with(1).contains("only headers"));
}

#[test]
fn degenerate_primers_are_dna_and_peptides_are_not() {
    let sandbox = Sandbox::with_fixtures(&["primers"]);
    let hits =
        sandbox.seqsweep("search -q primers.fa -d 16s.fa --backend cpu --outfmt 6,qseqid,sstart,send").succeeds();
    assert_eq!(hits, "515F\t500\t518\n806R\t791\t772\n");
    for (letters, kind) in [
        ("GGWACWGGWTGAACWGTWTAYCCYCC", "DNA"),
        ("TAIACYTCIGGRTGICCRAARAAYCA", "DNA"),
        ("ccTACGGGNGGCWGCAG", "DNA"),
        ("CCNCSSKWCRDHSRCC", "protein"),
        ("GAGAGSGAGAGSGAGAGS", "protein"),
        ("RRRRRRCRR", "protein"),
        ("ACDGTK", "protein"),
    ] {
        let mut command = sandbox.write("x", format!(">x\n{letters}\n")).seqsweep("search -q x -d x --backend cpu");
        assert!(text(&ends_with(&mut command, 0).stderr).contains(&format!("x looks like {kind}")), "{letters}");
    }
}

#[test]
fn files_of_different_types_are_not_read_as_one() {
    let (random, sandbox) = (&mut Rng::with_seed(3), Sandbox::new());
    let genome = fasta("g", &[random_letters(random, b"ACGT", 3000)]);
    // The larger one alone fills the sample that the type is guessed from.
    let many = fasta("p", &vec![random_letters(random, AMINO_ACIDS, 300); 4000]);
    sandbox.write("few.fa", CLEAN).write("many.fa", many).write("genome.fa", &genome).write("short.fa", ">s\nGAT\n");
    for files in ["few.fa genome.fa", "genome.fa few.fa", "many.fa genome.fa", "many.fa -"] {
        for job in ["search -q few.fa", "locate -p GAT"] {
            let output = fed(&mut sandbox.seqsweep(&format!("{job} --backend cpu -d {files}")), &genome);
            let said = text(&output.stderr);
            assert!(output.status.code() == Some(1) && said.contains("must be of one type"), "{files}: {said}");
        }
    }
    sandbox.seqsweep("search --backend cpu -q few.fa -d few.fa genome.fa --db-type protein").succeeds();
    sandbox.seqsweep("search --backend cpu -q few.fa -d short.fa few.fa").succeeds();
}

#[test]
fn an_id_may_follow_a_blank_or_be_missing() {
    let (hits, _) = against_itself("> name rest\nWWW\n>\nCCC\n", "6 qseqid sseqid");
    assert_eq!(text(&hits), "name\tname\nunnamed_2\tunnamed_2\n");
}

#[test]
fn a_no_break_space_ends_an_id_as_a_blank_does() {
    let (hits, _) = against_itself(">\u{a0}voil\u{e0}\u{a0}rest\nWWW\n", "6 qseqid sseqid");
    assert_eq!(text(&hits), "voil\u{e0}\tvoil\u{e0}\n");
}

#[test]
fn ids_are_kept_as_they_are() {
    let long = "x".repeat(100_000);
    let content = [b">sp|P1|\xe9\xff ", long.as_bytes(), b"\nWWW\n>same\nCCC\n>same\nPPP\n"].concat();
    let expected = [b"sp|P1|\xe9\xff\tsp|P1|\xe9\xff ", long.as_bytes(), b"\nsame\tsame\nsame\tsame\n"].concat();
    assert!(against_itself(content, "6 qseqid stitle").0 == expected);
    assert_refused(format!(">{}\nWWW\n", "x".repeat(17 << 20)), &["record 1", "16 MiB"]);
}

#[test]
fn a_title_never_adds_a_column() {
    let (hits, _) = against_itself(">a\tb c\x01d\te\nWWW\n", "6 qseqid stitle score");
    assert_eq!(text(&hits), "a\ta b c d e\t33\n");
}

#[test]
fn a_query_of_one_residue_works() {
    assert_eq!(text(&against_itself(">w\nW", "6 qstart qend score").0), "1\t1\t11\n");
}

#[test]
#[ignore = "streams 4.5 GB"]
fn records_of_a_gigabase_and_more_than_2_to_the_32_letters_work() {
    const MEBIBYTES: u64 = 1080;
    let sandbox = Sandbox::new();
    sandbox.write("q", ">q\nWCW\n");
    let mut child = start(search(&sandbox, "-q q -d - --stats stats.json", "6 sseqid sstart slen").arg("-k2"));
    let (mut stdin, mebibyte) = (child.stdin.take().unwrap(), zstd(&[b'A'; 1 << 20]));
    for (header, end) in [(">a\n", "WA\n"), (">b\n", "AA\n"), (">c\n", "AA\n"), (">d\n", "WCW\n")] {
        let record = [zstd(header.as_bytes()), mebibyte.repeat(MEBIBYTES as usize), zstd(end.as_bytes())];
        stdin.write_all(&record.concat()).unwrap();
    }
    drop(stdin);
    let (output, len) = (child.wait_with_output().unwrap(), MEBIBYTES << 20);
    assert_eq!(text(&output.stdout), format!("d\t{}\t{}\na\t{0}\t{}\n", len + 1, len + 3, len + 2));
    let stats: serde_json::Value = serde_json::from_slice(&sandbox.read("stats.json")).unwrap();
    assert_eq!(stats["counts"]["residues"], 4 * len + 9);
}

#[test]
fn a_stray_byte_is_named_with_its_line_and_record() {
    assert_refused(format!("{}{CLEAN}", CLEAN.trim_end()), &["line 8, record 3 (c)", "`>` in the middle"]);
    assert_refused(CLEAN.replace("HEE", "H?E"), &["line 5, record 2 (b)", "`?`"]);
    assert_refused(format!("{CLEAN}\0\0\0"), &["line 9", "\\x00"]);
}

#[test]
fn a_truncated_or_corrupt_archive_is_an_error() {
    let random = &mut Rng::with_seed(1);
    let content = fasta("s", &Vec::from_iter((0..30).map(|_| random_letters(random, AMINO_ACIDS, 100))));
    for (_, pack) in PACKERS {
        let whole = pack(&content);
        for kept in [12, whole.len() / 2, whole.len() - 1] {
            assert_refused(&whole[..kept], &["truncated or corrupt"]);
        }
        let mut corrupt = whole.clone();
        corrupt[whole.len() / 2..][..24].iter_mut().for_each(|byte| *byte ^= 4);
        assert_refused(corrupt, &["corrupt"]);
        assert_refused([&whole[..], &whole[..whole.len() / 2]].concat(), &["truncated or corrupt"]);
    }
    let whole = bgzf(&content);
    assert_refused(&whole[..whole.len() - BGZF_END_MARKER_LEN], &["end marker"]);
}

#[test]
fn other_kinds_of_file_are_named() {
    let kinds: [(&[u8], &str); 7] = [
        (b"", "is empty"),
        (&gzip(b"\n"), "is empty"),
        (b"LOCUS       X  10 bp\nORIGIN\n", "cut short"),
        (b"<!DOCTYPE html>\n<title>404</title>", "HTML"),
        (b"\0\0\0\x05\0\0\0\x01\0\0\0\0", "BLAST database"),
        (b"\x6d\x48\xee\x15\xa4\xf8\x4a\x02\0\0", "DIAMOND database"),
        (b"MKVLAW\nWGHED\n", "no header"),
    ];
    kinds.iter().for_each(|(content, kind)| assert_refused(content, &[kind]));
    let sandbox = Sandbox::new();
    sandbox.write("x", CLEAN).write("nr.pin", "");
    assert!(search(&sandbox, "-q x -d .", "6").fails_with(1).contains("is a folder"));
    assert!(search(&sandbox, "-q x -d nr", "6").fails_with(1).contains("nr.phr"));
}

#[test]
fn a_query_may_be_one_bare_sequence() {
    let (sandbox, line) = (Sandbox::new(), "MKVLAWGHEDCWYFPNQRST".repeat(3));
    sandbox.write("x", CLEAN).write("named", format!(">unnamed_1\n{line}{line}WW"));
    let expected = search(&sandbox, "-q named -d x", COLUMNS).succeeds();
    for bare in [
        format!("{line}{line}WW"),
        format!("\u{feff}{line}\r\n{line}\r\nww\r\n"),
        format!("  1 {line}\n 61 {line}\n121 WW"),
    ] {
        assert_eq!(search(sandbox.write("bare", bare), "-q bare -d x", COLUMNS).succeeds(), expected);
    }
    assert!(search(&sandbox, "-q x -d bare", "6").fails_with(1).contains("no header"));
    sandbox.write("two", format!("{line}\r\n\r\n{line}\r\n"));
    assert!(search(&sandbox, "-q two -d x", "6").fails_with(1).contains("a list of sequences"));
}

#[test]
fn flat_files_read_as_their_fasta() {
    let genbank = "LOCUS       A1   20 aa   linear\nDEFINITION  first of\n            two.\nACCESSION   AB1 AB2\nVERSION     AB1.3\n\
        FEATURES             Location/Qualifiers\n     source          1..20\n                     /db_xref=\"taxon:9606\"\n\
        ORIGIN\n        1 mkvlawghed cwyfpnqrst\n//\n\nLOCUS       plasmid 5 aa\nACCESSION   .\nORIGIN\n        1 wghed\n//";
    let embl = "ID   X1; SV 2; linear; STD; 10 BP.\nXX\nAC   X1;\nDE   from EMBL\nSQ   Sequence 10 BP;\n     wghedcwyfp        10\n//\n";
    let uniprot = "ID   B_HUMAN   Reviewed;   14 AA.\nAC   P2; P3;\nAC   P4;\nDE   RecName: Full=Second {ECO:1};\nDE   AltName: Full=No;\n\
        OX   NCBI_TaxID=9606;\nSQ   SEQUENCE   14 AA;\n     MKVLAWGHEE CWYF\n//\n";
    for (flat, fasta) in [
        (genbank, ">AB1.3 first of two\nMKVLAWGHEDCWYFPNQRST\n>plasmid\nWGHED\n"),
        (embl, ">X1.2 from EMBL\nWGHEDCWYFP\n"),
        (uniprot, ">sp|P2|B_HUMAN Second\nMKVLAWGHEECWYF\n"),
    ] {
        for saved in [flat.into(), gzip(format!("\u{feff}{flat}").replace('\n', "\r\n").as_bytes())] {
            assert_eq!(against_itself(saved, COLUMNS), against_itself(fasta, COLUMNS), "{flat}");
        }
        assert_refused(flat.trim_end().trim_end_matches('/'), &["cut short"]);
    }
    assert_refused(genbank.replace("cwy", "c?y"), &["line 10, record 1 (AB1.3)", "`?`"]);
    assert_refused(embl.replace("//\n", "") + embl, &["line 7", "cut short"]);
}

/// The records with a random width and line end, perhaps as FASTQ, perhaps compressed in several members.
fn saved_anyhow(random: &mut Rng, records: &[(String, Vec<u8>)]) -> Vec<u8> {
    let (ending, is_fastq) = (random.choice([&b"\n"[..], b"\r\n", b"\r"]).unwrap(), random.u8(..4) == 0);
    let mut lines = Vec::new();
    for (title, letters) in records {
        let width = random.choice([1, 7, 60, 64, 80, usize::MAX]).unwrap();
        let letters = if random.bool() { letters.to_ascii_lowercase() } else { letters.clone() };
        lines.push(format!("{}{title}", if is_fastq { '@' } else { '>' }).into_bytes());
        lines.extend(letters.chunks(width).map(Vec::from));
        if is_fastq {
            lines.push(b"+".into());
            lines.extend(random_letters(random, b"@>+I", letters.len()).chunks(width).map(Vec::from));
        }
        lines.extend(random.bool().then(Vec::new));
    }
    let content = lines.join(ending);
    match PACKERS.get(random.usize(..PACKERS.len() + 3)) {
        Some((_, pack)) => content.chunks(content.len() / random.usize(1..4) + 1).flat_map(pack).collect(),
        None => content,
    }
}

/// Writes the records to one file or several, and gives their names.
fn split_anyhow(random: &mut Rng, sandbox: &Sandbox, prefix: &str, records: &[(String, Vec<u8>)]) -> String {
    let names = records.chunks(random.usize(records.len() / 4 + 1..=records.len())).enumerate().map(|(place, some)| {
        sandbox.write(&format!("{prefix}{place}"), saved_anyhow(random, some));
        format!("{prefix}{place} ")
    });
    names.collect()
}

#[test]
fn any_wrapping_line_end_compression_and_split_gives_the_same_bytes() {
    let (random, sandbox) = (&mut Rng::with_seed(2), Sandbox::new());
    let mut records = |count: usize, longest: usize| -> Vec<_> {
        let record = |index| {
            let len = random.usize(1..longest);
            (
                if index % 9 == 1 { String::new() } else { format!("r{index} of > @") },
                random_letters(random, AMINO_ACIDS, len),
            )
        };
        (0..count).map(record).collect()
    };
    let (queries, database) = (records(4, 60), records(60, 2500));
    let mut outputs = (0..40).map(|_| {
        let (queries, database) =
            (split_anyhow(random, &sandbox, "q", &queries), split_anyhow(random, &sandbox, "d", &database));
        let (threads, batch) = (random.usize(1..5), random.usize(500..50_000));
        search(&sandbox, &format!("-q {queries} -d {database} -t {threads} --batch-size {batch}"), COLUMNS).succeeds()
    });
    let first = outputs.next().unwrap();
    assert!(rows(&first).len() > 200);
    outputs.enumerate().for_each(|(round, output)| assert!(output == first, "round {round}"));
}
