//! Holds the rounds against the reference, on pairs with repeats, for `doctor`.

use super::rounds::Suboptimal;
use crate::device::Simd;
use crate::error::{Error, Result};
use crate::pairwise::{Ends, Pair, cases, reference};
use crate::pipeline::Backend;
use fastrand::Rng;

pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let (random, mut comparisons) = (&mut Rng::with_seed(seed), 0);
    let (simd, gpu) = match backend {
        Backend::Cpu(simd) => (*simd, None),
        Backend::Gpu(gpus) => (Simd::best(), gpus.first()),
    };
    let schemes = cases::schemes(random);
    // Rows, columns, the length of a repeat, and the most tiles.
    let shapes = [(600, 1100, 250, 1), (40, 4000, 25, 100), (1100, 530, 90, 100), (300, 500, 70, 100)];
    // The last scheme has kernels of its own.
    let turns = [seed as usize % schemes.len(), random.usize(..schemes.len()), schemes.len() - 1, 0];
    for ((rows, columns, repeat, most_tiles), scoring) in shapes.into_iter().zip(turns.map(|turn| &schemes[turn])) {
        let unit = cases::sequence(random, repeat);
        let (query, subject) = (&with_copies(random, &unit, rows), &with_copies(random, &unit, columns));
        let expected = reference::suboptimal(query, subject, scoring, 6);
        let pair = Pair { query, subject, scoring, ends: Ends::Local, simd, stop: None };
        let above = |least| expected.iter().filter(|alignment| alignment.score >= least).count();
        let least = expected.last().map_or(1, |last| last.score + 1);
        for (least, most, count) in [(least, usize::MAX, above(least)), (1, 3, expected.len().min(3))] {
            let found = pool.install(|| Suboptimal { pair, gpu, most_tiles }.alignments(least, most))?;
            if found != expected[..count] {
                return Err(Error::Check(format!(
                    "{rows} x {columns}: found {found:?}, expected {:?}",
                    &expected[..count]
                )));
            }
            comparisons += count as u64;
        }
    }
    Ok(comparisons)
}

fn with_copies(random: &mut Rng, unit: &[u8], len: usize) -> Vec<u8> {
    let mut letters = Vec::new();
    while letters.len() < len {
        let between = random.usize(..len / 3);
        letters.extend(cases::sequence(random, between));
        letters.extend(cases::relative(random, unit, unit.len()));
    }
    letters[letters.len() - len..].to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_give_the_reference_s_alignments() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for (seed, simd) in (0..12).zip(Simd::available().into_iter().cycle()) {
            assert!(check(&Backend::Cpu(simd), &pool, seed).unwrap() > 0);
        }
    }

    #[test]
    fn a_tandem_repeat_gives_its_equal_alignments_in_order_however_few_tiles_are_held() {
        use crate::bio::{alphabet::code, matrix::Matrix, scoring::Scoring};
        let scoring = &Scoring { matrix: Matrix::for_bases(2, -3), gap_open: 5, gap_extend: 2 };
        let (query, subject) = (&b"CA".map(code).repeat(10), &b"CA".map(code).repeat(1500));
        let pair = Pair { query, subject, scoring, ends: Ends::Local, simd: Simd::best(), stop: None };
        for most_tiles in [1, 100] {
            let found = Suboptimal { pair, gpu: None, most_tiles }.alignments(40, usize::MAX).unwrap();
            let starts: Vec<_> = found.iter().map(|alignment| alignment.subject.start).collect();
            assert_eq!(starts, (0..=2980).step_by(2).collect::<Vec<_>>());
        }
    }
}
