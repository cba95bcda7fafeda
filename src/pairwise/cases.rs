//! Seeded schemes and sequences that make aligners fail, for checks against the reference.

use crate::bio::alphabet::{CODES, code};
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use fastrand::Rng;

/// Usual schemes, free gaps, matches that score nothing, costs too large for 16 bits, and an asymmetric matrix.
pub fn schemes(random: &mut Rng) -> Vec<Scoring> {
    let built_in = |name| Matrix::built_in(name).expect("a built-in name").0;
    let mut noise = |most: i16| {
        let entries: Vec<_> = (0..CODES * CODES).map(|_| random.i16(-most..=most)).collect();
        Matrix::from_fn(|a, b| entries[usize::from(a) * CODES + usize::from(b)])
    };
    let schemes = [
        (built_in("BLOSUM62"), 11, 1),
        (Matrix::uniform(2, -3), 5, 2),
        (built_in("PAM30"), 61, 3),
        (Matrix::uniform(2, 0), 0, 1),
        (Matrix::uniform(0, -1), 1, 1),
        (Matrix::uniform(3, -9), 2, 0),
        (Matrix::uniform(1, -1), 0, 0),
        (noise(120), 90, 15),
        (noise(i16::MAX), 32_767, 9_000),
    ];
    schemes.into_iter().map(|(matrix, gap_open, gap_extend)| Scoring { matrix, gap_open, gap_extend }).collect()
}

/// Over two letters, which makes ties, or four, or all.
pub fn sequence(random: &mut Rng, len: usize) -> Vec<u8> {
    let letters = match random.u8(..3) {
        0 => b"CG".map(code).to_vec(),
        1 => b"ACGT".map(code).to_vec(),
        _ => (1..CODES as u8).collect(),
    };
    (0..len).map(|_| letters[random.usize(..letters.len())]).collect()
}

/// Mostly a copy of part of `original` with changes and gaps, some of them long; sometimes unrelated.
pub fn relative(random: &mut Rng, original: &[u8], len: usize) -> Vec<u8> {
    if random.u8(..4) == 0 {
        return sequence(random, len);
    }
    let (mut copy, mut at) = (Vec::new(), random.usize(..original.len().div_ceil(3)));
    let calm = random.usize(8..200);
    while copy.len() < len {
        let gap = if random.u8(..8) == 0 { random.usize(1..80) } else { random.usize(1..4) };
        match random.usize(..calm) {
            0 => at += gap,
            1 => copy.extend(sequence(random, gap)),
            2 | 3 => copy.push(original[random.usize(..original.len())]),
            _ => copy.push(original[at % original.len()]),
        }
        at += 1;
    }
    copy.truncate(len);
    copy
}
