//! Parses one slice of text with needletail, and encodes its residues.

use super::Mark;
use super::tidy::{Form, Line, Tidy};
use crate::bio::alphabet::{PAD, STOP, WORD};
use crate::memory::prefetch;
use needletail::parser::{FastaReader, FastxReader};
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

/// Added to the code of a lower-case letter, in files that keep their case.
pub const LOWER_CASE: u8 = 32;
pub const LONGEST_HEADER: usize = 16 << 20;

/// The records of one slice.
#[derive(Default)]
pub struct Parsed {
    /// Codes end to end. Each record starts on a word and is padded to one.
    pub residues: Vec<u8>,
    /// Header lines without their `>` and without blanks at either end.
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
    pub(super) dropped: u64,
    /// Entries of `records` that have no residues.
    pub(super) empty: u64,
    /// Why parsing ended early, in the last entry of `records` and on line `lines`.
    pub(super) fault: Option<Fault>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Stray(u8),
    LongHeader,
    NoHeader,
}

/// `inside` says where in a line the text starts, if it starts inside a record.
pub(super) fn parse(text: &[u8], inside: Option<Line>, form: Form, keeps_case: bool) -> Parsed {
    /// Small enough that needletail's buffer stays in the cache.
    const BUFFER: usize = 32 << 10;
    let mut parsed = Parsed { continues: inside.is_some(), ..Parsed::default() };
    // A record takes at least three bytes of text for a word of codes, but only odd files come near that.
    parsed.residues.reserve(text.len() + 64);
    parsed.records.reserve(text.len() / 256);
    let mut titles = Vec::with_capacity(if parsed.continues { 0 } else { text.len() / 3 });

    let mut tidy = Tidy::new(text, inside.unwrap_or(Line::Start), form);
    // The added header takes whatever stands before the slice's own first one.
    let text_with_lead = (&b">\n"[..]).chain(&mut tidy);
    let mut reader = FastaReader::with_capacity(text_with_lead, if parsed.continues { text.len() + 8 } else { BUFFER });
    let (mut is_lead, mut encoded) = (true, 0);
    while let Some(record) = reader.next() {
        let record = record.expect("tidy text is FASTA");
        let (title, letters) = (record.id(), record.raw_seq());
        if std::mem::take(&mut is_lead) && !parsed.continues {
            if !letters.is_empty() {
                parsed.fault = Some(Fault::NoHeader);
                break;
            }
            continue;
        }
        let (start, title_start) = (parsed.residues.len(), titles.len() as u32);
        // Letters are encoded while they are still in the cache, but in stretches long enough for vectors.
        if start - encoded > BUFFER / 4 {
            encode_in_place(&mut parsed.residues[std::mem::replace(&mut encoded, start)..], keeps_case);
        }
        prefetch(&titles, 512, title.len().min(BUFFER));
        prefetch(&parsed.residues, 2048, letters.len().min(BUFFER));
        titles.extend_from_slice(title.trim_ascii());
        parsed.residues.extend_from_slice(letters);
        parsed.residues.extend_from_slice(&[PAD; WORD]);
        parsed.residues.truncate(start + letters.len().next_multiple_of(WORD));
        parsed.empty += u64::from(letters.is_empty());
        let (start, len) = (start as u32, letters.len() as u32);
        parsed.records.push(ParsedRecord { start, len, title: (title_start, titles.len() as u32) });
        if title.len() > LONGEST_HEADER {
            parsed.fault = Some(Fault::LongHeader);
            break;
        }
    }
    drop(reader);

    encode_in_place(&mut parsed.residues[encoded..], keeps_case);
    parsed.fault = parsed.fault.or(tidy.stray.map(Fault::Stray));
    Parsed { titles: Arc::new(titles), lines: tidy.lines, dropped: tidy.dropped, ..parsed }
}

/// `alphabet::encode`, in a form that vectorises and leaves padding alone.
fn encode_in_place(letters: &mut [u8], keeps_case: bool) {
    let bits = if keeps_case { LOWER_CASE | 31 } else { 31 };
    letters.iter_mut().for_each(|letter| *letter = if *letter == b'*' { STOP } else { *letter & bits });
}
