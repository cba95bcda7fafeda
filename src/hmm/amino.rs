//! The twenty amino acids in the order of model files, and what the other letters stand for.

use crate::bio::alphabet::{CODES, code};
use std::sync::LazyLock;

pub const LETTERS: &[u8; 20] = b"ACDEFGHIKLMNPQRSTVWY";

/// HMMER's null model: the frequencies in Swiss-Prot 50.8.
pub const BACKGROUND: [f32; 20] = [
    0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062, 0.0695071, 0.0229198, 0.0590092, 0.0594422, 0.0963728,
    0.0237718, 0.0414386, 0.0482904, 0.0395639, 0.0540978, 0.0683364, 0.0540687, 0.0673417, 0.0114135, 0.0304133,
];

/// The places in [`LETTERS`] that a code stands for. Padding and `*` stand for none.
pub fn members(of: u8) -> &'static [usize] {
    static MEMBERS: LazyLock<[Vec<usize>; CODES]> = LazyLock::new(|| {
        let place = |letter: &u8| LETTERS.iter().position(|known| known == letter).expect("one of the twenty");
        let others: [(u8, &[u8]); 6] =
            [(b'B', b"DN"), (b'J', b"IL"), (b'Z', b"EQ"), (b'O', b"K"), (b'U', b"C"), (b'X', LETTERS)];
        let mut members = [const { Vec::new() }; CODES];
        for (letter, meant) in LETTERS.chunks(1).map(|own| (own[0], own)).chain(others) {
            members[usize::from(code(letter))] = meant.iter().map(place).collect();
        }
        members
    });
    &MEMBERS[usize::from(of)]
}

/// The mean of a value over what a code stands for, weighted by the background.
pub fn expected(of: u8, value: impl Fn(usize) -> f64) -> Option<f64> {
    let weighted = members(of).iter().map(|&acid| (f64::from(BACKGROUND[acid]), value(acid)));
    let (sum, weights) = weighted.fold((0.0, 0.0), |sums, (weight, value)| (sums.0 + weight * value, sums.1 + weight));
    (weights > 0.0).then(|| sum / weights)
}

/// The plain mean of odds over what a code stands for, and 1 if that is nothing.
pub fn mean_odds(of: u8, odds: &[f64; 20]) -> f64 {
    match members(of) {
        [] => 1.0,
        acids => acids.iter().map(|&acid| odds[acid]).sum::<f64>() / acids.len() as f64,
    }
}
