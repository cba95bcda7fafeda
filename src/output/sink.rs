//! The sinks that take alignments.

use super::hit::{Context, Hit, Record};
use crate::error::Result;
use crate::input::Files;
use crate::options::TaxonOptions;
use crate::pipeline::{Progress, SecondPass, Sink};

/// What a sink makes use of, so that a job can spare the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// A traceback, and the residues.
    pub alignment: bool,
    /// E-values or bit scores.
    pub statistics: bool,
    pub raw_score: bool,
    /// The subjects are references: all are listed first, and a hit on the minus strand turns the query round.
    pub references: bool,
}

/// Calls its argument with each record in turn. A long one may come in parts, each with its offset and the length so far.
pub type Records<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&Record) -> Result<()>) -> Result<()>;

/// What a second pass may draw on.
pub struct Sources<'a> {
    /// Present if the sink reads the subjects again.
    pub subjects: Option<&'a Files>,
    pub taxa: &'a TaxonOptions,
    pub evalue: f64,
    /// In percent of the best score.
    pub lca_within: f64,
}

/// Gets the references, the head, each query followed by its hits, and the tail.
#[allow(unused_variables)]
pub trait HitSink: Sink {
    fn needs(&self) -> Needs;

    /// Refuses queries that the format cannot hold. Only a sink that needs references goes through them.
    fn check_queries(&self, queries: Records) -> Result<()> {
        Ok(())
    }

    /// Going through them may take a pass over the database.
    fn references(&self, references: Records, progress: &Progress) -> Result<Vec<Self::Item>> {
        Ok(Vec::new())
    }

    /// Whether its second pass fetches letters from the subjects' files, which then must not be a pipe.
    fn reads_subjects_again(&self) -> bool {
        false
    }

    /// If there is one, what the other methods write is its draft.
    fn second_pass(&self, sources: &Sources) -> Result<Option<SecondPass>> {
        Ok(None)
    }

    fn head(&self, context: &Context, out: &mut Vec<Self::Item>) {}

    /// Comes before a query's hits, also when it has none.
    fn query(&self, context: &Context, out: &mut Vec<Self::Item>, query: &Record, hits: u64) {}

    fn hit(&self, context: &Context, out: &mut Vec<Self::Item>, hit: &Hit);

    fn tail(&self, out: &mut Vec<Self::Item>, queries: u64) {}
}
