//! Compares the vector code and the kernels with the reference, on seeded random models and targets.

use super::amino::LETTERS;
use super::domain::{Matrix as Rows, Posteriors, decode_envelope};
use super::gpu::GpuWorker;
use super::job::{Pass, Survivor};
use super::model::{Distribution, Label, Model, Substitutions};
use super::options::ProfileOptions;
use super::reference::{self, NO_RESTART};
use super::score::{self, Flanks, Length, Profile};
use crate::bio::alphabet::{STOP, code};
use crate::bio::matrix::Matrix;
use crate::device::{Simd, Slot};
use crate::error::{Error, Result};
use crate::pipeline::{Backend, Batch, Job};
use crate::stop::Stop;
use fastrand::Rng;

/// GPUs before Hopper round higher scores. The filter tells none apart from 255 on.
const HIGHEST_EXACT_SEGMENT: i32 = 2047;

/// The lengths of the models in each pass, which between them need every kernel, full tiles and several tiles.
const PASSES: [&[usize]; 4] = [&[1, 2, 15, 64, 130], &[255, 200, 33], &[1023], &[1100, 300, 16]];

/// Gives the number of comparisons.
pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let (mut random, mut count, portable) = (Rng::with_seed(seed), 0, Simd::available()[0]);
    let options = ProfileOptions { f1: 0.2, f2: 0.1, f3: 0.01, ..ProfileOptions::default() };
    for lengths in PASSES {
        let queries: Vec<_> = lengths.iter().map(|&len| protein(&mut random, len)).collect();
        let models: Vec<_> = queries.iter().map(|query| model(&mut random, query)).collect();
        let targets: Vec<_> =
            (0..12).map(|kind| target(&mut random, &queries[kind % queries.len()], kind % 4)).collect();
        let profiles = |simd| models.iter().map(|model| Profile::new(model.clone(), simd)).collect::<Vec<_>>();
        let (plain, batch) = (profiles(portable), Batch::of_records(&targets)?);
        let wanted = Pass::new(&plain, &options, pool).cpu_worker(portable).collect(&batch, pool)?;
        let mut found = Vec::new();
        if let Backend::Cpu(simd) = *backend {
            let own = profiles(simd);
            for (profile, target) in own.iter().flat_map(|profile| targets.iter().map(move |target| (profile, target)))
            {
                count += check_filters(profile, target)? + check_decoding(profile, target)?;
            }
            found.push(Pass::new(&own, &options, pool).cpu_worker(simd).collect(&batch, pool)?);
        }
        for gpu in backend.gpus() {
            let pass = Pass::new(&plain, &options, pool);
            let mut worker = GpuWorker::new(&pass, Slot::new(gpu)?, &pass.layout(true, 1 << 16))?;
            let exact_part =
                |segment: i32| if gpu.architecture < 90 { segment.min(HIGHEST_EXACT_SEGMENT) } else { segment };
            for (model, piece, known) in worker.candidates(&batch, &Stop::default())? {
                let (profile, target) = (&plain[model as usize], &targets[piece as usize]);
                let (segment, ceiling) =
                    (reference::ungapped(&profile.scores, target, NO_RESTART), i32::from(i16::MAX));
                let alignment = reference::viterbi(&profile.scores, target, NO_RESTART).min(ceiling);
                let differences = [
                    exact_part(known.segment.unwrap_or(segment)) - exact_part(segment),
                    known.alignment.unwrap_or(0).min(ceiling) - alignment,
                ];
                count +=
                    agree(profile, target, ["ungapped", "Viterbi"].into_iter().zip(differences.map(|by| by == 0)))?;
            }
            found.push((&mut worker as &mut dyn crate::pipeline::Worker<Vec<Survivor>>).collect(&batch, pool)?);
        }
        if found.iter().any(|found| *found != wanted) {
            return Err(Error::Check(format!(
                "the hits of models of {lengths:?} nodes are not those of the portable code"
            )));
        }
        count += wanted[0].len() as u64;
    }
    Ok(count)
}

/// One residue in forty is any code.
fn protein(random: &mut Rng, len: usize) -> Vec<u8> {
    (0..len)
        .map(|_| if random.u8(..40) == 0 { random.u8(1..=STOP) } else { code(LETTERS[random.usize(..20)]) })
        .collect()
}

/// Its gaps differ from node to node, and some are cheap for long stretches.
fn model(random: &mut Rng, query: &[u8]) -> Model {
    let matrix = Matrix::built_in("BLOSUM62").expect("it is built in").0;
    let mut model = Substitutions::new(&matrix, 0.02, 0.4).model(Label::default(), query);
    for (node, transitions) in model.transitions[..query.len()].iter_mut().enumerate().skip(1) {
        let [insert, delete, more] = [0.1, 0.1, 0.9].map(|most| 0.001 + most * random.f32());
        let longer = if node / 50 % 2 == 1 { 0.97 } else { 0.1 + 0.6 * random.f32() };
        *transitions = [1.0 - insert - delete, insert, delete, 1.0 - more, more, 1.0 - longer, longer];
    }
    let fit = |location| Distribution { location, lambda: 0.7 };
    Model { msv: fit(-9.0), viterbi: fit(-10.0), forward: fit(-4.0), ..model }
}

