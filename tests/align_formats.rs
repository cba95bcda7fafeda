//! The formats, plots, checkpoints and messages of `seqsweep align`.

mod common;
use common::{AMINO_ACIDS, Outcome, Sandbox, ends_with, fasta, mutated, random_letters};
use std::fs::{self, File};

const THREE: &str = ">x first\nACGTACGTACGGATTACA\n>y\nACGTACGCACGATTACA\n>z\nGGACGUACGUACGGAUUACA\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("three.fa", THREE).write("one.fa", ">r\nTTACGTACGTAC\n");
    sandbox
}

fn on_both(sandbox: &Sandbox, arguments: &str) -> String {
    let [cpu, gpu] =
        ["cpu", "gpu"].map(|backend| sandbox.seqsweep(&format!("align {arguments} --backend {backend}")).succeeds());
    assert_eq!(cpu, gpu);
    cpu
}

fn warnings(sandbox: &Sandbox, arguments: &str) -> String {
    String::from_utf8(ends_with(&mut sandbox.seqsweep(&format!("align {arguments} --backend cpu --quiet")), 0).stderr)
        .unwrap()
}

#[test]
fn fasta_gives_gapped_pairs() {
    let text = on_both(&sandbox(), "three.fa --ends global --outfmt fasta");
    assert!(
        text.starts_with(">x 1-18 score=22\nACGTACGTACGGATTACA\n>y 1-17 score=22\nACGTACGCAC-GATTACA\n>x "),
        "{text}"
    );
    assert_eq!(text.lines().count(), 12);
}

#[test]
fn comments_come_before_each_query_that_has_a_pair() {
    let text = on_both(&sandbox(), "three.fa --outfmt 7,score");
    let counts: Vec<_> = text.lines().filter(|line| line.ends_with("found") || line.ends_with("queries")).collect();
    assert_eq!(counts, ["# 2 hits found", "# 1 hits found", "# BLAST processed 2 queries"]);
}

#[test]
fn only_local_alignments_have_evalues() {
    let sandbox = sandbox();
    sandbox.write("p.fa", ">a\nMKVLAAGIWCHHE\n>b\nMKVLSAGIWCHE\n");
    assert_eq!(on_both(&sandbox, "p.fa --outfmt 6,score,bitscore"), "61\t28.1\n");
    assert_eq!(on_both(&sandbox, "p.fa --ends global --outfmt 6,score,evalue,bitscore"), "54\tNA\tNA\n");
    assert!(warnings(&sandbox, "p.fa --ends global --outfmt 6,std").contains("`score`"));
    assert!(on_both(&sandbox, "p.fa").ends_with("\t28.1\n"));
    assert!(on_both(&sandbox, "p.fa --ends global").ends_with("\t12\tNA\t54\n"));
    assert!(on_both(&sandbox, "p.fa --gapopen 30 --outfmt 7").contains("evalue, score\n"));
}

#[test]
fn sam_clips_and_marks_the_best_row_as_primary() {
    let sandbox = sandbox();
    sandbox.write("reads.fa", ">@r1\nCCGGACGUACGUACGG\n>r2\nNNN\n").write("refs.fa", format!("{THREE}>*(odd)\nTT\n"));
    let text = on_both(&sandbox, "reads.fa refs.fa --outfmt sam --strand plus");
    let lines: Vec<_> = text.lines().map(|line| line.replace('\t', " ")).collect();
    assert_eq!(lines[1..5], ["@SQ SN:x LN:18", "@SQ SN:y LN:17", "@SQ SN:z LN:20", "@SQ SN:__odd_ LN:2 DS:*(odd)"]);
    assert_eq!(lines[6], "_r1 256 x 1 255 4S12M * 0 0 * * AS:i:24 NM:i:0");
    assert_eq!(lines[8], "_r1 0 z 1 255 2S14M * 0 0 CCGGACGTACGTACGG * AS:i:28 NM:i:0");
    assert_eq!(lines[10], "r2 4 * 0 0 * * 0 0 NNN * AS:i:0");
}

#[test]
fn sam_takes_a_reference_twice_but_not_a_name_twice() {
    let sandbox = sandbox();
    sandbox.write("same.fa", ">s\nACGT\n>s\nACGT\n>t\nAC\n").write("clash.fa", ">s\nACGT\n>s\nACGA\n>t\nAC\n");
    let mut piped = sandbox.seqsweep("align three.fa - --pairs zip --outfmt sam");
    assert_eq!(piped.stdin(File::open(sandbox.path("same.fa")).unwrap()).succeeds().matches("@SQ").count(), 2);
    let message = sandbox.seqsweep("align three.fa clash.fa --outfmt sam").fails_with(1);
    assert!(message.contains("clash.fa, record 2: another sequence is named s"), "{message}");
}

#[test]
fn phylip_is_square_and_states_its_distances() {
    let matrix = |flags: &str| on_both(&sandbox(), &format!("three.fa --outfmt phylip {flags}"));
    let expected = "    3\nx          0.000000 0.111111 0.100000\ny          0.111111 0.000000 0.200000\nz          0.100000 0.200000 0.000000\n";
    assert_eq!(matrix(""), expected);
    assert!(matrix("--identity pairs").contains("x          0.000000 0.058824 0.000000\n"));
    assert!(matrix("--identity pairs --kimura").contains("x          0.000000 0.062582 0.000000\n"));
}

#[test]
fn phylip_warns_of_saturation_and_of_names() {
    let sandbox = sandbox();
    sandbox.write("far.fa", ">a\nWWWWWW\n>a\nPPPPPP\n");
    let said = warnings(&sandbox, "far.fa --outfmt phylip --kimura -o matrix");
    assert!(said.contains("no value for 1 pair") && said.contains("named a"), "{said}");
    assert!(fs::read_to_string(sandbox.path("matrix")).unwrap().ends_with("a          10.000000 0.000000\n"));
}

