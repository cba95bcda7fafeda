//! Pools of threads that outlast their jobs, since starting threads takes longer than a small job.

use crate::error::{Error, Result};
use crossbeam_channel::{Receiver, Sender, bounded};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// As many as a server's jobs that run at once by default.
const MOST_IDLE: usize = 5;

pub struct Pools {
    threads: usize,
    /// A process that is forked from this one has the pools without their threads.
    process: u32,
    idle: Receiver<ThreadPool>,
    returned: Sender<ThreadPool>,
}

/// Belongs to one run until it is dropped.
pub struct Pool {
    pool: Option<ThreadPool>,
    returned: Sender<ThreadPool>,
}

impl Pools {
    pub fn new(threads: usize) -> Self {
        let (returned, idle) = bounded(MOST_IDLE);
        Self { threads, process: std::process::id(), idle, returned }
    }

    pub fn take(&self) -> Result<Pool> {
        let idle = (self.process == std::process::id()).then(|| self.idle.try_recv().ok()).flatten();
        let pool = idle.map_or_else(|| ThreadPoolBuilder::new().num_threads(self.threads).build(), Ok);
        let failed = |cause| Error::Io { action: "cannot start threads".into(), source: std::io::Error::other(cause) };
        Ok(Pool { pool: Some(pool.map_err(failed)?), returned: self.returned.clone() })
    }
}

impl std::ops::Deref for Pool {
    type Target = ThreadPool;

    fn deref(&self) -> &ThreadPool {
        self.pool.as_ref().expect("only dropping takes it")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let _ = self.pool.take().map(|pool| self.returned.try_send(pool));
    }
}

#[cfg(test)]
mod tests {
    use super::{Pool, Pools};

    #[test]
    fn a_pool_is_used_again_and_never_shared() {
        let (pools, thread) = (Pools::new(1), |pool: &Pool| pool.install(|| std::thread::current().id()));
        let first = thread(&pools.take().unwrap());
        let [second, third] = [(); 2].map(|()| pools.take().unwrap());
        assert!(thread(&second) == first && thread(&third) != first);
    }
}
