//! `/metrics`, in Prometheus's text format.

use super::Server;
use super::store::{Status, to_json};
use std::collections::BTreeMap;
use std::sync::Mutex;

const BUCKETS: [f64; 8] = [0.05, 0.25, 1.0, 5.0, 30.0, 300.0, 3600.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Clone, Default)]
struct Counts {
    responses: BTreeMap<u16, u64>,
    /// By their labels.
    jobs: BTreeMap<String, u64>,
    within: [u64; BUCKETS.len()],
    seconds: f64,
    shared_sweeps: u64,
    sharing_searches: u64,
}

impl Metrics {
    fn counts(&self) -> std::sync::MutexGuard<'_, Counts> {
        self.0.lock().expect("no panic under this lock")
    }

    pub fn count_response(&self, code: u16) {
        *self.counts().responses.entry(code).or_default() += 1;
    }

    pub fn count_shared_sweep(&self, searches: usize) {
        let mut counts = self.counts();
        counts.shared_sweeps += 1;
        counts.sharing_searches += searches as u64;
    }

    pub fn count_job(&self, status: &Status, seconds: f64) {
        let mut counts = self.counts();
        *counts.jobs.entry(format!("command=\"{}\",state={}", status.command, to_json(&status.state))).or_default() +=
            1;
        counts.within.iter_mut().zip(BUCKETS).for_each(|(count, most)| *count += u64::from(seconds <= most));
        counts.seconds += seconds;
    }
}

impl Server {
    pub(super) fn metrics_as_text(&self) -> String {
        let (counts, (queued, running)) = (self.metrics.counts().clone(), self.queue.lengths());
        let responses = counts.responses.iter().map(|(code, count)| format!("{{code=\"{code}\"}} {count}"));
        let jobs = counts.jobs.iter().map(|(labels, count)| format!("{{{labels}}} {count}"));
        let times = (BUCKETS.iter().zip(counts.within))
            .map(|(most, count)| format!("_bucket{{le=\"{}\"}} {count}", most.to_string().replace("inf", "+Inf")))
            .chain([format!("_sum {}", counts.seconds), format!("_count {}", counts.within[BUCKETS.len() - 1])]);
        let unfinished =
            [("queued", queued), ("running", running)].map(|(state, count)| format!("{{state=\"{state}\"}} {count}"));
        let resident = self.databases.all().into_iter().flat_map(|database| {
            [("host", database.resident.size.host), ("gpu", database.resident.size.gpu)]
                .map(|(memory, bytes)| format!("{{db=\"{}\",memory=\"{memory}\"}} {bytes}", database.name()))
        });
        let shared = [format!("_sum {}", counts.sharing_searches), format!("_count {}", counts.shared_sweeps)];
        [
            family("http_responses_total", "counter", "Answers by status code", responses),
            family("jobs_total", "counter", "Jobs that have ended", jobs),
            family("job_seconds", "histogram", "From a job's submission to its end", times),
            family("shared_sweep_searches", "summary", "Searches in each sweep that was shared", shared),
            family("jobs", "gauge", "Unfinished jobs", unfinished),
            family("resident_bytes", "gauge", "Memory that databases take", resident),
        ]
        .concat()
    }
}

fn family(name: &str, kind: &str, help: &str, samples: impl IntoIterator<Item = String>) -> String {
    let samples: String = samples.into_iter().map(|sample| format!("seqsweep_{name}{sample}\n")).collect();
    format!("# HELP seqsweep_{name} {help}\n# TYPE seqsweep_{name} {kind}\n{samples}")
}
