//! A job of `locate` from its tables to its summary.

use super::circular::Seams;
use super::confirm::{Owners, Reach};
use super::counts::{Counts, Slots};
use super::formats::Format;
use super::held::Held;
use super::pass::{Pass, expected_len};
use super::patterns::Patterns;
use super::plan::Locate;
use super::reducer::{Report, State};
use super::rows::Rows;
use super::sink::MatchSink;
use super::stored;
use crate::bio::alphabet::CODES;
use crate::error::{Error, Result};
use crate::pipeline::{Database, Results, Run, Scan, counted};
use std::io::Write;

/// `format` is what checkpoints and parts record.
pub fn locate<T: Send>(
    mut job: Locate,
    database: &Database,
    format: Format,
    sink: &dyn MatchSink<Item = T>,
    run: &Run,
) -> Result<()> {
    let mut results = open(&mut job, format, database, run)?;
    let (job @ Locate { options, patterns, rules, .. }, flank) = (&job, job.options.flank);
    let slots = job.slots()?;
    let build = || Pass::new(patterns, rules, job.method, expected_len(database));
    let mut pass = run.stats.time("build_tables", || run.pool.install(build))?;
    let Reach { before, after, .. } = pass.reach;
    let owners = if options.circular && rules.has_indels { Owners::OneOrSeam } else { Owners::One };
    pass.reach = Reach { before: before + flank, after: after + flank, owners, ..pass.reach };
    let pass = &pass;
    let rows = Rows { sink, flank, patterns, probes: &pass.probes, rules };
    let slot_count = slots.map_or(0, Slots::len);
    let state = match results.resumed::<State>()? {
        Some(state) => {
            let head_len = if options.circular && state.position.done > 0 { pass.head_len() } else { 0 };
            let fits = state.counts.of_patterns.len() == slot_count && state.head.len() == head_len;
            if !fits || !state.head.iter().all(|&code| usize::from(code) < CODES) {
                return Err(results.damaged());
            }
            state
        }
        None => {
            match results.is_part() {
                true => results.write_all(&stored::plan(job, format)).map_err(Error::writing)?,
                false => sink.deliver(sink.head(), &mut results)?,
            }
            results.settle();
            State { counts: Counts::new(slot_count), ..State::default() }
        }
    };

    let seams = options.circular.then(Seams::default);
    let mut report = Report { run, pass, rows, results, state, slots, seams, held: Held::default(), matches: 0 };
    let scanned = Scan { job: pass, database, from: report.state.position, run }.reduce(&mut report);
    if scanned.is_err() && run.stop.check().is_err() {
        report.save()?;
    }
    scanned?;
    report.write_counts()?;
    publish(report.results, report.state.matches, patterns, run)
}

/// A checkpoint is finished under the rules that it was begun with.
fn open<'a>(job: &mut Locate, format: Format, database: &Database, run: &'a Run) -> Result<Results<'a>> {
    Results::open(stored::task(job, format, &database.files), run).or_else(|refusal| {
        if run.options.checkpoint.is_none() || !job.has_ambiguous_peptides() {
            return Err(refusal);
        }
        job.rules.has_plain_peptides = true;
        let results = Results::open(stored::task(job, format, &database.files), run).map_err(|_| refusal)?;
        run.progress.warn(
            "the checkpoint was begun by seqsweep 0.1.0, so B, Z, J and X stand for themselves, as they did then",
        );
        Ok(results)
    })
}

pub fn publish(results: Results, matches: u64, patterns: &Patterns, run: &Run) -> Result<()> {
    let patterns = patterns.len() as u64;
    run.stats.count("matches", matches);
    run.stats.count("patterns", patterns);
    results.publish(format_args!("{} of {}", counted(matches, "match"), counted(patterns, "pattern")))
}
