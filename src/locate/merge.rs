//! Joins the parts of a sharded job.

use super::formats::Format;
use super::probes::Probes;
use super::rows::Rows;
use super::run::publish;
use super::stored::{AMBIGUOUS_PEPTIDES, Plan, Sites};
use crate::error::Result;
use crate::pipeline::{Parts, Results, Run, Task, decode};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Of frames that one thread renders at a time, and how many such tasks are in hand.
const BYTES_PER_TASK: usize = 1 << 16;
const TASKS_AT_ONCE: usize = 64;

/// A frame of [`Sites`], with its record's number in the whole database, and its part.
type Frame = (u64, usize, Vec<u8>);

pub fn merge(mut parts: Parts, format: Option<Format>, run: &Run) -> Result<()> {
    let (mut plan, mut later) = parts.plan::<Plan>()?;
    let rules = plan.rules.to_mut();
    rules.has_plain_peptides = later.0.remove(AMBIGUOUS_PEPTIDES).is_none();
    let (patterns, rules, flank, format) = (&*plan.patterns, &*plan.rules, plan.flank, format.unwrap_or(plan.format));
    if !patterns.is_sound() || !rules.alphabet.is_sound() {
        return Err(parts.list[0].damaged());
    }
    format.check(plan.count, flank)?;
    let mut results = parts.results(Task::new("merge"), run)?;
    let probes = &run.pool.install(|| Probes::compile(patterns, rules))?;
    let sink = &*format.sink(flank);
    let writer = Rows { sink, flank, patterns, probes, rules };
    sink.deliver(sink.head(plan.count), &mut results)?;
    let merge = if plan.count { merge_counts } else { merge_rows };
    let matches = run.stats.time("report", || merge(&mut parts, &writer, &mut results, run))?;
    publish(results, matches, patterns, run)
}

/// Each record is in one part, so distinct records add up too.
fn merge_counts(parts: &mut Parts, writer: &Rows<u8>, results: &mut Results, _: &Run) -> Result<u64> {
    let mut sums = vec![(0u64, 0u64); writer.patterns.len()];
    for part in &mut parts.list {
        let counts: Vec<(u64, u64)> = part.read()?;
        if counts.len() != sums.len() {
            return Err(part.damaged());
        }
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum = (sum.0 + count.0, sum.1 + count.1));
    }
    writer.write_counts(&sums, results)?;
    Ok(sums.iter().map(|(matches, _)| matches).sum())
}

fn merge_rows(parts: &mut Parts, writer: &Rows<u8>, results: &mut Results, run: &Run) -> Result<u64> {
    let (mut heads, mut matches) = (BinaryHeap::new(), 0);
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
        let rendered: Vec<_> =
            run.pool.install(|| tasks.into_par_iter().map(|task| render(&task, parts, writer)).collect());
        for rendered in rendered {
            let (text, rows) = rendered?;
            writer.sink.deliver(text, results)?;
            matches += rows;
        }
    }
    Ok(matches)
}

fn next_frame(parts: &mut Parts, place: usize) -> Result<Option<Frame>> {
    let part = &mut parts.list[place];
    let Some(bytes) = part.read_bytes()? else { return Ok(None) };
    let (record, _) = postcard::take_from_bytes(&bytes).map_err(|_| part.damaged())?;
    Ok(Some((part.renumber(record)?, place, bytes)))
}

/// The rows, and how many they are.
fn render(frames: &[Frame], parts: &Parts, writer: &Rows<u8>) -> Result<(Vec<u8>, u64)> {
    let (mut text, mut rows) = (Vec::new(), 0);
    for (record, place, bytes) in frames {
        let Sites { id, sites, .. } = decode::<Sites>(bytes)
            .filter(|found| found.sites.iter().all(|site| site.suits(writer.probes)))
            .ok_or_else(|| parts.list[*place].damaged())?;
        let id = crate::output::text::id(id, *record);
        sites.iter().for_each(|site| writer.add(&mut text, &id, site));
        rows += sites.len() as u64;
    }
    Ok((text, rows))
}
