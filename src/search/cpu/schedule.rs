//! Spreads jobs of many parts over a pool, in their order.
//!
//! Nested parallel loops would not keep that order. A thread that waits in one takes up a later job, and the earlier
//! one cannot go on until that is done, so the narrow ends of all jobs come last and leave most threads idle.

use rayon::ThreadPool;
use std::sync::{Arc, Mutex};

/// Each job has `count` parts. `finish` gets their results as soon as the last is there.
/// Results come in no particular order, here and there.
pub fn in_order<Job: Sync, Part: Send, Whole: Send>(
    pool: &ThreadPool,
    jobs: &[Job],
    count: usize,
    part: impl Fn(&Job, usize) -> Part + Sync,
    finish: impl Fn(&Job, Vec<Part>) -> Whole + Sync,
) -> Vec<Whole> {
    const NO_PANIC: &str = "no panic under this lock";
    let wholes = Mutex::new(Vec::new());
    let (part, finish, finished) = (&part, &finish, &wholes);
    pool.in_place_scope_fifo(|scope| {
        for job in jobs {
            for (index, parts) in std::iter::repeat_n(Arc::new(Mutex::new(Vec::new())), count.max(1)).enumerate() {
                scope.spawn_fifo(move |_| {
                    let done = (index < count).then(|| part(job, index));
                    parts.lock().expect(NO_PANIC).extend(done);
                    if let Some(parts) = Arc::into_inner(parts) {
                        let whole = finish(job, parts.into_inner().expect(NO_PANIC));
                        finished.lock().expect(NO_PANIC).push(whole);
                    }
                });
            }
        }
    });
    wholes.into_inner().expect(NO_PANIC)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_is_finished_once_with_all_its_parts() {
        let jobs: Vec<_> = (0..40).collect();
        for (threads, count) in (0..7).flat_map(|count| [(1, count), (5, count)]) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut wholes =
                in_order(&pool, &jobs, count, |_, part| 1 << part, |&job, parts| (job, parts.iter().sum::<u32>()));
            assert!(threads > 1 || wholes.is_sorted());
            wholes.sort_unstable();
            assert_eq!(wholes, Vec::from_iter(jobs.iter().map(|&job| (job, (1 << count) - 1))));
        }
    }
}
