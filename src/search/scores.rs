//! The CPU's exact sweep without a top k, for `align`. Its 8-bit cells are the quickest way to many low local scores.

use super::pass::{Pass, Sweep};
use super::thresholds::Thresholds;
use crate::error::Result;
use crate::pairwise::Method;
use crate::pipeline::{Batch, Job};

/// The local score of each query with each subject, query by query. It cannot be stopped midway.
pub fn local_scores(queries: &[&[u8]], subjects: &[&[u8]], method: &Method) -> Result<Vec<i32>> {
    let (batch, thresholds) = (Batch::of_records(subjects)?, Thresholds::new(queries, 1, None));
    let pass = method.pool.install(|| Pass::new(queries.to_vec(), method.scoring, thresholds, Sweep::Exact));
    let mut scores = vec![0; queries.len() * subjects.len()];
    for found in pass.cpu_worker(method.simd).collect(&batch, method.pool)?.into_iter().flatten() {
        scores[found.query as usize * subjects.len() + found.piece as usize] = found.score;
    }
    Ok(scores)
}
