//! A shard's part.
//!
//! The frames are a plan, and for each block its queries, [`Bundle`]s of their best hits, and an empty one.
//! E-values and alignments wait for the merge, which knows the database's size and the format.

use super::hit::{Bundle, Hit};
use super::listing::unculled;
use super::plan::Search;
use super::store::Store;
use super::tally::Tally;
use crate::error::Result;
use crate::input::Sequence;
use crate::pipeline::frame;
use std::borrow::Cow;

const HITS_IN_A_FRAME: usize = 4096;

/// What a report is to a single run, with frames for lines.
pub fn write_block(
    search: &Search,
    queries: &[Sequence],
    store: &Store,
    before: &Tally,
    mut skipped: u64,
    emit: &mut dyn FnMut(Vec<u8>) -> Result<()>,
) -> Result<Tally> {
    let mut push = |frame: Vec<u8>| match skipped.checked_sub(1) {
        Some(left) => {
            skipped = left;
            Ok(())
        }
        None => emit(frame),
    };
    push(frame(&queries))?;
    let (mut tally, mut waiting) = (before.clone(), Vec::new());
    let mut flush = |waiting: &mut Vec<(u32, Cow<Hit>)>| {
        push(frame(&Bundle::of(waiting.iter().map(|(query, hit)| (*query, &**hit))))).map(|()| waiting.clear())
    };
    for query in 0..queries.len() {
        let (keep, mut last) = (search.keep(), None);
        for (place, hit) in unculled(search, store.ranked(query)?).enumerate() {
            let hit = hit?;
            if last.replace(hit.brief().corrected).is_some_and(|last| !keep.ties || hit.brief().corrected < last)
                && place >= keep.count
            {
                break;
            }
            if waiting.len() == HITS_IN_A_FRAME {
                flush(&mut waiting)?;
            }
            waiting.push((query as u32, hit.load()?));
            tally.hits += 1;
        }
    }
    if !waiting.is_empty() {
        flush(&mut waiting)?;
    }
    flush(&mut waiting)?;
    Ok(Tally { queries: before.queries + queries.len() as u64, ..tally })
}
