//! What a run did, for the closing summary and `--stats`.

use super::{Backend, Run, Task, Totals};
use indicatif::HumanCount;
use serde_json::json;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

const FORMAT_VERSION: u32 = 1;

/// [`Run::scan`] fills in the database's size, the work and its own stages. A job adds the rest.
pub struct Stats {
    started: Instant,
    figures: Mutex<Figures>,
}

#[derive(Default)]
struct Figures {
    counts: BTreeMap<&'static str, u64>,
    seconds: BTreeMap<&'static str, f64>,
    /// Of this process alone, unlike the counts.
    scanned: u64,
    cells: f64,
    resumed: bool,
}

impl Stats {
    pub(super) fn new() -> Self {
        Self { started: Instant::now(), figures: Mutex::default() }
    }

    fn figures(&self) -> MutexGuard<'_, Figures> {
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

    pub(super) fn totals(&self) -> Totals {
        let count = |name| self.figures().counts.get(name).copied().unwrap_or(0);
        Totals { records: count("records"), residues: count("residues") }
    }

    pub(super) fn set_resumed(&self) {
        self.figures().resumed = true;
    }
}

impl Run {
    pub(super) fn warn_of_flaws(&self, task: &Task) {
        let (mut empty, mut dropped) = (0, 0);
        let own = task.inputs.iter().filter_map(|(role, files)| Some((*role, files.flaws()?)));
        for (role, flaws) in own.chain(task.earlier_flaws.iter().map(|(role, flaws)| (role.as_str(), *flaws))) {
            if flaws.dropped_bytes > 0 {
                let count = counted(flaws.dropped_bytes, "character");
                self.progress
                    .warn(format_args!("dropped {count} (blanks, digits, `-` or `.`) from residues in {role}"));
            }
            if flaws.empty_records > 0 {
                let count = counted(flaws.empty_records, "record");
                self.progress.warn(format_args!("skipped {count} with no residues in {role}"));
            }
            (empty, dropped) = (empty + flaws.empty_records, dropped + flaws.dropped_bytes);
        }
        self.stats.count("empty_records", empty);
        self.stats.count("dropped_characters", dropped);
    }

    pub(super) fn summary(&self, outcome: impl Display) -> String {
        let (figures, seconds) = (self.stats.figures(), self.stats.started.elapsed().as_secs_f64());
        let shard = self.settings.shard.map(|shard| format!("shard {shard}"));
        let mut parts: Vec<_> = shard.into_iter().chain([outcome.to_string()]).collect();
        if let (Some(&records), Some(&residues)) = (figures.counts.get("records"), figures.counts.get("residues")) {
            parts.push(format!("{} with {}", counted(records, "record"), counted(residues, "residue")));
        }
        let place =
            self.opened_backend().map_or("", |backend| if backend.is_gpu() { " on the GPU" } else { " on the CPU" });
        parts.push(format!("{seconds:.2} s{place}{}", rate(figures.scanned, figures.cells, seconds)));
        parts.push(counted(self.progress.warnings(), "warning"));
        format!("done: {}", parts.join("; "))
    }

    pub(super) fn stats_as_json(&self, job: &str) -> serde_json::Value {
        self.stats.add_time("total", self.stats.started.elapsed());
        let figures = self.stats.figures();
        let devices: Vec<_> = match self.opened_backend() {
            Some(Backend::Gpu(gpus)) => {
                gpus.iter().map(|gpu| json!({"number": gpu.ordinal(), "name": gpu.name})).collect()
            }
            _ => Vec::new(),
        };
        json!({
            "format": FORMAT_VERSION,
            "version": env!("CARGO_PKG_VERSION"),
            "job": job,
            "backend": if devices.is_empty() { "cpu" } else { "gpu" },
            "devices": devices,
            "simd": self.settings.simd.to_string(),
            "threads": self.settings.threads,
            "shard": self.settings.shard.map(|shard| shard.to_string()),
            "resumed": figures.resumed,
            "warnings": self.progress.warnings(),
            "counts": figures.counts,
            "cells": figures.cells.round(),
            "seconds": figures.seconds,
        })
    }
}

/// "1 record", "20,000 records".
pub fn counted(count: u64, noun: &str) -> String {
    let plural = match noun.strip_suffix('y') {
        _ if count == 1 => noun.into(),
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with("ch") => format!("{noun}es"),
        None => format!("{noun}s"),
    };
    format!("{} {plural}", HumanCount(count))
}

fn rate(residues: u64, cells: f64, seconds: f64) -> String {
    if cells > 0.0 {
        format!(", {:.1} GCUPS", cells / seconds / 1e9)
    } else if residues > 0 {
        format!(", {:.1} million residues/s", residues as f64 / seconds / 1e6)
    } else {
        String::new()
    }
}
