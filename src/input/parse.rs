//! Parses one slice of text with needletail.

use super::{Mark, encode};
use crate::bio::alphabet::{PAD, WORD};
use needletail::parser::{FastaReader, FastxReader};
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

/// The records of one slice.
#[derive(Default)]
pub struct Parsed {
    /// Codes end to end. Each record starts on a word and is padded to one.
    pub residues: Vec<u8>,
    pub titles: Arc<Vec<u8>>,
    /// Empty records are listed too, since they keep their numbers.
    pub records: Vec<ParsedRecord>,
    /// The first entry of `records` is more of the previous slice's last record, and has no title.
    pub continues: bool,
    /// The next slice `continues` this one.
    pub unfinished: bool,
    /// Where the slice starts. A stream can restart here unless the slice `continues`.
    pub start: Mark,
    /// Bytes on disk, over all files, that lie before the slice's end.
    pub bytes_done: u64,
    pub(super) lines: u64,
}

#[derive(Clone, Copy)]
pub struct ParsedRecord {
    pub start: u32,
    pub len: u32,
    pub title: (u32, u32),
}

impl ParsedRecord {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn title_range(&self) -> Range<usize> {
        self.title.0 as usize..self.title.1 as usize
    }
}

/// What is wrong with a slice, and on which of its lines, from 0.
pub struct Fault {
    pub line: u64,
    pub cause: String,
}

pub fn parse(text: &[u8]) -> Result<Parsed, Fault> {
    let count_lines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u64;
    let mut parsed = Parsed { residues: Vec::with_capacity(text.len()), lines: count_lines(text), ..Parsed::default() };
    let mut titles = Vec::new();
    // Without the blank lines, needletail rejects a last header that has no residues.
    let mut reader = FastaReader::new(text.chain(&b"\n\n"[..]));
    while let Some(record) = reader.next() {
        let record = record.map_err(|error| Fault { line: 0, cause: error.msg })?;
        let (start, title_start, lines) = (parsed.residues.len(), titles.len(), record.raw_seq());
        titles.extend_from_slice(record.id());
        encode::append(lines, &mut parsed.residues).map_err(|at| Fault {
            line: record.start_line_number() + count_lines(&lines[..at]),
            cause: format!("'{}' is not a residue", lines[at].escape_ascii()),
        })?;
        let len = parsed.residues.len() - start;
        parsed.residues.resize(start + len.next_multiple_of(WORD), PAD);
        parsed.records.push(ParsedRecord {
            start: start as u32,
            len: len as u32,
            title: (title_start as u32, titles.len() as u32),
        });
    }
    parsed.titles = Arc::new(titles);
    Ok(parsed)
}
