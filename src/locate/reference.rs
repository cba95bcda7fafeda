//! The brute-force reference: every pattern is tried at every place of each strand, with every length of every repeat.
//!
//! It shares only the parser with the product. In particular it complements the text, never the pattern.

use super::letters::{Class, complement};
use super::patterns::Patterns;
use super::rules::{PamSide, Rules};
use super::syntax::{Anchor, Element, Motif};
use crate::bio::nucleotide::Strands;
use std::collections::BTreeMap;

/// They sort in the order of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub record: usize,
    /// From 0, on the forward strand.
    pub start: usize,
    pub end: usize,
    pub pattern: usize,
    pub minus: bool,
    pub mismatches: u8,
}

/// The patterns must be valid.
pub fn locate(patterns: &Patterns, rules: &Rules, records: &[Vec<u8>]) -> Vec<Occurrence> {
    let (parser, mut motif) = (rules.parser(), Motif::default());
    let opposite: Vec<Vec<u8>> =
        records.iter().map(|record| record.iter().rev().map(|&base| complement(base)).collect()).collect();
    let mut found = Vec::new();
    let pams = rules.pam_classes().expect("valid PAMs");
    for (pattern, pam) in (0..patterns.len()).flat_map(|pattern| pams.iter().map(move |pam| (pattern, pam))) {
        parser.parse(patterns.text(pattern), &mut motif).expect("a valid pattern");
        let steps = steps(&motif, pam, rules);
        for (minus, texts, left_out) in [(false, records, Strands::Minus), (true, &opposite, Strands::Plus)] {
            for (record, text) in texts.iter().enumerate().filter(|_| rules.strands != left_out) {
                for first in 0..text.len() {
                    let mut walk = Walk { text, end: motif.end, most: rules.mismatches, ends: BTreeMap::new() };
                    if motif.start != Anchor::Bound || first == 0 {
                        walk.step(&steps, first, 0);
                    }
                    if motif.start == Anchor::Instead && first == 0 {
                        walk.step(&steps[1..], first, 0);
                    }
                    found.extend(walk.ends.into_iter().map(|(last, mismatches)| {
                        let (start, end) = if minus { (text.len() - last, text.len() - first) } else { (first, last) };
                        Occurrence { record, start, end, pattern, minus, mismatches }
                    }));
                }
            }
        }
    }
    found.sort_unstable();
    found.dedup_by_key(|occurrence| Occurrence { mismatches: 0, ..*occurrence });
    found
}

/// An element, and whether mismatches are forbidden in it.
type Step = (Element, bool);

pub fn steps(motif: &Motif, pam: &[Class], rules: &Rules) -> Vec<Step> {
    let once = |class| Element { class, fewest: 1, most: 1 };
    let mut steps: Vec<Step> = motif.elements.iter().map(|&element| (element, false)).collect();
    if rules.fixed_3prime > 0 {
        steps = motif
            .elements
            .iter()
            .flat_map(|element| vec![(once(element.class), false); element.most as usize])
            .collect();
        steps.iter_mut().rev().take(rules.fixed_3prime).for_each(|step| step.1 = true);
    }
    let at = if rules.pam_side == PamSide::FivePrime { 0 } else { steps.len() };
    steps.splice(at..at, pam.iter().map(|&class| (once(class), true)));
    steps
}

struct Walk<'a> {
    text: &'a [u8],
    end: Anchor,
    most: u8,
    /// The fewest mismatches for each end.
    ends: BTreeMap<usize, u8>,
}

impl Walk<'_> {
    fn step(&mut self, steps: &[Step], mut at: usize, mut mismatches: u8) {
        let is_at_end = at == self.text.len();
        if (steps.is_empty() && (is_at_end || self.end != Anchor::Bound))
            || (steps.len() == 1 && is_at_end && self.end == Anchor::Instead)
        {
            let fewest = self.ends.entry(at).or_insert(mismatches);
            *fewest = mismatches.min(*fewest);
        }
        let Some((&(element, is_strict), rest)) = steps.split_first() else { return };
        for copies in 0..=element.most {
            if copies >= element.fewest {
                self.step(rest, at, mismatches);
            }
            let Some(&code) = self.text.get(at) else { return };
            if element.class >> code & 1 == 0 {
                if is_strict || mismatches == self.most {
                    return;
                }
                mismatches += 1;
            }
            at += 1;
        }
    }
}
