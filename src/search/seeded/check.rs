//! Holds the finders of word hits against their definition, on seeded cases.

use super::bases::{BaseQueries, WordHit};
use super::cpu::Scanner;
use super::gpu::GpuScanner;
use super::planes::{BEFORE, Planes, WINDOW};
use super::rule::{Finder, SeedRule};
use crate::bio::alphabet::{SequenceType, code};
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::{PerGpu, Slot};
use crate::error::{Error, Result};
use crate::pipeline::{Backend, Batch, Layout};
use crate::search::fast::Preset;
use fastrand::Rng;

pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let (random, mut comparisons) = (&mut Rng::with_seed(seed), 0);
    let cases =
        [(Preset::Balanced, None, (2, -3)), (Preset::Quick, None, (1, -2)), (Preset::Sensitive, Some(5), (30, -120))];
    for (preset, word_size, (matched, mismatched)) in cases {
        let scoring = Scoring { matrix: Matrix::for_bases(matched, mismatched), gap_open: 5, gap_extend: 2 };
        let Finder::Bases(rule) = SeedRule::new(preset, word_size, None, SequenceType::Dna, &scoring)?.finder else {
            unreachable!("DNA has words of bases")
        };
        let (queries, records) = sequences(random);
        let letters: Vec<_> = queries.iter().map(Vec::as_slice).collect();
        let (queries, batch) =
            (pool.install(|| BaseQueries::new(&rule, letters.clone(), &letters, false)), Batch::of_records(&records)?);
        for (number, index) in queries.indexes.iter().enumerate() {
            let counts = |hit: &WordHit| {
                let piece = &batch.pieces[batch.pieces.partition_point(|piece| piece.start <= hit.at) - 1];
                queries.counts(index, hit.place, batch.residues(piece), (hit.at - piece.start) as usize)
            };
            let places = || queries.probes.iter().flat_map(Clone::clone).filter(|&place| index.has_place(place));
            let every = (0..batch.text().len() as u32)
                .flat_map(|at| places().map(move |place| WordHit { at, place: place as u32 }));
            let (expected, mut found): (Vec<_>, _) =
                (every.filter(counts).collect(), find(backend, &queries, number, &batch)?);
            found.retain(|hit| is_inside(hit, &batch) || counts(hit));
            found.sort_unstable();
            if let Some(at) = (0..found.len().max(expected.len()).max(1))
                .find(|&at| found.get(at) != expected.get(at) || found.is_empty())
            {
                return Err(Error::Check(format!(
                    "{rule:?}: found {:?}, expected {:?}",
                    found.get(at),
                    expected.get(at)
                )));
            }
            comparisons += expected.len() as u64;
        }
    }
    Ok(comparisons)
}

/// Only where a window reaches past its piece may a finder give too much.
fn is_inside(hit: &WordHit, batch: &Batch) -> bool {
    let window = (hit.at as usize).wrapping_sub(BEFORE)..hit.at as usize + WINDOW - BEFORE;
    batch.pieces.iter().any(|piece| {
        (piece.start as usize..=hit.at as usize).contains(&window.start)
            && window.end <= (piece.start + piece.len) as usize
    })
}

fn find(backend: &Backend, queries: &BaseQueries, index: usize, batch: &Batch) -> Result<Vec<WordHit>> {
    let size = batch.text().len();
    match backend {
        &Backend::Cpu(simd) => {
            let scanner = Scanner { queries, text: &Planes::of(batch.text()), pieces: &batch.pieces, simd };
            Ok([0..size / 3, size / 3..size].map(|range| scanner.hits(&queries.indexes[index], range)).concat())
        }
        Backend::Gpu(gpus) => {
            let layout = Layout { batch: size, first_batch: size, piece: size, overlap: None };
            let mut scanner = GpuScanner::new(queries, &PerGpu::default(), Slot::new(&gpus[0])?, &layout)?;
            scanner.load(batch)?;
            let mut hits = |range| scanner.hits(index, range, false).map(Option::unwrap_or_default);
            Ok([hits(0..size / 3)?, hits(size / 3..size)?].concat())
        }
    }
}

/// Records hold changed stretches of the queries. Some go on in the next record, as if the two were one.
fn sequences(random: &mut Rng) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let alphabet = [&b"ACGT".repeat(20)[..], b"UUUN"].concat();
    let letters =
        |random: &mut Rng, len| (0..len).map(|_| code(alphabet[random.usize(..alphabet.len())])).collect::<Vec<_>>();
    let queries = vec![
        letters(random, 150),
        letters(random, 64),
        letters(random, 5),
        [letters(random, 40), vec![code(b'A'); 30]].concat(),
    ];
    let mut records = vec![queries[0][..64].to_vec(), queries[0][64..].to_vec(), letters(random, 1)];
    for query in queries.iter().cycle().take(24) {
        let len = random.usize(5..=query.len().min(70));
        let mut stretch = query[random.usize(..=query.len() - len)..][..len].to_vec();
        (0..random.usize(..=len / 6)).for_each(|_| stretch[random.usize(..len)] = letters(random, 1)[0]);
        let flank = random.usize(..3) * 7;
        records.push([letters(random, flank), stretch].concat());
    }
    (queries, records)
}
