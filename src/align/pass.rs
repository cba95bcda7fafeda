//! What the workers of a job share.

use super::partners::Partners;
use super::plan::{Align, Inputs};
use super::plot::Plot;
use super::shard::Solved;
use crate::output::{Context, HitSink, Record};
use crate::pairwise::Detail;
use crate::pipeline::Run;
use std::sync::Mutex;
use std::time::Instant;

pub enum Subjects<'a> {
    Held {
        records: &'a [Record<'a>],
        residues: Vec<&'a [u8]>,
        total_len: usize,
        /// They are A itself, so a query meets only those after it.
        are_queries: bool,
    },
    Zipped(Partners),
}

impl<'a> Subjects<'a> {
    pub fn held(records: &'a [Record<'a>], are_queries: bool) -> Self {
        let residues = residues_of(records);
        Self::Held { records, total_len: residues.iter().map(|residues| residues.len()).sum(), residues, are_queries }
    }
}

pub fn residues_of<'a>(records: &[Record<'a>]) -> Vec<&'a [u8]> {
    records.iter().map(|record| record.residues).collect()
}

pub struct Pass<'a, T> {
    pub align: &'a Align,
    /// Absent for the distance matrix.
    pub sink: Option<&'a dyn HitSink<Item = T>>,
    pub context: Context<'a>,
    pub subjects: Subjects<'a>,
    pub plot: Option<&'a Plot>,
    pub detail: Detail,
    /// For a merge.
    pub solved: Option<&'a Solved>,
    pub run: &'a Run,
    pub inputs: &'a Inputs,
    /// How many workers are aligning, and since when any has been.
    pub busy: Mutex<(usize, Option<Instant>)>,
}

impl<T> Pass<'_, T> {
    /// Counts the time during which any worker is inside this, as the stage `align`.
    pub fn timed<Value>(&self, work: impl FnOnce() -> Value) -> Value {
        let change = |by: isize| {
            let (workers, since) = &mut *self.busy.lock().expect("no panic under this lock");
            if let Some(since) = since.replace(Instant::now()).filter(|_| *workers > 0) {
                self.run.stats.add_time("align", since.elapsed());
            }
            *workers = workers.saturating_add_signed(by);
        };
        change(1);
        let value = work();
        change(-1);
        value
    }
}
