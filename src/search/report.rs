//! Traces and prints the hits, in parallel and in order.

use super::reducer::Hit;
use super::{Inputs, Search};
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::{self, Printer, Record};
use crate::pairwise::{Ends, Pair};
use crate::pipeline::Run;
use rayon::prelude::*;
use std::io::Write;

/// Lines that are rendered together: enough to keep all threads busy, and a bound on the memory.
const LINES_AT_ONCE: usize = 4096;

pub struct Report<'a> {
    pub search: &'a Search,
    pub inputs: &'a Inputs,
    pub run: &'a Run,
    pub printer: Printer<'a>,
    /// The database size that E-values are for.
    pub letters: u64,
}

/// What the summary says of the queries.
#[derive(Default)]
pub struct Tally {
    pub hits: u64,
    /// Queries whose next hit would have been printed too.
    pub cut_short: u64,
}

enum Line<'a> {
    Query(&'a Sequence, u64),
    Hit(&'a Sequence, &'a Hit),
}

impl Report<'_> {
    /// `hits` has each query's ranked hits, one more than `--top` where there are that many.
    pub fn write(&self, queries: &[Sequence], hits: &[Vec<Hit>], out: &mut dyn Write) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut lines = Vec::new();
        for (query, hits) in queries.iter().zip(hits) {
            let passes = |hit: &&Hit| self.evalue(query, hit).is_none_or(|evalue| evalue <= self.search.evalue);
            let printed: Vec<_> = hits.iter().take(self.search.top).filter(passes).collect();
            tally.hits += printed.len() as u64;
            tally.cut_short += u64::from(hits.get(self.search.top).filter(passes).is_some());
            lines.push(Line::Query(query, printed.len() as u64));
            lines.extend(printed.into_iter().map(|hit| Line::Hit(query, hit)));
            if lines.len() >= LINES_AT_ONCE {
                self.write_lines(&std::mem::take(&mut lines), out)?;
            }
        }
        self.write_lines(&lines, out)?;
        Ok(tally)
    }

    fn write_lines(&self, lines: &[Line], out: &mut dyn Write) -> Result<()> {
        lines.chunks(2 * LINES_AT_ONCE).try_for_each(|lines| {
            let render = || lines.par_iter().with_max_len(1).map(|line| self.render(line)).collect::<Result<Vec<_>>>();
            self.run.pool.install(render)?.iter().try_for_each(|text| out.write_all(text)).map_err(Error::writing)
        })
    }

    fn evalue(&self, query: &Sequence, hit: &Hit) -> Option<f64> {
        let statistics = self.search.scheme.statistics?;
        Some(statistics.evalue(hit.score, query.residues.len() as u64, hit.subject_len, self.letters))
    }

    fn query_record<'a>(&'a self, query: &'a Sequence) -> Record<'a> {
        let Sequence { index, file, title, residues } = query;
        let file = &self.inputs.queries.paths()[*file as usize];
        Record { title, index: *index, file, len: residues.len() as u64, residues, offset: 0 }
    }

    fn render(&self, line: &Line) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        match *line {
            Line::Query(query, hits) => self.printer.query_head(&mut text, &self.query_record(query), hits),
            Line::Hit(query, hit) => self.render_hit(&mut text, query, hit)?,
        }
        Ok(text)
    }

    fn render_hit(&self, text: &mut Vec<u8>, query: &Sequence, hit: &Hit) -> Result<()> {
        let (scheme, subject) = (&self.search.scheme, &*hit.subject);
        let (simd, stop) = (self.run.settings.simd, Some(&self.run.stop));
        let pair = Pair {
            query: &query.residues,
            subject: &subject.residues,
            scoring: &scheme.scoring,
            ends: Ends::Local,
            simd,
            stop,
        };
        let mut alignment = self.search.format.needs_alignment().then(|| pair.align()).transpose()?;
        if let Some(alignment) = &mut alignment {
            // The traceback is a second, independent computation of the score, so faulty hardware shows here.
            if alignment.score != hit.score {
                let (swept, traced, record) = (hit.score, alignment.score, subject.index + 1);
                return Err(Error::Check(format!(
                    "record {record} scored {swept} in the scan but {traced} when traced; run `seqsweep doctor`"
                )));
            }
            alignment.shift_subject(subject.offset as usize);
        }
        let subject = Record {
            title: &subject.title,
            index: subject.index,
            file: &self.inputs.database.paths()[subject.file as usize],
            len: hit.subject_len,
            residues: &subject.residues,
            offset: subject.offset as usize,
        };
        let (evalue, bits) = (self.evalue(query, hit), scheme.statistics.map(|statistics| statistics.bits(hit.score)));
        let (query, alignment) = (self.query_record(query), alignment.as_ref());
        self.printer.hit(text, &output::Hit { query, subject, score: hit.score, evalue, bits, alignment });
        Ok(())
    }
}
