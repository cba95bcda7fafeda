//! What checkpoints and parts hold of a job.
//!
//! A part's frames are a [`Plan`], and then either a [`Frame`] for each row, or one frame of the pairs' counts.

use super::formats::{Printer, RowKind};
use super::options::PcrOptions;
use super::primers::Primers;
use super::products::Primed;
use crate::input::Files;
use crate::locate::sites::Counts;
use crate::pipeline::{LaterOptions, Position, Task};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

pub fn task(plan: &Plan, options: &PcrOptions, database: &Files) -> Task {
    let Printer { format, rows, trims_primers } = plan.printer;
    let task = (Task::new("pcr").shared_out("the database", database))
        .options(&LaterOptions::of(options, ""))
        .setting("the primers", plan.primers.0.checksum())
        .setting("--count", rows)
        .setting("--outfmt", format)
        .setting("--trim-primers", trims_primers);
    let task = plan.primers.0.files.iter().fold(task, |task, path| task.also_reads("the primers", path));
    if rows == RowKind::Pair { task } else { task.writes_as_it_goes() }
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub primers: Primers,
    pub printer: Printer,
}

#[derive(Serialize, Deserialize)]
pub struct Frame<'a> {
    /// Comes first, so that frames can be put in order before they are decoded.
    pub record: u64,
    /// Empty if the record has none.
    #[serde(with = "serde_bytes")]
    pub id: &'a [u8],
    pub pair: u32,
    #[serde(borrow)]
    pub content: Content<'a>,
}

#[derive(Serialize, Deserialize)]
pub enum Content<'a> {
    Product {
        primed: Primed,
        /// In the record, from 0.
        start: u64,
        mismatches: [u8; 2],
        /// As they read on the forward strand.
        #[serde(borrow, with = "serde_bytes")]
        letters: Cow<'a, [u8]>,
    },
    Count(u64),
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub position: Position,
    pub products: u64,
    /// Of each pair, with `--count`.
    pub counts: Counts,
    /// With `--by-record`, the products of each pair in the record that `position` lies in.
    pub in_record: BTreeMap<u32, u64>,
    /// With `--circular`, the start of that record.
    pub head: Vec<u8>,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.position.fmt(f)
    }
}
