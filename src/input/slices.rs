//! Cuts one file's text into slices that producers can parse on their own.

use super::blast::Span;
use super::mapping::Mapping;
use super::parse::{LONGEST_HEADER, parse};
use super::parsed::Parsed;
use super::taxa::Selection;
use super::tidy::{BOM, Form, Line, is_line_end};
use memchr::{memchr_iter, memchr2, memrchr2};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub type SliceSupply = Box<dyn Iterator<Item = io::Result<Slice>> + Send>;

#[derive(Clone, Copy)]
pub struct Slicing {
    /// Slices end soon after each multiple of this. A few of them should fit in a core's own cache.
    pub bytes: usize,
    /// How far to look for a header before cutting inside a record. At least 8.
    pub window: usize,
    /// The text that a shard takes at a time, where it cannot seek. Parts depend on this.
    pub stretch: u64,
}

impl Default for Slicing {
    fn default() -> Self {
        Self { bytes: 512 << 10, window: 32 << 10, stretch: 4 << 20 }
    }
}

pub struct Slice {
    pub text: Text,
    /// Where in a line it starts, if it starts inside a record.
    pub inside: Option<Line>,
    /// The next slice starts inside a record.
    pub unfinished: bool,
    /// Where it lies in the file's text.
    pub start: u64,
    pub end: u64,
    /// Which stretch of the file it lies in, if the file is shared out among shards.
    pub stretch: u64,
    /// Bytes of the file on disk that were read by then.
    pub on_disk: u64,
}

pub enum Text {
    Mapped {
        mapping: Arc<Mapping>,
        range: Range<usize>,
    },
    Owned(Vec<u8>),
    /// `start` and `end` count records instead of bytes.
    Blast(Span),
}

/// What decides how slices become records.
#[derive(Clone)]
pub struct Rules {
    pub form: Form,
    pub keeps_case: bool,
    pub selection: Option<Arc<Selection>>,
}

impl Slice {
    /// For a look at a few bytes.
    pub fn peek<T>(&self, reader: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        match &self.text {
            Text::Owned(text) => Ok(reader(text)),
            Text::Mapped { mapping, range } => mapping.read(|text| reader(&text[range.clone()])),
            Text::Blast(span) => Ok(reader(&span.as_fasta()?)),
        }
    }

    /// Ends the slice where a record starts, and gives the rest.
    pub fn split_off(&mut self, at: usize) -> Self {
        let text = match &mut self.text {
            Text::Owned(text) => Text::Owned(text.split_off(at)),
            Text::Mapped { mapping, range } => {
                let rest = range.start + at..range.end;
                range.end = rest.start;
                Text::Mapped { mapping: mapping.clone(), range: rest }
            }
            Text::Blast(_) => unreachable!("a BLAST database is shared out by its index"),
        };
        let rest = Self { text, inside: None, start: self.start + at as u64, ..*self };
        (self.end, self.unfinished) = (rest.start, false);
        rest
    }

    /// All of it, as FASTA.
    pub fn read<T>(&self, reader: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        if let Text::Mapped { mapping, range } = &self.text {
            mapping.release_behind(range.clone());
            mapping.populate(range.clone())?;
        }
        self.peek(reader)
    }

    /// The letters overwrite `spare`.
    pub fn parse(&self, rules: &Rules, spare: Vec<u8>) -> io::Result<Parsed> {
        if let Text::Blast(span) = &self.text {
            return span.decode(rules.selection.as_deref(), spare);
        }
        let mut parsed = self.read(|text| parse(text, self.inside, rules.form, rules.keeps_case, spare))?;
        parsed.unfinished = self.unfinished;
        if let Some(selection) = rules.selection.as_ref().filter(|_| parsed.fault.is_none()) {
            parsed.select(selection, parsed.continues.into());
        }
        Ok(parsed)
    }
}

pub enum Supply {
    Mapped(Arc<Mapping>),
    /// `ahead` is text that was read beyond the last cut.
    Streamed {
        reader: Box<dyn Read + Send>,
        ahead: Vec<u8>,
        on_disk: Arc<AtomicU64>,
    },
}

pub struct Slices {
    /// `None` after the last slice.
    supply: Option<Supply>,
    slicing: Slicing,
    /// The first slice must reach past this, so that every later one starts in or at a record.
    first_header: u64,
    offset: u64,
    inside: Option<Line>,
}

