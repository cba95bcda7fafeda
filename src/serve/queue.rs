//! The unfinished jobs, and the order in which they run.
//!
//! Quick jobs run several at once, beside one long job. One that was taken for quick and is not moves to the long lane.

use super::status::{Report, State, Status};
use crate::pipeline::Watch;
use crate::stop::Stop;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// Each search of a shared sweep has threads of its own.
const MOST_TOGETHER: usize = 32;
/// Others wait no longer than this for a sweep of their kind to end.
const LONGEST_GATHERING: Duration = Duration::from_secs(2);
/// In the quick lane, where a job of a second may share the hardware with several others.
const LONGEST_QUICK: Duration = Duration::from_secs(10);
const LONGEST_UNPREDICTABLE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Quick,
    Long,
}

/// What is known of a job's work before it runs.
#[derive(Default)]
pub struct Estimate {
    /// 1 is the most for a quick job.
    pub weight: f64,
    /// Its time depends on what it finds, so the weight is only the least that it takes.
    pub is_unpredictable: bool,
    /// Equal for searches that may share a sweep.
    pub sweep: Option<String>,
}

pub struct Job {
    pub queued: Status,
    /// The job whose hits it prints in another format.
    pub reprints: Option<String>,
    /// It was running when a server died, so it runs in a process of its own.
    pub is_isolated: bool,
    pub stop: Stop,
    estimate: Estimate,
    /// Turns true when the job has left the queue.
    left: tokio::sync::watch::Sender<bool>,
}

impl Job {
    pub fn new(queued: Status, reprints: Option<String>, is_isolated: bool, estimate: Estimate, stop: Stop) -> Self {
        Self { queued, reprints, is_isolated, stop, estimate, left: tokio::sync::watch::Sender::new(false) }
    }

    pub async fn left_queue(&self) {
        let _ = self.left.subscribe().wait_for(|left| *left).await;
    }
}

/// A job's time with a runner.
pub struct Turn {
    pub job: Arc<Job>,
    pub lane: Lane,
    /// Raised with the job's own, or alone when its time in the quick lane is up.
    pub stop: Stop,
    pub watch: Arc<Watch>,
    /// Stands in for `watch` while another process does the work.
    pub relayed: Mutex<Option<Report>>,
    began: Instant,
}

impl Turn {
    pub fn report(&self) -> Report {
        self.relayed.lock().expect("no panic under this lock").clone().unwrap_or_else(|| Report::from(&*self.watch))
    }

    fn deadline(&self) -> Option<Instant> {
        let longest = if self.job.estimate.is_unpredictable { LONGEST_UNPREDICTABLE } else { LONGEST_QUICK };
        (self.lane == Lane::Quick && self.stop.check().is_ok()).then(|| self.began + longest)
    }
}

struct Entry {
    job: Arc<Job>,
    lane: Lane,
    turn: Option<Arc<Turn>>,
}

impl Entry {
    fn waits_in(&self, lane: Lane) -> bool {
        self.turn.is_none() && self.lane == lane
    }
}

pub struct Queue {
    inner: Mutex<Inner>,
    changed: Condvar,
}

#[derive(Default)]
struct Inner {
    /// Oldest first.
    entries: Vec<Entry>,
    most_together: usize,
    /// In the quick lane at once, so that a runner stays free for searches.
    most_unpredictable: usize,
    is_draining: bool,
    is_closed: bool,
}

impl Inner {
    fn push(&mut self, job: Arc<Job>) {
        let lane = if job.estimate.weight <= 1.0 { Lane::Quick } else { Lane::Long };
        self.entries.push(Entry { job, lane, turn: None });
    }

    fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.entries.iter().filter_map(|entry| entry.turn.as_deref())
    }

    /// The oldest job that may start, and the searches that can share its sweep while all together are still quick.
    /// As long as a sweep of their kind keeps the hardware busy, they gain by waiting for more of their kind.
    fn take(&mut self, lane: Lane, now: Instant) -> Option<Vec<Arc<Turn>>> {
        let waiting = || (0..).zip(&self.entries).filter(|(_, entry)| entry.waits_in(lane));
        let quick = || self.turns().filter(|turn| turn.lane == Lane::Quick);
        let unpredictable = quick().filter(|turn| turn.job.estimate.is_unpredictable).count();
        let places = waiting().find_map(|(first, Entry { job, .. })| {
            let (mut places, mut weight, mut is_full) = (vec![first], job.estimate.weight, false);
            let is_akin = |other: &Job| job.estimate.sweep.is_some() && other.estimate.sweep == job.estimate.sweep;
            if lane == Lane::Long {
                return Some(places);
            }
            for (place, other) in waiting().filter(|(place, other)| *place != first && is_akin(&other.job)) {
                if places.len() < self.most_together && weight + other.job.estimate.weight <= 1.0 {
                    weight += other.job.estimate.weight;
                    places.push(place);
                } else {
                    is_full = true;
                }
            }
            let is_busy = quick().any(|turn| is_akin(&turn.job) && now < turn.began + LONGEST_GATHERING);
            let has_runner = !job.estimate.is_unpredictable || unpredictable < self.most_unpredictable;
            (has_runner && (is_full || !is_busy)).then_some(places)
        })?;
        let begin = |place: usize| {
            let Entry { job, turn, .. } = &mut self.entries[place];
            let (stop, watch, relayed) = (job.stop.child(), Arc::new(Watch::new()), Mutex::default());
            turn.insert(Arc::new(Turn { job: job.clone(), lane, stop, watch, relayed, began: now })).clone()
        };
        Some(places.into_iter().map(begin).collect())
    }
}

impl Queue {
    /// `most_running` counts each search of a shared sweep.
    pub fn new(quick_runners: usize, most_running: usize) -> Self {
        let most_together = (most_running / quick_runners).clamp(1, MOST_TOGETHER);
        let inner = Inner { most_together, most_unpredictable: (quick_runners - 1).max(1), ..Inner::default() };
        Self { inner: Mutex::new(inner), changed: Condvar::new() }
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().expect("no panic under this lock")
    }

    pub fn push(&self, job: Job) -> Arc<Job> {
        let job = Arc::new(job);
        self.inner().push(job.clone());
        self.changed.notify_all();
        job
    }

    pub fn find(&self, id: &str) -> Option<Arc<Job>> {
        self.inner().entries.iter().find(|entry| entry.job.queued.id == id).map(|entry| entry.job.clone())
    }

    pub fn status(&self, id: &str) -> Option<Status> {
        let inner = self.inner();
        let Entry { job, turn, .. } = inner.entries.iter().find(|entry| entry.job.queued.id == id)?;
        let running = |turn: &Arc<Turn>| Status { state: State::Running, report: turn.report(), ..job.queued.clone() };
        Some(turn.as_ref().map_or_else(|| job.queued.clone(), running))
    }

    /// How many jobs wait, and how many run.
    pub fn lengths(&self) -> (usize, usize) {
        let inner = self.inner();
        let running = inner.turns().count();
        (inner.entries.len() - running, running)
    }

    pub fn is_draining(&self) -> bool {
        self.inner().is_draining
    }

    /// Waits for the lane's next jobs. `None` once the queue is closed.
    pub fn take(&self, lane: Lane) -> Option<Vec<Arc<Turn>>> {
        let mut inner = self.inner();
        while !inner.is_closed {
            if let Some(turns) = inner.take(lane, Instant::now()) {
                self.changed.notify_all();
                return Some(turns);
            }
            let is_gathering = inner.entries.iter().any(|entry| entry.waits_in(lane));
            let longest = if is_gathering { LONGEST_GATHERING / 20 } else { Duration::MAX };
            inner = self.changed.wait_timeout(inner, longest).expect("no panic under this lock").0;
        }
        None
    }

