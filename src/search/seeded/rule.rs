//! The settings that decide which alignments are found.

use super::trial::Costs;
use crate::bio::alphabet::{SequenceType, code};
use crate::bio::composition::ungapped_lambda;
use crate::bio::scoring::Scoring;
use crate::error::{Error, Result};
use crate::search::fast::{Preset, Rule};
use crate::search::xdrop::Extender;
use std::f64::consts::LN_2;

/// Shorter DNA queries have too few words to be sure of a seed, and are searched exactly.
const SHORTEST_SEEDED: usize = 50;
/// BLAST's final drops, in bits: between bases, and between proteins.
const DROPS: [f64; 2] = [100.0, 25.0];
/// In bits, between bases: what a seed must score beyond the least to be sure, and the first drop of one that is not.
const SURE_MARGIN: f64 = 5.0;
const FIRST_DROP: f64 = 30.0;
const LEAST_LAMBDA: f64 = 0.02;
/// Eleven of eighteen positions, lowest bit first (Ma, Tromp and Li, Bioinformatics 18:440, 2002).
const SPACED: u32 = 0b11_1011_0010_1001_0111;

#[derive(Clone, Debug)]
pub struct SeedRule {
    pub kind: SequenceType,
    pub finder: Finder,
    /// What a seed must score with gaps, near it.
    pub least_score: i32,
    pub drop: i16,
    /// Most seeds below this score are chance. They get the whole drop only if they reach it with `first_drop`.
    pub sure_score: i32,
    pub first_drop: i16,
    /// Tells one rule from another in checkpoints and parts.
    pub signature: String,
}

#[derive(Clone, Debug)]
pub enum Finder {
    Bases(BaseRule),
    /// The word hits of protein search.
    Codons(Rule),
}

#[derive(Clone, Debug)]
pub struct BaseRule {
    /// For each kind of word, a bit for each position that must match.
    pub shapes: Vec<u32>,
    /// A query's words are indexed at every so many positions.
    pub stride: usize,
    pub costs: Costs,
    /// What the letters round a word hit must score without gaps.
    pub trigger: i32,
}

impl SeedRule {
    /// Whether random letters lose by this scheme, and its scores fit the extension.
    pub fn suits(scoring: &Scoring, kind: SequenceType) -> bool {
        Extender::suits(scoring) && ungapped_lambda(&scoring.matrix, kind) >= LEAST_LAMBDA
    }

    pub fn new(
        preset: Preset,
        word_size: Option<usize>,
        word_threshold: Option<i32>,
        kind: SequenceType,
        scoring: &Scoring,
    ) -> Result<Self> {
        let refuse = |message: &str| Err(Error::Usage(message.into()));
        if !Self::suits(scoring, kind) {
            return refuse("--mode fast needs scores from -128 to 127 by which random letters lose; use --mode exact");
        }
        let lambda = ungapped_lambda(&scoring.matrix, kind);
        let score_of = |bits: f64| (bits * LN_2 / lambda).round() as i32;
        let (finder, least_bits) = match (kind, word_size, word_threshold) {
            (SequenceType::Protein, ..) => {
                (Finder::Codons(Rule::new(preset, word_size, word_threshold, &scoring.matrix)?), 27.0)
            }
            (_, _, Some(_)) => return refuse("--word-threshold is for proteins; DNA has exact words"),
            (_, Some(..4 | 13..), _) => return refuse("--word-size must be from 4 to 12 for DNA"),
            _ => {
                let run = |len: usize| (1u32 << len) - 1;
                // Twelve bases at every seventeenth position lie in any exact match of 28.
                let (shapes, stride, trigger_bits, least_bits) = match (preset, word_size) {
                    (Preset::Quick, None) => (vec![run(12)], 17, 36.0, 36.0),
                    (Preset::Sensitive, size) => (vec![run(size.unwrap_or(11)), SPACED], 1, 23.5, 27.5),
                    (_, size) => (vec![run(size.unwrap_or(11))], 1, 26.5, 31.0),
                };
                let four = b"ACGT".map(code);
                let best = |is_equal: bool| {
                    let pairs =
                        four.into_iter().flat_map(|a| four.map(|b| (a, b))).filter(|(a, b)| (a == b) == is_equal);
                    pairs.map(|(a, b)| scoring.matrix.score(a, b)).max().unwrap_or(0) as i16
                };
                let [first_gap, extend] = [scoring.gap_open + scoring.gap_extend, scoring.gap_extend]
                    .map(|cost| cost.min(i16::MAX.into()) as i16);
                let costs = Costs { equal: best(true), unequal: best(false).min(0), first_gap, extend };
                (Finder::Bases(BaseRule { shapes, stride, costs, trigger: score_of(trigger_bits) }), least_bits)
            }
        };
        let drop = Extender::drop_of(DROPS[usize::from(kind == SequenceType::Protein)], scoring, kind);
        let sure_score = if kind == SequenceType::Dna { score_of(least_bits + SURE_MARGIN) } else { 0 };
        let first_drop = Extender::drop_of(FIRST_DROP, scoring, kind);
        let signature = format!("{preset:?} {word_size:?} {word_threshold:?}");
        Ok(Self { kind, finder, least_score: score_of(least_bits), drop, sure_score, first_drop, signature })
    }

    /// Each has an index of its own.
    pub fn kinds_of_words(&self) -> usize {
        if let Finder::Bases(rule) = &self.finder { rule.shapes.len() } else { 1 }
    }

    /// The other queries are searched exactly.
    pub fn seeds(&self, query: &[u8]) -> bool {
        self.kind == SequenceType::Protein || query.len() >= SHORTEST_SEEDED
    }
}