/// Up to three stretches of the query, with changes and gaps, among unrelated residues.
fn target(random: &mut Rng, query: &[u8], stretches: usize) -> Vec<u8> {
    let len = random.usize(1..40);
    let mut target = protein(random, len);
    for _ in 0..stretches {
        let mut at = random.usize(..query.len());
        for _ in 0..random.usize(3..50) {
            match random.u8(..40) {
                0 => at += random.usize(1..60),
                1 => target.extend(protein(random, 5)),
                2..10 => target.extend(protein(random, 1)),
                _ => target.extend(query.get(at)),
            }
            at += 1;
        }
    }
    target
}

fn agree(profile: &Profile, target: &[u8], outcomes: impl IntoIterator<Item = (&'static str, bool)>) -> Result<u64> {
    outcomes.into_iter().try_fold(0, |count, (what, agrees)| {
        let (nodes, len) = (profile.model.len(), target.len());
        let fault = || Error::Check(format!("{what} is wrong for a model of {nodes} nodes and {len} residues"));
        agrees.then_some(count + 1).ok_or_else(fault)
    })
}

fn check_filters(profile @ Profile { scores, .. }: &Profile, target: &[u8]) -> Result<u64> {
    let (length, scratch) = (&Length::of(target.len()), &mut Default::default());
    let (restart, ceiling) = (scores.msv_restart(length), scores.msv_ceiling(length));
    let single = [profile.ungapped.best_segment(target), reference::ungapped(scores, target, NO_RESTART)];
    let several = [
        profile.ungapped.best_segments(target, restart, ceiling, scratch),
        reference::ungapped(scores, target, restart),
    ];
    let gapped = [
        profile.viterbi.best_alignments(target, length, scratch),
        reference::viterbi(scores, target, length.viterbi_restart()),
    ];
    let are_equal_below = |[found, wanted]: [i32; 2], ceiling: i32| found.min(ceiling) == wanted.min(ceiling);
    let outcomes = [
        ("ungapped", are_equal_below(single, 255)),
        ("MSV", are_equal_below(several, ceiling)),
        ("Viterbi", are_equal_below(gapped, length.viterbi_ceiling())),
        ("bias", (profile.bias.bits(target) - reference::bias(&profile.bias, target)).abs() < 1e-9),
    ];
    agree(profile, target, outcomes)
}

fn check_decoding(profile: &Profile, target: &[u8]) -> Result<u64> {
    let (mut rows, stop, is_near) = (score::Rows::default(), &Stop::default(), |a: f64, b: f64| (a - b).abs() < 2e-3);
    let (bits, whole) = (
        profile.forward_bits(target, &mut rows),
        reference::decode(&profile.scores, target, Flanks::for_several(target.len())),
    );
    if !whole.bits.is_finite() {
        return Ok(0);
    }
    let posteriors = Posteriors::new(profile, target, &rows.specials);
    let decodes =
        posteriors.0.iter().zip(&whole.flanks).all(|(own, flanks)| is_near(own[0], 1.0 - flanks.iter().sum::<f64>()));
    let mut outcomes = vec![("Forward", is_near(bits, whole.bits)), ("Backward", decodes)];
    for region in posteriors.regions().into_iter().filter(|region| !posteriors.has_several_domains(region)) {
        let wanted = reference::decode(&profile.scores, &target[region.clone()], Flanks::for_one(target.len()));
        let decoded = |mut rows: Rows| decode_envelope(profile, target, region.clone(), &mut rows, stop);
        let (Some(found), Some(in_blocks)) = (decoded(Rows::default())?, decoded(Rows::with_blocks_of(1))?) else {
            return agree(profile, target, [("an envelope", false)]);
        };
        let placed: f64 = found.path.iter().map(|step| f64::from(step.posterior)).sum();
        let [first, last] =
            [0, found.path.len() - 1].map(|end| found.path[end].residue.unwrap_or(region.start) - region.start);
        let outside =
            wanted.flanks[..first].iter().map(|own| own[0]).chain(wanted.flanks[last + 1..].iter().map(|own| own[2]));
        outcomes.extend([
            ("an envelope's score", is_near(found.bits, wanted.bits)),
            ("optimal accuracy", is_near(found.correct, wanted.optimal_accuracy())),
            ("an alignment", is_near(placed + outside.sum::<f64>(), found.correct)),
            ("an alignment in blocks", (found.path, found.null2) == (in_blocks.path, in_blocks.null2)),
        ]);
    }
    agree(profile, target, outcomes)
}
