//! Shares out the files that the process may have open, so that clients cannot take those that jobs need.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const MOST_CONNECTIONS: usize = 1024;
/// Its database, output, checkpoint, lock and spilled hits, and one to spare.
const FOR_A_JOB: usize = 6;

#[derive(Clone, Copy)]
pub struct OpenFiles(usize);

impl OpenFiles {
    /// Raises the limit as far as the process may.
    pub fn claim() -> Self {
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Self(getrlimit(Resource::Nofile).current.map_or(usize::MAX, |count| count as usize))
    }

    /// A quarter of the files.
    pub fn connections(self) -> usize {
        (self.0 / 4).clamp(4, MOST_CONNECTIONS)
    }

    /// Half of them. The rest are for the store, the databases and the GPU's driver.
    pub fn running_jobs(self) -> usize {
        self.0 / 2 / FOR_A_JOB
    }
}
