//! A database as one job sees it.

use super::memory::usable_memory;
use super::packed::{Packed, Residency};
use crate::bio::alphabet::SequenceType;
use crate::error::Result;
use crate::input::Files;
use crate::options::TaxonOptions;
use crate::pipeline::run::Run;
use std::sync::{Arc, OnceLock};

/// Yields batches, by parsing its files or from memory.
#[derive(Clone)]
pub struct Database {
    pub files: Files,
    /// Set once it is settled whether the batches are kept.
    packed: Arc<OnceLock<Option<Arc<Packed>>>>,
}

impl Database {
    pub fn streamed(files: Files) -> Self {
        Self { files, packed: Arc::default() }
    }

    pub(super) fn resident(files: Files, packed: Option<Arc<Packed>>) -> Self {
        Self { files, packed: Arc::new(packed.into()) }
    }

    /// With only the records that pass. Batches in memory hold all records, so the text is then read again.
    pub fn selected(self, taxa: &TaxonOptions, run: &Run) -> Result<Self> {
        if !taxa.selects() {
            return Ok(self);
        }
        run.stats.time("read_taxa", || taxa.select(self.files, &run.stop)).map(Self::streamed)
    }

    /// Seldom too few. `None` for a pipe.
    pub fn expected_residues(&self) -> Option<u64> {
        /// Sequences seldom compress further.
        const COMPRESSION: u64 = 4;
        self.files.most_residues().or(self.files.bytes().map(|bytes| COMPRESSION * bytes))
    }

    pub fn has_no_more_than(&self, letters: usize) -> bool {
        self.expected_residues().is_some_and(|expected| expected <= letters as u64)
    }

    /// For a job with many passes: parses the files once, if they are proteins that take little of the memory.
    pub fn keep_if_small(&self, kind: SequenceType, batch_size: usize, run: &Run) -> Result<()> {
        let budget = Residency { host: usable_memory() / 16, gpu: 0 };
        let is_small = self.has_no_more_than(budget.host);
        if self.packed.get().is_none() && kind == SequenceType::Protein && is_small {
            let (_, packed) = run.stats.time("load_database", || Packed::read(&self.files, batch_size, budget, run))?;
            self.packed.get_or_init(|| packed.map(Arc::new));
        }
        Ok(())
    }

    pub(in crate::pipeline) fn packed(&self) -> Option<&Packed> {
        self.packed.get()?.as_deref()
    }
}
