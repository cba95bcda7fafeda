//! Joins the sites of primers into products.

use super::options::PcrOptions;
use super::primers::Primers;
use crate::error::Result;
use crate::locate::sites::{Match, Pass};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Which primer lies at a product's start on the forward strand, and which at its end. A stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Primed {
    ForwardReverse,
    /// The product reads on the minus strand.
    ReverseForward,
    ForwardForward,
    ReverseReverse,
}

/// They sort in the order of the output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Product {
    pub piece: u32,
    /// Within the piece.
    pub start: u32,
    pub len: u32,
    pub pair: u32,
    pub primed: Primed,
    /// At the start and at the end.
    pub mismatches: [u8; 2],
}

pub struct Joiner<'a> {
    pub pass: &'a Pass,
    pub primers: &'a Primers,
    pub options: &'a PcrOptions,
}

impl Joiner<'_> {
    /// The site's pair, whether its primer is the reverse one, and whether it faces backwards. `None` for a reverse primer
    /// that is the forward one again, which would only repeat its products.
    fn describe(&self, site: &Match) -> Option<(u32, bool, bool)> {
        let probe = &self.pass.probes.list[site.probe as usize];
        let (index, is_reverse) = (probe.pattern / 2, probe.pattern % 2 == 1);
        (!is_reverse || !self.has_one_primer(index)).then_some((index, is_reverse, probe.minus))
    }

    fn has_one_primer(&self, pair: u32) -> bool {
        let pair = self.primers.pair(pair as usize);
        pair.forward == pair.reverse
    }

    /// Hands on the products with these `starts` and at most `longest` letters, in order. `sites` are those of one text, in order.
    pub fn join(
        &self,
        sites: &[Match],
        starts: Range<usize>,
        longest: usize,
        mut take: impl FnMut(&mut [Product]) -> Result<()>,
    ) -> Result<()> {
        let [first, end] =
            [starts.start, starts.end].map(|at| sites.partition_point(|site| (site.start as usize) < at));
        if first >= end {
            return Ok(());
        }
        let facing_back = |site: &Match| {
            let (pair, is_reverse, _) = self.describe(site).filter(|(.., minus)| *minus)?;
            Some((pair, site.start + site.len, site.start, is_reverse, site.mismatches))
        };
        let (mut partners, mut products): (Vec<_>, _) =
            (sites[first..].iter().filter_map(facing_back).collect(), Vec::new());
        partners.sort_unstable();
        for same_start in sites[first..end].chunk_by(|a, b| a.start == b.start) {
            for site @ &Match { piece, start, .. } in same_start {
                let Some((pair, is_reverse, false)) = self.describe(site) else { continue };
                // Each primer has a base at least to be extended by.
                let shortest = self.options.min_length.max(site.len as usize + 1);
                let [from, to] = [shortest, longest + 1].map(|len| {
                    partners.partition_point(|partner| (partner.0, partner.1 as usize) < (pair, start as usize + len))
                });
                for &(_, end, _, ends_in_reverse, mismatches) in
                    partners[from..to.max(from)].iter().filter(|it| it.2 > start)
                {
                    let primed = match (is_reverse, ends_in_reverse || self.has_one_primer(pair)) {
                        (false, true) => Primed::ForwardReverse,
                        (true, false) => Primed::ReverseForward,
                        (false, false) => Primed::ForwardForward,
                        (true, true) => Primed::ReverseReverse,
                    };
                    products.push(Product {
                        piece,
                        start,
                        len: end - start,
                        pair,
                        primed,
                        mismatches: [site.mismatches, mismatches],
                    });
                }
            }
            products.sort_unstable();
            take(&mut products)?;
            products.clear();
        }
        Ok(())
    }
}
