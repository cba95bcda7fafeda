//! Sequences as people paste them, and files that a client cannot unpack.

use crate::common::rows;
use crate::daemon::{Daemon, proteins};
use serde_json::json;

const PROTEIN: &str = "MVLSPADKTNVKAAWGKVGAHAGEYGAEALERMFLSFPTTKTYFPHFDLSHGSAQVKGHGKKVADALTNAVAHVDDMPNALSAL";
const DNA: &str = "ATGGTGCTGTCTCCTGCCGACAAGACCAACGTCAAGGCCGCCTGGGGTAAGGTCGGCGCGCACGCTGGCGAGTATGG";

fn in_lines(letters: &str, width: usize, between: &str) -> String {
    Vec::from_iter(letters.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap())).join(between)
}

/// As a flat file has them. `layout` gets the positions of a line's first and last letter, and the letters.
fn numbered(letters: &str, layout: impl Fn(usize, usize, String) -> String) -> String {
    let lines = in_lines(&letters.to_lowercase(), 60, "\n");
    let line = |(index, line): (usize, &str)| layout(60 * index + 1, 60 * index + line.len(), in_lines(line, 10, " "));
    lines.lines().enumerate().map(line).collect()
}

/// Each record as its title and its letters, or the error.
fn read(daemon: &Daemon, pasted: &str) -> Result<Vec<(String, String)>, String> {
    let request = json!({"a": pasted, "b": pasted, "pairs": "zip", "ends": "global", "outfmt": "6 qtitle qseq"});
    match daemon.post("/v1/align", &request) {
        (200, table) => Ok(rows(&table).iter().map(|row| (row[0].to_string(), row[1].to_string())).collect()),
        (code, refusal) => Err(format!("{code} {refusal}")),
    }
}

#[test]
fn pasted_text_gives_its_sequences_and_nothing_else() {
    let sandbox = proteins(5);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    for letters in [PROTEIN, DNA] {
        let wrapped = in_lines(letters, 60, "\n");
        let origin = numbered(letters, |first, _, line| format!("{first:>9} {line}\n"));
        let embl = numbered(letters, |_, last, line| format!("     {line:<66} {last:>8}\n"));
        let one = |name| vec![name];
        for (pasted, names) in [
            (format!("\n  {letters}  \n\n"), one("unnamed_1")),
            (wrapped.replace('\n', "\r\n"), one("unnamed_1")),
            (wrapped.to_lowercase(), one("unnamed_1")),
            (in_lines(letters, 10, "\u{a0}"), one("unnamed_1")),
            (format!("5′-{letters}-3′"), one("unnamed_1")),
            (origin.clone(), one("unnamed_1")),
            (origin.replace('\n', "\n\n"), one("unnamed_1")),
            (format!("ORIGIN      \n{origin}//\n"), one("unnamed_1")),
            (format!("SQ   Sequence 77 BP; 12 A;\n{embl}//\n"), one("unnamed_1")),
            (format!("LOCUS       AB1\nVERSION     AB1.2\nORIGIN\n{origin}//\n").replace(' ', "\u{a0}"), one("AB1.2")),
            (format!(">alpha globin\nORIGIN\n{origin}//"), one("alpha globin")),
            (format!(" >alpha\n\u{200b}{}", in_lines(letters, 7, "\u{a0}\n")), one("alpha")),
            (format!("my globin\n{wrapped}"), one("my globin")),
            (format!("Hemoglobin\n\n{wrapped}"), one("Hemoglobin")),
            (format!("HBA1\nORIGIN\n{origin}"), one("HBA1")),
            (format!("sp|P69905|HBA_HUMAN Hemoglobin\n{letters}"), one("sp|P69905|HBA_HUMAN Hemoglobin")),
            (format!("{letters}\n\n{letters}"), vec!["unnamed_1", "unnamed_2"]),
            (format!("{wrapped}\n \n{}", wrapped.to_lowercase()), vec!["unnamed_1", "unnamed_2"]),
            (format!("ORIGIN\n{origin}//\nORIGIN\n{origin}//"), vec!["unnamed_1", "unnamed_2"]),
            (format!("clone 1\n{wrapped}\nclone 2\n{wrapped}"), vec!["clone 1", "clone 2"]),
            (format!("wt\t{letters}\nK7A\t{letters}"), vec!["wt", "K7A"]),
            (format!("{letters}\n>named\n{letters}"), vec!["unnamed_1", "named"]),
        ] {
            let expected = names.iter().map(|name| (name.to_string(), letters.to_string())).collect();
            assert_eq!(read(&daemon, &pasted), Ok(expected), "{pasted}");
        }
    }
    for (pasted, letters) in [("SIINFEKL", "SIINFEKL"), ("atg gcc aaa", "ATGGCCAAA"), ("GTGYCAGCMGCC", "GTGYCAGCMGCC")]
    {
        assert_eq!(read(&daemon, pasted), Ok(vec![("unnamed_1".into(), letters.into())]));
    }
}

#[test]
fn words_and_what_may_be_words_are_refused_with_their_line() {
    let sandbox = proteins(5);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    let words = ["P69905", "NP_000509.1", "4504347", "insulin", "Keratin", "hemoglobin alpha", "THIS IS A TEST"];
    let more = ["Please find proteins similar to mine.", "Met Lys Thr Ala", "P69905\nP68871", "file:///hba.fa"];
    let not_sequences = words.iter().chain(&more).map(|text| (text.to_string(), "line 1: `"));
    for (pasted, cause) in not_sequences.chain([
        (format!("{PROTEIN}\nmany thanks"), "line 2: `many thanks` is no sequence"),
        (format!("{DNA}\n\nclone 2"), "line 3: `clone 2` is no sequence"),
        (format!("\n{PROTEIN}?{PROTEIN}"), "line 2: `?` is not a residue"),
        (format!(">a\u{a0}b\n{PROTEIN}\n{PROTEIN}é"), "line 3: `é` is not a residue"),
        (format!("KRAS\n{PROTEIN}"), "line 1: these lines could be"),
        (format!("clone 1\n{PROTEIN}\nKRAS\n{PROTEIN}"), "line 1: these lines could be"),
        ("SIINFEKL\nGILGFVFT".into(), "line 1: these lines could be"),
    ]) {
        let refusal = read(&daemon, &pasted).expect_err(&pasted);
        assert!(refusal.starts_with("422 ") && refusal.contains(cause), "{pasted}: {refusal}");
    }
}

#[test]
fn a_file_is_unpacked_up_to_the_size_of_a_request() {
    let sandbox = proteins(5);
    let daemon = Daemon::start(&sandbox, "--backend cpu --max-body 1K");
    let text = |base64: &str| daemon.post("/v1/text", &json!({"name": "f", "base64": base64}));
    assert_eq!(text("//4+AGEADQAKAE0ASwA="), (200, ">a\nMK".into()));
    let two_thousand_letters = "H4sIAAAAAAACA3N0HAWjYBSMglEwCkbBUAcAVwDM/9AHAAA=";
    for (base64, cause) in [(two_thousand_letters, "more than 1024 bytes"), ("UEsDBAAA", "looks like a zip archive")] {
        let (code, refusal) = text(base64);
        assert!(code == 422 && refusal.contains(cause), "{refusal}");
    }
    assert_eq!(daemon.post("/v1/text", &json!({"bytes": b"db.fa"})).0, 400);
}
