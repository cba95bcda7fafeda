//! The records of one slice, on their way from a producer to a batch.

use super::mark::Mark;
use super::taxa::Selection;
use crate::bio::alphabet::{PAD, STOP, WORD};
use crate::memory::{LINE, prefetch};
use crossbeam_channel::Sender;
use std::ops::Range;
use std::sync::Arc;

/// Added to the code of a lower-case letter, in files that keep their case.
pub const LOWER_CASE: u8 = 32;
/// Stands just before `A`, as padding does among the codes.
pub const UNENCODED_PAD: u8 = b'@' | PAD;

pub(super) type Chore = (Arc<Parsed>, Box<dyn FnOnce(&Parsed) + Send>);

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
    /// The places in `records` of those that a filter leaves out, in order. The stream makes them empty.
    pub(super) excluded: Vec<usize>,
    pub(super) producer: Option<Sender<Chore>>,
    /// Why parsing ended early, in the last entry of `records` and on line `lines`.
    pub(super) fault: Option<Fault>,
}

impl Parsed {
    /// Queues work for the thread that parsed this slice, which does it before it parses another.
    pub fn on_its_thread(self: Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) {
        match self.producer.clone() {
            // Only a panic ends a producer while one of its slices is left.
            Some(producer) => _ = producer.send((self, Box::new(work))),
            None => work(&self),
        }
    }

    /// Applies a selection to the records from `first` on, and keeps only the titles of those that pass.
    pub(super) fn select(&mut self, selection: &Selection, first: usize) {
        let (mut titles, mut workspace) = (Vec::new(), Default::default());
        for (place, record) in self.records.iter_mut().enumerate().skip(first) {
            let start = titles.len() as u32;
            if !selection.admit(&self.titles[record.title_range()], &mut titles, &mut workspace) {
                self.excluded.push(place);
            }
            record.title = (start, titles.len() as u32);
        }
        self.titles = Arc::new(titles);
    }

    /// Sets the counts that follow from `records`.
    pub(super) fn count(&mut self) {
        self.empty = self.records.iter().filter(|record| record.len == 0).count() as u64;
        self.longest = self.records.iter().map(|record| record.len).fold(0, u32::max);
        self.residues = sum_of_lengths(&self.records);
    }

    /// The start of a record's first word, for messages.
    pub(super) fn name(&self, record: &ParsedRecord) -> String {
        const SHOWN: usize = 60;
        let word = self.titles[record.title_range()].iter().take_while(|&&byte| byte > b' ').take(SHOWN);
        word.flat_map(|byte| byte.escape_ascii()).map(char::from).collect()
    }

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
        match self.keeps_case {
            true => map_ahead(target, &self.letters[range], cased_code),
            false => map_ahead(target, &self.letters[range], code),
        }
    }
}

/// Neither side is in the cache any more, so both are asked for ahead.
#[inline(always)]
fn map_ahead(target: &mut [u8], letters: &[u8], code: impl Fn(u8) -> u8) {
    const AHEAD: usize = 32 * LINE;
    let map = |target: &mut [u8], letters: &[u8]| target.iter_mut().zip(letters).for_each(|(to, &own)| *to = code(own));
    let ((lines, rest), (own_lines, own_rest)) = (target.as_chunks_mut::<LINE>(), letters.as_chunks::<LINE>());
    for (line, own) in lines.iter_mut().zip(own_lines) {
        prefetch::<1>(line, AHEAD);
        prefetch::<1>(own, AHEAD);
        map(line, &{ *own });
    }
    map(rest, own_rest);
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
