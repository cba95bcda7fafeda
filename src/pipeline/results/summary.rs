//! What a run says at its end: warnings about its inputs, the closing summary, and `--stats`.

use super::Task;
use crate::pipeline::run::{Run, counted};
use serde_json::json;
use std::fmt::Display;

const STATS_VERSION: u32 = 1;

pub fn warn_of_flaws(task: &Task, run: &Run) {
    let (mut empty, mut dropped) = (0, 0);
    let own = task.inputs.iter().filter_map(|(role, files)| Some((*role, files.flaws()?, files.first_empty())));
    let earlier = task.earlier_flaws.iter().map(|(role, flaws, first)| (role.as_str(), *flaws, first.clone()));
    for (role, flaws, first_empty) in own.chain(earlier) {
        if flaws.dropped_bytes > 0 {
            let count = counted(flaws.dropped_bytes, "character");
            run.progress.warn(format_args!("dropped {count} (blanks, digits, `-` or `.`) from residues in {role}"));
        }
        if flaws.empty_records > 0 {
            let count = counted(flaws.empty_records, "record");
            let which = if flaws.empty_records == 1 { ":" } else { ", such as" };
            let which = first_empty.map(|record| format!("{which} `>{}`", record.name)).unwrap_or_default();
            run.progress.warn(format_args!("skipped {count} with no residues in {role}{which}"));
        }
        (empty, dropped) = (empty + flaws.empty_records, dropped + flaws.dropped_bytes);
    }
    let is_filtered = task.shared_out.as_ref().is_some_and(|(_, files)| files.selection_checksum().is_some());
    if is_filtered && run.stats.totals().records == 0 && run.options.shard.is_none_or(|shard| shard.count == 1) {
        run.progress.warn("no record of the database belongs to the taxa that were asked for");
    }
    run.stats.count("empty_records", empty);
    run.stats.count("dropped_characters", dropped);
}

pub fn summary(outcome: impl Display, run: &Run) -> String {
    let (figures, seconds) = (run.stats.figures(), run.stats.started.elapsed().as_secs_f64());
    let shard = run.options.shard.map(|shard| format!("shard {shard}"));
    let mut parts: Vec<_> = shard.into_iter().chain([outcome.to_string()]).collect();
    if let (Some(&records), Some(&residues)) = (figures.counts.get("records"), figures.counts.get("residues")) {
        parts.push(format!("{} with {}", counted(records, "record"), counted(residues, "residue")));
    }
    let place = run.backend_in_use().map_or("", |backend| if backend.is_gpu() { " on the GPU" } else { " on the CPU" });
    parts.push(format!("{seconds:.2} s{place}{}", rate(figures.scanned, figures.cells, seconds)));
    parts.push(counted(run.progress.warnings(), "warning"));
    format!("done: {}", parts.join("; "))
}

pub fn stats_as_json(job: &str, run: &Run) -> serde_json::Value {
    run.stats.add_time("total", run.stats.started.elapsed());
    let (figures, gpus) = (run.stats.figures(), run.backend_in_use().into_iter().flat_map(|backend| backend.gpus()));
    let devices: Vec<_> = gpus.map(|gpu| json!({"number": gpu.ordinal(), "name": gpu.name})).collect();
    let mut stats = json!({
        "format": STATS_VERSION,
        "version": env!("CARGO_PKG_VERSION"),
        "job": job,
        "backend": if devices.is_empty() { "cpu" } else { "gpu" },
        "devices": devices,
        "simd": run.engine.simd.to_string(),
        "threads": run.engine.threads,
        "shard": run.options.shard.map(|shard| shard.to_string()),
        "resumed": figures.resumed,
        "warnings": run.progress.warnings(),
        "counts": figures.counts,
        "cells": figures.cells.round(),
        "seconds": figures.seconds,
    });
    stats.sort_all_objects();
    stats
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
