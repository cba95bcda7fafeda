//! A job of `pcr` from its primers to its summary.

use super::formats::RowKind;
use super::options::PcrOptions;
use super::products::Joiner;
use super::reducer::{Output, Report};
use super::rows::Rows;
use super::sink::ProductSink;
use super::stored::{self, Plan, State};
use crate::bio::alphabet::CODES;
use crate::error::{Error, Result};
use crate::locate::sites::{Counts, Method, Owners, Pass, Reach, expected_len};
use crate::pipeline::{Database, Results, Run, Scan, frame};
use std::io::Write;

pub fn pcr<T: Send>(
    plan: &Plan,
    options: &PcrOptions,
    database: &Database,
    sink: &dyn ProductSink<Item = T>,
    run: &Run,
) -> Result<()> {
    let (primers, kind, rules) = (&plan.primers, plan.printer.rows, options.rules()?);
    let mut results = Results::open(stored::task(plan, options, &database.files), run)?;
    let build = || Pass::new(&primers.0, &rules, Method::Auto, expected_len(database));
    let mut pass = run.stats.time("build_tables", || run.pool.install(build))?;
    pass.reach = Reach { after: options.max_length, owners: Owners::All, ..pass.reach };
    let counted_pairs = if kind == RowKind::Pair { primers.pairs() } else { 0 };
    let state = match results.resumed::<State>()? {
        Some(state) => {
            let head_len = if options.circular && state.position.done > 0 { options.max_length } else { 0 };
            let fits = (state.counts.of_patterns.len(), state.head.len()) == (counted_pairs, head_len)
                && state.head.iter().all(|&code| usize::from(code) < CODES)
                && state.in_record.keys().all(|&pair| (pair as usize) < primers.pairs());
            fits.then_some(state).ok_or_else(|| results.damaged())?
        }
        None => {
            match results.is_part() {
                true => results.write_all(&frame(plan)).map_err(Error::writing)?,
                false => sink.deliver(sink.head(), &mut results)?,
            }
            results.settle();
            State { counts: Counts::new(counted_pairs), ..State::default() }
        }
    };

    let scan = Scan { job: &pass, database, from: state.position, run };
    let rows = Rows { sink, primers, trims_primers: plan.printer.trims_primers };
    let output = Output::new(rows, kind, results, state, run);
    let mut report = Report::new(Joiner { pass: &pass, primers, options }, output);
    let scanned = scan.reduce(&mut report);
    let mut output = report.into_output();
    if scanned.is_err() && run.stop.check().is_err() {
        output.save()?;
    }
    scanned?;
    let Output { rows, mut results, state, .. } = output;
    match kind {
        RowKind::Pair if results.is_part() => {
            results.write_all(&frame(&state.counts.totals())).map_err(Error::writing)?
        }
        RowKind::Pair => rows.write_counts(&state.counts.totals(), &mut results)?,
        _ => {}
    }
    rows.publish(results, state.products, run)
}
