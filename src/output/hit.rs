//! One alignment, as a sink gets it.

use super::{number, text};
use crate::bio::alphabet::{SequenceType, decode};
use crate::bio::nucleotide::ReadingFrame;
use crate::bio::scoring::Scheme;
use crate::input::Sequence;
use crate::input::title::{Entry, Title};
use crate::pairwise::{Alignment, Counts};
use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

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
    /// Codes of this frame from position `offset` on, at least those that the alignment covers.
    pub residues: &'a [u8],
    pub offset: usize,
    pub frame: ReadingFrame,
}

impl<'a> Record<'a> {
    /// `files` are those that the sequence was read from.
    pub fn of(Sequence { index, file, title, residues }: &'a Sequence, files: &'a [PathBuf]) -> Self {
        let (file, len) = (&files[*file as usize], residues.len() as u64);
        Self { title, index: *index, file, len, residues, offset: 0, frame: ReadingFrame::default() }
    }

    pub fn id(&self) -> Cow<'a, [u8]> {
        text::id(self.title, self.index)
    }

    /// A record of NCBI's nr has one for each of its names.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        Title::of(self.title).entries()
    }

    /// The first entry, if makeblastdb has parsed its ID.
    pub fn parsed(&self) -> Option<Entry<'a>> {
        self.entries().next().filter(|entry| !entry.long_id.is_empty())
    }

    pub fn long_id(&self) -> Cow<'a, [u8]> {
        self.parsed().map_or_else(|| self.id(), |entry| entry.long_id.into())
    }

    pub fn accession(&self) -> Cow<'a, [u8]> {
        self.parsed().map_or_else(|| self.id(), |entry| entry.accession().into())
    }

    /// What follows the ID in the first entry.
    pub fn description(&self) -> &'a [u8] {
        self.entries().next().map_or(&[], |entry| entry.split().1)
    }

    fn within(&self, range: &Range<usize>) -> &'a [u8] {
        if range.is_empty() { &[] } else { &self.residues[range.start - self.offset..range.end - self.offset] }
    }

    /// The first and last position of a range as they are printed: from 1 on the forward strand, or both 0 if it is empty.
    pub fn positions(&self, range: &Range<usize>) -> (usize, usize) {
        match self.frame.forward(range, self.len as usize) {
            letters if letters.is_empty() => (0, 0),
            letters if self.frame.reverse => (letters.end, letters.start + 1),
            letters => (letters.start + 1, letters.end),
        }
    }

    pub fn percent_covered(&self, range: &Range<usize>) -> u32 {
        number::whole_percent(range.len() * self.frame.unit(), self.len as usize)
    }
}

pub struct Hit<'a> {
    pub query: Record<'a>,
    pub subject: Record<'a>,
    pub score: i32,
    /// `None` prints as NA.
    pub evalue: Option<f64>,
    pub bits: Option<f64>,
    /// In positions of the whole records. It may be absent unless the sink needs it.
    pub alignment: Option<&'a Alignment>,
    /// Whether it is the query's best. Only a sink that needs references can rely on this.
    pub is_primary: bool,
    /// Letters of the query that the rows of this pair cover together, if there may be several.
    pub covered: Option<usize>,
}

impl<'a> Hit<'a> {
    pub fn path(&self) -> &'a Alignment {
        self.alignment.expect("hits are traced for the formats that need it")
    }

    /// The query's and the subject's residues in the alignment.
    pub fn aligned(&self) -> (&'a [u8], &'a [u8]) {
        (self.query.within(&self.path().query), self.subject.within(&self.path().subject))
    }

    /// The query's and the subject's code in each column, or `None` for a gap.
    pub fn columns(&self) -> impl Iterator<Item = (Option<u8>, Option<u8>)> + use<'a> {
        let (query, subject) = self.aligned();
        self.path().runs(query, subject).flat_map(|(_, query, subject)| {
            (0..query.len().max(subject.len())).map(|at| (query.get(at).copied(), subject.get(at).copied()))
        })
    }

    pub fn push_cigar(&self, out: &mut Vec<u8>) {
        for run in &self.path().ops {
            number::integer(out, run.len);
            out.push(run.op.letter());
        }
    }
}

/// A code as it is shown in an alignment.
pub fn letter(code: Option<u8>) -> u8 {
    code.map_or(b'-', decode)
}

/// What all hits of a run share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub scheme: &'a Scheme,
    /// Of the letters that are aligned.
    pub sequence_type: SequenceType,
    /// Whether the query, and the subject, are DNA that is aligned as protein.
    pub translated: [bool; 2],
    /// The files that the subjects come from.
    pub database: &'a [PathBuf],
}

impl Context<'_> {
    /// BLAST's frame, which is 0 for a protein.
    pub fn frame_number(&self, record: &Record) -> i32 {
        let is_dna = self.sequence_type == SequenceType::Dna || record.frame.phase.is_some();
        if is_dna { record.frame.number() } else { 0 }
    }

    /// What BLAST calls this kind of search.
    pub fn program(&self) -> &'static str {
        match (self.sequence_type, self.translated) {
            (SequenceType::Dna, _) => "BLASTN",
            (_, [false, false]) => "BLASTP",
            (_, [true, false]) => "BLASTX",
            (_, [false, true]) => "TBLASTN",
            (_, [true, true]) => "TBLASTX",
        }
    }

    /// What BLAST shows between the two letters of each column.
    pub fn midline(&self, hit: &Hit) -> impl Iterator<Item = u8> {
        let (is_dna, matrix) = (self.sequence_type == SequenceType::Dna, &self.scheme.scoring.matrix);
        let mut position = hit.path().query.start;
        hit.columns().map(move |(a, b)| {
            position += usize::from(a.is_some());
            match a.zip(b) {
                Some((a, b)) if matrix.identical(a, b) => {
                    if is_dna {
                        b'|'
                    } else {
                        decode(a)
                    }
                }
                Some((a, b)) if !is_dna && matrix.score_at(position - 1, a, b) > 0 => b'+',
                _ => b' ',
            }
        })
    }

    pub fn counts(&self, hit: &Hit) -> Counts {
        let (query, subject) = hit.aligned();
        hit.path().counts(query, subject, &self.scheme.scoring)
    }

    pub fn push_database(&self, out: &mut Vec<u8>) {
        for path in self.database {
            out.push(b' ');
            text::push_field(out, path.as_os_str().as_encoded_bytes());
        }
    }
}
