//! What a shard writes around the job's own frames.

use super::task::Task;
use crate::error::Result;
use crate::input::{Recognition, Shard};
use crate::pipeline::run::{Run, RunOptions};
use crate::pipeline::stored::{Extent, Part, PartHead, PartNotes, PartTail};
use std::path::Path;

/// Its fingerprint is the first release's, so that it can be merged with parts which that wrote.
pub fn head(task: &Task, shard: Shard) -> Result<PartHead> {
    Ok(PartHead { job: task.job.into(), fingerprint: task.fingerprint_for_part(Recognition::Version1)?, shard })
}

pub fn closing(task: &Task, run: &Run, written: Extent) -> Result<Vec<u8>> {
    let is_shared_out = |role| task.shared_out.as_ref().is_some_and(|(shared, _)| *shared == role);
    let flaws = (task.inputs.iter())
        .map(|(role, files)| ((*role).into(), is_shared_out(*role), files.flaws().unwrap_or_default()))
        .collect();
    let (totals, is_only_shard) = (run.stats.totals(), run.options.shard.is_some_and(|shard| shard.count == 1));
    let (totals, stretches, records) = (task.shared_out.as_ref())
        .map(|(_, files)| match is_only_shard {
            // It keeps the database's own numbers, and may have scanned resident batches instead of the files.
            true => (totals, [((0, 0), 0)].into(), 1 << 46),
            false => (totals, files.stretches().clone(), files.records().expect("a shard scans its share")),
        })
        .unwrap_or_default();
    // The folder may be moved before the merge, so both kinds of path are kept.
    let paths = task.files_read(run).into_iter().flat_map(|(_, path)| [std::path::absolute(&path).ok(), Some(path)]);
    let notes = PartNotes {
        identities: task.identities("--shard", Recognition::Current)?,
        inputs: paths.flatten().collect(),
        first_empty: task
            .inputs
            .iter()
            .filter_map(|(role, files)| Some(((*role).into(), files.first_empty()?)))
            .collect(),
    };
    Ok(PartTail { totals, stretches, records, flaws }.closing(&notes, written))
}

/// Whether this run would resume a shard whose part, for the same inputs and settings, is already whole.
pub fn is_done(task: &Task, run: &Run) -> Result<bool> {
    let RunOptions { shard: Some(shard), checkpoint: Some(checkpoint), out: Some(out), stats: None, .. } = &run.options
    else {
        return Ok(false);
    };
    let open = |path: &Path| Part::open(path, 4 << 10).ok();
    let Some(Part { mut head, notes, .. }) = (out.is_file() && !checkpoint.exists()).then(|| open(out)).flatten()
    else {
        return Ok(false);
    };
    head.fingerprint.0.extend(notes.identities);
    let is_done = head.shard == *shard && head.fingerprint == task.fingerprint_for_part(Recognition::Current)?;
    if is_done {
        run.progress.note(format_args!("{} already holds shard {shard} of this job", out.display()));
    }
    Ok(is_done)
}
