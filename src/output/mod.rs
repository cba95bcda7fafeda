//! The formats that alignments are printed in. Everything appends to a buffer, so callers can render in parallel.

mod column;
mod fasta;
pub mod number;
mod pairwise;
pub mod sam;
mod table;
#[cfg(test)]
mod tests;
pub mod text;

use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::Reading;
use crate::bio::scoring::Scheme;
use crate::pairwise::{Alignment, Counts, Op};
use column::Column;
use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

/// The value of `--outfmt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// BLAST's 6.
    Table(Vec<Column>),
    /// BLAST's 7.
    CommentedTable(Vec<Column>),
    JsonLines(Vec<Column>),
    /// BLAST's 0.
    Pairwise,
    Fasta,
    /// Its header, and rows that are not primary, come from [`sam`].
    Sam,
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> = text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["6", ref names @ ..] => Column::list(names, &["std"]).map(Self::Table),
            ["7", ref names @ ..] => Column::list(names, &["std"]).map(Self::CommentedTable),
            ["jsonl", ref names @ ..] => {
                Column::list(names, &["std", "score", "qlen", "slen", "cigar"]).map(Self::JsonLines)
            }
            ["0" | "pairwise"] => Ok(Self::Pairwise),
            ["fasta"] => Ok(Self::Fasta),
            ["sam"] => Ok(Self::Sam),
            _ => Err("expected 6, 7 or jsonl, each with optional column names, or pairwise, fasta or sam".into()),
        }
    }
}

/// The value of `--outfmt` that gives this format.
impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, columns) = match self {
            Self::Table(columns) => ("6", &columns[..]),
            Self::CommentedTable(columns) => ("7", &columns[..]),
            Self::JsonLines(columns) => ("jsonl", &columns[..]),
            Self::Pairwise => ("pairwise", &[][..]),
            Self::Fasta => ("fasta", &[][..]),
            Self::Sam => ("sam", &[][..]),
        };
        f.write_str(name)?;
        columns.iter().try_for_each(|column| write!(f, " {}", column.name()))
    }
}

impl Format {
    /// Whether a [`Hit`] must have its alignment and residues.
    pub fn needs_alignment(&self) -> bool {
        matches!(self, Self::Fasta | Self::Sam) || self.any_column(Column::needs_alignment)
    }

    /// Whether E-values or bit scores are shown.
    pub fn shows_statistics(&self) -> bool {
        self.any_column(|column| matches!(column, Column::Evalue | Column::BitScore))
    }

    pub fn shows_score(&self) -> bool {
        matches!(self, Self::Fasta | Self::Sam) || self.any_column(|column| column == Column::Score)
    }

    fn any_column(&self, test: impl Fn(Column) -> bool) -> bool {
        match self {
            Self::Table(columns) | Self::CommentedTable(columns) | Self::JsonLines(columns) => {
                columns.iter().copied().any(test)
            }
            Self::Pairwise => true,
            Self::Fasta | Self::Sam => false,
        }
    }
}

/// A query or a subject.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The header line without its `>`.
    pub title: &'a [u8],
    /// The record's number from 0.
    pub index: u64,
    pub file: &'a Path,
    /// The length of the whole record.
    pub len: u64,
    /// Codes of this reading from position `offset` on, at least those that the alignment covers.
    pub residues: &'a [u8],
    pub offset: usize,
    pub reading: Reading,
}

impl<'a> Record<'a> {
    pub fn id(&self) -> Cow<'a, [u8]> {
        text::id(self.title, self.index)
    }

    fn within(&self, range: &Range<usize>) -> &'a [u8] {
        if range.is_empty() { &[] } else { &self.residues[range.start - self.offset..range.end - self.offset] }
    }

    /// The first and last position of a range as they are printed: from 1 on the forward strand, or both 0 if it is empty.
    fn positions(&self, range: &Range<usize>) -> (usize, usize) {
        match self.reading.forward(range, self.len as usize) {
            letters if letters.is_empty() => (0, 0),
            letters if self.reading.reverse => (letters.end, letters.start + 1),
            letters => (letters.start + 1, letters.end),
        }
    }

    fn percent_covered(&self, range: &Range<usize>) -> u32 {
        number::whole_percent(range.len() * self.reading.unit(), self.len as usize)
    }
}

