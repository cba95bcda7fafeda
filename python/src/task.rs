//! A job whose rows a thread gathers, so that Python is free to show progress and to hear Ctrl-C.

use crate::table::{Builder, Table};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use schemars::JsonSchema;
use seqsweep::{Control, Database, Error, Rows};
use serde::Serialize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

pyo3::create_exception!(seqsweep._core, Failure, PyException, "Its arguments are a kind of error and a message.");

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// How many tasks have not ended.
#[pyfunction]
pub fn running() -> usize {
    RUNNING.load(SeqCst)
}

pub fn failure(error: Error) -> PyErr {
    let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<std::io::Error>());
    let kind = match cause.map(std::io::Error::kind) {
        Some(std::io::ErrorKind::NotFound) => "Missing".into(),
        _ => format!("{:?}", error.kind()),
    };
    Failure::new_err((kind, error.to_string()))
}

fn bug() -> PyErr {
    Failure::new_err(("Bug", "a bug in seqsweep; standard error says where"))
}

enum Made {
    Table(Table),
    Database(Database),
}

#[derive(Default)]
struct Outcome {
    made: Mutex<Option<PyResult<Made>>>,
    ended: Condvar,
}

impl Outcome {
    fn made(&self) -> MutexGuard<'_, Option<PyResult<Made>>> {
        self.made.lock().expect("no panic under this lock")
    }
}

#[pyclass(frozen, module = "seqsweep._core")]
pub struct Task {
    control: Control,
    outcome: Arc<Outcome>,
}

impl Task {
    fn spawn(control: Control, work: impl FnOnce() -> PyResult<Made> + Send + 'static) -> Self {
        let outcome = Arc::<Outcome>::default();
        let shared = outcome.clone();
        RUNNING.fetch_add(1, SeqCst);
        std::thread::spawn(move || {
            let made = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(bug()));
            RUNNING.fetch_sub(1, SeqCst);
            *shared.made() = Some(made);
            shared.ended.notify_all();
        });
        Self { control, outcome }
    }

    pub fn tabulate<Row: Serialize + JsonSchema + Send + 'static>(rows: Rows<Row>) -> Self {
        Self::spawn(rows.control(), || {
            let mut table = Builder::new(seqsweep::bindings::fields::<Row>());
            for row in rows {
                let row = serde_json::to_value(row.map_err(failure)?).map_err(|_| bug())?;
                table.push(row.as_object().ok_or_else(bug)?.values());
            }
            Ok(Made::Table(table.finish()))
        })
    }

    pub fn load(rows: Rows<Database>) -> Self {
        Self::spawn(rows.control(), || rows.last().ok_or_else(bug)?.map(Made::Database).map_err(failure))
    }

    fn take(&self) -> PyResult<Made> {
        self.outcome.made().take().ok_or_else(bug)?
    }

    pub fn database(&self) -> PyResult<Database> {
        if let Made::Database(database) = self.take()? { Ok(database) } else { Err(bug()) }
    }
}

#[pymethods]
impl Task {
    /// Gives whether it has ended.
    fn wait(&self, py: Python, seconds: f64) -> bool {
        py.detach(|| {
            let (Outcome { ended, .. }, longest) = (&*self.outcome, Duration::from_secs_f64(seconds));
            ended
                .wait_timeout_while(self.outcome.made(), longest, |made| made.is_none())
                .is_ok_and(|(made, _)| made.is_some())
        })
    }

    fn cancel(&self) {
        self.control.cancel();
    }

    #[getter]
    fn progress(&self) -> f64 {
        self.control.progress()
    }

    #[getter]
    fn stage(&self) -> String {
        self.control.stage()
    }

    #[getter]
    fn messages(&self) -> Vec<String> {
        self.control.messages()
    }

    /// Once, after it has ended.
    fn table(&self) -> PyResult<Table> {
        if let Made::Table(table) = self.take()? { Ok(table) } else { Err(bug()) }
    }
}