/// Where the next slice starts, and where in a line if that is inside a record.
type Cut = (usize, Option<Line>);

impl Slices {
    /// `offset` is 0 or the start of a record. A streamed supply has been read up to there.
    pub fn new(supply: Supply, slicing: Slicing, first_header: u64, offset: u64) -> Self {
        Self { supply: Some(supply), slicing, first_header, offset, inside: None }
    }

    fn take(&mut self, mut supply: Supply) -> io::Result<Slice> {
        let (Slicing { bytes, window, .. }, inside) = (self.slicing, self.inside);
        let nominal = ((self.offset.max(self.first_header) + 1).next_multiple_of(bytes as u64) - self.offset) as usize;
        let (text, len, cut, on_disk) = match &mut supply {
            Supply::Mapped(mapping) => {
                let start = (self.offset as usize).min(mapping.len());
                let cut = mapping.read(|text| find_cut(&text[start..], inside, nominal, window))?;
                let end = cut.map_or(mapping.len(), |(at, _)| start + at);
                let text = Text::Mapped { mapping: mapping.clone(), range: start..end };
                (text, end - start, cut, end as u64)
            }
            Supply::Streamed { reader, ahead, on_disk } => {
                let (mut text, mut wanted) = (std::mem::take(ahead), nominal + window);
                let cut = loop {
                    let missing = wanted.saturating_sub(text.len());
                    text.reserve_exact(missing);
                    let ended = reader.take(missing as u64).read_to_end(&mut text)? < missing;
                    match find_cut(&text, inside, nominal, window) {
                        None if !ended => wanted *= 2,
                        cut => break cut,
                    }
                };
                let len = cut.map_or(text.len(), |(at, _)| at);
                *ahead = text.split_off(len);
                (Text::Owned(text), len, cut, on_disk.load(Relaxed))
            }
        };
        let start = self.offset;
        self.offset += len as u64;
        self.inside = cut.and_then(|(_, inside)| inside);
        self.supply = cut.map(|_| supply);
        Ok(Slice { text, inside, unfinished: self.inside.is_some(), start, end: self.offset, stretch: 0, on_disk })
    }
}

impl Iterator for Slices {
    type Item = io::Result<Slice>;

    fn next(&mut self) -> Option<Self::Item> {
        self.supply.take().map(|supply| self.take(supply))
    }
}

/// A cut soon after `nominal`: at a header if one is near, and never inside a header, a BOM or a CRLF.
/// `None` if the text ends first.
fn find_cut(text: &[u8], inside: Option<Line>, nominal: usize, window: usize) -> Option<Cut> {
    let near = text.get(nominal..nominal + window)?;
    if let Some(at) = memchr_iter(b'>', near).find(|at| is_line_end(text[nominal + at - 1])) {
        return Some((nominal + at, None));
    }
    let after_line = |end: usize| {
        let is_crlf = text.get(end..end + 2)? == b"\r\n";
        Some((end + 1 + usize::from(is_crlf), Some(Line::Start)))
    };
    if let Some(at) = memchr2(b'\n', b'\r', &near[..window - 1]) {
        return after_line(nominal + at);
    }
    let middle = nominal + window / 2;
    let line_start = memrchr2(b'\n', b'\r', &text[..nominal]).map(|end| end + 1);
    if let (None, Some(line @ (Line::Comment | Line::Residues))) = (line_start, inside) {
        return Some((middle, Some(line)));
    }
    let mut line = &text[line_start.unwrap_or(0)..];
    while let Some(rest) = line.strip_prefix(BOM) {
        line = rest;
    }
    let first = text.len() - line.len();
    match line.first() {
        _ if first >= middle => Some((first - (first - middle) / BOM.len() * BOM.len(), Some(Line::Start))),
        Some(b';') => Some((middle, Some(Line::Comment))),
        Some(b'>') => {
            // The parser refuses a longer header, so what follows the cut is never read.
            let too_far = LONGEST_HEADER + 2;
            match memchr2(b'\n', b'\r', &line[..line.len().min(too_far)]) {
                Some(at) => after_line(first + at),
                None => (line.len() > too_far).then_some((first + too_far, Some(Line::Comment))),
            }
        }
        _ => Some((middle, Some(Line::Residues))),
    }
}
