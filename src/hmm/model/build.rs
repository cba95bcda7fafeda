//! Models from one sequence or from an alignment, by the method of `phmmer` and of `hmmbuild` at its defaults.

use super::{Alignment, Label, Model, Row, information, normalised, prior};
use super::{DD, DM, II, IM, MD, MI, MM};
use crate::bio::alphabet::{CODES, code, decode, encode};
use crate::bio::matrix::Matrix;
use crate::hmm::amino::{BACKGROUND, LETTERS, members};

/// Bits that a match state should carry on average, and that a whole alignment should score.
const TARGET_INFORMATION: f64 = 0.59;
const TARGET_SCORE: f64 = 45.0;

/// What a residue of a query makes likely in its relatives.
pub struct Substitutions {
    emissions: [[f32; 20]; CODES],
    transitions: [f32; 7],
}

impl Substitutions {
    /// `open` and `extend` are the probabilities of gaps.
    pub fn new(matrix: &Matrix, open: f64, extend: f64) -> Self {
        let joint = |lambda: f64, a: usize, b: usize| {
            let score = matrix.score(code(LETTERS[a]), code(LETTERS[b]));
            f64::from(BACKGROUND[a]) * f64::from(BACKGROUND[b]) * libm::exp(lambda * f64::from(score))
        };
        let total = |lambda| (0..400).map(|pair| joint(lambda, pair / 20, pair % 20)).sum::<f64>();
        let lambda = bisect([0.01, 2.0], 1e-12, |lambda| total(lambda) > 1.0);
        let emissions = std::array::from_fn(|query| match members(query as u8) {
            [] => BACKGROUND,
            acids => normalised(std::array::from_fn(|b| acids.iter().map(|&a| joint(lambda, a, b)).sum())),
        });
        let transitions = [1.0 - 2.0 * open, open, open, 1.0 - extend, extend, 1.0 - extend, extend];
        Self { emissions, transitions: transitions.map(|chance| chance as f32) }
    }

    /// Not yet calibrated.
    pub fn model(&self, label: Label, residues: &[u8]) -> Model {
        let [_, open, _, im, ii, ..] = self.transitions;
        let mut transitions = vec![self.transitions; residues.len()];
        transitions.push([1.0 - open, open, 0.0, im, ii, 1.0, 0.0]);
        let model = Model {
            label,
            emissions: residues.iter().map(|&residue| self.emissions[usize::from(residue)]).collect(),
            transitions,
            inserts: vec![BACKGROUND; residues.len() + 1],
            sequences: (1, 1.0),
            ..Model::default()
        };
        let consensus = model.consensus_of(|node| Some(decode(residues[node])));
        Model { composition: model.mean_composition(), consensus, ..model }
    }
}

/// Where `is_past` becomes true.
pub fn bisect([mut low, mut high]: [f64; 2], tolerance: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    loop {
        let middle = (low + high) / 2.0;
        if high - low < tolerance {
            return middle;
        }
        *(if is_past(middle) { &mut high } else { &mut low }) = middle;
    }
}

/// An alignment with all that its model needs.
pub struct Family {
    pub alignment: Alignment,
    /// They add up to the number of rows.
    pub weights: Vec<f64>,
    /// For each row's start and end: whether gaps there mean only that it is a fragment.
    pub open_ends: Vec<[bool; 2]>,
    pub reference: Vec<u8>,
    pub structure: Vec<u8>,
    pub cutoffs: [Option<[f32; 2]>; 3],
}

/// The position-based weights of Henikoff and Henikoff (1994). `columns` gives a row's letters in those that count.
pub fn weights<Letters: Iterator<Item = u8>>(rows: usize, columns: impl Fn(usize) -> Letters) -> Vec<f64> {
    let places: [_; 256] =
        std::array::from_fn(|letter| LETTERS.iter().position(|known| known.eq_ignore_ascii_case(&(letter as u8))));
    let acids = |row| columns(row).enumerate().filter_map(|(at, letter)| Some((at, places[usize::from(letter)]?)));
    let mut counts = vec![[0u32; 20]; columns(0).count()];
    (0..rows).flat_map(acids).for_each(|(column, acid)| counts[column][acid] += 1);
    let kinds: Vec<_> = counts.iter().map(|column| column.iter().filter(|&&count| count > 0).count() as f64).collect();
    let mean_share = |row| {
        let shares = acids(row).map(|(column, acid)| 1.0 / (kinds[column] * f64::from(counts[column][acid])));
        let (sum, len) = shares.fold((0.0, 0.0), |(sum, len), share| (sum + share, len + 1.0));
        sum / f64::max(len, 1.0)
    };
    let shares: Vec<_> = (0..rows).map(mean_share).collect();
    let sum: f64 = shares.iter().sum();
    shares.iter().map(|share| if sum > 0.0 { share / sum * rows as f64 } else { 1.0 }).collect()
}

/// For a row of an alignment that has this many columns.
pub fn is_fragment(letters: &[u8], columns: usize) -> bool {
    2 * letters.iter().filter(|letter| letter.is_ascii_alphabetic()).count() <= columns
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Match,
    Insert,
    Delete,
}

/// A state, its node from 1, and its letter.
type Step = (State, usize, u8);

