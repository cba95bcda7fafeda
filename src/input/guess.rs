//! Looks ahead in files, at text that a later stream still delivers: are they proteins or DNA, and have they taxa?

use super::mark::Mark;
use super::sample::Sample;
use super::slices::Rules;
use super::source::Source;
use super::sources::Sources;
use super::stream::Stream;
use super::taxa::Selection;
use crate::bio::alphabet::{LetterCounts, SequenceType};
use crate::error::{Error, Result};
use crate::stop::Stop;
use rayon::prelude::*;

/// In residues: of all files together, and of each file that lies beyond those.
const PREFIX: usize = 1 << 20;
const PREFIX_OF_LATER_FILES: usize = 1 << 14;
/// Of a file that is nearly all headers or comments. What is read of a pipe stays in memory.
const MOST_TEXT: u64 = 64 << 20;

pub fn guess_type(sources: &Sources) -> Result<SequenceType> {
    let (mut pooled, mut left, mut next) = (LetterCounts::default(), PREFIX, 0);
    for (file, source) in sources.list.iter().enumerate() {
        sources.agree_on_type(file, source.stated_type())?;
    }
    while left > 0 && next < sources.list.len() {
        let (sample, is_faulty) = sample(&sources.list[next], sources, left)?;
        if is_faulty {
            // Only a stream knows the line.
            Stream::start(sources.clone(), Mark::default(), 1)?.drain(&Stop::default())?;
        }
        sources.agree_on_type(next, sources.list[next].stated_type().or(sample.letters.clear_type()))?;
        (pooled, left, next) = (pooled + sample.letters, sample.left, next + 1);
    }
    if pooled.total() == 0 && left > 0 {
        return Err(sources.without_residues());
    }
    // A later pipe may stay silent until the earlier ones are read, so the stream looks at it.
    let later: Vec<_> = (next..sources.list.len()).filter(|&file| !sources.list[file].is_pipe()).collect();
    if !later.is_empty() {
        let look = |&file: &usize| sample(&sources.list[file], sources, PREFIX_OF_LATER_FILES);
        for (&file, found) in later.iter().zip(later.par_iter().map(look).collect::<Vec<_>>()) {
            sources.agree_on_type(file, sources.list[file].stated_type().or(found?.0.letters.clear_type()))?;
        }
    }
    Ok(sources.learnt.clear_type.get().map_or_else(|| pooled.likely_type(), |(_, clear)| *clear))
}

/// Also says whether a fault in the text ended the sample.
fn sample(source: &Source, sources: &Sources, residues: usize) -> Result<(Sample, bool)> {
    let (mut sample, mut is_faulty) = (Sample::of_first(residues), false);
    let rules = Rules { selection: None, ..sources.rules.clone() };
    source.preview(|slice| {
        let parsed = slice.parse(&rules, Vec::new()).map_err(|cause| source.explain(cause))?;
        sample.add(&parsed);
        is_faulty = parsed.fault.is_some();
        let is_far = slice.end > MOST_TEXT;
        if is_far && sample.letters.total() == 0 && source.is_pipe() {
            return Err(Error::Input(format!(
                "{} has no residues in its first {} MiB; name its type with --query-type or --db-type",
                source.path.display(),
                MOST_TEXT >> 20
            )));
        }
        Ok(sample.left > 0 && !is_faulty && !(is_far && sample.letters.total() > 0))
    })?;
    Ok((sample, is_faulty))
}

/// Reads until it meets a record with a taxon, which is nearly always the first.
pub fn has_taxa(sources: &Sources, selection: &Selection) -> Result<bool> {
    let (rules, mut found) = (Rules { selection: None, ..sources.rules.clone() }, false);
    for source in sources.list.iter() {
        source.preview(|slice| {
            let parsed = slice.parse(&rules, Vec::new()).map_err(|cause| source.explain(cause))?;
            found = parsed.records.iter().any(|record| selection.knows_taxon(&parsed.titles[record.title_range()]));
            Ok(!found && (slice.end <= MOST_TEXT || !source.is_pipe()))
        })?;
        if found {
            break;
        }
    }
    Ok(found)
}
