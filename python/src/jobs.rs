//! The jobs that become Python functions. Their keywords, rows and docstrings are read off the library.

use crate::task::Task;
use schemars::JsonSchema;
use seqsweep::bindings::{self, Setting};
use seqsweep::{Engine, Error, Input, Job};
use serde::Serialize;
use serde_json::{Value, json};

/// A line for each function: its name, its inputs, and how they make the job. `?` marks an input that may be absent.
pub fn all() -> Vec<Box<dyn AnyJob>> {
    vec![
        job("search", ["queries", "database"], Job::search),
        job("search_with_profile", ["profile", "database"], Job::search_with_profile),
        job("locate", ["patterns", "database"], Job::locate),
        job("count", ["patterns", "database"], Job::count),
        job("pcr", ["primers", "database"], Job::pcr),
        job("count_products", ["primers", "database"], Job::count_products),
        job("align", ["queries", "subjects?"], Job::align).or_alone(Job::align_within),
        job("hmmsearch", ["models", "database"], Job::hmmsearch),
        job("hmmscan", ["models", "sequences"], Job::hmmscan),
        job("phmmer", ["queries", "database"], Job::phmmer),
        job("jackhmmer", ["queries", "database"], Job::jackhmmer),
    ]
}

pub fn describe() -> Value {
    json!({"jobs": Vec::from_iter(all().iter().map(|job| job.describe())), "hardware": bindings::hardware_keys()})
}

/// A job, whatever its type of row.
pub trait AnyJob {
    fn name(&self) -> &str;
    fn describe(&self) -> Value;
    fn start(
        &self,
        engine: &Engine,
        first: Input,
        second: Option<Input>,
        settings: Vec<Setting>,
    ) -> Result<Task, Error>;
}

struct Function<Row> {
    name: &'static str,
    inputs: [&'static str; 2],
    make: fn(Input, Input) -> Job<Row>,
    alone: Option<fn(Input) -> Job<Row>>,
}

fn job<Row>(name: &'static str, inputs: [&'static str; 2], make: fn(Input, Input) -> Job<Row>) -> Box<Function<Row>> {
    Box::new(Function { name, inputs, make, alone: None })
}

impl<Row> Function<Row> {
    fn or_alone(self, alone: fn(Input) -> Job<Row>) -> Box<Self> {
        Box::new(Self { alone: Some(alone), ..self })
    }
}

impl<Row: Serialize + JsonSchema + Send + 'static> AnyJob for Function<Row> {
    fn name(&self) -> &str {
        self.name
    }

    fn describe(&self) -> Value {
        let mut described = bindings::describe(&(self.make)(Input::text(""), Input::text("")));
        (described["name"], described["inputs"]) = (self.name.into(), json!(self.inputs));
        described
    }

    fn start(
        &self,
        engine: &Engine,
        first: Input,
        second: Option<Input>,
        settings: Vec<Setting>,
    ) -> Result<Task, Error> {
        let job = match (second, self.alone) {
            (None, Some(alone)) => alone(first),
            (second, _) => (self.make)(first, second.unwrap_or_else(|| Input::text(""))),
        };
        engine.start(bindings::with_settings(job, settings)).map(Task::tabulate)
    }
}
