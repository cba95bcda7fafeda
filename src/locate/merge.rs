//! Joins the parts of a sharded job.

use super::counts::Slots;
use super::formats::Format;
use super::options::LocateOptions;
use super::plan::add_later_rules;
use super::probes::Probes;
use super::rows::Rows;
use super::run::publish;
use super::shards::{merge_frames, sum_counts};
use super::stored::{AMBIGUOUS_PEPTIDES, Plan};
use crate::error::Result;
use crate::pipeline::{Parts, Run, Task};

pub fn merge(mut parts: Parts, format: Option<Format>, run: &Run) -> Result<()> {
    let (mut plan, mut later) = parts.plan::<Plan>()?;
    let (rules, flank) = (plan.rules.to_mut(), plan.flank);
    rules.has_plain_peptides = later.0.remove(AMBIGUOUS_PEPTIDES).is_none();
    let options = later.added_to(LocateOptions { mismatches: rules.mismatches, flank, ..Default::default() });
    let options = options.ok_or_else(|| parts.list[0].damaged())?;
    add_later_rules(rules, &options);
    let (patterns, rules, format) = (&*plan.patterns, &*plan.rules, format.unwrap_or(plan.format));
    if !patterns.is_sound() || !rules.alphabet.is_sound() {
        return Err(parts.list[0].damaged());
    }
    format.check(plan.count, flank)?;
    let mut results = parts.results(Task::new("merge"), run)?;
    let probes = &run.pool.install(|| Probes::compile(patterns, rules))?;
    let sink = &*format.sink(&options, plan.count);
    let rows = Rows { sink, flank, patterns, probes, rules };
    sink.deliver(sink.head(), &mut results)?;
    let matches = run.stats.time("report", || {
        if !plan.count {
            return merge_frames(&mut parts, &mut results, run, |text, record, frame| {
                rows.add_frame(text, record, frame)
            });
        }
        let slots = Slots { patterns: patterns.len(), levels: options.levels() };
        let sums = sum_counts(&mut parts, slots.len())?;
        rows.write_counts(slots, &sums, &mut results)?;
        Ok(sums[..slots.patterns].iter().map(|(matches, _)| matches).sum())
    })?;
    publish(results, matches, patterns, run)
}
