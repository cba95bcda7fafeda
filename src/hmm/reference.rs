//! Plain scalar forms of the algorithms, which define what the vector code and the kernels must give.

use super::model::{DD, DM, II, IM, MD, MI, MM};
use super::score::{Bias, Flanks, Scores};

/// A restart that no score pays for, which leaves a single segment or alignment.
pub const NO_RESTART: i32 = 1 << 28;

/// The best sum of ungapped segments, of which each after the first costs `restart`.
pub fn ungapped(scores: &Scores, residues: &[u8], restart: i32) -> i32 {
    let (mut row, mut best) = (vec![0; scores.len() + 1], 0);
    for &code in residues {
        let begin = 0.max(best - restart);
        for node in (0..scores.len()).rev() {
            row[node + 1] = row[node].max(begin) + i32::from(scores.msv_emission(node, code.into()));
            best = best.max(row[node + 1]);
        }
    }
    best
}

/// Likewise with gaps.
pub fn viterbi(scores: &Scores, residues: &[u8], restart: i32) -> i32 {
    const NEVER: i32 = -NO_RESTART;
    let transitions: Vec<_> = (0..scores.len()).map(|node| scores.viterbi_transitions(node).map(i32::from)).collect();
    let (mut above, mut best) = (vec![[NEVER; 3]; scores.len()], NEVER);
    for &code in residues {
        let (begin, mut row) = (0.max(best - restart), above.clone());
        for (node, own) in transitions.iter().enumerate() {
            let (mut matched, mut deleted) = (begin + own[7], NEVER);
            if let Some(last) = node.checked_sub(1) {
                let ([m, i, d], from) = (above[last], transitions[last]);
                matched = matched.max(m + from[MM]).max(i + from[IM]).max(d + from[DM]);
                deleted = (row[last][0] + from[MD]).max(row[last][2] + from[DD]);
            }
            let inserted = (above[node][0] + own[MI]).max(above[node][1] + own[II]);
            row[node] = [matched + i32::from(scores.viterbi_emission(node, code.into())), inserted, deleted];
            best = best.max(row[node][0]);
        }
        above = row;
    }
    best
}

pub fn bias(model: &Bias, residues: &[u8]) -> f64 {
    let (enter, mut next, mut bits) = (1.0 / (residues.len() + 1) as f64, Bias::START, 0.0);
    for &code in residues {
        let (plain, biased) = (1.0 - next, next * model.odds[usize::from(code)]);
        bits += libm::log2(plain + biased);
        next = (plain * enter + biased * (1.0 - model.leave)) / (plain + biased);
    }
    bits
}

/// Forward and Backward in unscaled doubles, for scores below 1,000 bits.
pub struct Decoding {
    pub bits: f64,
    /// Each residue's posterior probability in each node's match and insert state, and in the three flanks.
    pub nodes: Vec<Vec<[f64; 2]>>,
    pub flanks: Vec<[f64; 3]>,
}

pub fn decode(scores: &Scores, residues: &[u8], Flanks { stay, leave, again }: Flanks) -> Decoding {
    let (len, nodes) = (residues.len(), scores.len());
    let odds = |at: usize, node: usize| libm::exp2(scores.emissions[node][usize::from(residues[at])].into());
    let (out_of, entry) =
        (|node: usize| scores.transitions[node].map(f64::from), |node: usize| f64::from(scores.entries[node]));

    let (mut forward, mut outside) = (vec![vec![[0.0; 3]; nodes]; len + 1], vec![[1.0, 0.0, 0.0]; len + 1]);
    for at in 0..len {
        let ([before, between, after], mut end) = (outside[at], 0.0);
        for node in 0..nodes {
            let (mut matched, mut deleted) = ((before + between) * leave * entry(node), 0.0);
            if let Some(last) = node.checked_sub(1) {
                let ([m, i, d], beside, to) = (forward[at][last], forward[at + 1][last], out_of(last));
                matched += m * to[MM] + i * to[IM] + d * to[DM];
                deleted = beside[0] * to[MD] + beside[2] * to[DD];
            }
            let inserted = forward[at][node][0] * out_of(node)[MI] + forward[at][node][1] * out_of(node)[II];
            forward[at + 1][node] = [matched * odds(at, node), inserted, deleted];
            end += forward[at + 1][node][0] + deleted;
        }
        outside[at + 1] = [before * stay, between * stay + end * again, after * stay + end * (1.0 - again)];
    }
    let total = outside[len][2] * leave;

    let mut decoding = Decoding { bits: libm::log2(total), nodes: vec![Vec::new(); len], flanks: vec![[0.0; 3]; len] };
    // `below` has the next row's states, with its residue's emission in the match state.
    let (mut below, mut flanks) = (vec![[0.0; 2]; nodes + 1], [0.0, 0.0, leave]);
    for at in (0..len).rev() {
        let (end, mut deleted, mut row) = (flanks[2] * (1.0 - again) + flanks[1] * again, 0.0, below.clone());
        for node in (0..nodes).rev() {
            let (next, inserted, to) = (below[node + 1][0], below[node][1], out_of(node));
            row[node] = [end + next * to[MM] + inserted * to[MI] + deleted * to[MD], next * to[IM] + inserted * to[II]];
            deleted = end + next * to[DM] + deleted * to[DD];
        }
        let posteriors = |node: usize| [0, 1].map(|state| forward[at + 1][node][state] * row[node][state] / total);
        decoding.nodes[at] = (0..nodes).map(posteriors).collect();
        decoding.flanks[at] = [0, 1, 2].map(|flank| outside[at][flank] * stay * flanks[flank] / total);
        (0..nodes).for_each(|node| row[node][0] *= odds(at, node));
        let begin: f64 = (0..nodes).map(|node| row[node][0] * entry(node) * leave).sum();
        (below, flanks) = (row, [flanks[0] * stay + begin, flanks[1] * stay + begin, flanks[2] * stay]);
    }
    decoding
}

impl Decoding {
    /// The highest sum of posterior probabilities that one alignment with its flanks can have.
    pub fn optimal_accuracy(&self) -> f64 {
        const NEVER: f64 = f64::NEG_INFINITY;
        let (mut above, mut before, mut after) = (vec![[NEVER; 3]; self.nodes[0].len() + 1], 0.0, NEVER);
        for (nodes, flanks) in self.nodes.iter().zip(&self.flanks) {
            let mut row = vec![[NEVER; 3]];
            after += flanks[2];
            for (last, [matched, inserted]) in nodes.iter().enumerate() {
                let matched = matched + above[last].into_iter().fold(before, f64::max);
                row.push([
                    matched,
                    inserted + above[last + 1][0].max(above[last + 1][1]),
                    row[last][0].max(row[last][2]),
                ]);
                after = after.max(matched);
            }
            (above, before) = (row, before + flanks[0]);
        }
        after
    }
}
