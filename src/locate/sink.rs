//! Matches as typed rows, and the sinks that take them.

use super::gaps::mismatched_places;
use super::letters::complement;
use super::probes::{Probe, Probes};
use crate::bio::alphabet::decode;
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
        if self.minus {
            out.extend(codes.iter().rev().map(|&base| decode(complement(base))));
        } else {
            out.extend(codes.iter().map(|&code| decode(code)));
        }
    }

    /// From 1, along the pattern.
    pub fn mismatch_positions(&self) -> Vec<usize> {
        let mut places = mismatched_places(self.probes.repeats(self.probe), self.matched, self.mismatches);
        places.iter_mut().for_each(|place| *place = if self.minus { self.matched.len() - *place } else { *place + 1 });
        places.sort_unstable();
        places
    }
}

/// Gets the head, and then either the matches or each pattern's counts.
#[allow(unused_variables)]
pub trait MatchSink: Sink {
    fn head(&self, of_counts: bool) -> Vec<Self::Item> {
        Vec::new()
    }

    fn occurrence(&self, out: &mut Vec<Self::Item>, found: &Occurrence) {}

    fn count(&self, out: &mut Vec<Self::Item>, pattern: &Pattern, matches: u64, records: u64) {}
}
