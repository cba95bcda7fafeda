//! Parses one slice of text with needletail.

use super::Mark;
use super::producer::Chore;
use super::tidy::{Form, LEAST_ROOM, Line, Tidy};
use crate::bio::alphabet::{PAD, STOP, WORD};
use crate::memory::{Lookahead, prefetch};
use crossbeam_channel::Sender;
use needletail::parser::{FastaReader, FastxReader};
use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

/// Added to the code of a lower-case letter, in files that keep their case.
pub const LOWER_CASE: u8 = 32;
pub const LONGEST_HEADER: usize = 16 << 20;
/// Stands just before `A`, as padding does among the codes.
const UNENCODED_PAD: u8 = b'@' | PAD;

/// The records of one slice.
#[derive(Default)]
pub struct Parsed {
    /// End to end. Each record starts on a word and is padded to one. They are encoded on their way out.
    pub(super) letters: Vec<u8>,
    pub(super) keeps_case: bool,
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
    /// The greatest length among `records`, and the sum of all.
    pub(super) longest: u32,
    pub(super) residues: u64,
    pub(super) producer: Option<Sender<Chore>>,
    /// Why parsing ended early, in the last entry of `records` and on line `lines`.
    pub(super) fault: Option<Fault>,
}

impl Parsed {
    pub fn codes(&self, range: Range<usize>) -> impl Iterator<Item = u8> {
        let keeps_case = self.keeps_case;
        self.letters[range].iter().map(move |&letter| if keeps_case { cased_code(letter) } else { code(letter) })
    }

    /// How many of these records come before the first that is empty or longer than `most`.
    pub fn count_ordinary(&self, places: Range<usize>, most: usize) -> usize {
        if self.empty == 0 && self.longest as usize <= most {
            return places.len();
        }
        self.records[places].iter().take_while(|record| (1..=most).contains(&(record.len as usize))).count()
    }

    /// Quick for nearly all records, as for few.
    pub fn residues_of(&self, places: Range<usize>) -> u64 {
        if 2 * places.len() < self.records.len() {
            return sum_of_lengths(&self.records[places]);
        }
        self.residues - sum_of_lengths(&self.records[..places.start]) - sum_of_lengths(&self.records[places.end..])
    }

    pub fn write_codes(&self, range: Range<usize>, target: &mut [u8]) {
        let pairs = target.iter_mut().zip(&self.letters[range]);
        match self.keeps_case {
            true => pairs.for_each(|(target, &letter)| *target = cased_code(letter)),
            false => pairs.for_each(|(target, &letter)| *target = code(letter)),
        }
    }
}

fn sum_of_lengths(records: &[ParsedRecord]) -> u64 {
    records.iter().map(|record| u64::from(record.len)).sum()
}

/// `alphabet::encode`, in a form that vectorises. Only `*` lies below the floor.
fn code(letter: u8) -> u8 {
    letter.max(32 | STOP) & 31
}

fn cased_code(letter: u8) -> u8 {
    if letter == b'*' { STOP } else { letter & (LOWER_CASE | 31) }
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

    /// Where the next record starts.
    pub fn padded_end(&self) -> usize {
        self.range().end.next_multiple_of(WORD)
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

/// Small enough that needletail's buffer stays in the cache, even when a long record has doubled it.
const BUFFER: usize = 32 << 10;
/// Only to guess how much text a record came from.
const USUAL_LINE: usize = 64;
/// The header of more residues for the record before. No tidy header holds a carriage return.
const MORE: &[u8] = b"\n>\r+\n";

/// Tidy text with its long records broken up by [`MORE`], since needletail holds each record whole.
struct ShortRecords<'a, 'text> {
    tidy: &'a mut Tidy<'text>,
    owed: VecDeque<u8>,
}

impl Read for ShortRecords<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.owed.is_empty() {
            return self.owed.read(out);
        }
        // needletail fills its buffer to the last byte, which whole blocks cannot.
        if out.len() < LEAST_ROOM {
            let mut ahead = [0; 3 * LEAST_ROOM];
            let len = self.tidy.read(&mut ahead)?;
            self.owed.extend(&ahead[..len]);
            return self.owed.read(out);
        }
        let most = out.len().min(BUFFER);
        let len = self.tidy.read(&mut out[..most])?;
        if self.tidy.line == Line::Residues && !self.tidy.rest.is_empty() {
            self.owed.extend(MORE);
        }
        Ok(len)
    }
}

/// `inside` says where in a line the text starts, if it starts inside a record. The letters overwrite `spare`.
pub(super) fn parse(text: &[u8], inside: Option<Line>, form: Form, keeps_case: bool, spare: Vec<u8>) -> Parsed {
    let mut parsed = Parsed { letters: spare, continues: inside.is_some(), keeps_case, ..Parsed::default() };
    parsed.letters.clear();
    // A record takes at least three bytes of text for a word of codes, but only odd files come near that.
    parsed.letters.reserve(text.len() + 64);
    parsed.records.reserve(text.len() / 256);
    let mut titles = Vec::with_capacity(if parsed.continues { 0 } else { text.len() / 3 });
    parsed.records.extend(inside.map(|_| ParsedRecord { start: 0, len: 0, title: (0, 0) }));

    let mut tidy = Tidy::new(text, inside.unwrap_or(Line::Start), form);
    // The first header takes whatever stands before the slice's own first one.
    let mut reader =
        FastaReader::with_capacity(ShortRecords { tidy: &mut tidy, owed: MORE[1..].to_vec().into() }, BUFFER);
    // Memory would stand idle while needletail goes through its buffer.
    let mut lookahead = Lookahead::new(text, BUFFER);
    while let Some(record) = reader.next() {
        let record = record.expect("tidy text is FASTA");
        let (title, letters) = (record.id(), record.raw_seq());
        lookahead.advance(title.len() + letters.len() + letters.len() / USUAL_LINE + 3);
        if !title.starts_with(b"\r") {
            let (start, title_start) = (parsed.letters.len() as u32, titles.len() as u32);
            prefetch::<3>(&titles, 512);
            titles.extend_from_slice(title.trim_ascii());
            parsed.records.push(ParsedRecord { start, len: 0, title: (title_start, titles.len() as u32) });
        }
        if title.len() > LONGEST_HEADER {
            parsed.fault = Some(Fault::LongHeader);
            break;
        }
        let Some(open) = parsed.records.last_mut() else {
            if letters.is_empty() {
                continue;
            }
            parsed.fault = Some(Fault::NoHeader);
            break;
        };
        let end = open.range().end;
        parsed.letters.truncate(end);
        prefetch::<8>(&parsed.letters, 2048);
        parsed.letters.extend_from_slice(letters);
        parsed.letters.extend_from_slice(&[UNENCODED_PAD; WORD]);
        parsed.letters.truncate((end + letters.len()).next_multiple_of(WORD));
        open.len += letters.len() as u32;
    }
    drop(reader);

    parsed.empty = parsed.records.iter().filter(|record| record.len == 0).count() as u64;
    parsed.longest = parsed.records.iter().map(|record| record.len).fold(0, u32::max);
    parsed.residues = sum_of_lengths(&parsed.records);
    parsed.fault = parsed.fault.or(tidy.stray.map(Fault::Stray));
    Parsed { titles: Arc::new(titles), lines: tidy.lines, dropped: tidy.dropped, ..parsed }
}
