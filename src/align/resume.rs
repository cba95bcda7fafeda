//! Opens a job's results, and goes on from its checkpoint under the rules that the checkpoint was begun with.

use super::format::Output;
use super::plan::{Align, Inputs};
use super::reducer::State;
use super::stored::task;
use crate::bio::nucleotide::Strands;
use crate::error::Result;
use crate::pairwise::Ends;
use crate::pipeline::{Results, Run};

pub struct Opened<'a> {
    pub align: Align,
    pub results: Results<'a>,
    pub state: Option<State>,
}

/// `outfmt` is as the user gave it.
pub fn open<'a>(align: Align, outfmt: &Output, inputs: &Inputs, run: &'a Run) -> Result<Opened<'a>> {
    let open = |align: Align| {
        let mut results = Results::open(task(&align, inputs).with_second_pass(align.second_pass(inputs)?), run)?;
        let state = results.resumed::<State>()?;
        Ok(Opened { align, results, state })
    };
    // What the same command meant in 0.1.0.
    let (ends, output) = (align.options.ends.unwrap_or(Ends::Local), outfmt.with_columns(true));
    let earlier = Align { ends, strands: Strands::Plus, output, ..align.clone() };
    let may_be_earlier = align.options.strand == Strands::Both && run.options.checkpoint.is_some();
    open(align).or_else(|refusal| match may_be_earlier.then(|| open(earlier)) {
        Some(Ok(opened)) if opened.state.as_ref().is_none_or(State::is_of_first_release) => {
            run.progress.warn(
                "the checkpoint was begun by seqsweep 0.1.0, so the job ends with that release's defaults: \
                 --strand plus, --ends local and the columns \"std\"",
            );
            Ok(opened)
        }
        _ => Err(refusal),
    })
}
