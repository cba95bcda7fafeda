//! A shard's part, and the merge of all parts.
//!
//! Shards take turns at the queries. A part is a [`Plan`] and, for each of its queries, a frame with what was found for
//! each subject. The merge runs the job over the same files again, with the parts in place of an aligner.

use super::{Align, Inputs, Measure, Output, PairChoice};
use crate::bio::alphabet::SequenceType;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pairwise::{Detail, Ends, Outcome, Pairs};
use crate::pipeline::{Parts, Run, decode, frame, stored_paths};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Mutex;

/// A stored format.
#[derive(Serialize, Deserialize)]
struct Plan {
    scheme: Scheme,
    sequence_type: SequenceType,
    ends: Ends,
    pairs: PairChoice,
    output: String,
    measure: Measure,
    detail: Detail,
    /// A, and B if there is one: as they were given, and from the root.
    #[serde(with = "stored_paths")]
    names: Vec<PathBuf>,
    #[serde(with = "stored_paths")]
    places: Vec<PathBuf>,
}

/// The parts that a merge takes its outcomes from.
pub struct Solved {
    pub detail: Detail,
    pub shards: u32,
    pub parts: Mutex<Parts>,
}

/// The shard whose query this is, counting those with residues, and how many more it takes in a row, this one included.
///
/// Turns start short, so that few queries are shared out evenly, and grow, so that many make full rounds.
pub fn turn(query: u64, shards: u32) -> (u32, u64) {
    const TURNS_OF_ONE_LENGTH: u64 = 8;
    const MOST_DOUBLINGS: u32 = 16;
    let turns = TURNS_OF_ONE_LENGTH * u64::from(shards);
    let len = 1 << (query / turns + 1).ilog2().min(MOST_DOUBLINGS);
    let within = query - turns * (len - 1);
    ((within / len % u64::from(shards)) as u32, len - within % len)
}

pub fn plan(align: &Align, inputs: &Inputs) -> Vec<u8> {
    let Align { ref scheme, sequence_type, ends, pairs, ref output, measure, plot: _ } = *align;
    let names: Vec<_> = [&inputs.a].into_iter().chain(&inputs.b).map(|files| files.paths()[0].clone()).collect();
    let places = names.iter().map(|name| std::path::absolute(name).unwrap_or_else(|_| name.clone())).collect();
    let (scheme, detail, output) = (scheme.clone(), align.detail(None), output.to_string());
    frame(&Plan { scheme, sequence_type, ends, pairs, output, measure, detail, names, places })
}

/// The frame of one of a round's queries.
pub fn frame_of<T: Outcome>(outcomes: &[T], pairs: Pairs, query: usize) -> Vec<u8> {
    frame(&Vec::from_iter(pairs.subjects_of(query).map(|subject| &outcomes[pairs.place(query, subject)])))
}

impl Solved {
    /// The outcomes of a round that lies within one turn of this shard.
    pub fn read<T: Outcome>(&self, shard: u32, pairs: Pairs, pool: &rayon::ThreadPool) -> Result<Vec<T>> {
        let part = &mut self.parts.lock().expect("no panic under this lock").list[shard as usize];
        let frames = (pairs.queries.iter().map(|_| part.read_bytes())).collect::<Result<Vec<_>>>()?;
        let rows: Vec<_> = pool.install(|| frames.into_par_iter().map(|bytes| decode::<Vec<T>>(&bytes?)).collect());
        let mut outcomes = vec![T::default(); pairs.places()];
        for (query, row) in rows.into_iter().enumerate() {
            let row = row.filter(|row| row.len() == pairs.subjects_of(query).len()).ok_or_else(|| part.damaged())?;
            for (subject, found) in pairs.subjects_of(query).zip(row) {
                if !found.fits(pairs.queries[query].len(), pairs.subjects[subject].len()) {
                    return Err(part.damaged());
                }
                outcomes[pairs.place(query, subject)] = found;
            }
        }
        Ok(outcomes)
    }
}

pub fn merge(mut parts: Parts, output: Option<Output>, plot: Option<PathBuf>, run: &Run) -> Result<()> {
    let plan: Plan = parts.plan()?;
    let Plan { scheme, sequence_type, ends, pairs, measure, detail, .. } = plan;
    let output = output.or_else(|| plan.output.parse().ok()).ok_or_else(|| parts.list[0].damaged())?;
    if !scheme.scoring.is_sound() {
        return Err(parts.list[0].damaged());
    }
    // The folder may have been moved since.
    let mut files = (plan.names.iter().zip(&plan.places))
        .map(|(name, place)| Ok(Files::open(&[if place.exists() { place } else { name }.clone()])?.named(name)));
    let open = |found: Option<Result<Files>>| {
        found.transpose().map_err(|cause| Error::Input(format!("{cause}; merging align's parts reads its input again")))
    };
    let inputs = Inputs { a: open(files.next())?.ok_or_else(|| parts.list[0].damaged())?, b: open(files.next())? };
    if matches!(output, Output::Phylip) && inputs.b.is_some() {
        return Err(Error::Usage("--outfmt phylip gives the distances within one file, and the job had two".into()));
    }
    let align = Align { scheme, sequence_type, ends, pairs, output, measure, plot };
    let task = align.task(&inputs).of_merge();
    parts.require_same_inputs(&task)?;
    let results = parts.results(task, run)?;
    let solved = Solved { detail, shards: parts.list.len() as u32, parts: Mutex::new(parts) };
    align.run_with(&inputs, Some(&solved), results, run)
}

#[cfg(test)]
mod tests {
    use super::turn;

    #[test]
    fn any_number_of_queries_is_shared_out_evenly() {
        let (mut taken, mut query) = ([0u64; 7], 0);
        while query < 20_000_000 {
            let (shard, len) = turn(query, 7);
            assert_eq!((turn(query + len - 1, 7), turn(query + len, 7).0), ((shard, 1), (shard + 1) % 7));
            taken[shard as usize] += len;
            query += len;
            let (least, most) = (*taken.iter().min().unwrap(), *taken.iter().max().unwrap());
            assert!(most <= least + least / 4 + 1, "{taken:?}");
        }
    }
}
