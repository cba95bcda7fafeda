//! Joins the parts of a sharded search.

use super::hit::Outcome;
use super::plan::Plan;
use super::report::{Format, Printer, SideFiles};
use super::run::{publish, reported};
use crate::error::Result;
use crate::pipeline::{Part, Parts, Run, Task, decode};

/// So many hits and queries are printed together.
const AT_ONCE: usize = 1 << 14;

pub fn merge(mut parts: Parts, format: Option<Format>, run: &Run) -> Result<()> {
    let (text, _) = parts.plan::<String>()?;
    let mut plan: Plan = serde_json::from_str(&text).map_err(|_| parts.list[0].damaged())?;
    plan.outfmt = format.unwrap_or(plan.outfmt);
    plan.outfmt.check(plan.program)?;
    let mut results = parts.results(Task::new("merge"), run)?;
    let mut printer = Printer::open(plan.clone(), SideFiles::default())?;
    let mut heads: Vec<_> = parts.list.iter_mut().map(|part| next(part, &plan)).collect::<Result<_>>()?;
    let (mut hits, mut queries) = (0, 0);
    while heads.iter().any(Option::is_some) {
        let (mut outcomes, mut size) = (Vec::<Outcome>::new(), 0);
        while let Some(index) = heads.iter().flatten().map(|head| head.index).min().filter(|_| size < AT_ONCE) {
            for (head, part) in heads.iter_mut().zip(&mut parts.list) {
                let Some(mut share) = head.take_if(|head| head.index == index) else { continue };
                size += 1 + share.rounds.iter().map(|round| round.hits.len()).sum::<usize>();
                match outcomes.last_mut().filter(|last| last.index == index) {
                    Some(whole) if whole.query.len != share.query.len => return Err(part.damaged()),
                    Some(whole) => whole.rounds[0].add(share.rounds.swap_remove(0)),
                    None if plan.shards_share_queries() || plan.targets_are_models() => outcomes.push(share),
                    None => outcomes.push(Outcome { targets: parts.totals, ..share }),
                }
                *head = next(part, &plan)?;
            }
        }
        (hits, queries) = (hits + reported(&plan, &outcomes, run), queries + outcomes.len() as u64);
        run.stats.time("report", || printer.print(&outcomes, &mut results, run))?;
    }
    printer.finish(&mut results)?;
    publish(results, hits, queries, run)
}

/// With the records' numbers in the whole database.
fn next(part: &mut Part, plan: &Plan) -> Result<Option<Outcome>> {
    let Some(bytes) = part.read_bytes()? else { return Ok(None) };
    let outcome = decode::<Outcome>(&bytes).filter(|outcome| outcome.is_sound(plan.targets_are_models()));
    let mut outcome = outcome.ok_or_else(|| part.damaged())?;
    if plan.targets_are_models() {
        outcome.index = part.renumber(outcome.index)?;
    } else if !plan.shards_share_queries() {
        for hit in &mut outcome.rounds[0].hits {
            hit.index = part.renumber(hit.index)?;
        }
    }
    outcome.name_records();
    Ok(Some(outcome))
}
