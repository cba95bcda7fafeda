//! Holds the workers of fast mode against the scalar reference, on seeded cases.

use super::reference::survives;
use super::{Preset, Rule, Table};
use crate::bio::alphabet::{AMINO_ACIDS, code};
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::Slot;
use crate::error::{Error, Result};
use crate::pairwise::reference::local_score;
use crate::pipeline::{Backend, Batch, Job, Layout};
use crate::search::pass::{Candidate, Pass, Sweep};
use crate::search::thresholds::Thresholds;
use fastrand::Rng;

pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let random = &mut Rng::with_seed(seed);
    let built_in = |name| Matrix::built_in(name).expect("a built-in name").0;
    let cases = [
        (built_in("BLOSUM62"), Preset::Balanced, None, None),
        (built_in("BLOSUM62"), Preset::Quick, Some(4), None),
        (built_in("BLOSUM45"), Preset::Sensitive, None, None),
        (built_in("PAM30"), Preset::Balanced, Some(2), Some(30)),
    ];
    let mut comparisons = 0;
    for (matrix, preset, word_size, word_threshold) in cases {
        let mut rule = Rule::new(preset, word_size, word_threshold, &matrix)?;
        rule.discounts_bias = preset != Preset::Sensitive;
        let alphabet = [&AMINO_ACIDS[..], &AMINO_ACIDS, &b"X*".map(code)].concat();
        let (queries, records) = sequences(random, &alphabet);
        let scoring = Scoring { matrix, gap_open: 11, gap_extend: 2 };
        compare(backend, pool, rule, &scoring, &queries, &records)?;
        comparisons += (queries.len() * records.len()) as u64;
    }
    Ok(comparisons)
}

/// Records hold stretches of the queries that are about good enough, often at an end of either sequence.
fn sequences(random: &mut Rng, alphabet: &[u8]) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let letters =
        |random: &mut Rng, len| (0..len).map(|_| alphabet[random.usize(..alphabet.len())]).collect::<Vec<_>>();
    let mut queries: Vec<_> = [32, 31, 33, 90, 5, 260].map(|len| letters(random, len)).into();
    // One has no word. The other gives a few words more places and sites than a warp or a vector has lanes.
    let repeat = letters(random, 2).repeat(40);
    queries.extend([vec![code(b'X'); 40], repeat.clone()]);
    queries.push((0..70).map(|_| alphabet[random.usize(..5)]).collect());
    let mut records = vec![repeat.repeat(2), letters(random, 1), letters(random, 1000)];
    for index in 0..150 {
        let query = &queries[index % queries.len()];
        let len = random.usize(4..40).min(query.len());
        let from = [0, query.len() - len, random.usize(..=query.len() - len)][random.usize(..3)];
        let mut stretch = query[from..][..len].to_vec();
        (0..random.usize(..=len / 2)).for_each(|_| stretch[random.usize(..len)] = letters(random, 1)[0]);
        let [before, after] = [if index % 25 == 0 { random.usize(235..260) } else { random.usize(..3) * 9 }, index % 3];
        records.push([letters(random, before), stretch, letters(random, after * 10)].concat());
    }
    (queries, records)
}

fn compare(
    backend: &Backend,
    pool: &rayon::ThreadPool,
    rule: Rule,
    scoring: &Scoring,
    queries: &[Vec<u8>],
    records: &[Vec<u8>],
) -> Result<()> {
    let mut expected = Vec::new();
    for (query, letters) in (0..).zip(queries) {
        let surviving = (0..).zip(records).filter(|(_, record)| survives(&rule, &scoring.matrix, letters, record));
        let scored =
            surviving.map(|(piece, record)| Candidate { query, piece, score: local_score(letters, record, scoring) });
        expected.extend(scored.filter(|candidate| candidate.score > 0));
    }

    let (queries, batch): (Vec<_>, _) = (queries.iter().map(Vec::as_slice).collect(), Batch::of_records(records)?);
    let (thresholds, table) = (Thresholds::new(&queries, 1, None), Table::new(rule, &scoring.matrix, &queries));
    let mut pass = Pass::new(queries, scoring, thresholds, Sweep::Auto);
    pass.words = table;
    let size = batch.text().len().max(1 << 15);
    let layout = Layout { batch: size, first_batch: size, piece: size, overlap: None };
    let mut worker = match backend {
        Backend::Cpu(simd) => pass.cpu_worker(*simd),
        Backend::Gpu(gpus) => pass.gpu_worker(Slot::new(&gpus[0])?, &layout)?,
    };
    let found = worker.collect(&batch, pool)?.concat();
    match (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at)) {
        Some(at) => Err(Error::Check(format!("{rule:?}: found {:?}, expected {:?}", found.get(at), expected.get(at)))),
        None => Ok(()),
    }
}
