//! All that a search's results are printed with. It is a part's first frame, as JSON; an outcome for each query follows.

use super::options::ProfileOptions;
use super::program::Program;
use super::report::{Format, Layout};
use crate::pipeline::{LaterOptions, Task};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub program: Program,
    pub options: ProfileOptions,
    pub outfmt: Format,
    pub layout: Layout,
    /// Of the file of models or queries, and of the first that is scanned.
    pub names: [String; 2],
}

impl Plan {
    /// For hmmscan, whose queries are the sequences that are scanned.
    pub fn targets_are_models(&self) -> bool {
        self.program == Program::Hmmscan
    }

    pub fn most_rounds(&self) -> usize {
        if self.program == Program::Jackhmmer { self.options.rounds as usize } else { 1 }
    }

    /// Otherwise shards share out the sequences that are scanned. A second round needs the hits in all of those.
    pub fn shards_share_queries(&self) -> bool {
        self.most_rounds() > 1
    }

    pub fn task(&self) -> Task {
        (Task::new(self.program.name()).setting("--outfmt", self.outfmt))
            .options(&LaterOptions::of(&self.options, ""))
            .options(&LaterOptions::of(&self.layout, ""))
    }
}
