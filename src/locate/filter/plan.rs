//! Decides which filter takes each probe, from estimates of their cost.
//!
//! Seeds of one length share a pass over the text. Lengths are added one by one while that lowers the total, so a few
//! short or vague probes get a pass of their own, or planes, and do not shorten the windows of the rest.

use super::cost;
use super::method::Method;
use super::sampled::Sampled;
use super::seeds::{Shape, Window};
use super::sieve::Sieve;
use super::symbols::{LONGEST_WINDOW, Symbols};
use super::wu_manber::Shifts;
use crate::bio::alphabet::SequenceType;
use crate::locate::probes::Probes;
use rayon::prelude::*;
use std::collections::HashMap;

/// Over all probes, unless their mismatches alone need more. Each takes 16 bytes.
const MOST_SEEDS: f32 = 32e6;
const MOST_SEEDS_PER_PROBE: f32 = 16_384.0;
const PROBES_PER_TASK: usize = 1 << 14;

/// Probes of one shape.
struct Family {
    shape: Shape,
    members: f32,
    /// For each window length, how many seeds one of them needs; infinite if it cannot be seeded so.
    seeds: [f32; LONGEST_WINDOW + 1],
    /// Of one member: with planes, and of confirming what its seeds pass on.
    sieve_cost: f32,
    confirming_cost: f32,
}

pub struct Plan {
    /// For each probe, its place in `choices`.
    pub families: Vec<u32>,
    /// The length and places of a family's windows, or `None` for planes.
    pub choices: Vec<Option<(usize, Vec<Window>)>>,
    /// Expected nanoseconds a residue, on one CPU thread.
    pub cost: f32,
}

pub struct Planner<'a> {
    pub probes: &'a Probes,
    pub symbols: &'a Symbols,
    pub sequence_type: SequenceType,
    pub method: Method,
    /// Tables are worth more effort for a longer text.
    pub text_len: f32,
}

impl Planner<'_> {
    pub fn plan(&self) -> Plan {
        let (family_of, families) = self.families();
        let mut lengths = Vec::new();
        let mut cost = self.total(&families, &lengths);
        let longest = if self.method == Method::Planes { 0 } else { self.symbols.longest_window() };
        loop {
            let with = |len| (self.total(&families, &[&lengths[..], &[len]].concat()), len);
            let options = (1..=longest).into_par_iter().map(with);
            let Some((lower, len)) = options.filter(|(total, _)| *total < cost).min_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            lengths.push(len);
            cost = lower;
        }
        let choose = |family: &Family| {
            let len = self.cheapest(family, &lengths).1?;
            Some((len, family.shape.windows(len, self.probes.mismatches, self.symbols)?.0))
        };
        Plan { families: family_of, choices: families.par_iter().map(choose).collect(), cost }
    }

    fn families(&self) -> (Vec<u32>, Vec<Family>) {
        let Self { probes, symbols, .. } = *self;
        // Each task numbers the shapes that it meets, and those numbers are then made common.
        let number_shapes = |part: &[_]| {
            let (mut shape, mut known, mut firsts) = (Shape::default(), HashMap::new(), Vec::new());
            let number = |probe| {
                shape.set(probes.head(probe), probes.mismatches, symbols);
                known.get(&shape).copied().unwrap_or_else(|| {
                    known.insert(shape.clone(), firsts.len() as u32);
                    firsts.push((shape.clone(), *probe));
                    firsts.len() as u32 - 1
                })
            };
            (part.iter().map(number).collect::<Vec<u32>>(), firsts)
        };
        let (mut family_of, mut known, mut firsts) =
            (Vec::with_capacity(probes.list.len()), HashMap::new(), Vec::new());
        for (numbers, shapes) in probes.list.par_chunks(PROBES_PER_TASK).map(number_shapes).collect::<Vec<_>>() {
            let common = |(shape, probe): (Shape, _)| {
                *known.entry(shape.clone()).or_insert_with(|| {
                    firsts.push((shape, probe, 0u32));
                    firsts.len() as u32 - 1
                })
            };
            let common: Vec<u32> = shapes.into_iter().map(common).collect();
            for number in numbers {
                family_of.push(common[number as usize]);
                firsts[common[number as usize] as usize].2 += 1;
            }
        }
        let most =
            (MOST_SEEDS / probes.list.len() as f32).clamp(f32::from(probes.mismatches) + 1.0, MOST_SEEDS_PER_PROBE);
        let family = |(shape, probe, members): (Shape, _, u32)| {
            let seeds = std::array::from_fn(|len| {
                let windows = (1..=symbols.longest_window())
                    .contains(&len)
                    .then(|| shape.windows(len, probes.mismatches, symbols));
                windows.flatten().map(|(_, seeds)| seeds).filter(|&seeds| seeds <= most).unwrap_or(f32::INFINITY)
            });
            let sieve_cost = Sieve::choose(probes, &probe, self.sequence_type).cost;
            let confirming_cost =
                Sieve::frequency(probes.head(&probe), probes.mismatches, self.sequence_type) * cost::CANDIDATE;
            // When a hash filter is asked for, it gets whatever it can take.
            let handicap =
                if matches!(self.method, Method::WuManber | Method::Sampled) { 2.0 * cost::CANDIDATE } else { 0.0 };
            Family { shape, members: members as f32, seeds, sieve_cost: sieve_cost + handicap, confirming_cost }
        };
        (family_of, firsts.into_par_iter().map(family).collect())
    }

    /// The cost of one member, and its window length unless planes are cheaper.
    fn cheapest(&self, family: &Family, lengths: &[usize]) -> (f32, Option<usize>) {
        let per_seed = |len| self.symbols.collision(len) * cost::SEED_HIT + cost::SEED / self.text_len;
        let seeded = lengths.iter().map(|&len| (family.seeds[len] * per_seed(len) + family.confirming_cost, Some(len)));
        seeded.fold((family.sieve_cost, None), |best, next| if next.0 < best.0 { next } else { best })
    }

    fn total(&self, families: &[Family], lengths: &[usize]) -> f32 {
        let (mut total, mut seeds, mut needs_planes) = (0.0, [0.0; LONGEST_WINDOW + 1], false);
        for family in families {
            let (cost, len) = self.cheapest(family, lengths);
            total += f64::from(cost * family.members);
            match len {
                Some(len) => seeds[len] += family.seeds[len] * family.members,
                None => needs_planes = true,
            }
        }
        let pass = |&len: &usize| {
            let choices = [Sampled::choose_block, Shifts::choose_block];
            choices
                .map(|choose| choose(len, seeds[len].max(1.0), self.symbols, self.text_len).cost)
                .into_iter()
                .fold(f32::MAX, f32::min)
        };
        let fixed = if needs_planes { cost::PLANES } else { 0.0 } + if lengths.is_empty() { 0.0 } else { cost::PACK };
        total as f32 + fixed + lengths.iter().map(pass).sum::<f32>()
    }
}
