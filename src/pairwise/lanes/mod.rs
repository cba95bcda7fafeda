//! Many pairs on the CPU. Where one query meets enough subjects of like length, each gets a lane of a vector.

mod sweep;

use super::Outcome;
use super::grid::{Filler, OnCpu};
use super::many::{Method, Pairing, Pairs};
use super::outcome::Detail;
use super::threads::OnThreads;
use crate::device::InstructionSet;
use crate::device::vector::{self, dispatch};
use crate::error::Result;
use rayon::prelude::*;
use std::cmp::Reverse;
use sweep::Sweep;

/// Lanes are quicker than single pairs while this share of their cells is wanted.
const LEAST_FILL: f64 = 0.4;
/// The most cells of a sweep that keeps its moves, at 20 bytes each; and of any, between two looks at the stop flag.
const MOST_TRACED_CELLS: usize = 1 << 19;
const MOST_CELLS: usize = 1 << 26;
const MOST_COLUMNS: usize = 1 << 16;

/// Subjects that share a vector, longest first.
struct Bundle<'a> {
    members: &'a [usize],
    subjects: Vec<&'a [u8]>,
    /// `[column][lane]`; empty if the subjects are too long.
    codes: Vec<i16>,
}

/// Runs on the current pool.
pub fn solve<T: Outcome>(pairs: Pairs, method: &Method) -> Result<Vec<T>> {
    let lanes = vector::lanes::<i16>(method.simd);
    let has_idle_threads = pairs.places() < method.pool.current_num_threads();
    let singly = |(query, subject)| {
        let filler: &mut dyn Filler = if has_idle_threads { &mut OnThreads } else { &mut OnCpu };
        method.solve_one(pairs.queries[query], pairs.subjects[subject], filler)
    };
    // Portable vectors have no quick way to a mask.
    let needs_masks = T::DETAIL != Detail::Score && method.simd.set() == InstructionSet::Portable;
    if needs_masks || pairs.pairing == Pairing::Zip || (pairs.subjects.len() as f64) < LEAST_FILL * lanes as f64 {
        let places = (0..pairs.places()).into_par_iter().with_max_len(64);
        return places.map(|place| pairs.at(place).map_or(Ok(T::default()), singly)).collect();
    }
    let mut longest_first: Vec<_> = (0..pairs.subjects.len()).collect();
    longest_first.sort_by_key(|&subject| Reverse(pairs.subjects[subject].len()));
    let bundles: Vec<_> = longest_first.par_chunks(lanes).map(|members| Bundle::new(members, &pairs, lanes)).collect();
    let mut results = vec![T::default(); pairs.places()];
    results.par_chunks_mut(pairs.subjects.len()).enumerate().with_max_len(1).try_for_each(|(query, row)| {
        let solved = bundles.par_iter().with_max_len(4).map(|bundle| bundle.solve(query, &pairs, method, singly));
        solved.collect::<Result<Vec<_>>>()?.into_iter().flatten().for_each(|(subject, found)| row[subject] = found);
        Result::<()>::Ok(())
    })?;
    Ok(results)
}

impl<'a> Bundle<'a> {
    fn new(members: &'a [usize], pairs: &Pairs<'a>, lanes: usize) -> Self {
        let subjects: Vec<_> = members.iter().map(|&member| pairs.subjects[member]).collect();
        let mut codes = vec![0; if subjects[0].len() > MOST_COLUMNS { 0 } else { subjects[0].len() * lanes }];
        for (lane, subject) in subjects.iter().enumerate() {
            codes.chunks_exact_mut(lanes).zip(*subject).for_each(|(column, &code)| column[lane] = code.into());
        }
        Self { members, subjects, codes }
    }

    /// The outcome for each subject that this query wants.
    fn solve<T: Outcome>(
        &self,
        query: usize,
        pairs: &Pairs,
        method: &Method,
        singly: impl Fn((usize, usize)) -> Result<T> + Sync,
    ) -> Result<Vec<(usize, T)>> {
        method.stop.check()?;
        let (wanted, residues) = (pairs.subjects_of(query), pairs.queries[query]);
        let Method { scoring, ends, .. } = *method;
        let traces = T::DETAIL != Detail::Score;
        let sweep = Sweep { query: residues, subjects: &self.subjects, codes: &self.codes, scoring, ends, traces };
        let members = self.members.iter().copied().filter(|member| wanted.contains(member));
        let filled: usize = members.clone().map(|member| pairs.subjects[member].len()).sum();
        let is_worthwhile = !self.codes.is_empty()
            && filled as f64 >= LEAST_FILL * self.codes.len() as f64
            && residues.len() * self.subjects[0].len() <= if traces { MOST_TRACED_CELLS } else { MOST_CELLS };
        if !(is_worthwhile && sweep.fits()) {
            let members = members.collect::<Vec<_>>().into_par_iter().with_max_len(1);
            return members.map(|member| Ok((member, singly((query, member))?))).collect();
        }
        let found = self.members.iter().zip(dispatch(method.simd, sweep)).filter(|(member, _)| wanted.contains(member));
        Ok(found
            .map(|(&member, path)| (member, T::of(path, residues, pairs.subjects[member], &scoring.matrix)))
            .collect())
    }
}
