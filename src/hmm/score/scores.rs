//! A model's scores in the order of its nodes. The filters round them as HMMER does, so that the same targets pass.

use crate::bio::alphabet::CODES;
use crate::hmm::amino::{BACKGROUND, expected, members};
use crate::hmm::model::{II, Model};
use std::sync::LazyLock;

/// What the Viterbi filter's 16 bits hold for a score of zero.
pub const BASE: i32 = 12_000;
/// So that no match state falls below 16 bits.
const LEAST_EMISSION: i32 = -12_000;
const LEAST_ENTRY: i32 = -20_000;
/// What the MSV filter's score may reach, with the best emission, before it counts as infinite.
const MSV_HEADROOM: i32 = 65;

pub struct Scores {
    /// Of each code at each match state, in bits. Inserts score nothing.
    pub emissions: Vec<[f32; CODES]>,
    /// The chance that an alignment begins at each node.
    pub entries: Vec<f32>,
    /// Out of each node. None leaves the last.
    pub transitions: Vec<[f32; 7]>,
    /// The MSV filter's cost of any entry, and its best emission, in thirds of a bit.
    msv_entry: i32,
    msv_best: i32,
}

/// What depends on a target's length alone.
#[derive(Clone, Copy, Default)]
pub struct Length {
    /// The null model's score, in bits.
    pub null: f64,
    /// The cost of leaving a flank, in thirds of a bit and in five-hundredths.
    pub msv_move: i32,
    pub viterbi_move: i32,
}

fn rounded(bits: f32, parts: f32) -> i32 {
    (bits * parts).round().max(i16::MIN.into()) as i32
}

impl Length {
    pub fn of(len: usize) -> Self {
        static USUAL: LazyLock<Vec<Length>> = LazyLock::new(|| (1..=4096).map(Length::new).collect());
        USUAL.get(len - 1).copied().unwrap_or_else(|| Self::new(len))
    }

    fn new(len: usize) -> Self {
        let (len, leave) = (len as f64, libm::log2((len + 3) as f64 / 3.0) as f32);
        let null = len * libm::log2(len / (len + 1.0)) - libm::log2(len + 1.0);
        Self { null, msv_move: rounded(leave, 3.0), viterbi_move: rounded(leave, 500.0) }
    }

    /// The cost of ending an alignment and leaving the flank after it.
    pub fn viterbi_restart(&self) -> i32 {
        500 + self.viterbi_move
    }

    pub fn viterbi_ceiling(&self) -> i32 {
        i32::from(i16::MAX) - BASE + self.viterbi_move
    }
}

impl Scores {
    pub fn new(model: &Model) -> Self {
        let of_node = |chances: &[f32; 20]| {
            let bits: [f32; 20] = std::array::from_fn(|acid| libm::log2f(chances[acid] / BACKGROUND[acid]));
            std::array::from_fn(|code| match members(code as u8) {
                [acid] => bits[*acid],
                _ => expected(code as u8, |acid| bits[acid].into()).map_or(f32::NEG_INFINITY, |mean| mean as f32),
            })
        };
        let (emissions, nodes): (Vec<[f32; CODES]>, _) = (model.emissions.iter().map(of_node).collect(), model.len());
        // Every pair of a first and a last node is as likely, apart from how much the first is used.
        let used = model.occupancy();
        let total: f64 = used.iter().enumerate().map(|(node, &used)| f64::from(used) * (nodes - node) as f64).sum();
        Self {
            entries: used.iter().map(|&used| (f64::from(used.max(0.0)) / total) as f32).collect(),
            transitions: model.transitions[1..nodes].iter().copied().chain([[0.0; 7]]).collect(),
            msv_entry: rounded(libm::log2((nodes * (nodes + 1) / 2) as f64) as f32, 3.0),
            msv_best: rounded(emissions.iter().flatten().fold(0.0, |best, &bits| bits.max(best)), 3.0),
            emissions,
        }
    }

    pub fn len(&self) -> usize {
        self.emissions.len()
    }

    pub fn msv_emission(&self, node: usize, code: usize) -> i8 {
        rounded(self.emissions[node][code], 3.0).max(i8::MIN.into()) as i8
    }

    /// The cost of ending a segment and entering the next.
    pub fn msv_restart(&self, length: &Length) -> i32 {
        3 + length.msv_move + self.msv_entry
    }

    pub fn msv_ceiling(&self, length: &Length) -> i32 {
        MSV_HEADROOM - self.msv_best + length.msv_move + self.msv_entry
    }

    pub fn viterbi_emission(&self, node: usize, code: usize) -> i16 {
        rounded(self.emissions[node][code], 500.0).max(LEAST_EMISSION) as i16
    }

    /// The seven transitions, and then the entry.
    pub fn viterbi_transitions(&self, node: usize) -> [i16; 8] {
        std::array::from_fn(|kind| match self.transitions[node].get(kind) {
            Some(&chance) => rounded(libm::log2f(chance), 500.0).min(-i32::from(kind == II)) as i16,
            None => rounded(libm::log2f(self.entries[node]), 500.0).clamp(LEAST_ENTRY, 0) as i16,
        })
    }
}
