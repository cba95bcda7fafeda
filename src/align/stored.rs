//! What checkpoints and parts hold of a job's settings.

use super::distance::Measure;
use super::options::PairChoice;
use super::plan::{Align, Inputs};
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::Strands;
use crate::bio::scoring::Scheme;
use crate::pairwise::{Detail, Ends};
use crate::pipeline::{LaterOptions, Task, stored_paths};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::PathBuf;

/// The options that version 1 records under names of its own. Any other is recorded by its key.
const IN_VERSION_1: &str = "pairs ends identity kimura query-type matrix gapopen gapextend match mismatch";

/// The absence of `strand` stands for the plus strand, which was the only one in version 1.
fn later_options(align: &Align) -> LaterOptions {
    let mut later = LaterOptions::of(&align.options, IN_VERSION_1);
    later.0.remove("strand");
    if align.strands != Strands::Plus {
        later.0.insert("strand".into(), json!(align.strands));
    }
    later
}

pub fn task(align: &Align, inputs: &Inputs) -> Task {
    let task = (Task::new("align").input("A", &inputs.a).output("--plot", align.plot.as_deref()))
        .options(&later_options(align))
        .setting("the scoring", (&align.scheme.scoring, &align.scheme.name))
        .setting("--query-type", align.sequence_type)
        .setting("--ends", align.ends)
        .setting("--pairs", align.options.pairs)
        .setting("--outfmt", align.output.to_string())
        .setting("--identity", align.options.identity)
        .setting("--kimura", align.options.kimura)
        .setting("--plot", align.plot.is_some());
    let task = inputs.b.iter().fold(task, |task, b| task.input("B", b));
    if align.output.is_matrix() { task } else { task.writes_as_it_goes() }
}

/// A part's first frame.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub scheme: Scheme,
    pub sequence_type: SequenceType,
    pub ends: Ends,
    pub pairs: PairChoice,
    pub output: String,
    pub measure: Measure,
    pub detail: Detail,
    /// A, and B if there is one: as they were given, and from the root.
    #[serde(with = "stored_paths")]
    pub names: Vec<PathBuf>,
    #[serde(with = "stored_paths")]
    pub places: Vec<PathBuf>,
}

pub fn plan(align: &Align, inputs: &Inputs, detail: Detail) -> Vec<u8> {
    let names: Vec<_> = [&inputs.a].into_iter().chain(&inputs.b).map(|files| files.paths()[0].clone()).collect();
    let mut later = later_options(align);
    // Tells a merge that the user did not choose them.
    later.0.extend(align.options.ends.is_none().then(|| ("ends".into(), json!(null))));
    later.frame_after(&Plan {
        scheme: align.scheme.clone(),
        sequence_type: align.sequence_type,
        ends: align.ends,
        pairs: align.options.pairs,
        output: align.output.to_string(),
        measure: align.measure(),
        detail,
        places: names.iter().map(|name| std::path::absolute(name).unwrap_or_else(|_| name.clone())).collect(),
        names,
    })
}
