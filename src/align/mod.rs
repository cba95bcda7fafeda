//! `align`: given pairs, or every pair of a set.
//!
//! A streams through the pipeline. Each batch meets its subjects in rounds: B, or A itself, held in memory; or for
//! `zip`, the next records of B. Workers align a round and render it, and the reducer only writes.

mod distance;
mod partners;
mod pass;
mod phylip;
mod plot;
mod reducer;
mod round;
mod shard;
mod solver;

pub use distance::{Denominator, Measure};
pub use shard::merge;

use crate::bio::alphabet::SequenceType;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Format, Printer, Record, sam};
use crate::pairwise::{Detail, Ends};
use crate::pipeline::{Destination, Results, Run, Task, counted};
use partners::Partners;
use pass::{Pass, Subjects};
use plot::Plot;
use reducer::{State, Writer};
use shard::Solved;
use std::io::Write;
use std::path::PathBuf;

/// Of one sequence.
const LONGEST: usize = 250_000_000;
/// Of the records that are held in memory.
const MOST_HELD_RESIDUES: usize = 4_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum PairChoice {
    /// Each of A with each of B
    All,
    /// Record k of A with record k of B
    Zip,
}

/// The value of `--outfmt`.
#[derive(Clone, Debug)]
pub enum Output {
    Alignments(Format),
    Sam,
    Phylip,
}

impl std::str::FromStr for Output {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "sam" => Ok(Self::Sam),
            "phylip" => Ok(Self::Phylip),
            _ => text.parse().map(Self::Alignments).map_err(|cause: String| cause + "; align also has phylip"),
        }
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Alignments(format) => format.fmt(f),
            Self::Sam => f.write_str("sam"),
            Self::Phylip => f.write_str("phylip"),
        }
    }
}

pub struct Inputs {
    pub a: Files,
    pub b: Option<Files>,
}

impl Inputs {
    fn subjects(&self) -> &Files {
        self.b.as_ref().unwrap_or(&self.a)
    }
}

/// A validated job.
pub struct Align {
    pub scheme: Scheme,
    pub sequence_type: SequenceType,
    pub ends: Ends,
    pub pairs: PairChoice,
    pub output: Output,
    pub measure: Measure,
    pub plot: Option<PathBuf>,
}

impl Align {
    pub fn run(&self, inputs: &Inputs, run: &Run) -> Result<()> {
        if self.plot.is_some() && run.settings.shard.is_some() {
            return Err(Error::Usage("a shard cannot draw --plot; give that to `seqsweep merge`".into()));
        }
        self.run_with(inputs, None, run.results(self.task(inputs))?, run)
    }

    /// What has to be found out about each pair.
    fn detail(&self, plot: Option<&Plot>) -> Detail {
        match (&self.output, plot) {
            (Output::Phylip, None | Some(Plot::Heat(_))) => Detail::Identity,
            (Output::Alignments(format), None) if !format.needs_alignment() => Detail::Score,
            _ => Detail::Path,
        }
    }

    fn run_with(&self, inputs: &Inputs, solved: Option<&Solved>, mut results: Results, run: &Run) -> Result<()> {
        let plot_file = self.plot.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        self.spool_what_is_read_twice(inputs, run)?;
        let held = if self.pairs == PairChoice::Zip { Vec::new() } else { self.hold(inputs.subjects(), run)? };
        let records: Vec<_> = held.iter().map(|sequence| record(sequence, inputs.subjects())).collect();
        let plot = self.plot.as_ref().map(|_| Plot::survey(inputs, self.pairs, run)).transpose()?;
        if solved.is_some_and(|solved| ![Detail::Path, self.detail(plot.as_ref())].contains(&solved.detail)) {
            return Err(Error::Usage(
                "the shards' --outfmt needed no alignments, so they kept none; merge in that format, or run them with --outfmt 6".into(),
            ));
        }
        self.warn_at_start(inputs, &records, run);

        let printer = Printer {
            format: if let Output::Alignments(format) = &self.output { format } else { &Format::Fasta },
            scheme: &self.scheme,
            sequence_type: self.sequence_type,
            database: inputs.subjects().paths(),
        };
        let state = match results.resumed::<State>()? {
            Some(state) if state.plot.suits(plot.as_ref()) => state,
            Some(_) => return Err(results.damaged()),
            None => {
                let head = match results.is_part() {
                    true => shard::plan(self, inputs),
                    false => self.head(&printer, inputs, &records, run)?,
                };
                results.write_all(&head).map_err(Error::writing)?;
                State::new(plot.as_ref())
            }
        };
        let (from, cells_before) = (state.position, state.tally.cells);
        let subjects = match self.pairs {
            PairChoice::All => Subjects::held(&records, inputs.b.is_none()),
            PairChoice::Zip => Subjects::Zipped(Partners::new(inputs.subjects(), from, &run.stop)?),
        };
        let pass = Pass::new(self, inputs, printer, subjects, plot.as_ref(), solved, run);
        let mut writer = Writer { results: &mut results, state };
        let totals = run.scan(&inputs.a, from, &pass, &mut writer)?;
        let State { tally, plot: sketch, .. } = writer.state;
        if let Subjects::Zipped(partners) = pass.subjects {
            partners.require_as_many_as(&inputs.a, totals.records)?;
        }

        if !results.is_part() {
            self.finish(&printer, &records, tally.queries, &mut results, run)?;
        }
        if let (Some(plot), Some(mut file), Some(path)) = (plot, plot_file, &self.plot) {
            file.write_all(&plot.draw(&sketch, self)).map_err(Error::io("write", path))?;
            file.publish()?;
        }
        run.stats.count("pairs", tally.pairs);
        run.stats.add_work(0, if solved.is_none() { tally.cells - cells_before } else { 0.0 });
        results.publish(counted(tally.pairs, "pair"))
    }

