//! What checkpoints and parts hold of a job.
//!
//! A part's frames are a [`Plan`], and then either [`Sites`], or one frame of counts.

use super::formats::Format;
use super::patterns::Patterns;
use super::plan::Locate;
use super::probes::Probes;
use super::rules::Rules;
use crate::bio::alphabet::CODES;
use crate::input::Files;
use crate::pipeline::{LaterOptions, Task};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The options that version 1 records under names of its own. Any other is recorded by its key.
const IN_VERSION_1: &str = "syntax mismatches strand circular db-type pam pam-side fixed-3prime equate flank";

/// A key that is stored with the options if a peptide has B, Z, J or X, and these stand for their letters.
pub const AMBIGUOUS_PEPTIDES: &str = "syntax auto";

fn later_options(job: &Locate) -> LaterOptions {
    let mut later = LaterOptions::of(&job.options, IN_VERSION_1);
    if !job.rules.has_plain_peptides && job.has_ambiguous_peptides() {
        later.0.insert(AMBIGUOUS_PEPTIDES.into(), true.into());
    }
    later
}

pub fn task(job: &Locate, format: Format, database: &Files) -> Task {
    let Rules { alphabet, syntax, mismatches, strands, pam, pam_side, fixed_3prime, .. } = &job.rules;
    let task = (Task::new("locate").shared_out("the database", database))
        .options(&later_options(job))
        .setting("the patterns", job.patterns.checksum())
        .setting("--db-type", alphabet.sequence_type)
        .setting("--equate", alphabet.equated())
        .setting("--syntax", syntax)
        .setting("--mismatches", mismatches)
        .setting("--strand", strands)
        .setting("--pam", pam)
        .setting("--pam-side", pam_side)
        .setting("--fixed-3prime", fixed_3prime)
        .setting("--circular", job.options.circular)
        .setting("--flank", job.options.flank)
        .setting("--count", job.count)
        .setting("--outfmt", format);
    let task = job.patterns.files.iter().fold(task, |task, path| task.also_reads("the patterns", path));
    if job.count { task } else { task.writes_as_it_goes() }
}

#[derive(Serialize, Deserialize)]
pub struct Plan<'a> {
    pub patterns: Cow<'a, Patterns>,
    pub rules: Cow<'a, Rules>,
    pub flank: usize,
    pub count: bool,
    pub format: Format,
}

/// Some of one record's matches.
#[derive(Serialize, Deserialize)]
pub struct Sites<'a> {
    /// Comes first, so that frames can be put in order before they are decoded.
    pub record: u64,
    /// Empty if the record has none.
    #[serde(with = "serde_bytes")]
    pub id: &'a [u8],
    pub sites: Vec<Site<'a>>,
}

/// All that a row says of a match.
#[derive(Serialize, Deserialize)]
pub struct Site<'a> {
    pub probe: u32,
    pub mismatches: u8,
    /// In the record, from 0.
    pub start: u64,
    /// These three as they read on the forward strand.
    #[serde(borrow)]
    pub matched: Cow<'a, [u8]>,
    pub left: &'a [u8],
    pub right: &'a [u8],
}

impl Site<'_> {
    /// Whether one that was read from a file can be printed.
    pub fn suits(&self, probes: &Probes) -> bool {
        let are_codes = |codes: &[u8]| codes.iter().all(|&code| usize::from(code) < CODES);
        (self.probe as usize) < probes.list.len()
            && self.matched.len() <= probes.longest
            && self.start < 1 << 62
            && [&self.matched, self.left, self.right].into_iter().all(are_codes)
    }
}

pub fn plan(job: &Locate, format: Format) -> Vec<u8> {
    let (patterns, rules) = (Cow::Borrowed(&job.patterns), Cow::Borrowed(&job.rules));
    later_options(job).frame_after(&Plan { patterns, rules, flank: job.options.flank, count: job.count, format })
}