pub struct Hit<'a> {
    pub query: Record<'a>,
    pub subject: Record<'a>,
    pub score: i32,
    /// `None` prints as NA.
    pub evalue: Option<f64>,
    pub bits: Option<f64>,
    /// In positions of the whole records. It may be absent unless [`Format::needs_alignment`].
    pub alignment: Option<&'a Alignment>,
}

impl<'a> Hit<'a> {
    fn path(&self) -> &'a Alignment {
        self.alignment.expect("hits are traced for the formats that need it")
    }

    /// The query's and the subject's residues in the alignment.
    fn aligned(&self) -> (&'a [u8], &'a [u8]) {
        (self.query.within(&self.path().query), self.subject.within(&self.path().subject))
    }

    /// The query's and the subject's code in each column, or `None` for a gap.
    fn columns(&self) -> impl Iterator<Item = (Option<u8>, Option<u8>)> + use<'a> {
        let (query, subject) = self.aligned();
        self.path().runs(query, subject).flat_map(|(_, query, subject)| {
            (0..query.len().max(subject.len())).map(|at| (query.get(at).copied(), subject.get(at).copied()))
        })
    }

    fn push_cigar(&self, out: &mut Vec<u8>) {
        for run in &self.path().ops {
            number::integer(out, run.len);
            out.push(match run.op {
                Op::Pair => b'M',
                Op::Insertion => b'I',
                Op::Deletion => b'D',
            });
        }
    }
}

/// Prints one run's results: the head, then for each query its head and its hits, then the tail.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub format: &'a Format,
    pub scheme: &'a Scheme,
    /// Of the letters that are aligned.
    pub sequence_type: SequenceType,
    /// The files that the subjects come from.
    pub database: &'a [std::path::PathBuf],
}

impl Printer<'_> {
    pub fn head(&self, out: &mut Vec<u8>) {
        if *self.format == Format::Pairwise {
            pairwise::head(self, out);
        }
    }

    /// Comes before a query's hits, also when it has none.
    pub fn query_head(&self, out: &mut Vec<u8>, query: &Record, hits: u64) {
        match self.format {
            Format::CommentedTable(columns) => table::comments(self, out, columns, query, hits),
            Format::Pairwise => pairwise::query_head(out, query, hits),
            Format::Table(_) | Format::JsonLines(_) | Format::Fasta => {}
            Format::Sam if hits == 0 => sam::unmapped(self, out, query),
            Format::Sam => {}
        }
    }

    pub fn hit(&self, out: &mut Vec<u8>, hit: &Hit) {
        match self.format {
            Format::Table(columns) | Format::CommentedTable(columns) => table::row(self, out, columns, hit),
            Format::JsonLines(columns) => table::json_row(self, out, columns, hit),
            Format::Pairwise => pairwise::hit(self, out, hit),
            Format::Fasta => fasta::hit(out, hit),
            Format::Sam => sam::row(self, out, hit, true),
        }
    }

    pub fn tail(&self, out: &mut Vec<u8>, queries: u64) {
        if let Format::CommentedTable(_) = self.format {
            // Parsers know the end of this format by these very words.
            text::put!(out, "# BLAST processed {queries} queries\n");
        }
    }

    /// BLAST's frame, which is 0 for a protein.
    fn frame(&self, record: &Record) -> i32 {
        let is_dna = self.sequence_type == SequenceType::Dna || record.reading.phase.is_some();
        if is_dna { record.reading.frame() } else { 0 }
    }

    fn counts(&self, hit: &Hit) -> Counts {
        let (query, subject) = hit.aligned();
        hit.path().counts(query, subject, &self.scheme.scoring)
    }

    fn push_database(&self, out: &mut Vec<u8>) {
        for path in self.database {
            out.push(b' ');
            text::push_field(out, path.as_os_str().as_encoded_bytes());
        }
    }
}
