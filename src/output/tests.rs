use super::*;
use crate::bio::alphabet::{SequenceType, code};
use crate::bio::matrix::Matrix;
use crate::bio::scoring::{Scheme, Scoring};
use crate::pairwise::{Ends, reference};
use std::path::Path;

/// Prints the local alignment of two proteins.
fn printed(format: &str, title: &[u8], query: &str, subject: &str) -> String {
    let scoring = Scoring { matrix: Matrix::built_in("BLOSUM62").unwrap().0, gap_open: 11, gap_extend: 1 };
    let [query, subject] = [query, subject].map(|letters| letters.bytes().map(code).collect::<Vec<_>>());
    let alignment = reference::align(&query, &subject, &scoring, Ends::Local);
    let scheme = Scheme { scoring, name: "BLOSUM62".into(), statistics: None };
    let sink = format.parse::<Format>().unwrap().sink();
    let context = Context {
        scheme: &scheme,
        sequence_type: SequenceType::Protein,
        translated: [false; 2],
        database: &["db".into()],
    };
    let record = Record {
        title: b"q one",
        index: 0,
        file: Path::new("in"),
        len: 0,
        residues: &[],
        offset: 0,
        frame: Default::default(),
    };
    let query = Record { len: query.len() as u64, residues: &query, ..record };
    let subject = Record { title, index: 4, len: subject.len() as u64, residues: &subject, ..record };
    let hit = Hit {
        query,
        subject,
        score: alignment.score,
        evalue: None,
        bits: None,
        alignment: Some(&alignment),
        is_primary: true,
        covered: None,
    };
    let mut out = Vec::new();
    sink.query(&context, &mut out, &query, 1);
    sink.hit(&context, &mut out, &hit);
    sink.tail(&mut out, 1);
    String::from_utf8_lossy(&out).into_owned()
}

fn gapped(format: &str) -> String {
    printed(format, b"s two", "PPWCWHIAAWCWH", "WCWHVWCWHGG")
}

#[test]
fn columns_describe_the_alignment() {
    assert_eq!(gapped("6"), "q\ts\t72.727\t11\t1\t1\t3\t13\t1\t9\tNA\tNA\n");
    assert_eq!(gapped("6 score nident positive ppos gaps qcovhsp scovhsp sindex"), "68\t8\t9\t81.82\t2\t85\t82\t4\n");
    assert_eq!(gapped("6 qseq sseq cigar btop"), "WCWHIAAWCWH\tWCWHV--WCWH\t5M2I4M\t4IVA-A-4\n");
}

#[test]
fn an_empty_alignment_leaves_no_field_empty() {
    assert_eq!(printed("6 score length qstart send pident cigar qseq", b"s", "W", "P"), "0\t0\t0\t0\t0.000\t*\t*\n");
}

#[test]
fn comments_name_the_fields() {
    let text = gapped("7 sseqid score");
    let expected = "# Query: q one\n# Database: db\n# Fields: subject id, score\n# 1 hits found\ns\t68\n";
    assert!(text.contains(expected) && text.ends_with("# BLAST processed 1 queries\n"), "{text}");
}

#[test]
fn pairwise_shows_both_rows_and_their_likeness() {
    let text = gapped("pairwise");
    assert!(text.contains("Identities = 8/11 (73%), Positives = 9/11 (82%), Gaps = 2/11 (18%)"), "{text}");
    assert!(text.contains("Query  3   WCWHIAAWCWH  13\n           WCWH+  WCWH\nSbjct  1   WCWHV--WCWH  9\n"), "{text}");
}

#[test]
fn titles_never_change_the_shape() {
    let title = b" a|b\t\"c\"\x01d\xff ";
    assert_eq!(printed("6 sseqid stitle score", title, "W", "W"), "a|b\ta|b \"c\" d\u{fffd}\t11\n");
    let row: serde_json::Value = serde_json::from_str(&printed("jsonl stitle evalue score", title, "W", "W")).unwrap();
    assert_eq!(row, serde_json::json!({"stitle": "a|b \"c\" d\u{fffd}", "evalue": null, "score": 11}));
    assert_eq!(printed("6 sseqid", b"", "W", "W"), "unnamed_5\n");
}

#[test]
fn formats_know_what_they_need() {
    let needs = |text: &str| text.parse::<Format>().map(|format| format.sink().needs().alignment);
    assert_eq!([needs("6"), needs("0"), needs("7 qseqid,score evalue")], [Ok(true), Ok(true), Ok(false)]);
    assert!(needs("6 identity").unwrap_err().contains("pident"));
    assert!(needs("4").is_err());
}
