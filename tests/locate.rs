//! What `seqsweep locate` finds and prints, on the CPU and on the GPU.

mod common;
use common::{Outcome, Sandbox, fasta, random_letters, reverse_complement, rows};
use fastrand::Rng;

const BACKENDS: [&str; 2] = ["--backend cpu", "--backend gpu"];

/// The output, which must be the same on both back ends.
fn locate(database: impl AsRef<[u8]>, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", database);
    let [cpu, gpu] = BACKENDS.map(|backend| sandbox.seqsweep(&format!("locate -d db.fa {backend} {flags}")).succeeds());
    assert_eq!(cpu, gpu, "{flags}");
    cpu
}

/// Strand, start and end of each match in one sequence.
fn spans(sequence: &str, flags: &str) -> String {
    let table = locate(format!(">s\n{sequence}\n"), flags);
    rows(&table)[1..].iter().map(|row| format!("{}{}-{}", row[3], row[4], row[5])).collect::<Vec<_>>().join(" ")
}

#[test]
fn overlapping_occurrences_are_all_given() {
    assert_eq!(spans("ACGACGACGA", "-p ACGA --strand plus"), "+1-4 +4-7 +7-10");
    assert_eq!(spans("ttgaattcaa", "-p GAAUUC"), "+3-8 -3-8");
    assert_eq!(spans("AACCGGTTT", "-p AAA --strand minus"), "-7-9");
}

#[test]
fn every_span_of_a_variable_pattern_is_given_once() {
    assert_eq!(spans("ACAACAAC", "-p A-x(1,4)-C --strand plus"), "+1-5 +3-5 +3-8 +4-8 +6-8");
    assert_eq!(spans("MKKKW", "-p M-K(0,2)-K(0,2)-W"), "+1-5");
    let long = format!("W{}C{}C", "L".repeat(150), "L".repeat(49));
    assert_eq!(spans(&long, "-p W-x(100,200)-C"), "+1-152 +1-202");
}

#[test]
fn anchors_bind_to_the_ends_of_a_record() {
    assert_eq!(spans("MMFK", "-p F-K-[G>]"), "+3-4");
    assert_eq!(spans("FKGFKAFK", "-p F-K-[G>]."), "+1-3 +7-8");
    assert_eq!(spans("MKMKM", "-p <M K-M> [<K]-M"), "+1-1 +1-1 +2-3 +4-5 +4-5");
    assert_eq!(spans("AACCTT", "-p <A-A"), "+1-2 -5-6");
}

#[test]
fn codes_and_mismatches_go_together() {
    assert_eq!(spans("TTCCGAGCTTCGG", "-p CCGANNTTA"), "");
    assert_eq!(spans("TTCCGAGCTTCGG", "-p CCGANNTTA -m 1"), "+3-11");
    assert_eq!(spans("ANGTAAG", "-p ANG AAG --strand plus"), "+1-3 +5-7 +5-7");
    assert_eq!(spans("ANGTAAG", "-p ANG --strand plus --syntax literal"), "+1-3");
    assert_eq!(spans("NASNPSNXSNBS", "-p N{P}[ST] --db-type protein"), "+1-3 +10-12");
    assert_eq!(spans("WDWNWBWE", "-p WB --syntax literal"), "+5-6");
    assert_eq!(spans("WDWNWBWE", "-p WB"), "+1-2 +3-4 +5-6");
}

#[test]
fn x_in_a_peptide_and_inosine_in_a_primer_match_any_letter() {
    assert_eq!(spans("MKCAACPECXLCE", "-p CXXC"), "+3-6 +6-9 +9-12");
    assert_eq!(spans("TTTTGAACGCAGCGAAGTGCGATTTTGAATTCAAGATCAAGACTC", "-p GAACGCAGCRAAIIGYGA"), "+5-22");
    assert_eq!(spans("TTGAATTCAA", "-p G-I(3)-T-C"), "+3-8 -3-8");
}

