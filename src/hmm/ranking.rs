//! Which hits and domains are reported and which are included, once the number of targets is known.

use super::hit::{Domain, Hit, Outcome, Score};
use super::model::{Alignment, Label, Row};
use super::plan::Plan;
use super::program::Program;
use crate::bio::alphabet::decode;
use std::collections::HashSet;

#[derive(Clone, Copy)]
enum Threshold {
    Evalue(f64),
    Bits(f64),
}

/// Each is for reporting and then for including.
pub struct Thresholds {
    targets: [Threshold; 2],
    domains: [Threshold; 2],
}

impl Score {
    pub fn evalue(&self, targets: f64) -> f64 {
        libm::exp(self.log_p) * targets
    }

    fn passes(&self, threshold: Threshold, cutoff: Option<f32>, targets: f64) -> bool {
        match cutoff.map_or(threshold, |bits| Threshold::Bits(bits.into())) {
            Threshold::Evalue(most) => self.evalue(targets) <= most,
            Threshold::Bits(least) => f64::from(self.bits) >= least,
        }
    }
}

impl Thresholds {
    pub fn new(Plan { program, options: own, .. }: &Plan) -> Self {
        let usual = if *program == Program::Jackhmmer { 0.001 } else { 0.01 };
        let either = |evalue, bits: Option<f64>| bits.map_or(Threshold::Evalue(evalue), Threshold::Bits);
        Self {
            targets: [either(own.e, own.t), either(own.inc_e.unwrap_or(usual), own.inc_t)],
            domains: [either(own.dom_e, own.dom_t), either(own.incdom_e.unwrap_or(usual), own.incdom_t)],
        }
    }

    pub fn reports(&self, score: &Score, cutoffs: Option<[f32; 2]>, targets: f64) -> bool {
        score.passes(self.targets[0], cutoffs.map(|both| both[0]), targets)
    }
}

/// A hit that is reported.
pub struct Listed<'a> {
    pub hit: &'a Hit,
    pub is_included: bool,
    /// The reported domains, each with whether it is included.
    pub domains: Vec<(&'a Domain, bool)>,
    pub included: Vec<&'a Domain>,
}

/// One round's reported hits, best first.
pub struct Ranking<'a> {
    pub hits: Vec<Listed<'a>>,
    /// The numbers of targets for E-values and for conditional E-values.
    pub z: f64,
    pub dom_z: f64,
}

impl<'a> Ranking<'a> {
    pub fn new(plan: &Plan, outcome: &'a Outcome, round: usize) -> Self {
        let (options, thresholds) = (&plan.options, Thresholds::new(plan));
        let z = options.z.unwrap_or(outcome.targets.records as f64);
        let all = outcome.rounds[round].hits.iter();
        let mut hits: Vec<_> = all.filter(|hit| thresholds.reports(&hit.found.score, hit.cutoffs, z)).collect();
        let is_by_score = options.inc_t.is_some() || options.cutoff().is_some();
        let rank = |hit: &Hit| if is_by_score { -f64::from(hit.found.score.bits) } else { hit.found.score.log_p };
        hits.sort_by(|a, b| {
            rank(a).total_cmp(&rank(b)).then_with(|| (&a.target.name, a.index).cmp(&(&b.target.name, b.index)))
        });
        hits.truncate(if options.seq_limit > 0 { options.seq_limit } else { usize::MAX });
        let dom_z = options.dom_z.unwrap_or(hits.len() as f64);
        let listed = |hit: &'a Hit| {
            let ([of_target, of_domain], all) = ([0, 1].map(|kind| Some(hit.cutoffs?[kind])), &hit.found.domains);
            let is_included = hit.found.score.passes(thresholds.targets[1], of_target, z);
            let passes = |domain: &Domain, kind: usize| domain.score.passes(thresholds.domains[kind], of_domain, dom_z);
            // Envelopes that overlap can give the same alignment, which then counts once.
            let is_repeat = |own: usize| {
                let beats = |other: usize| (all[other].score.bits, own) > (all[own].score.bits, other);
                hit.found.overlaps > 0
                    && (0..all.len()).any(|other| all[other].aligned == all[own].aligned && beats(other))
            };
            let distinct = (0..all.len())
                .filter(|&own| !is_repeat(own))
                .map(|own| (&all[own], is_included && passes(&all[own], 1)));
            let included = distinct.clone().filter_map(|(domain, is_included)| is_included.then_some(domain)).collect();
            Listed { hit, is_included, domains: distinct.filter(|(domain, _)| passes(domain, 0)).collect(), included }
        };
        Self { hits: hits.into_iter().map(listed).collect(), z, dom_z }
    }

    pub fn included_targets(&self) -> HashSet<u64> {
        self.hits.iter().filter(|listed| listed.is_included).map(|listed| listed.hit.index).collect()
    }

    pub fn included_domains(&self) -> usize {
        self.hits.iter().map(|listed| listed.included.len()).sum()
    }

    /// Whether a round of jackhmmer has added nothing to the one before.
    pub fn has_converged(&self, before: Option<&Ranking>) -> bool {
        let (targets, domains) = before.map(|own| (own.included_targets(), own.included_domains())).unwrap_or_default();
        self.included_targets().is_subset(&targets) && self.included_domains() <= domains
    }

    /// Of the included domains. With `leads`, the query comes first, if it is a sequence.
    pub fn alignment(&self, Outcome { query, residues, .. }: &Outcome, leads: bool) -> Alignment {
        let own = (leads && !residues.is_empty()).then(|| Row {
            name: query.name.clone(),
            description: query.description.clone(),
            letters: residues
                .iter()
                .map(|&code| decode(code))
                .map(|letter| if letter == b'*' { b'X' } else { letter })
                .collect(),
            posteriors: Vec::new(),
        });
        let row = |target: &Label, domain: &Domain| {
            let padded = |line: &str, gap: u8| {
                let [before, after] =
                    [domain.nodes[0] - 1, query.len - domain.nodes[1]].map(|len| vec![gap; len as usize]);
                [&before, line.as_bytes(), &after].concat()
            };
            let source = if target.description.is_empty() { &target.name } else { &target.description };
            Row {
                name: format!("{}/{}-{}", target.name, domain.aligned[0], domain.aligned[1]),
                description: format!("[subseq from] {source}"),
                letters: padded(&domain.target, b'-'),
                posteriors: padded(&domain.posteriors, b'.'),
            }
        };
        let rows =
            self.hits.iter().flat_map(|listed| listed.included.iter().map(|domain| row(&listed.hit.target, domain)));
        Alignment { label: query.clone(), rows: own.into_iter().chain(rows).collect() }
    }

    /// What a round of jackhmmer, counted from 0, hands to the next.
    pub fn alignment_of_round(&self, outcome: &Outcome, round: usize) -> Alignment {
        let mut alignment = self.alignment(outcome, true);
        alignment.label.name += &format!("-i{}", round + 1);
        alignment
    }
}
