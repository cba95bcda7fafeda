//! One shard's share of some files.
//!
//! A file's text is divided into stretches of one size, which go to the shards in turn. A record belongs to the stretch
//! in which its `>` follows a line end. A plain FASTA file has one stretch for each shard, and only that is read.

use super::slices::{Slice, SliceSupply};
use super::tidy::is_line_end;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;

const MOST_SHARDS: u32 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub fn is_sound(self) -> bool {
        self.index < self.count && self.count <= MOST_SHARDS
    }

    /// The first of a file's stretches that is this shard's. It varies, so that many small files are shared out too.
    pub(super) fn first_stretch(self, file: u32) -> u64 {
        u64::from((self.index + self.count - file % self.count) % self.count)
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { index: number.parse::<u32>().ok()?.checked_sub(1)?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.is_sound());
        shard.ok_or_else(|| format!("expected I/N, such as 3/8, with I from 1 to N and N at most {MOST_SHARDS}"))
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index + 1, self.count)
    }
}

/// A shard numbers only its own records. This has the number of each stretch's first, by file and stretch.
pub type Stretches = BTreeMap<(u32, u64), u64>;

/// The place of the first `>` from `from` on that follows a line end.
pub fn record_start(text: &[u8], from: usize, after_line_end: bool) -> Option<usize> {
    let mut angles = memchr::memchr_iter(b'>', text.get(from..)?).map(|at| from + at);
    angles.find(|&at| at.checked_sub(1).map_or(after_line_end, |before| is_line_end(text[before])))
}

/// Passes on the slices of some stretches, cut at their borders.
pub struct Share {
    slices: SliceSupply,
    size: u64,
    first: u64,
    /// `None` if the first is the only one.
    every: Option<u64>,
    /// The stretch of the text that comes next, once that is known.
    stretch: Option<u64>,
    after_line_end: bool,
    rest: Option<Slice>,
}

impl Share {
    /// `slices` start at the text's start or at a record.
    pub fn new(slices: SliceSupply, size: u64, first: u64, every: Option<u64>) -> Self {
        Self { slices, size, first, every, stretch: None, after_line_end: true, rest: None }
    }

    fn take(&mut self) -> io::Result<Option<Slice>> {
        while let Some(mut slice) = self.rest.take().map(Ok).or_else(|| self.slices.next()).transpose()? {
            let stretch = *self.stretch.get_or_insert(slice.start / self.size);
            if self.every.is_none() && stretch > self.first {
                break;
            }
            let border = ((stretch + 1) * self.size).saturating_sub(slice.start) as usize;
            let (cut, last) =
                slice.peek(|text| (record_start(text, border, self.after_line_end), text.last().copied()))?;
            self.after_line_end = cut.is_some() || last.map_or(self.after_line_end, is_line_end);
            if let Some(at) = cut {
                (self.rest, self.stretch) = (Some(slice.split_off(at)), None);
            }
            if self.every.map_or(stretch, |every| stretch % every) == self.first {
                return Ok(Some(Slice { stretch, ..slice }));
            }
        }
        Ok(None)
    }
}

impl Iterator for Share {
    type Item = io::Result<Slice>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take().transpose()
    }
}
