//! Matches as typed rows, and the sinks that take them.

use super::edits::{Column, Distances};
use super::gaps::mismatched_places;
use super::letters::push_letters;
use super::probes::{Probe, Probes};
use crate::output::number::integer;
use crate::pipeline::Sink;
use std::borrow::Cow;

pub struct Pattern<'a> {
    /// Its text if it has none.
    pub name: &'a [u8],
    /// With any PAM.
    pub text: Cow<'a, [u8]>,
}

/// One match of a pattern.
pub struct Occurrence<'a> {
    pub record_id: &'a [u8],
    pub pattern: Pattern<'a>,
    pub minus: bool,
    /// From 0, on the forward strand.
    pub start: u64,
    pub mismatches: u8,
    /// Codes on the forward strand.
    pub matched: &'a [u8],
    /// Likewise, those before and after the match on its own strand.
    pub flanks: [&'a [u8]; 2],
    pub(super) probe: &'a Probe,
    pub(super) probes: &'a Probes,
}

impl Occurrence<'_> {
    pub fn end(&self) -> u64 {
        self.start + self.matched.len() as u64
    }

    /// Appends the letters of `matched` or of a flank, as they read on the match's strand.
    #[inline]
    pub fn push_letters(&self, out: &mut Vec<u8>, codes: &[u8]) {
        push_letters(out, codes, self.minus);
    }

    fn columns(&self) -> Vec<Column> {
        Distances::new(self.probes.positions(self.probe), self.minus, self.matched, &mut Vec::new())
            .columns(self.mismatches)
    }

    /// Along the pattern, which is the query. It is empty unless there may be insertions and deletions.
    pub fn cigar(&self) -> Vec<u8> {
        let (mut cigar, columns) = (Vec::new(), if self.probes.has_indels { self.columns() } else { Vec::new() });
        for run in columns.chunk_by(|a, b| a == b) {
            integer(&mut cigar, run.len());
            cigar.push(run[0] as u8);
        }
        cigar
    }

    /// The matched letters that are mismatched or extra, from 1 on the match's strand.
    pub fn mismatch_positions(&self) -> Vec<usize> {
        if self.probes.has_indels {
            let letters = (1..).zip(self.columns().into_iter().filter(|&column| column != Column::Insertion));
            return letters.filter(|(_, column)| *column != Column::Match).map(|(place, _)| place).collect();
        }
        let mut places = mismatched_places(self.probes.repeats(self.probe), self.matched, self.mismatches);
        places.iter_mut().for_each(|place| *place = if self.minus { self.matched.len() - *place } else { *place + 1 });
        places.sort_unstable();
        places
    }
}

/// How often a pattern occurs.
pub struct Tally {
    pub matches: u64,
    pub records: u64,
    /// With `--by-mismatches`, the matches that have none, one, and so on.
    pub by_mismatches: Vec<u64>,
}

/// Gets the head, and then either the matches or each pattern's counts.
#[allow(unused_variables)]
pub trait MatchSink: Sink {
    fn head(&self) -> Vec<Self::Item> {
        Vec::new()
    }

    fn occurrence(&self, out: &mut Vec<Self::Item>, found: &Occurrence) {}

    fn count(&self, out: &mut Vec<Self::Item>, pattern: &Pattern, tally: &Tally) {}
}
