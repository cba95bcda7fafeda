//! What a run did, for the closing summary and `--stats`.

use crate::pipeline::batch::Totals;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// A scan fills in the database's size, the work and its own stages. A job adds the rest.
pub struct Stats {
    pub started: Instant,
    figures: Mutex<Figures>,
}

#[derive(Default)]
pub struct Figures {
    pub counts: BTreeMap<&'static str, u64>,
    pub seconds: BTreeMap<&'static str, f64>,
    /// Of this process alone, unlike the counts.
    pub scanned: u64,
    pub cells: f64,
    pub resumed: bool,
}

impl Stats {
    pub(super) fn new() -> Self {
        Self { started: Instant::now(), figures: Mutex::default() }
    }

    pub fn figures(&self) -> MutexGuard<'_, Figures> {
        self.figures.lock().expect("no panic under this lock")
    }

    /// Sets a count. It should cover the whole job, so a job that resumes keeps its counts in its state.
    pub fn count(&self, name: &'static str, value: u64) {
        self.figures().counts.insert(name, value);
    }

    /// Adds to a count that covers this process alone.
    pub fn add(&self, name: &'static str, value: u64) {
        let mut figures = self.figures();
        let count = figures.counts.entry(name).or_default();
        *count = count.saturating_add(value);
    }

    /// The size of the input, as the summary gives it.
    pub fn set_totals(&self, totals: Totals) {
        self.count("records", totals.records);
        self.count("residues", totals.residues);
    }

    /// Adds to the work that the rate is computed from.
    pub fn add_work(&self, residues: u64, cells: f64) {
        let mut figures = self.figures();
        figures.scanned += residues;
        figures.cells += cells;
    }

    pub fn time<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let value = work();
        self.add_time(stage, started.elapsed());
        value
    }

    pub fn add_time(&self, stage: &'static str, time: Duration) {
        *self.figures().seconds.entry(stage).or_default() += time.as_secs_f64();
    }

    pub fn totals(&self) -> Totals {
        let count = |name| self.figures().counts.get(name).copied().unwrap_or(0);
        Totals { records: count("records"), residues: count("residues") }
    }

    pub fn set_resumed(&self) {
        self.figures().resumed = true;
    }
}
