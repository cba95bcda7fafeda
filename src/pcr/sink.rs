//! Products as typed rows, and the sinks that take them.

use super::primers::Pair;
use super::products::Primed;
use crate::locate::sites::push_letters;
use crate::pipeline::Sink;

/// One product.
pub struct Amplicon<'a> {
    pub record_id: &'a [u8],
    pub pair: Pair<'a>,
    pub primed: Primed,
    /// From 0, on the forward strand.
    pub start: u64,
    /// Codes on the forward strand, the primers' sites included.
    pub letters: &'a [u8],
    /// At the start and at the end, on the forward strand.
    pub(super) mismatches: [u8; 2],
    pub(super) trims_primers: bool,
}

impl Amplicon<'_> {
    pub fn end(&self) -> u64 {
        self.start + self.letters.len() as u64
    }

    pub fn is_minus(&self) -> bool {
        self.primed == Primed::ReverseForward
    }

    pub fn primers(&self) -> &'static str {
        match self.primed {
            Primed::ForwardReverse | Primed::ReverseForward => "FR",
            Primed::ForwardForward => "FF",
            Primed::ReverseReverse => "RR",
        }
    }

    /// In the order of [`Self::primers`].
    pub fn mismatches(&self) -> [u8; 2] {
        let [first, last] = self.mismatches;
        if self.is_minus() { [last, first] } else { [first, last] }
    }

    /// Appends the product as it reads on its own strand.
    pub fn push_letters(&self, out: &mut Vec<u8>) {
        let (forward, reverse) = (self.pair.forward.len(), self.pair.reverse.len());
        let (first, last) = match self.primed {
            _ if !self.trims_primers => (0, 0),
            Primed::ForwardReverse => (forward, reverse),
            Primed::ReverseForward => (reverse, forward),
            Primed::ForwardForward => (forward, forward),
            Primed::ReverseReverse => (reverse, reverse),
        };
        let letters = self.letters.get(first..self.letters.len().saturating_sub(last));
        push_letters(out, letters.unwrap_or_default(), self.is_minus());
    }
}

/// Gets the head, and then rows of one kind.
#[allow(unused_variables)]
pub trait ProductSink: Sink {
    fn head(&self) -> Vec<Self::Item> {
        Vec::new()
    }

    fn product(&self, out: &mut Vec<Self::Item>, product: &Amplicon) {}

    fn count(&self, out: &mut Vec<Self::Item>, pair: &Pair, products: u64, records: u64) {}

    fn count_in_record(&self, out: &mut Vec<Self::Item>, record_id: &[u8], pair: &Pair, products: u64) {}
}
