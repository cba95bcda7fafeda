//! Joins the parts of a sharded job. It runs the job over the same files again, with the parts in place of an aligner.

use super::format::Output;
use super::options::AlignOptions;
use super::plan::{Align, Inputs};
use super::run::Aligning;
use super::shard::Solved;
use super::stored::{self, Plan};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pairwise::Ends;
use crate::pipeline::{Parts, Run};
use std::path::PathBuf;
use std::sync::Mutex;

pub fn merge(mut parts: Parts, output: Option<Output>, plot: Option<PathBuf>, run: &Run) -> Result<()> {
    let (plan, later) = parts.plan::<Plan>()?;
    let Plan { scheme, sequence_type, ends, pairs, measure, detail, .. } = plan;
    let output = output.or_else(|| plan.output.parse().ok()).ok_or_else(|| parts.list[0].damaged())?;
    if !scheme.scoring.is_sound() {
        return Err(parts.list[0].damaged());
    }
    // The folder may have been moved since.
    let mut files = (plan.names.iter().zip(&plan.places)).map(|(name, place)| {
        Ok(Files::open(&[if place.exists() { place } else { name }.clone()])?.named(std::slice::from_ref(name)))
    });
    let open = |found: Option<Result<Files>>| {
        found.transpose().map_err(|cause| Error::Input(format!("{cause}; merging align's parts reads its input again")))
    };
    let inputs = Inputs { a: open(files.next())?.ok_or_else(|| parts.list[0].damaged())?, b: open(files.next())? };
    if output.is_matrix() && inputs.b.is_some() {
        return Err(Error::Usage(format!("--outfmt {output} compares the sequences of one file, and the job had two")));
    }
    let options = AlignOptions {
        pairs,
        ends: Some(ends),
        strand: Strands::Plus,
        identity: measure.denominator,
        kimura: measure.kimura,
        ..Default::default()
    };
    let options = later.added_to(options).ok_or_else(|| parts.list[0].damaged())?;
    if output.is_matrix() && ends == Ends::Local && options.ends.is_none() {
        return Err(Error::Usage(
            "the shards made local alignments, which give no distances; run them with --outfmt phylip or --ends".into(),
        ));
    }
    let output = output.with_columns(ends == Ends::Local && scheme.statistics.is_some());
    let align = Align { ends, strands: options.strand, options, scheme, sequence_type, output, plot };
    let task = stored::task(&align, &inputs).of_merge().with_second_pass(align.second_pass(&inputs)?);
    parts.require_same_inputs(&task)?;
    let mut results = parts.results(task, run)?;
    let state = results.resumed()?;
    let solved = Solved { detail, shards: parts.list.len() as u32, parts: Mutex::new(parts) };
    Aligning { align: &align, inputs: &inputs, sink: align.output.sink().as_deref(), run }.run(
        Some(&solved),
        results,
        state,
    )
}
