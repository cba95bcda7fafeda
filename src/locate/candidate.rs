//! What the filters hand on: places where a probe may match.

use std::ops::Range;

/// A place in a text where a probe may start. They sort by place, then probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Candidate(u64);

impl Candidate {
    pub fn new(start: usize, probe: u32) -> Self {
        Self((start as u64) << 32 | u64::from(probe))
    }

    pub fn start(self) -> usize {
        (self.0 >> 32) as usize
    }

    pub fn probe(self) -> u32 {
        self.0 as u32
    }
}

/// A stretch of text gave more results than its buffer holds. The caller tries a shorter one.
#[derive(Debug)]
pub struct Full;

/// Gathers the candidates that start in a range of the text. Filters count places from the range's start.
pub struct Candidates {
    range: Range<usize>,
    limit: usize,
    list: Vec<Candidate>,
}

impl Candidates {
    pub fn new(range: Range<usize>, limit: usize) -> Self {
        Self { range, limit, list: Vec::new() }
    }

    pub fn sorted(mut self) -> Vec<Candidate> {
        self.list.sort_unstable();
        self.list
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// As [`Self::push`], for a place that is counted from the text's start.
    #[inline]
    pub fn push_at(&mut self, place: isize, probe: u32) -> Result<(), Full> {
        self.push((place as usize).wrapping_sub(self.range.start), probe)
    }

    pub fn starts(&self) -> usize {
        self.range.len()
    }

    #[inline(always)]
    pub fn push(&mut self, start: usize, probe: u32) -> Result<(), Full> {
        if start < self.starts() {
            self.list.push(Candidate::new(self.range.start + start, probe));
        }
        if self.list.len() > self.limit { Err(Full) } else { Ok(()) }
    }
}
