//! Models as probabilities: read from files, or built from sequences and alignments.

mod alignment;
mod alignment_file;
mod build;
mod calibrate;
mod file;
mod prior;

pub use alignment::{Alignment, Row};
pub use alignment_file::read_alignments;
pub use build::{Family, Substitutions};
pub use calibrate::calibrated;
pub use file::{CUTOFFS, is_model_file, read_models};

use super::amino::BACKGROUND;
use serde::{Deserialize, Serialize};

/// No model has more nodes, and no target more residues.
pub const LONGEST: usize = 100_000;

/// Places in a node's transitions: from its match, insert or delete state to the next state.
pub const MM: usize = 0;
pub const MI: usize = 1;
pub const MD: usize = 2;
pub const IM: usize = 3;
pub const II: usize = 4;
pub const DM: usize = 5;
pub const DD: usize = 6;

/// What results say of a model or a sequence. What is absent is empty.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub accession: String,
    pub description: String,
    pub len: u32,
}

/// Where the bit scores of unrelated targets lie: Gumbel's for the filters, and an exponential tail for Forward.
#[derive(Clone, Copy, Default)]
pub struct Distribution {
    pub location: f32,
    pub lambda: f32,
}

#[derive(Clone, Default)]
pub struct Model {
    pub label: Label,
    /// Of each node's match state.
    pub emissions: Vec<[f32; 20]>,
    /// These two begin with node 0, which has no match state. No search uses the inserts, so none are read from a file.
    pub transitions: Vec<[f32; 7]>,
    pub inserts: Vec<[f32; 20]>,
    pub composition: [f32; 20],
    /// A letter for each node. The other two lines may be empty.
    pub consensus: Vec<u8>,
    pub reference: Vec<u8>,
    pub structure: Vec<u8>,
    /// Gathering, trusted and noise cut-offs, each for a target and for a domain.
    pub cutoffs: [Option<[f32; 2]>; 3],
    pub msv: Distribution,
    pub viterbi: Distribution,
    pub forward: Distribution,
    /// How many sequences it was built from, and what they counted as.
    pub sequences: (usize, f64),
}

impl Model {
    pub fn len(&self) -> usize {
        self.emissions.len()
    }

    /// The chance that a path through the whole model takes each match state.
    pub fn occupancy(&self) -> Vec<f32> {
        let steps = self.transitions[..self.len()].iter().scan(1.0, |used: &mut f32, from| {
            *used = *used * (from[MM] + from[MI]) + (1.0 - *used) * from[DM];
            Some(*used)
        });
        steps.collect()
    }

    /// Of a typical sequence that the model emits.
    fn mean_composition(&self) -> [f32; 20] {
        let mut sums = [0.0; 20];
        for (node, used) in [1.0].into_iter().chain(self.occupancy()).enumerate() {
            let (from, inserts) = (self.transitions[node], self.inserts.get(node).unwrap_or(&BACKGROUND));
            let inserted = if from[IM] > 0.0 { used * from[MI] / from[IM] } else { 0.0 };
            let matched = node.checked_sub(1).map_or([0.0; 20], |node| self.emissions[node]);
            (0..20).for_each(|acid| sums[acid] += f64::from(used * matched[acid] + inserted * inserts[acid]));
        }
        normalised(sums)
    }

    /// The likeliest letter of each node, unless `letter` gives another. Those of at least one half are capitals.
    fn consensus_of(&self, letter: impl Fn(usize) -> Option<u8>) -> Vec<u8> {
        let of_node = |(node, chances): (usize, &[f32; 20])| {
            let best = (0..20).rev().max_by(|&a, &b| chances[a].total_cmp(&chances[b])).unwrap_or_default();
            let letter = letter(node).unwrap_or(super::amino::LETTERS[best]);
            let place = super::amino::LETTERS.iter().position(|&known| known == letter);
            if place.is_some_and(|place| chances[place] >= 0.5) { letter } else { letter.to_ascii_lowercase() }
        };
        self.emissions.iter().enumerate().map(of_node).collect()
    }
}

fn normalised<const N: usize>(weights: [f64; N]) -> [f32; N] {
    let sum: f64 = weights.iter().sum();
    weights.map(|weight| (weight / sum) as f32)
}

/// The mean relative entropy of match states, in bits.
fn information(emissions: &[[f32; 20]]) -> f64 {
    let pairs =
        emissions.iter().flat_map(|chances| chances.iter().zip(BACKGROUND)).filter(|(chance, _)| **chance > 0.0);
    let bits = pairs.map(|(&chance, usual)| f64::from(chance) * libm::log2(f64::from(chance / usual)));
    bits.sum::<f64>() / emissions.len() as f64
}