#[derive(Clone, Default)]
struct Counts {
    matches: [f64; 20],
    inserts: [f64; 20],
    transitions: [f64; 7],
}

impl Family {
    /// Of an alignment whose nodes are settled.
    pub fn new(alignment: Alignment) -> Self {
        let (rows, nodes) = (&alignment.rows, alignment.label.len as usize);
        let at_nodes = |row: usize| rows[row].letters.iter().copied().filter(|&letter| Row::is_at_node(letter));
        let columns = nodes + alignment.insert_widths().iter().sum::<usize>();
        let open_ends = |Row { letters, .. }: &Row| {
            [letters.first(), letters.last()].map(|end| end == Some(&b'-') && is_fragment(letters, columns))
        };
        let (weights, open_ends) = (weights(rows.len(), at_nodes), rows.iter().map(open_ends).collect());
        Self { weights, open_ends, reference: vec![b'x'; nodes], structure: Vec::new(), cutoffs: [None; 3], alignment }
    }

    /// Not yet calibrated.
    pub fn model(self) -> Model {
        let (counts, rows) = (self.counts(), self.alignment.rows.len());
        let nodes = counts.len() - 1;
        let emissions = |effective: f64| -> Vec<_> {
            let scaled = |node: &Counts| node.matches.map(|count| count * effective / rows as f64);
            counts[1..].iter().map(scaled).map(prior::match_emissions).collect()
        };
        // Many similar sequences would make a model too sharp for remote relatives, so they count as fewer.
        let starts = (nodes * (nodes + 1) / 2) as f64;
        let target = TARGET_INFORMATION.max((TARGET_SCORE + libm::log2(starts)) / nodes as f64);
        let is_sharp = |effective| information(&emissions(effective)) > target;
        let effective = if is_sharp(rows as f64) { bisect([0.0, rows as f64], 0.01, is_sharp) } else { rows as f64 };
        let scaled = |count: f64| count * effective / rows as f64;
        let transitions =
            |(node, own): (usize, &Counts)| prior::transitions(own.transitions.map(scaled), node == 0, node == nodes);
        let model = Model {
            emissions: emissions(effective),
            transitions: counts.iter().enumerate().map(transitions).collect(),
            inserts: counts.iter().map(|node| prior::insert_emissions(node.inserts.map(scaled))).collect(),
            label: self.alignment.label,
            reference: self.reference,
            structure: self.structure,
            cutoffs: self.cutoffs,
            sequences: (rows, effective),
            ..Model::default()
        };
        Model { composition: model.mean_composition(), consensus: model.consensus_of(|_| None), ..model }
    }

    fn counts(&self) -> Vec<Counts> {
        let mut counts = vec![Counts::default(); self.alignment.label.len as usize + 1];
        for ((row, &weight), &open_ends) in self.alignment.rows.iter().zip(&self.weights).zip(&self.open_ends) {
            // As in HMMER, the last residue of a fragment is not counted, since no transition leaves it.
            for pair in path(&row.letters, open_ends).windows(2) {
                let ((state, node, letter), (next, ..)) = (pair[0], pair[1]);
                let Counts { matches, inserts, transitions } = &mut counts[node];
                let emitted = if state == State::Match { matches } else { inserts };
                let acids = encode(letter).map_or(&[][..], members);
                acids.iter().for_each(|&acid| emitted[acid] += weight / acids.len() as f64);
                transitions[match (state, next) {
                    (State::Match, State::Match) => MM,
                    (State::Match, State::Insert) => MI,
                    (State::Match, State::Delete) => MD,
                    (State::Insert, State::Insert) => II,
                    (State::Insert, _) => IM,
                    (State::Delete, State::Delete) => DD,
                    (State::Delete, _) => DM,
                }] += weight;
            }
        }
        counts
    }
}

/// The begin and the end count as match states without a letter. At an open end, the path stops at a real one.
fn path(letters: &[u8], open_ends: [bool; 2]) -> Vec<Step> {
    let is_gap = |letter: &&u8| **letter == b'-';
    let skipped = if open_ends[0] { letters.iter().take_while(is_gap).count() } else { 0 };
    let end = letters.len() - if open_ends[1] { letters[skipped..].iter().rev().take_while(is_gap).count() } else { 0 };
    let (mut steps, mut node) = (Vec::from_iter((!open_ends[0]).then_some((State::Match, 0, b'-'))), skipped);
    for &letter in &letters[skipped..end] {
        node += usize::from(Row::is_at_node(letter));
        let state = match letter {
            b'-' => State::Delete,
            b'A'..=b'Z' => State::Match,
            _ => State::Insert,
        };
        // No transition joins an insert and a delete state, so two such become a match.
        match (steps.last_mut(), state) {
            (Some(last @ (State::Delete, ..)), State::Insert) => *last = (State::Match, node, letter),
            (Some(last @ (State::Insert, ..)), State::Delete) => *last = (State::Match, node, last.2),
            _ => steps.push((state, node, letter)),
        }
    }
    steps.extend((!open_ends[1]).then_some((State::Match, node + 1, b'-')));
    let is_match = |step: &Step| step.0 == State::Match;
    steps.truncate(steps.iter().rposition(is_match).map_or(0, |last| last + 1));
    steps.split_off(steps.iter().position(is_match).unwrap_or(0))
}
