//! Aligning queries with subjects, one pair or many, for `search` and `align`.
//!
//! Rows of the matrix are query residues and columns are subject residues. Every form of the computation gives the
//! alignment that [`reference`] gives, which settles ties like this:
//!
//! - The end is the best cell with the smallest subject position, then the smallest query position.
//! - Going back from it, a pair of residues comes before a deletion, and a deletion before an insertion.
//! - A gap is as short as it can be.
//! - A local path stops at the first zero.
//!
//! Scores are 32-bit: callers refuse pairs for which [`Ends::holds`] is false.

mod aligner;
mod alignment;
pub mod cases;
mod check;
mod ends;
mod gpu;
mod grid;
mod lanes;
mod many;
mod outcome;
pub mod reference;
mod suboptimal;
mod taken;
mod threads;
mod tile;

pub use aligner::Aligner;
pub use alignment::{Alignment, Counts, Op, Run};
pub use check::check;
pub use ends::Ends;
pub use gpu::GpuAligner;
pub use grid::Pair;
pub use many::{Method, Pairing, Pairs};
pub use outcome::{Detail, Identity, Outcome};
pub use suboptimal::{LONG_PAIR, Suboptimal, check as check_suboptimal};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bio::{matrix::Matrix, scoring::Scoring};
    use crate::device::Simd;

    #[test]
    fn local_scores_on_either_side_of_16_bits_are_the_reference_s() {
        let blosum = Matrix::built_in("BLOSUM62").unwrap().0;
        for seed in 0..60 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let (scale, shared) = (random.i16(8..64), random.usize(1..500));
            let (gap_open, gap_extend) = (random.i32(0..12) * i32::from(scale), random.i32(1..=scale.into()));
            let scoring = &Scoring { matrix: blosum.map(|score| score * scale), gap_open, gap_extend };
            let core = cases::sequence(random, shared);
            let mut with_flanks = || {
                let flanks = [random.usize(..500), random.usize(..500)].map(|len| cases::sequence(random, len));
                flanks.join(&core[..])
            };
            let (query, subject, ends) = (&with_flanks(), &with_flanks(), Ends::Local);
            let expected = reference::align(query, subject, scoring, ends);
            for simd in Simd::available() {
                let pair = Pair { query, subject, scoring, ends, simd, stop: None };
                assert_eq!(pair.score().unwrap(), expected.score, "seed {seed}, {simd}");
                assert_eq!(pair.align().unwrap(), expected, "seed {seed}, {simd}");
            }
        }
    }

    #[test]
    fn every_vector_form_traces_the_reference_path() {
        let mut random = fastrand::Rng::with_seed(1);
        let sizes = [(1, 1), (1, 40), (40, 1), (17, 33), (64, 90), (20, 4200), (513, 520), (8300, 40), (1030, 100)];
        for scoring in &cases::schemes(&mut random) {
            for (rows, columns) in sizes {
                let query = &cases::sequence(&mut random, rows);
                let subject = &cases::relative(&mut random, query, columns);
                for ends in Ends::ALL {
                    let expected = reference::align(query, subject, scoring, ends);
                    assert_eq!(expected.rescore(query, subject, scoring), i64::from(expected.score));
                    for simd in Simd::available() {
                        let pair = Pair { query, subject, scoring, ends, simd, stop: None };
                        let case = format!("{rows} x {columns}, {ends:?}, {simd}, open {}", scoring.gap_open);
                        assert_eq!(pair.align().unwrap(), expected, "{case}");
                        assert_eq!(pair.score().unwrap(), expected.score, "{case}");
                    }
                }
            }
        }
    }
}
