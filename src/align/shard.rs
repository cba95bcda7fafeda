//! How shards share out the queries, and the frames of their parts.
//!
//! Shards take turns at the queries. A part is a plan and, for each of its queries, a frame with what was found for
//! each subject. That includes the strand unless only the plus strand was tried.

use super::strands::Stranded;
use crate::bio::nucleotide::Strands;
use crate::error::Result;
use crate::pairwise::{Detail, Outcome, Pairs};
use crate::pipeline::{Parts, decode, frame};
use rayon::prelude::*;
use std::sync::Mutex;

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

/// The frame of one of a round's queries.
pub fn frame_of<T: Outcome>(outcomes: &[Stranded<T>], pairs: Pairs, query: usize, strands: Strands) -> Vec<u8> {
    let row = pairs.subjects_of(query).map(|subject| &outcomes[pairs.place(query, subject)]);
    match strands {
        Strands::Plus => frame(&Vec::from_iter(row.map(|found| &found.outcome))),
        _ => frame(&Vec::from_iter(row)),
    }
}

fn row_of<T: Outcome>(frame: &[u8], strands: Strands) -> Option<Vec<Stranded<T>>> {
    match strands {
        Strands::Plus => {
            Some(decode::<Vec<T>>(frame)?.into_iter().map(|outcome| Stranded { minus: false, outcome }).collect())
        }
        _ => decode(frame),
    }
}

impl Solved {
    /// The outcomes of a round that lies within one turn of this shard.
    pub fn read<T: Outcome>(
        &self,
        shard: u32,
        pairs: Pairs,
        strands: Strands,
        pool: &rayon::ThreadPool,
    ) -> Result<Vec<Stranded<T>>> {
        let part = &mut self.parts.lock().expect("no panic under this lock").list[shard as usize];
        let frames = (pairs.queries.iter().map(|_| part.read_bytes())).collect::<Result<Vec<_>>>()?;
        let rows: Vec<_> = pool.install(|| frames.into_par_iter().map(|bytes| row_of::<T>(&bytes?, strands)).collect());
        let mut outcomes = vec![Stranded::default(); pairs.places()];
        for (query, row) in rows.into_iter().enumerate() {
            let row = row.filter(|row| row.len() == pairs.subjects_of(query).len()).ok_or_else(|| part.damaged())?;
            for (subject, found) in pairs.subjects_of(query).zip(row) {
                if !found.outcome.fits(pairs.queries[query].len(), pairs.subjects[subject].len()) {
                    return Err(part.damaged());
                }
                outcomes[pairs.place(query, subject)] = found;
            }
        }
        Ok(outcomes)
    }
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