#[test]
fn one_pair_gets_a_dot_plot_and_a_set_a_heat_map() {
    let sandbox = sandbox();
    sandbox.write("two.fa", ">a<&>\nACGTTGCAAGGT\n>b\nACGTTGAAGGT\n");
    let plot = |arguments: &str| {
        let plain = on_both(&sandbox, arguments);
        assert_eq!(on_both(&sandbox, &format!("{arguments} --plot plot.svg")), plain);
        fs::read_to_string(sandbox.path("plot.svg")).unwrap()
    };
    let dots = plot("two.fa --ends global --outfmt 6,score");
    assert!(dots.contains(r#"points="0,0 327.5,300 327.5,350 600,600""#) && dots.contains("M2 2h1v1h-1z"), "{dots}");
    assert!(dots.contains("a&#60;&#38;&#62;"), "{dots}");
    let heat = plot("three.fa --ends global --outfmt phylip");
    let titles: Vec<_> = heat.split("<title>").skip(1).map(|rest| rest.split('%').next().unwrap()).collect();
    assert_eq!(titles, ["100.0", "88.9", "90.0", "88.9", "100.0", "80.0", "90.0", "80.0", "100.0"]);
    assert_eq!(plot("one.fa three.fa").matches("<title>").count(), 3);
}

#[test]
fn zip_goes_by_record_number_and_gives_both_counts() {
    let sandbox = sandbox();
    sandbox.write("gappy.fa", ">e\n>f\nACGT\n>g\nACGT\n").write("four.fa", format!("{THREE}>empty\n"));
    assert_eq!(on_both(&sandbox, "three.fa gappy.fa --pairs zip --outfmt 6,qseqid,sseqid"), "y\tf\nz\tg\n");
    assert_eq!(on_both(&sandbox, "gappy.fa three.fa --pairs zip --outfmt 6,qseqid,sseqid"), "f\ty\ng\tz\n");
    for (files, counts) in
        [("three.fa one.fa", "three.fa has 3 records and one.fa has 1 record"), ("three.fa four.fa", "four.fa has 4")]
    {
        let message = sandbox.seqsweep(&format!("align {files} --pairs zip -o out")).fails_with(1);
        assert!(message.contains(counts) && !sandbox.path("out").exists(), "{message}");
    }
}

#[test]
fn a_piped_set_is_as_the_file() {
    let sandbox = sandbox();
    let mut child = sandbox.seqsweep("align - --backend cpu --quiet --outfmt 6,cigar");
    let mut child = child.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), THREE.as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, on_both(&sandbox, "three.fa --outfmt 6,cigar").as_bytes());
}

#[test]
fn mistakes_are_named() {
    let sandbox = sandbox();
    sandbox.write("protein.fa", ">p\nMKWLEEF\n").write("long.fa", fasta("l", &[vec![b'A'; 70_000]]));
    sandbox.write("crowd.fa", ">s\nA\n".repeat(30_001));
    let mistakes = [
        ("three.fa --pairs zip", 2, "two files"),
        ("three.fa one.fa --outfmt phylip", 2, "within one file"),
        ("three.fa --kimura", 2, "--outfmt phylip"),
        ("three.fa --identity shorter", 2, "--outfmt phylip"),
        ("protein.fa protein.fa --strand minus", 2, "needs DNA"),
        ("- -", 2, "standard input"),
        ("three.fa three.fa --pairs zip --plot p.svg", 2, "--pairs zip"),
        ("three.fa --plot three.fa", 2, "would overwrite A"),
        ("three.fa --outfmt bam", 2, "; align also has phylip"),
        ("three.fa protein.fa", 1, "--query-type"),
        ("long.fa one.fa --ends global --gapextend 32000", 1, "smaller scores"),
        ("crowd.fa --outfmt phylip", 1, "30000 sequences"),
    ];
    for (arguments, code, cause) in mistakes {
        let message = sandbox.seqsweep(&format!("align {arguments}")).fails_with(code);
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert!(warnings(&sandbox, "one.fa").contains("no pair"));
}

/// The emulated GPU is lost after a few launches, and the CPU takes over from the checkpoint.
#[test]
fn a_broken_run_resumes_with_the_same_bytes() {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(1));
    let ancestor = random_letters(random, AMINO_ACIDS, 40);
    for name in ["a", "b"] {
        let set: Vec<_> = (0..24).map(|_| mutated(random, AMINO_ACIDS, &ancestor, 4)).collect();
        sandbox.write(name, fasta(name, &set));
    }
    let read = |name| fs::read(sandbox.path(name)).unwrap_or_default();
    for job in ["a --outfmt 7", "a b --pairs zip --outfmt sam", "a --outfmt phylip --plot plot"] {
        sandbox.seqsweep(&format!("align {job} -o out --backend cpu")).succeeds();
        let unbroken = [read("out"), read("plot")];
        let command = format!("align {job} -o out --checkpoint state --checkpoint-every 0 --batch-size 100 --backend");
        sandbox.write("out", "").write("plot", "");
        sandbox.seqsweep(&format!("{command} gpu")).env("EMULATOR_FAIL_LAUNCH", "8").fails_with(1);
        let said = String::from_utf8(ends_with(&mut sandbox.seqsweep(&format!("{command} cpu")), 0).stderr).unwrap();
        assert!(said.contains("resuming from state at record"), "{said}");
        assert_eq!([read("out"), read("plot")], unbroken, "{job}");
    }
}
