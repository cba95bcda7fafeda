//! What a search finds. Checkpoints and parts hold these, so after a release their fields change only with those formats.

use super::model::Label;
use crate::pipeline::Totals;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// After `bias` has been taken off.
    pub bits: f32,
    pub bias: f32,
    /// The natural logarithm of its P-value.
    pub log_p: f64,
}

/// Each pair of positions is a first and a last, from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    pub score: Score,
    pub nodes: [u32; 2],
    pub aligned: [u32; 2],
    pub envelope: [u32; 2],
    pub accuracy: f32,
    /// The lines of its alignment. The last two are empty unless the model has them.
    pub consensus: String,
    pub agreement: String,
    pub target: String,
    pub posteriors: String,
    pub reference: String,
    pub structure: String,
}

/// Of a model and a sequence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub score: Score,
    /// The expected number of domains, and how the real ones were found.
    pub expected: f32,
    pub regions: u32,
    pub clustered: u32,
    pub overlaps: u32,
    pub envelopes: u32,
    /// Never none.
    pub domains: Vec<Domain>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hit {
    /// The number of the target, from 0: a record, or for hmmscan a model.
    pub index: u64,
    pub target: Label,
    /// The model's own thresholds for the target and its domains, if they are in force.
    pub cutoffs: Option<[f32; 2]>,
    pub found: Match,
}

/// What one query has found in one round.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    /// The targets that passed the MSV, bias, Viterbi and Forward filters.
    pub passed: [u64; 4],
    /// All that are reported, and perhaps others.
    pub hits: Vec<Hit>,
}

/// All of a query's results.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The number of the query, from 0.
    pub index: u64,
    pub query: Label,
    /// The codes of a query of phmmer or jackhmmer.
    pub residues: Vec<u8>,
    /// Records and residues, or for hmmscan models and nodes.
    pub targets: Totals,
    /// Never none.
    pub rounds: Vec<Tally>,
    /// For `--chkhmm`, each round's model as text.
    pub models: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, more: Self) {
        self.passed.iter_mut().zip(more.passed).for_each(|(sum, count)| *sum = sum.saturating_add(count));
        self.hits.extend(more.hits);
    }
}

impl Match {
    pub fn best_domain(&self) -> &Domain {
        self.domains.iter().rev().max_by(|a, b| a.score.bits.total_cmp(&b.score.bits)).expect("a match has a domain")
    }
}

impl Outcome {
    /// Gives a record without a name that of its number, once that is its number in the whole database.
    pub fn name_records(&mut self) {
        let hits = self.rounds.iter_mut().flat_map(|round| &mut round.hits).map(|hit| (&mut hit.target, hit.index));
        for (label, index) in hits.chain([(&mut self.query, self.index)]).filter(|(label, _)| label.name.is_empty()) {
            label.name = String::from_utf8_lossy(&crate::output::text::id(b"", index)).into();
        }
    }

    /// Whether one that was read from a file can be printed.
    pub fn is_sound(&self, targets_are_models: bool) -> bool {
        let has_sound_domains = |hit: &Hit| {
            let nodes = if targets_are_models { hit.target.len } else { self.query.len };
            !hit.found.domains.is_empty() && hit.found.domains.iter().all(|domain| domain.is_sound(nodes))
        };
        let mut hits = self.rounds.iter().flat_map(|round| &round.hits);
        let is_whole = self.residues.is_empty() || self.residues.len() == self.query.len as usize;
        !self.rounds.is_empty()
            && is_whole
            && self.query.len as usize <= super::model::LONGEST
            && hits.all(has_sound_domains)
    }
}

impl Domain {
    fn is_sound(&self, nodes: u32) -> bool {
        let fits = |line: &&String| line.is_ascii() && line.len() == self.target.len();
        let at_nodes = self.target.bytes().filter(|&letter| super::model::Row::is_at_node(letter)).count();
        [&self.consensus, &self.agreement, &self.target, &self.posteriors].iter().all(fits)
            && [&self.reference, &self.structure].iter().all(|line| line.is_empty() || fits(line))
            && [1, self.nodes[0], self.nodes[1], nodes].is_sorted()
            && [1, self.aligned[0], self.aligned[1], super::model::LONGEST as u32].is_sorted()
            && at_nodes == (self.nodes[1] - self.nodes[0] + 1) as usize
    }
}

/// A probability in tenths, or `*` for one that rounds to 1.
pub fn posterior_mark(chance: f32) -> u8 {
    b"0123456789*"[(((f64::from(chance) + 0.05) * 10.0) as usize).min(10)]
}

impl Label {
    /// The name is empty if the title is. Of a title with several entries, as in NCBI's nr, the first is taken.
    pub fn of_record(title: &[u8], len: u32) -> Self {
        let entry = crate::input::title::Title::of(title).entries().next();
        let (name, rest) = entry.map(|entry| entry.split()).unwrap_or_default();
        let mut description = Vec::new();
        crate::output::text::push_field(&mut description, rest);
        let [name, description] = [name, &description].map(|text| String::from_utf8_lossy(text).into_owned());
        Self { name, accession: String::new(), description, len }
    }
}
