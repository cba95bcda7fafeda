//! `/metrics`, in the OpenMetrics text format.

use super::databases::DatabaseList;
use super::status::Status;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram};
use prometheus_client::registry::Registry;
use serde_json::json;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    responses: Family<Labels, Counter>,
    jobs: Family<Labels, Counter>,
    job_seconds: Histogram,
    shared_sweeps: Histogram,
    unfinished: Family<Labels, Gauge>,
    resident: Family<Labels, Gauge>,
}

impl Metrics {
    pub fn new() -> Self {
        let (responses, jobs, unfinished, resident) = Default::default();
        let mut metrics = Self {
            registry: Registry::with_prefix("seqsweep"),
            job_seconds: Histogram::new([0.05, 0.25, 1.0, 5.0, 30.0, 300.0, 3600.0]),
            shared_sweeps: Histogram::new([2.0, 4.0, 8.0, 16.0]),
            responses,
            jobs,
            unfinished,
            resident,
        };
        let Self { registry, responses, jobs, job_seconds, shared_sweeps, unfinished, resident } = &mut metrics;
        registry.register("http_responses", "Answers by status code", responses.clone());
        registry.register("jobs", "Jobs that have ended", jobs.clone());
        registry.register("job_seconds", "From a job's submission to its end", job_seconds.clone());
        registry.register("shared_sweep_searches", "Searches in each sweep that was shared", shared_sweeps.clone());
        registry.register("unfinished_jobs", "Jobs that wait or run", unfinished.clone());
        registry.register("resident_bytes", "Memory that databases take", resident.clone());
        metrics
    }

    pub fn count_response(&self, code: u16) {
        self.responses.get_or_create(&vec![("code", code.to_string())]).inc();
    }

    pub fn count_shared_sweep(&self, searches: usize) {
        self.shared_sweeps.observe(searches as f64);
    }

    pub fn count_job(&self, status: &Status, seconds: f64) {
        let state = json!(status.state).as_str().unwrap_or_default().into();
        self.jobs.get_or_create(&vec![("command", status.command.clone()), ("state", state)]).inc();
        self.job_seconds.observe(seconds);
    }

    pub fn text(&self, (queued, running): (usize, usize), list: DatabaseList) -> String {
        for (state, count) in [("queued", queued), ("running", running)] {
            self.unfinished.get_or_create(&vec![("state", state.into())]).set(count as i64);
        }
        for database in list.databases {
            for (memory, bytes) in [("host", database.host_bytes), ("gpu", database.gpu_bytes)] {
                let labels = vec![("db", database.name.clone()), ("memory", memory.into())];
                self.resident.get_or_create(&labels).set(bytes as i64);
            }
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any write");
        text
    }
}
