//! What follows the filters: a target's domains, their alignments, and the scores with the null2 correction.
//!
//! ```text
//! regions ─┬► one domain ──────────────────┬► envelope: score, null2, alignment
//!          └► sampling ─► clusters ────────┘
//! ```

mod clusters;
mod envelope;
mod matrix;
mod regions;
mod sampling;

pub use envelope::{Envelope, Step, decode_envelope};
pub use matrix::Matrix;
pub use regions::Posteriors;

use super::amino::mean_odds;
use super::hit::{Domain, Match, Score};
use super::score::{Length, Profile, Specials};
use crate::bio::alphabet::{CODES, decode};
use crate::error::Result;
use crate::stop::Stop;

/// The prior odds of the null2 model, in bits.
const NULL2_PRIOR: f64 = -8.0;

/// A target that has passed Forward.
pub struct Target<'a> {
    pub profile: &'a Profile,
    pub residues: &'a [u8],
    pub length: &'a Length,
    /// Forward's score and rows.
    pub bits: f64,
    pub specials: &'a [Specials],
}

impl Target<'_> {
    /// `None` if it has no domain.
    pub fn examine(&self, uses_null2: bool, seed: u32, matrix: &mut Matrix, stop: &Stop) -> Result<Option<Match>> {
        let Self { profile, residues, .. } = *self;
        let posteriors = Posteriors::new(profile, residues, self.specials);
        let mut found = Match { expected: posteriors.expected_domains() as f32, ..Match::default() };
        // What null2 scores for each residue.
        let mut null2 = vec![0.0; residues.len()];
        let mut envelopes = Vec::new();
        for region in posteriors.regions() {
            let is_sampled = posteriors.has_several_domains(&region);
            let mut spans = vec![region.clone()];
            if is_sampled {
                let samples = sampling::sample(profile, &residues[region.clone()], residues.len(), seed, matrix, stop)?;
                null2[region.clone()].copy_from_slice(&samples.null2);
                spans = clusters::envelopes(samples.segments);
                spans.iter_mut().for_each(|span| *span = region.start + span.start..region.start + span.end);
            }
            found.regions += 1;
            found.clustered += u32::from(is_sampled);
            found.overlaps += spans.windows(2).filter(|pair| pair[1].start < pair[0].end).count() as u32;
            found.envelopes += spans.len() as u32;
            for span in spans {
                let Some(envelope) = decode_envelope(profile, residues, span.clone(), matrix, stop)? else { continue };
                if !is_sampled {
                    let bits: [_; CODES] =
                        std::array::from_fn(|code| libm::log2(mean_odds(code as u8, &envelope.null2)));
                    span.for_each(|at| null2[at] = bits[usize::from(residues[at])]);
                }
                envelopes.push(envelope);
            }
        }
        Ok((!envelopes.is_empty()).then(|| self.scored(found, &envelopes, uses_null2.then_some(&null2))))
    }

    fn scored(&self, found: Match, envelopes: &[Envelope], null2: Option<&[f64]>) -> Match {
        let (len, fit) = (self.residues.len(), self.profile.model.forward);
        let null2_of = |span: std::ops::Range<usize>| null2.map_or(0.0, |bits| bits[span].iter().sum());
        let score = |bits: f64, null2_bits: f64| {
            let odds = null2_bits + NULL2_PRIOR;
            let bias = null2.map_or(0.0, |_| odds.max(0.0) + libm::log2(1.0 + libm::exp2(-odds.abs())));
            let bits = (bits - self.length.null - bias) as f32;
            Score { bits, bias: bias as f32, log_p: f64::from(-fit.lambda) * f64::from(bits - fit.location).max(0.0) }
        };
        let outside = |covered: usize| (len as f64 - covered as f64) * libm::log2(len as f64 / (len + 3) as f64);
        let mut whole = score(self.bits, null2_of(0..len));
        // Biased stretches elsewhere must not hide good domains, so these alone may give the target's score.
        let good = envelopes.iter().map(|own| (own.bits, null2_of(own.span.clone()), own.span.len()));
        let sums = good.filter(|(bits, null2, _)| bits > null2).reduce(|a, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2));
        if let Some(summed) = sums.map(|(bits, null2, covered)| score(bits + outside(covered), null2))
            && summed.bits > whole.bits
        {
            whole = summed;
        }
        let domain =
            |own: &Envelope| self.domain(own, score(own.bits + outside(own.span.len()), null2_of(own.span.clone())));
        Match { score: whole, domains: envelopes.iter().map(domain).collect(), ..found }
    }

    fn domain(&self, envelope: &Envelope, score: Score) -> Domain {
        let (Profile { model, scores, .. }, path) = (self.profile, &envelope.path);
        let line = |letter: &dyn Fn(&Step) -> u8| path.iter().map(|step| char::from(letter(step))).collect::<String>();
        let of_nodes = |marks: &[u8]| match marks {
            [] => String::new(),
            _ => line(&|step| step.node.map_or(b'.', |node| marks[node])),
        };
        let agreement = |step: &Step| match (step.node, step.residue.map(|at| self.residues[at])) {
            (Some(node), Some(code)) if decode(code).eq_ignore_ascii_case(&model.consensus[node]) => {
                model.consensus[node]
            }
            (Some(node), Some(code)) if scores.emissions[node][usize::from(code)] > 0.0 => b'+',
            _ => b' ',
        };
        let target = |step: &Step| match step.residue.map(|at| decode(self.residues[at])) {
            Some(letter) if step.node.is_none() => letter.to_ascii_lowercase(),
            letter => letter.unwrap_or(b'-'),
        };
        let ends = |of: fn(&Step) -> Option<usize>| {
            [path[0], path[path.len() - 1]].map(|step| of(&step).unwrap_or(0) as u32 + 1)
        };
        Domain {
            score,
            nodes: ends(|step| step.node),
            aligned: ends(|step| step.residue),
            envelope: [envelope.span.start as u32 + 1, envelope.span.end as u32],
            accuracy: (envelope.correct / envelope.span.len() as f64) as f32,
            consensus: of_nodes(&model.consensus),
            agreement: line(&agreement),
            target: line(&target),
            posteriors: line(&|step| step.residue.map_or(b'.', |_| super::hit::posterior_mark(step.posterior))),
            reference: of_nodes(&model.reference),
            structure: of_nodes(&model.structure),
        }
    }
}
