//! The kernels for many pairs against the reference, for `doctor`.

use super::{Aligner, Alignment, Ends, GpuAligner, Identity, Method, Outcome, Pairing, Pairs, cases, reference};
use crate::bio::alphabet::code;
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::{Simd, Slot};
use crate::error::{Error, Result};
use crate::pipeline::Backend;
use crate::stop::Stop;
use fastrand::Rng;

/// Sequences, and the warps and bytes that a GPU is to plan them for.
struct Case {
    queries: Vec<Vec<u8>>,
    subjects: Vec<Vec<u8>>,
    pairing: Pairing,
    device: (usize, usize),
}

pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let (mut random, mut comparisons, stop) = (Rng::with_seed(seed), 0, &Stop::default());
    let simd = if let Backend::Cpu(simd) = backend { *simd } else { Simd::best() };
    for (number, scoring) in cases::schemes(&mut random).iter().enumerate() {
        for ends in Ends::ALL {
            // Long pairs are slow to check, so they take turns. The last scheme has kernels of its own.
            let has_long_pair = (number + ends as usize).is_multiple_of(4) || scoring.matrix.highest() > i8::MAX.into();
            let method = Method { scoring, ends, simd, pool, stop };
            for case in Case::draw(&mut random, number + ends as usize, has_long_pair) {
                comparisons += case.compare(backend, &method)?;
            }
        }
    }
    for (case, scoring) in Case::notorious() {
        for ends in Ends::ALL {
            comparisons += case.compare(backend, &Method { scoring: &scoring, ends, simd, pool, stop })?;
        }
    }
    Ok(comparisons)
}

impl Case {
    /// Each has broken another aligner. Free gaps, costly gaps and matches of 0 are among the seeded schemes.
    fn notorious() -> [(Self, Scoring); 2] {
        let case = |queries: &[&str], subjects: &[&str]| {
            let encode = |list: &[&str]| list.iter().map(|letters| letters.bytes().map(code).collect()).collect();
            Self { queries: encode(queries), subjects: encode(subjects), pairing: Pairing::Zip, device: (4, 1 << 28) }
        };
        let blosum = Matrix::built_in("BLOSUM62").expect("a built-in name").0;
        let proteins = case(&["GCPWDPWC", "W", "W", "A", "CWC"], &["KNLRRITRKIIHIIKKYG", "W", "P", "CAC", "W"]);
        let repeat = case(&["CGCGTACGCG"], &[&"CG".repeat(20_000)]);
        [
            (proteins, Scoring { matrix: blosum, gap_open: 11, gap_extend: 1 }),
            (repeat, Scoring { matrix: Matrix::uniform(2, -3), gap_open: 5, gap_extend: 2 }),
        ]
    }

    fn draw(random: &mut Rng, turn: usize, has_long_pair: bool) -> Vec<Self> {
        let case = |random: &mut Rng, rows: &[usize], columns: &[usize], pairing, device| {
            let queries: Vec<_> = rows.iter().map(|&len| cases::sequence(random, len)).collect();
            let subjects = columns.iter().zip(queries.iter().cycle());
            let subjects = subjects.map(|(&len, query)| cases::relative(random, query, len)).collect();
            Self { queries, subjects, pairing, device }
        };
        let around = |random: &mut Rng, borders: &[usize]| {
            borders.iter().map(|at| at + random.usize(..3) - 1).collect::<Vec<_>>()
        };
        let (rows, crowd) = (around(random, &[2, 16, 48, 80]), around(random, &[2, 2, 4, 32, 36, 40, 44].repeat(5)));
        let (tall, wide) = (around(random, &[2, 32, 176, 512, 528]), around(random, &[300, 2, 32, 60, 8]));
        let mut cases = vec![
            match turn % 3 {
                0 => case(random, &rows, &crowd, Pairing::All, (1, 1 << 20)),
                1 => case(random, &rows, &crowd, Pairing::From(turn % 2), (5, 1 << 20)),
                _ => case(random, &crowd, &rows[1..3], Pairing::All, (2, 1 << 11)),
            },
            case(random, &tall, &wide, Pairing::Zip, ([1, 64][turn % 2], 1 << 20)),
        ];
        if has_long_pair {
            let sides = around(random, &[[1024, 600], [528, 1024]][turn / 4 % 2]);
            cases.push(case(random, &sides[..1], &sides[1..], Pairing::Zip, (1, 1 << 11)));
        }
        cases
    }

    fn compare(&self, backend: &Backend, method: &Method) -> Result<u64> {
        let [queries, subjects] =
            [&self.queries, &self.subjects].map(|list| list.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let pairs = Pairs { queries: &queries, subjects: &subjects, pairing: self.pairing };
        let Method { scoring, ends, .. } = *method;
        let align =
            |(query, subject): (usize, usize)| reference::align(queries[query], subjects[subject], scoring, ends);
        let expected: Vec<_> = (0..pairs.places()).map(|place| pairs.at(place).map(align)).collect();
        let mut aligner = match backend {
            Backend::Cpu(_) => Aligner::Cpu,
            Backend::Gpu(gpus) => {
                let mut aligner = GpuAligner::new(Slot::new(&gpus[0])?, scoring, ends)?;
                aligner.shrink(self.device.0, self.device.1);
                Aligner::Gpu(Box::new(aligner))
            }
        };
        Ok(agree(aligner.solve::<i32>(pairs, method)?, &expected, &pairs, scoring, ends)?
            + agree(aligner.solve::<Identity>(pairs, method)?, &expected, &pairs, scoring, ends)?
            + agree(aligner.solve::<Alignment>(pairs, method)?, &expected, &pairs, scoring, ends)?)
    }
}

fn agree<T: Outcome + PartialEq + std::fmt::Debug>(
    found: Vec<T>,
    expected: &[Option<Alignment>],
    pairs: &Pairs,
    scoring: &Scoring,
    ends: Ends,
) -> Result<u64> {
    let mut comparisons = 0;
    for (place, expected) in expected.iter().enumerate() {
        let Some(((query, subject), expected)) = pairs.at(place).zip(expected.clone()) else { continue };
        let (query, subject) = (pairs.queries[query], pairs.subjects[subject]);
        let (found, expected) = (found.get(place), T::of(expected, query, subject, &scoring.matrix));
        if found != Some(&expected) {
            let (rows, columns, open, extend) = (query.len(), subject.len(), scoring.gap_open, scoring.gap_extend);
            return Err(Error::Check(format!(
                "{ends:?}, {rows} by {columns} residues, gaps {open}/{extend}: expected {expected:?}, found {found:?}"
            )));
        }
        comparisons += 1;
    }
    Ok(comparisons)
}
