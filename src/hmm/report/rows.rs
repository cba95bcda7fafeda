//! Domains as typed rows, for JSON Lines and the library. The comments are the Python module's docstrings too.

use crate::hmm::hit::{Hit, Outcome};
use crate::hmm::plan::Plan;
use crate::hmm::ranking::{Listed, Ranking};
use schemars::JsonSchema;
use serde::Serialize;

/// One reported domain, as a line of HMMER's `--domtblout`, with its alignment.
///
/// The query is the model and the target is the sequence, but in hmmscan it is the other way round. Positions count
/// from 1 and include both ends. For jackhmmer, the rows are those of each query's last round.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DomainHit {
    /// The query's name.
    pub query_id: String,
    /// The query's accession, if it is a model that has one.
    pub query_accession: Option<String>,
    /// The query's number in its file, from 0.
    pub query_index: u64,
    /// The query's residues or nodes.
    pub query_len: u64,
    /// The target's name.
    pub target_id: String,
    /// The target's accession, if it is a model that has one.
    pub target_accession: Option<String>,
    /// What follows the name in a header, or a model's description.
    pub target_description: String,
    /// The target's number, from 0.
    pub target_index: u64,
    /// The target's residues or nodes.
    pub target_len: u64,
    /// Of the whole sequence, with all its domains.
    pub evalue: f64,
    /// Of the whole sequence.
    pub bit_score: f64,
    /// The bits that were taken off that score for biased composition.
    pub bias: f64,
    /// The domain's number among the target's reported domains, from 1.
    pub domain: u64,
    /// How many of those there are.
    pub domains: u64,
    /// The domain's E-value among the reported targets.
    pub conditional_evalue: f64,
    /// The domain's E-value among all targets.
    pub independent_evalue: f64,
    /// Of the domain.
    pub domain_bit_score: f64,
    /// The bits that were taken off the domain's score.
    pub domain_bias: f64,
    /// Whether the target and the domain pass the inclusion thresholds.
    pub included: bool,
    /// The first aligned node.
    pub model_start: u64,
    /// The last aligned node.
    pub model_end: u64,
    /// The first aligned residue.
    pub sequence_start: u64,
    /// The last aligned residue.
    pub sequence_end: u64,
    /// The first residue that is likely to belong to the domain.
    pub envelope_start: u64,
    /// The last such residue.
    pub envelope_end: u64,
    /// The mean posterior probability of the envelope's residues, as they are aligned.
    pub accuracy: f64,
    /// The model's consensus, with `.` where the sequence inserts.
    pub model_letters: String,
    /// The consensus letter where the two agree, `+` for another positive score, and else a blank.
    pub match_letters: String,
    /// The sequence's letters, with inserts in lower case and `-` for deletions.
    pub sequence_letters: String,
    /// Each residue's posterior probability in tenths, with `*` for 1.
    pub posteriors: String,
}

pub fn domain_hits(plan: &Plan, outcome @ Outcome { query, .. }: &Outcome) -> Vec<DomainHit> {
    let (Ranking { hits, z, dom_z }, mut rows) = (Ranking::new(plan, outcome, outcome.rounds.len() - 1), Vec::new());
    let if_any = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    for Listed { hit: Hit { index, target, found, .. }, domains, .. } in hits {
        rows.extend((1..).zip(&domains).map(|(number, (domain, included))| DomainHit {
            query_id: query.name.clone(),
            query_accession: if_any(&query.accession),
            query_index: outcome.index,
            query_len: query.len.into(),
            target_id: target.name.clone(),
            target_accession: if_any(&target.accession),
            target_description: target.description.clone(),
            target_index: *index,
            target_len: target.len.into(),
            evalue: found.score.evalue(z),
            bit_score: found.score.bits.into(),
            bias: found.score.bias.into(),
            domain: number,
            domains: domains.len() as u64,
            conditional_evalue: domain.score.evalue(dom_z),
            independent_evalue: domain.score.evalue(z),
            domain_bit_score: domain.score.bits.into(),
            domain_bias: domain.score.bias.into(),
            included: *included,
            model_start: domain.nodes[0].into(),
            model_end: domain.nodes[1].into(),
            sequence_start: domain.aligned[0].into(),
            sequence_end: domain.aligned[1].into(),
            envelope_start: domain.envelope[0].into(),
            envelope_end: domain.envelope[1].into(),
            accuracy: domain.accuracy.into(),
            model_letters: domain.consensus.clone(),
            match_letters: domain.agreement.clone(),
            sequence_letters: domain.target.clone(),
            posteriors: domain.posteriors.clone(),
        }));
    }
    rows
}
