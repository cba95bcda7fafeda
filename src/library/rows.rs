//! The typed rows, and how they are read from a table.

use crate::cli::Setting;
use std::str::FromStr;

/// One alignment, with the values that a table prints.
///
/// Positions count from 1 and include both ends. On the minus strand the start is above the end. An empty alignment
/// has 0 for its positions, and no letters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The first word of the query's header.
    pub query_id: String,
    /// The query's record number, from 0.
    pub query_index: u64,
    /// The length of the whole query.
    pub query_len: u64,
    /// The first aligned position of the query.
    pub query_start: u64,
    /// The last.
    pub query_end: u64,
    /// 1 to 3, or -1 to -3 on the minus strand; 0 for a protein.
    pub query_frame: i8,
    /// The first word of the subject's header.
    pub subject_id: String,
    /// The subject's whole header.
    pub subject_title: String,
    /// The subject's record number, from 0.
    pub subject_index: u64,
    /// The length of the whole subject.
    pub subject_len: u64,
    /// The first aligned position of the subject.
    pub subject_start: u64,
    /// The last.
    pub subject_end: u64,
    /// As [`Self::query_frame`].
    pub subject_frame: i8,
    /// The optimal raw score.
    pub score: i64,
    /// Rounded as BLAST prints it. `None` if the scoring has no statistics.
    pub evalue: Option<f64>,
    /// Likewise.
    pub bit_score: Option<f64>,
    /// Columns of the alignment, gaps included.
    pub length: u64,
    /// Columns of two identical residues.
    pub identical: u64,
    /// Columns of two different residues.
    pub mismatches: u64,
    /// The number of gaps.
    pub gap_opens: u64,
    /// Runs of `M`, `I` (a query residue against a gap) and `D`.
    pub cigar: String,
    /// The query's aligned letters, with `-` for gaps.
    pub query_letters: String,
    /// The subject's.
    pub subject_letters: String,
}

/// One occurrence of a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match {
    /// The first word of the record's header.
    pub record_id: String,
    /// The pattern's name, or else the pattern.
    pub pattern_name: String,
    /// The pattern, with any PAM.
    pub pattern: String,
    /// Always [`Strand::Plus`] in a protein.
    pub strand: Strand,
    /// The first position, from 1, on the forward strand.
    pub start: u64,
    /// The last.
    pub end: u64,
    /// The letters, as they read on the match's strand.
    pub matched: String,
    /// How many of them the pattern does not allow.
    pub mismatches: u32,
    /// With the key `flank`, the residues before the match.
    pub before: String,
    /// And those after it.
    pub after: String,
}

/// The strand of a [`Match`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strand {
    /// The record as it is written.
    Plus,
    /// Its reverse complement.
    Minus,
}

/// How often a pattern occurs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// The pattern's name, or else the pattern.
    pub pattern_name: String,
    /// The pattern, with any PAM.
    pub pattern: String,
    /// Its occurrences.
    pub matches: u64,
    /// The records that have any.
    pub records: u64,
}

/// The table that a kind of row comes from.
#[derive(Clone)]
pub(super) struct Reading<Row> {
    /// The key that asks for it, with any value.
    flag: (&'static str, Option<&'static str>),
    pub has_header: bool,
    pub row: fn(&mut Cells) -> Row,
}

impl<Row> Reading<Row> {
    pub fn setting(&self) -> Setting {
        (self.flag.0.into(), self.flag.1.into_iter().map(Into::into).collect())
    }
}

pub(super) struct Cells<'a>(std::str::Split<'a, char>);

impl<'a> Cells<'a> {
    pub fn of(line: &'a str) -> Self {
        Self(line.split('\t'))
    }

    fn value<T: FromStr>(&mut self) -> T {
        self.value_if_any().expect("a job prints the columns that it is asked for")
    }

    fn value_if_any<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    /// `none` is what a table shows in place of an empty cell.
    fn letters(&mut self, none: &str) -> String {
        self.0.next().filter(|cell| *cell != none).unwrap_or_default().into()
    }
}

impl Hit {
    const COLUMNS: &str = "6 qseqid qindex qlen qstart qend qframe sseqid stitle sindex slen sstart send sframe \
        score evalue bitscore length nident mismatch gapopen cigar qseq sseq";

    pub(super) const READING: Reading<Self> = Reading {
        flag: ("outfmt", Some(Self::COLUMNS)),
        has_header: false,
        row: |cells| {
            let mut hit = Self {
                query_id: cells.value(),
                query_index: cells.value(),
                query_len: cells.value(),
                query_start: cells.value(),
                query_end: cells.value(),
                query_frame: cells.value(),
                subject_id: cells.value(),
                subject_title: cells.value(),
                subject_index: cells.value(),
                subject_len: cells.value(),
                subject_start: cells.value(),
                subject_end: cells.value(),
                subject_frame: cells.value(),
                score: cells.value(),
                evalue: cells.value_if_any(),
                bit_score: cells.value_if_any(),
                length: cells.value(),
                identical: cells.value(),
                mismatches: cells.value(),
                gap_opens: cells.value(),
                cigar: cells.letters("*"),
                query_letters: String::new(),
                subject_letters: String::new(),
            };
            // Among letters, `*` may also be a stop.
            if hit.length > 0 {
                (hit.query_letters, hit.subject_letters) = (cells.value(), cells.value());
            }
            hit
        },
    };
}

impl Match {
    pub(super) const READING: Reading<Self> = Reading {
        flag: ("outfmt", Some("tsv")),
        has_header: true,
        row: |cells| Self {
            record_id: cells.value(),
            pattern_name: cells.value(),
            pattern: cells.value(),
            strand: if cells.value::<char>() == '-' { Strand::Minus } else { Strand::Plus },
            start: cells.value(),
            end: cells.value(),
            matched: cells.value(),
            mismatches: cells.value(),
            before: cells.letters("-"),
            after: cells.letters("-"),
        },
    };
}

impl Count {
    pub(super) const READING: Reading<Self> = Reading {
        flag: ("count", None),
        has_header: true,
        row: |cells| Self {
            pattern_name: cells.value(),
            pattern: cells.value(),
            matches: cells.value(),
            records: cells.value(),
        },
    };
}
