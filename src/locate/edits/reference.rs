//! The plain reference: a full matrix of edit distances for each pattern, strand and record.
//!
//! It shares only the parser with the product, and complements the text, never the pattern.

use super::distance::Column;
use crate::bio::nucleotide::Strands;
use crate::locate::letters::{Class, complement};
use crate::locate::patterns::Patterns;
use crate::locate::reference::{Occurrence, steps};
use crate::locate::rules::Rules;
use crate::locate::syntax::Motif;

const NEVER: usize = usize::MAX / 2;

/// A class, and whether it is strict.
type Step = (Class, bool);

/// The patterns must be valid, and the records linear. Each match comes with its columns.
pub fn locate(
    patterns: &Patterns,
    rules: &Rules,
    records: &[Vec<u8>],
    plateau: usize,
) -> Vec<(Occurrence, Vec<Column>)> {
    let (parser, mut motif, mut found) = (rules.parser(), Motif::default(), Vec::new());
    for pattern in 0..patterns.len() {
        parser.parse(patterns.text(pattern), &mut motif).expect("a valid pattern");
        for pam in rules.pam_classes().expect("valid PAMs") {
            let steps = steps(&motif, &pam, rules).into_iter();
            let steps: Vec<Step> = steps.flat_map(|(it, strict)| vec![(it.class, strict); it.most as usize]).collect();
            for (minus, left_out) in [(false, Strands::Minus), (true, Strands::Plus)] {
                for (record, text) in records.iter().enumerate().filter(|_| rules.strands != left_out) {
                    let text =
                        if minus { text.iter().rev().map(|&base| complement(base)).collect() } else { text.clone() };
                    for (last, edits) in minima(&steps, &text, rules.mismatches.into(), plateau) {
                        let (first, columns) = align(&steps, &text[..last], edits);
                        let (start, end) = if minus { (text.len() - last, text.len() - first) } else { (first, last) };
                        found.push((
                            Occurrence { record, start, end, pattern, minus, mismatches: edits as u8 },
                            columns,
                        ));
                    }
                }
            }
        }
    }
    // Of the PAMs that give one span, the best stays, and of those the first.
    found.sort_by_key(|(occurrence, _)| *occurrence);
    found.dedup_by_key(|(occurrence, _)| Occurrence { mismatches: 0, ..*occurrence });
    found
}

/// `matrix[i][j]`: the fewest edits between the first `i` steps and the text up to `j`, from its start or from anywhere.
fn matrix(steps: &[Step], text: &[u8], starts_anywhere: bool) -> Vec<Vec<usize>> {
    let is_lenient = |at: usize| steps.get(at).is_some_and(|step| !step.1);
    let mut matrix = vec![vec![NEVER; text.len() + 1]; steps.len() + 1];
    for i in 0..=steps.len() {
        let edit = if is_lenient(i.wrapping_sub(1)) { 1 } else { NEVER };
        // An extra letter needs a lenient step beside it.
        let extra = if is_lenient(i) { 1 } else { edit };
        for j in 0..=text.len() {
            let mut best = if i == 0 && (j == 0 || starts_anywhere) { 0 } else { NEVER };
            if i > 0 && j > 0 {
                best = best.min(matrix[i - 1][j - 1] + if steps[i - 1].0 >> text[j - 1] & 1 != 0 { 0 } else { edit });
            }
            if i > 0 {
                best = best.min(matrix[i - 1][j] + edit);
            }
            if j > 0 {
                best = best.min(matrix[i][j - 1] + extra);
            }
            matrix[i][j] = best;
        }
    }
    matrix
}

/// The last end of each plateau that is a local minimum, with its distance.
fn minima(steps: &[Step], text: &[u8], most: usize, longest_plateau: usize) -> Vec<(usize, usize)> {
    let distances = matrix(steps, text, true).pop().expect("there is a last row");
    let (mut first, mut minima) = (0usize, Vec::new());
    for plateau in distances.chunk_by(|a, b| a == b) {
        let is_higher = |end: usize| distances.get(end).is_none_or(|&other| other > plateau[0]);
        let next = first + plateau.len();
        if plateau[0] <= most
            && is_higher(next)
            && (is_higher(first.wrapping_sub(1)) || plateau.len() > longest_plateau)
        {
            minima.push((next - 1, plateau[0]));
        }
        first = next;
    }
    minima
}

/// The start and the columns of the match that ends with the text.
fn align(steps: &[Step], text: &[u8], edits: usize) -> (usize, Vec<Column>) {
    let backwards: Vec<_> = text.iter().rev().take(steps.len() + edits).copied().collect();
    let steps: Vec<_> = steps.iter().rev().copied().collect();
    let (matrix, mut i) = (matrix(&steps, &backwards, false), steps.len());
    let lengths = (0..=backwards.len()).filter(|&len| matrix[i][len] == edits);
    let mut j = lengths.min_by_key(|&len| (len.abs_diff(i), len < i)).expect("some start has the distance");
    let (first, mut columns) = (text.len() - j, Vec::new());
    while i > 0 || j > 0 {
        let is_equal = i > 0 && j > 0 && steps[i - 1].0 >> backwards[j - 1] & 1 != 0;
        let may_edit = i > 0 && !steps[i - 1].1;
        let column = match () {
            () if is_equal && matrix[i - 1][j - 1] == matrix[i][j] => Column::Match,
            () if may_edit && j > 0 && matrix[i - 1][j - 1] + 1 == matrix[i][j] => Column::Mismatch,
            () if may_edit && matrix[i - 1][j] + 1 == matrix[i][j] => Column::Insertion,
            () => Column::Deletion,
        };
        i -= usize::from(column != Column::Deletion);
        j -= usize::from(column != Column::Insertion);
        columns.push(column);
    }
    (first, columns)
}