    fn task(&self, inputs: &Inputs) -> Task {
        let task = (Task::new("align").input("A", &inputs.a).output("--plot", self.plot.clone()))
            .setting("the scoring", (&self.scheme.scoring, &self.scheme.name))
            .setting("--query-type", self.sequence_type)
            .setting("--ends", self.ends)
            .setting("--pairs", self.pairs)
            .setting("--outfmt", self.output.to_string())
            .setting("--identity", self.measure.denominator)
            .setting("--kimura", self.measure.kimura)
            .setting("--plot", self.plot.is_some());
        let task = inputs.b.iter().fold(task, |task, b| task.input("B", b));
        if matches!(self.output, Output::Phylip) { task } else { task.writes_as_it_goes() }
    }

    fn spool_what_is_read_twice(&self, inputs: &Inputs, run: &Run) -> Result<()> {
        let has_header_pass = self.pairs == PairChoice::Zip && matches!(self.output, Output::Sam);
        if self.plot.is_some() || inputs.b.is_none() {
            inputs.a.spool(run.settings.threads, &run.stop)?;
        }
        if self.plot.is_some() || has_header_pass {
            inputs.b.iter().try_for_each(|b| b.spool(run.settings.threads, &run.stop))?;
        }
        Ok(())
    }

    fn hold(&self, files: &Files, run: &Run) -> Result<Vec<Sequence>> {
        let (mut held, mut residues, path) = (Vec::new(), 0, files.paths()[0].display());
        for sequence in files.sequences(&run.stop)? {
            let sequence = admit(sequence?, files)?;
            residues += sequence.residues.len();
            held.push(sequence);
            if residues > MOST_HELD_RESIDUES {
                return Err(Error::Input(format!(
                    "{path} is held in memory, and has over {MOST_HELD_RESIDUES} residues; split it, or give the larger file first"
                )));
            }
            if matches!(self.output, Output::Phylip) && held.len() > phylip::MOST_SEQUENCES {
                return Err(Error::Input(format!(
                    "{path} has over {} sequences, the limit of --outfmt phylip; use --outfmt \"6 qseqid sseqid pident\"",
                    phylip::MOST_SEQUENCES
                )));
            }
        }
        Ok(held)
    }

    fn warn_at_start(&self, inputs: &Inputs, held: &[Record], run: &Run) {
        if inputs.b.is_none() && held.len() < 2 {
            run.progress
                .warn(format_args!("{} has only one sequence, so there is no pair", inputs.a.paths()[0].display()));
        }
        let (name, scoring) = (&self.scheme.name, &self.scheme.scoring);
        match &self.output {
            Output::Phylip => phylip::warn_of_duplicates(held, run),
            Output::Alignments(format) if format.shows_statistics() => {
                let advice = if format.shows_score() { "" } else { "; --outfmt \"6 std score\" shows the raw score" };
                if self.ends != Ends::Local && !format.shows_score() {
                    run.progress.warn(format_args!("only local alignments have E-values and bit scores{advice}"));
                } else if self.ends == Ends::Local && self.scheme.statistics.is_none() {
                    run.progress.warn(format_args!(
                        "no statistics are known for {name} with gaps {}/{}: E-values and bit scores are NA{advice}",
                        scoring.gap_open, scoring.gap_extend
                    ));
                }
            }
            _ => {}
        }
    }

    fn head(&self, printer: &Printer, inputs: &Inputs, held: &[Record], run: &Run) -> Result<Vec<u8>> {
        if !matches!(self.output, Output::Sam) {
            let mut head = Vec::new();
            printer.head(&mut head);
            return Ok(head);
        }
        let (mut header, files) = (sam::Header::new(), inputs.subjects());
        let mut add = |reference: &Record| header.add(reference).map_err(Error::Input);
        match self.pairs {
            PairChoice::All => held.iter().try_for_each(add)?,
            PairChoice::Zip => files.sequences(&run.stop)?.try_for_each(|sequence| add(&record(&sequence?, files)))?,
        }
        Ok(header.finish())
    }

    fn finish(&self, printer: &Printer, held: &[Record], queries: u64, results: &mut Results, run: &Run) -> Result<()> {
        if matches!(self.output, Output::Phylip) {
            return run.stats.time("write_matrix", || phylip::write(held, results, run));
        }
        let mut tail = Vec::new();
        printer.tail(&mut tail, queries);
        results.write_all(&tail).map_err(Error::writing)
    }
}

fn admit(sequence: Sequence, files: &Files) -> Result<Sequence> {
    if sequence.residues.len() > LONGEST {
        let (path, number) = (files.paths()[0].display(), sequence.index + 1);
        return Err(Error::Input(format!("{path}, record {number} is longer than the limit of {LONGEST} residues")));
    }
    Ok(sequence)
}

fn record<'a>(sequence: &'a Sequence, files: &'a Files) -> Record<'a> {
    let Sequence { index, file, title, residues } = sequence;
    Record {
        title,
        index: *index,
        file: &files.paths()[*file as usize],
        len: residues.len() as u64,
        residues,
        offset: 0,
        reading: Default::default(),
    }
}
