//! Joins the frames of parts whose shards shared out the records.

use crate::error::{Error, Result};
use crate::pipeline::{Parts, Results, Run};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::Write;

/// Of frames that one thread renders at a time, and how many such tasks are in hand.
const BYTES_PER_TASK: usize = 1 << 16;
const TASKS_AT_ONCE: usize = 64;

/// A frame, with its record's number in the whole database, and its part.
type Frame = (u64, usize, Vec<u8>);

/// Each part has one frame with `len` numbers of rows and of records. A record is in one part, so records add up too.
pub fn sum_counts(parts: &mut Parts, len: usize) -> Result<Vec<(u64, u64)>> {
    let mut sums = vec![(0u64, 0u64); len];
    for part in &mut parts.list {
        let counts: Vec<(u64, u64)> = part.read()?;
        if counts.len() != sums.len() {
            return Err(part.damaged());
        }
        for (sum, count) in sums.iter_mut().zip(counts) {
            *sum = sum.0.checked_add(count.0).zip(sum.1.checked_add(count.1)).ok_or_else(|| part.damaged())?;
        }
    }
    Ok(sums)
}

/// Writes the rows of frames that each begin with their record's number, and says how many there were.
///
/// `render` takes that number in the whole database, and gives the frame's number of rows unless it is damaged.
pub fn merge_frames(
    parts: &mut Parts,
    results: &mut Results,
    run: &Run,
    render: impl Fn(&mut Vec<u8>, u64, &[u8]) -> Option<u64> + Sync,
) -> Result<u64> {
    let (mut heads, mut total) = (BinaryHeap::new(), 0);
    for place in 0..parts.list.len() {
        heads.extend(next_frame(parts, place)?.map(Reverse));
    }
    while !heads.is_empty() {
        run.stop.check()?;
        let mut tasks = vec![Vec::new(); TASKS_AT_ONCE];
        for task in &mut tasks {
            let mut bytes = 0;
            while let Some(Reverse(frame)) = (bytes < BYTES_PER_TASK).then(|| heads.pop()).flatten() {
                heads.extend(next_frame(parts, frame.1)?.map(Reverse));
                bytes += frame.2.len();
                task.push(frame);
            }
        }
        let render_task = |frames: Vec<Frame>| {
            let (mut text, mut rows) = (Vec::new(), 0);
            for (record, place, bytes) in frames {
                rows += render(&mut text, record, &bytes).ok_or_else(|| parts.list[place].damaged())?;
            }
            Ok((text, rows))
        };
        let rendered: Vec<Result<_>> = run.pool.install(|| tasks.into_par_iter().map(render_task).collect());
        for rendered in rendered {
            let (text, rows) = rendered?;
            results.write_all(&text).map_err(Error::writing)?;
            total += rows;
        }
    }
    Ok(total)
}

fn next_frame(parts: &mut Parts, place: usize) -> Result<Option<Frame>> {
    let part = &mut parts.list[place];
    let Some(bytes) = part.read_bytes()? else { return Ok(None) };
    let (record, _) = postcard::take_from_bytes(&bytes).map_err(|_| part.damaged())?;
    Ok(Some((part.renumber(record)?, place, bytes)))
}
