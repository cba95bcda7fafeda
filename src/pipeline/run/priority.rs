//! Lets a server's quick jobs go before its long one.

use crate::stop::Stop;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

/// A long job goes on for a step after this, so that a steady flow of quick ones cannot starve it.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Counts the quick jobs under way.
#[derive(Default)]
pub struct Priority {
    running: Mutex<usize>,
    ended: Condvar,
}

impl Priority {
    fn running(&self) -> MutexGuard<'_, usize> {
        self.running.lock().expect("no panic under this lock")
    }

    /// Long jobs pause while `work` runs, which must not panic.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        *self.running() += 1;
        let value = work();
        *self.running() -= 1;
        self.ended.notify_all();
        value
    }

    pub fn has_quick_jobs(&self) -> bool {
        *self.running() > 0
    }

    pub fn wait_for_quick_jobs(&self, stop: &Stop) {
        let must_wait = |running: &mut usize| *running > 0 && stop.check().is_ok();
        drop(self.ended.wait_timeout_while(self.running(), LONGEST_PAUSE, must_wait));
    }
}