/// Runs on the CPU with so many gigabytes of address space and seconds of computing.
fn capped(sandbox: &Sandbox, flags: &str, gigabytes: u64, seconds: u64) -> String {
    use std::os::unix::process::CommandExt;
    let mut command = sandbox.seqsweep(&format!("locate --backend cpu --threads 2 {flags}"));
    let limits = [(libc::RLIMIT_AS, gigabytes << 30), (libc::RLIMIT_CPU, seconds)];
    let set_limits = move || {
        for (what, most) in limits {
            // SAFETY: the pointer is to a live value.
            unsafe { libc::setrlimit(what, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
        }
        Ok(())
    };
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe { command.pre_exec(set_limits) }.succeeds()
}

#[test]
fn long_gaps_take_no_memory() {
    let sandbox = Sandbox::new();
    let patterns = ["ACDE-x(99000)-FGHI\n", "FGHI-x(0,99000)-W\n", "ACDE-L(99000)-W\n"].concat().repeat(6400);
    sandbox.write("patterns", patterns).write("db.fa", format!(">s\nMACDE{}FGHI\n", "K".repeat(99_000)));
    let counts = capped(&sandbox, "-f patterns -d db.fa --count --db-type protein -p W", 3, 60);
    assert!(rows(&counts)[2..].chunks(3).all(|three| [three[0][2], three[1][2], three[2][2]] == ["1", "0", "0"]));
}

/// Each of 50,000 starts has 90,000 lengths to try.
#[test]
fn a_wide_gap_is_not_read_again_from_each_start() {
    let sandbox = Sandbox::new();
    sandbox.write("db.fa", format!(">s\n{}WW{}\n", "AK".repeat(25_000), "AK".repeat(25_000)));
    let counts = capped(&sandbox, "-p A-x(0,90000)-W-W x(0,90000)-W-W -d db.fa --count --db-type protein", 3, 60);
    assert_eq!([rows(&counts)[1][2], rows(&counts)[2][2]], ["25000", "50001"]);
}

#[test]
fn one_start_may_have_more_matches_than_a_buffer_holds() {
    let database = format!(">s\n{}W{}\n", "K".repeat(20_000), "K".repeat(20_000));
    for (shape, matches) in [("", "20001"), ("--circular", "40001")] {
        let counts = locate(&database, &format!("-p W-x(0,50000) W-x(0,50000) --db-type protein --count {shape}"));
        assert_eq!([rows(&counts)[1][2], rows(&counts)[2][2]], [matches; 2]);
    }
    let gapped = locate(&database, "-p W-x(19990,20000)-C-K -m 1 --db-type protein --outfmt jsonl");
    assert!(gapped.lines().next().unwrap().ends_with(r#""mismatchPositions":[19992]}"#));
}

#[test]
fn a_pam_and_a_primers_end_allow_no_mismatch() {
    let text = "CATCACTGGCATCTCTGGCATCACTGACCAGTGATG";
    assert_eq!(spans(text, "-p CATCAC --pam NGG -m 1"), "+1-9 +10-18 -28-36");
    assert_eq!(spans(text, "-p CATCAC --pam NGG -m 1 --fixed-3prime 2"), "+1-9 -28-36");
    assert_eq!(spans(text, "-p CATCAC --pam ygg --pam-side 5"), "+16-24");
    assert_eq!(spans(text, "-p CATCAC -m 1 --fixed-3prime 99 --strand plus"), "+1-6 +19-24");
}

#[test]
fn several_pams_give_the_rows_of_each() {
    let table = locate(">s\nCATCACTGGCATCACTAGCATCACTCG\n", "-p CATCAC --pam NGG,NAG,TGG");
    assert_eq!(
        rows(&table)[1..].iter().map(|row| [row[2], row[4]]).collect::<Vec<_>>(),
        [["CATCACNGG", "1"], ["CATCACNAG", "10"]]
    );
}

#[test]
fn an_ambiguous_text_letter_can_be_let_match() {
    assert_eq!(spans("GANTTCGARTTCGAYTTC", "-p GAATTC --strand plus"), "");
    assert_eq!(spans("GANTTCGARTTCGAYTTC", "-p GAATTC --strand plus --match-ambiguous"), "+1-6 +7-12");
    assert_eq!(spans("MKXLWKBLW", "-p KEL --match-ambiguous"), "+2-4");
}

#[test]
fn counts_can_be_split_by_mismatches() {
    let database = ">a\nCATCACTGGCATCTCTGG\n>b\nCATCTCAGGCTTCTCTGGCATCCTGG\n";
    let head = "patternName\tpattern\tmatches\trecords\tmismatches0\tmismatches1";
    let counts = |flags: &str| locate(database, &format!("-p CATCAC --pam NGG --count --by-mismatches {flags}"));
    assert_eq!(counts("-m 2"), format!("{head}\tmismatches2\nCATCAC\tCATCACNGG\t4\t2\t1\t2\t1\n"));
    assert_eq!(counts("--edits 1"), format!("{head}\nCATCAC\tCATCACNGG\t4\t2\t1\t3\n"));
}

#[test]
fn each_format_has_its_columns() {
    let (database, flags) = (">chr1 a \"title\"\nTTCCAGTCATGAA\n", "-p catcac --pam NGG -m 1");
    assert_eq!(
        locate(database, flags),
        "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tmismatches\nchr1\tCATCAC\tCATCACNGG\t-\t3\t11\tCATGACTGG\t1\n"
    );
    assert_eq!(locate(database, &format!("{flags} --outfmt bed")), "chr1\t2\t11\tCATCAC\t1\t-\n");
    let object: serde_json::Value = locate(database, &format!("{flags} --outfmt jsonl --flank 3")).parse().unwrap();
    let expected = serde_json::json!({
        "seqID": "chr1", "patternName": "CATCAC", "pattern": "CATCACNGG", "strand": "-", "start": 3, "end": 11,
        "matched": "CATGACTGG", "mismatches": 1, "mismatchPositions": [4], "before": "TT", "after": "AA",
    });
    assert_eq!(object, expected);
    let gapped = locate(">p\nWLLLYCH\n", "-p W-x(1,4)-F-C-H -m 1 --outfmt jsonl");
    assert!(gapped.contains(r#""matched":"WLLLYCH","mismatches":1,"mismatchPositions":[5]}"#), "{gapped}");
}

#[test]
fn peptides_get_their_flanks() {
    let table = locate(">p\nPEPTLDEKPEPTIDERA\n", "-p PEPTIDE --equate IL --flank 1");
    assert_eq!(
        rows(&table)[1..].iter().map(|row| row[6..].join(" ")).collect::<Vec<_>>(),
        ["PEPTLDE 0 - K", "PEPTIDE 0 K R"]
    );
}

#[test]
fn counts_cover_every_pattern() {
    let database = format!(">a\n{}\n>b\nCCCC\n>c\nGAAAG\n", "A".repeat(500));
    let flags = "-p AA ACGT AA --strand plus --count --batch-size 16";
    assert_eq!(
        locate(&database, flags),
        "patternName\tpattern\tmatches\trecords\nAA\tAA\t501\t2\nACGT\tACGT\t0\t0\nAA\tAA\t501\t2\n"
    );
    let objects = locate(&database, &format!("{flags} --outfmt jsonl"));
    assert_eq!(objects.lines().nth(1), Some(r#"{"patternName":"ACGT","pattern":"ACGT","matches":0,"records":0}"#));
}

#[test]
fn matches_wrap_only_on_circular_records_and_never_join_two() {
    assert_eq!(rows(&locate(">a\nCCCCCGAA\n>b\nTTCC\n", "-p GAATTC")).len(), 1);
    assert_eq!(spans("TTCAAAGAA", "-p GAATTC"), "");
    assert_eq!(spans("TTCAAAGAA", "-p GAATTC --circular"), "+7-12 -7-12");
    assert_eq!(spans("AAA", "-p AAA AAAA --circular --strand plus"), "+1-3 +2-4 +3-5");
}

#[test]
fn buffers_that_fill_drop_nothing() {
    let database = fasta("s", &[vec![b'A'; 150_000]]);
    let counts = locate(&database, "-p A N A-x(0,3) --count");
    let matches: Vec<_> = rows(&counts)[1..].iter().map(|row| row[2]).collect();
    assert_eq!(matches, ["150000", "300000", "599994"]);
}

#[test]
fn a_bucket_holds_any_number_of_patterns() {
    let patterns: Vec<_> = (0..40_000).map(|_| b"ACGTTGCAAGGCTTAACGGA".to_vec()).collect();
    let sandbox = Sandbox::new();
    sandbox.write("p.fa", fasta("p", &patterns)).write("db.fa", ">s\nTTACGTTGCAAGGCTTAACGGATT\n");
    for backend in BACKENDS {
        let table =
            sandbox.seqsweep(&format!("locate -f p.fa -d db.fa --filter wu-manber --outfmt bed {backend}")).succeeds();
        assert!(table.lines().map(String::from).eq((0..40_000).map(|n| format!("s\t2\t22\tp{n}\t0\t+"))), "{backend}");
    }
}

/// The rows for patterns of ACGTN, by trying every place.
fn brute_force(records: &[Vec<u8>], patterns: &[Vec<u8>], most: usize, circular: bool, flank: usize) -> Vec<String> {
    let show = |bases: &[u8]| if bases.is_empty() { "-".into() } else { String::from_utf8(bases.to_vec()).unwrap() };
    let mut found = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let text = record.repeat(1 + usize::from(circular));
        for (number, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| pattern.len() <= record.len()) {
            for (start, window) in text.windows(pattern.len()).enumerate().take(record.len()) {
                let end = start + pattern.len();
                let (left, right) =
                    (&text[start.saturating_sub(flank)..start], &text[end..text.len().min(end + flank)]);
                let minus = [window, right, left].map(reverse_complement);
                for (strand, [matched, before, after]) in
                    [('+', [window, left, right].map(<[u8]>::to_vec)), ('-', minus)]
                {
                    let errors = pattern
                        .iter()
                        .zip(&matched)
                        .filter(|(wanted, base)| wanted != base && **wanted != b'N')
                        .count();
                    if errors <= most {
                        let flanks =
                            if flank > 0 { format!("\t{}\t{}", show(&before), show(&after)) } else { String::new() };
                        let (pattern, matched, first) = (show(pattern), show(&matched), start + 1);
                        let row = format!(
                            "s{index}\tp{number}\t{pattern}\t{strand}\t{first}\t{end}\t{matched}\t{errors}{flanks}"
                        );
                        found.push(((index, start, end, number, strand), row));
                    }
                }
            }
        }
    }
    found.sort();
    found.into_iter().map(|(_, row)| row).collect()
}

#[test]
fn no_border_of_a_piece_or_a_batch_shows() {
    for seed in 0..24 {
        let mut random = Rng::with_seed(seed);
        let mut draw = |alphabet: &[u8], count: usize, longest: &[usize]| -> Vec<_> {
            let one = |index| {
                let len = random.usize(1..longest[index % longest.len()]);
                random_letters(&mut random, alphabet, len)
            };
            (0..count).map(one).collect()
        };
        let records = if seed % 8 == 0 { draw(b"ACGT", 700, &[20]) } else { draw(b"ACGT", 12, &[1500, 12, 90]) };
        let patterns = draw(b"ACGTN", 8, &[6, 9, 16]);
        let (most, circular) = (random.usize(..3), seed % 2 == 0);
        let flank = if circular { 0 } else { random.usize(..12) };
        let shape = if circular { "--circular".into() } else { format!("--flank {flank}") };
        let expected = brute_force(&records, &patterns, most, circular, flank);
        assert!(expected.len() > 50, "seed {seed}");

        let sandbox = Sandbox::new();
        sandbox.write("db.fa", fasta("s", &records)).write("p.fa", fasta("p", &patterns));
        for backend in BACKENDS {
            let batch = if seed % 8 == 0 { 100_000 } else { random.usize(1..700) };
            let (threads, filter) = (random.usize(1..4), ["auto", "wu-manber", "sampled", "planes"][random.usize(..4)]);
            let flags = format!("-m {most} {shape} {backend} --batch-size {batch} -t {threads} --filter {filter}");
            let table = sandbox.seqsweep(&format!("locate -f p.fa -d db.fa {flags}")).succeeds();
            assert!(table.lines().skip(1).eq(&expected), "seed {seed}: {flags}");
        }
    }
}

#[test]
fn anchors_and_gaps_ignore_the_cuts_in_a_long_record() {
    let mut random = Rng::with_seed(1);
    let records = [997, 1200, 64].map(|len| [b"A", &random_letters(&mut random, b"ACGT", len)[..], b"A"].concat());
    for shape in ["", "--circular"] {
        let flags = format!("-p <A A> C-[G>] A-C-x(0,9)-G-T x(0,3)-T-T-T {shape}");
        let whole = locate(fasta("s", &records), &flags);
        assert_eq!(whole.matches("\t<A\t<A\t+").count(), 3);
        assert_eq!(whole, locate(fasta("s", &records), &format!("{flags} --batch-size 53")));
    }
}

#[test]
fn a_small_gpu_allowance_shrinks_the_batches() {
    let database = fasta("s", &[random_letters(&mut Rng::with_seed(2), b"ACGT", 400_000)]);
    assert!(rows(&locate(database, "-p GAATTC --gpu-memory 2M")).len() > 100);
}

#[test]
fn doctor_notices_each_kernel_that_does_nothing() {
    for kernel in ["locate_pack", "locate_wu_manber", "locate_planes", "locate_edit_seeds", "locate_edit_sweep"] {
        let sandbox = Sandbox::new();
        let mut doctor = sandbox.seqsweep("doctor --backend gpu --job locate");
        doctor.env("LD_LIBRARY_PATH", common::emulator::library_folder()).env("EMULATOR_SKIP_KERNEL", kernel);
        assert!(doctor.fails_with(1).contains("do not trust"), "{kernel}");
    }
}
