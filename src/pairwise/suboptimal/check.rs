//! Holds the rounds against the reference, on pairs with repeats, for `doctor`.

use super::Suboptimal;
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::{Gpu, Simd};
use crate::error::{Error, Result};
use crate::pairwise::gpu::{TileMaxima, Windows};
use crate::pairwise::taken::Taken;
use crate::pairwise::{Ends, Pair, cases, reference};
use crate::pipeline::Backend;
use fastrand::Rng;
use std::sync::Arc;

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
    Ok(comparisons + gpu.map_or(Ok(0), |gpu| check_maxima(gpu, random, &schemes))?)
}

/// With windows so narrow that repeats cross their borders.
fn check_maxima(gpu: &Arc<Gpu>, random: &mut Rng, schemes: &[Scoring]) -> Result<u64> {
    let overflowing = &Scoring { matrix: Matrix::uniform(60, -64), gap_open: 200, gap_extend: 50 };
    let any = &schemes[random.usize(..schemes.len())];
    // Rows, columns, the side of a tile, and the alignments to leave out.
    let cases = [
        (&schemes[1], 1088, 2624, 64, 0),
        (overflowing, 768, 2560, 256, 0),
        (&schemes[0], 1536, 512, 512, 0),
        (&schemes[1], 1280, 2304, 256, 1),
        (any, 1664, 640, 128, 2),
        (&schemes[schemes.len() - 1], 576, 1600, 64, 1),
    ];
    let mut comparisons = 0;
    for (scoring, rows, columns, side, left_out) in cases {
        let unit = cases::sequence(random, 400);
        let (query, subject) = (&with_copies(random, &unit, rows), &with_copies(random, &unit, columns));
        let pair = &Pair { query, subject, scoring, ends: Ends::Local, simd: Simd::best(), stop: None };
        let (found, mut maxima) =
            (&reference::suboptimal(query, subject, scoring, left_out), TileMaxima::new(gpu, pair)?);
        maxima.windows = Some(Windows { width: 512, lead: 64, at_once: 4 });
        // Three bands fill so small a device, and then no window guesses.
        maxima.warps = if rows.min(columns) > 1024 && left_out > 0 { 3 } else { maxima.warps };
        let expected = reference::tile_maxima(query, subject, scoring, found, side);
        let swept = maxima.sweep(pair, &Taken::of(found, side), side)?;
        if swept != expected {
            return Err(Error::Check(format!("{rows} x {columns}: the tiles' maxima are {swept:?}, not {expected:?}")));
        }
        comparisons += expected.len() as u64;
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
        use crate::bio::alphabet::code;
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
