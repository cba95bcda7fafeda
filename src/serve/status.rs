//! What clients are told of a job.

use super::log::now;
use super::refusal::Refusal;
use crate::pipeline::Watch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Queued,
    // Never stored: after a crash the job is queued again.
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Job")]
pub struct Status {
    pub id: String,
    pub command: String,
    pub db: Option<String>,
    pub state: State,
    #[serde(flatten)]
    pub report: Report,
    /// Seconds since 1970
    pub created: f64,
    pub finished: Option<f64>,
    pub error: Option<Refusal>,
    pub result_bytes: Option<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The finished share of the present stage
    #[schemars(range(min = 0, max = 1))]
    pub progress: f64,
    pub stage: String,
    /// What a local run would have said on standard error
    pub messages: Vec<String>,
}

impl From<&Watch> for Report {
    fn from(watch: &Watch) -> Self {
        Self { progress: watch.fraction(), stage: watch.stage(), messages: watch.messages() }
    }
}

impl Status {
    pub fn queued(id: String, command: String, db: Option<String>) -> Self {
        Self { id, command, db, created: now(), ..Self::default() }
    }

    pub fn ended(&self, state: State) -> Self {
        Self { state, finished: Some(now()), ..self.clone() }
    }
}
