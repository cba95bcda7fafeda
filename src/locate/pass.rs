//! What the workers of a pass share.

use super::confirm::Reach;
use super::filter::{Filters, Method};
use super::gpu_tables::SharedTables;
use super::probes::Probes;
use super::rules::Rules;

/// How many results the buffers hold. A range that gives more is done again in shorter ones.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// One task on the CPU.
    pub task: usize,
    /// One launch on a GPU.
    pub launch: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { task: 1 << 15, launch: 1 << 22 }
    }
}

pub struct Pass {
    pub probes: Probes,
    pub filters: Filters,
    pub reach: Reach,
    pub capacity: Capacity,
    pub tables: SharedTables,
    pub threads: usize,
}

impl Pass {
    /// Runs on the current thread pool.
    pub fn new(probes: Probes, rules: &Rules, flank: usize, method: Method, text_len: u64) -> Self {
        let filters = Filters::new(&probes, &rules.alphabet, method, text_len);
        let reach = Reach { before: flank, after: probes.longest + flank };
        let threads = rayon::current_num_threads();
        Self { probes, filters, reach, capacity: Capacity::default(), tables: SharedTables::default(), threads }
    }
}