    /// Stops each turn whose time in the quick lane is up, until the queue is closed.
    pub fn enforce_deadlines(&self) {
        let mut inner = self.inner();
        while !inner.is_closed {
            let now = Instant::now();
            inner
                .turns()
                .filter(|turn| turn.deadline().is_some_and(|end| end <= now))
                .for_each(|turn| turn.stop.raise());
            let next = inner.turns().filter_map(Turn::deadline).min().map_or(Duration::MAX, |end| end - now);
            inner = self.changed.wait_timeout(inner, next).expect("no panic under this lock").0;
        }
    }

    /// It keeps its place among the jobs, by age.
    pub fn move_to_long_lane(&self, job: &Arc<Job>) {
        for entry in self.inner().entries.iter_mut().filter(|entry| Arc::ptr_eq(&entry.job, job)) {
            (entry.lane, entry.turn) = (Lane::Long, None);
        }
        self.changed.notify_all();
    }

    pub fn remove(&self, job: &Arc<Job>) {
        self.inner().entries.retain(|entry| !Arc::ptr_eq(&entry.job, job));
        job.left.send_replace(true);
        self.changed.notify_all();
    }

    /// Admits no more jobs, and waits for the others.
    pub fn drain(&self, longest: Duration) {
        let mut inner = self.inner();
        inner.is_draining = true;
        drop(self.changed.wait_timeout_while(inner, longest, |inner| !inner.entries.is_empty()));
    }

    /// Hands out no more jobs, and waits for the running ones. All stay in the store.
    pub fn close(&self, longest: Duration) {
        let mut inner = self.inner();
        inner.is_closed = true;
        let is_busy = |inner: &mut Inner| inner.turns().next().is_some();
        let (inner, _) = self.changed.wait_timeout_while(inner, longest, is_busy).expect("no panic under this lock");
        inner.entries.iter().for_each(|entry| _ = entry.job.left.send_replace(true));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each arrival is an ID, a weight and a kind of sweep. A capital letter is an unpredictable job.
    fn add_and_take(inner: &mut Inner, arrivals: &[(char, f64, Option<&str>)], now: Instant) -> String {
        for &(id, weight, sweep) in arrivals {
            let estimate = Estimate { weight, is_unpredictable: id.is_uppercase(), sweep: sweep.map(Into::into) };
            let status = Status::queued(id.into(), "search".into(), None);
            inner.push(Job::new(status, None, false, estimate, Stop::default()).into());
        }
        inner.take(Lane::Quick, now).iter().flatten().map(|turn| turn.job.queued.id.clone()).collect()
    }

    #[test]
    fn searches_gather_while_a_sweep_of_their_kind_runs() {
        let (queue, start) = (Queue::new(4, 1000), Instant::now());
        let take = |arrivals: &[_], now| add_and_take(&mut queue.inner(), arrivals, now);
        assert_eq!(take(&[('l', 9.0, Some("x")), ('a', 0.4, Some("x"))], start), "a");
        assert_eq!(take(&[('b', 0.4, Some("x")), ('c', 0.4, Some("x"))], start), "");
        assert_eq!(take(&[('d', 0.1, Some("y")), ('e', 0.1, None), ('f', 0.1, None)], start), "d");
        assert_eq!(take(&[], start), "e");
        assert_eq!(take(&[], start), "f");
        assert_eq!(take(&[('g', 0.4, Some("x")), ('h', 0.1, Some("x"))], start), "bch");
        assert_eq!(take(&[], start + LONGEST_GATHERING / 2), "");
        assert_eq!(take(&[], start + LONGEST_GATHERING), "g");
    }

    #[test]
    fn unpredictable_jobs_leave_a_runner_for_searches() {
        let (queue, now) = (Queue::new(2, 1000), Instant::now());
        let take = |arrivals: &[_]| add_and_take(&mut queue.inner(), arrivals, now);
        assert_eq!(take(&[('A', 0.1, None), ('B', 0.1, None), ('c', 0.1, None)]), "A");
        assert_eq!([take(&[]), take(&[])], ["c", ""]);
        queue.move_to_long_lane(&queue.find("A").unwrap());
        assert_eq!(take(&[]), "B");
    }
}
