//! A job of `align` from its inputs to its summary.

use super::format::Output;
use super::options::PairChoice;
use super::partners::Partners;
use super::pass::{Pass, Subjects};
use super::phylip;
use super::plan::{Align, Inputs, admit, record};
use super::plot::Plot;
use super::reducer::{State, Writer};
use super::shard::Solved;
use super::stored;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Context, HitSink, Record};
use crate::pairwise::{Detail, Ends};
use crate::pipeline::{Database, Destination, Results, Run, Scan, counted};
use std::io::Write;

/// Of the records that are held in memory.
const MOST_HELD_RESIDUES: usize = 4_000_000_000;

pub struct Aligning<'a, T> {
    pub align: &'a Align,
    pub inputs: &'a Inputs,
    /// Absent for the distance matrix.
    pub sink: Option<&'a dyn HitSink<Item = T>>,
    pub run: &'a Run,
}

impl<T: Send> Aligning<'_, T> {
    /// A merge takes the pairs' outcomes from `solved`.
    pub fn run(&self, solved: Option<&Solved>, mut results: Results, resumed: Option<State>) -> Result<()> {
        let Self { align, inputs, sink, run } = *self;
        let plot_file = align.plot.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        self.spool_what_is_read_twice()?;
        let held = if align.options.pairs == PairChoice::Zip { Vec::new() } else { self.hold(inputs.subjects())? };
        let records: Vec<_> = held.iter().map(|sequence| record(sequence, inputs.subjects())).collect();
        let plot = align.plot.as_ref().map(|_| Plot::survey(inputs, align.options.pairs, run)).transpose()?;
        let needed = self.detail(plot.as_ref());
        let detail = solved.map_or(needed, |solved| solved.detail);
        if ![Detail::Path, needed].contains(&detail) {
            return Err(Error::Usage(
                "the shards' --outfmt needed no alignments, so they kept none; merge in that format, or run them with --outfmt 6".into(),
            ));
        }
        self.warn_at_start(&records);

        let context = Context {
            scheme: &align.scheme,
            sequence_type: align.sequence_type,
            translated: [false; 2],
            database: inputs.subjects().paths(),
        };
        let state = match resumed {
            Some(state) if state.plot.suits(plot.as_ref()) => state,
            Some(_) => return Err(results.damaged()),
            None => {
                match results.is_part() {
                    true => results.write_all(&stored::plan(align, inputs, detail)).map_err(Error::writing)?,
                    false => self.write_head(&context, &records, &mut results)?,
                }
                State::new(plot.as_ref())
            }
        };
        let (from, cells_before) = (state.position, state.tally.cells);
        let subjects = match align.options.pairs {
            PairChoice::All => Subjects::held(&records, inputs.b.is_none()),
            PairChoice::Zip => Subjects::Zipped(Partners::new(inputs.subjects(), from, &run.stop)?),
        };
        let pass = Pass {
            align,
            inputs,
            sink,
            context,
            subjects,
            plot: plot.as_ref(),
            detail,
            solved,
            run,
            busy: Default::default(),
        };
        let mut writer = Writer { sink, results: &mut results, state };
        let totals =
            Scan { job: &pass, database: &Database::streamed(inputs.a.clone()), from, run }.reduce(&mut writer)?;
        let State { tally, plot: sketch, path_is_minus, .. } = writer.state;
        if let Subjects::Zipped(partners) = pass.subjects {
            partners.require_as_many_as(&inputs.a, totals.records)?;
        }

        if !results.is_part() {
            self.write_tail(&records, tally.queries, &mut results)?;
        }
        if let (Some(plot), Some(mut file), Some(path)) = (plot, plot_file, &align.plot) {
            file.write_all(&plot.draw(&sketch, path_is_minus == Some(true), align))
                .map_err(Error::io("write", path))?;
            file.publish()?;
        }
        run.stats.count("pairs", tally.pairs);
        run.stats.add_work(0, if solved.is_none() { tally.cells - cells_before } else { 0.0 });
        results.publish(counted(tally.pairs, "pair"))
    }

    /// What has to be found out about each pair.
    fn detail(&self, plot: Option<&Plot>) -> Detail {
        match (self.sink, plot) {
            (None, None | Some(Plot::Heat(_))) => Detail::Identity,
            (Some(sink), None) if !sink.needs().alignment => Detail::Score,
            _ => Detail::Path,
        }
    }

    fn spool_what_is_read_twice(&self) -> Result<()> {
        let Self { align, inputs, sink, run } = *self;
        let has_header_pass =
            align.options.pairs == PairChoice::Zip && sink.is_some_and(|sink| sink.needs().references);
        if align.plot.is_some() || inputs.b.is_none() || sink.is_some_and(|sink| sink.needs().references) {
            inputs.a.spool(run.engine.threads, &run.stop)?;
        }
        if align.plot.is_some() || has_header_pass || sink.is_some_and(HitSink::reads_subjects_again) {
            inputs.b.iter().try_for_each(|b| b.spool(run.engine.threads, &run.stop))?;
        }
        Ok(())
    }

    fn hold(&self, files: &Files) -> Result<Vec<Sequence>> {
        let (mut held, mut residues, path) = (Vec::new(), 0, files.paths()[0].display());
        for sequence in files.sequences(&self.run.stop)?.for_holding() {
            let sequence = admit(sequence?, files)?;
            residues += sequence.residues.len();
            held.push(sequence);
            if residues > MOST_HELD_RESIDUES {
                return Err(Error::Input(format!(
                    "{path} is held in memory, and has over {MOST_HELD_RESIDUES} residues; split it, or give the larger file first"
                )));
            }
            if self.sink.is_none() && held.len() > phylip::MOST_SEQUENCES {
                return Err(Error::Input(format!(
                    "{path} has over {} sequences, the limit of a matrix; use --outfmt \"6 qseqid sseqid pident\"",
                    phylip::MOST_SEQUENCES
                )));
            }
        }
        Ok(held)
    }

    fn warn_at_start(&self, held: &[Record]) {
        let Self { align: Align { ends, scheme, .. }, inputs, sink, run } = *self;
        if inputs.b.is_none() && held.len() < 2 {
            run.progress
                .warn(format_args!("{} has only one sequence, so there is no pair", inputs.a.paths()[0].display()));
        }
        let (name, scoring) = (&scheme.name, &scheme.scoring);
        match sink.map(HitSink::needs) {
            None => phylip::warn_of_duplicates(held, run),
            Some(needs) if needs.statistics && !needs.raw_score => {
                let advice = "; the column `score` has the raw score";
                if *ends != Ends::Local {
                    run.progress.warn(format_args!("only local alignments have E-values and bit scores{advice}"));
                } else if scheme.statistics.is_none() {
                    run.progress.warn(format_args!(
                        "no statistics are known for {name} with gaps {}/{}: E-values and bit scores are NA{advice}",
                        scoring.gap_open, scoring.gap_extend
                    ));
                }
            }
            _ => {}
        }
    }

    fn write_head(&self, context: &Context, held: &[Record], results: &mut Results) -> Result<()> {
        let (Some(sink), files) = (self.sink, self.inputs.subjects()) else { return Ok(()) };
        let mut head = sink.references(
            &mut |take| match self.align.options.pairs {
                PairChoice::All => held.iter().try_for_each(take),
                PairChoice::Zip => {
                    files.sequences(&self.run.stop)?.try_for_each(|sequence| take(&record(&sequence?, files)))
                }
            },
            &self.run.progress,
        )?;
        let queries = &self.inputs.a;
        sink.check_queries(&mut |take| {
            queries.sequences(&self.run.stop)?.try_for_each(|query| take(&record(&query?, queries)))
        })?;
        sink.head(context, &mut head);
        sink.deliver(head, results)
    }

    fn write_tail(&self, held: &[Record], queries: u64, results: &mut Results) -> Result<()> {
        let Some(sink) = self.sink else {
            return self.run.stats.time("write_matrix", || {
                phylip::write(held, self.align.output == Output::Identity, results, self.run)
            });
        };
        let mut tail = Vec::new();
        sink.tail(&mut tail, queries);
        sink.deliver(tail, results)
    }
}
