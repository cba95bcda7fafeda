//! Open devices, and the databases that are resident on them.

use crate::jobs;
use crate::task::{Task, failure};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use seqsweep::bindings::{self, Setting};
use seqsweep::{Input, SequenceType};
use std::path::PathBuf;

/// Is freed only by the process that made it. After a `fork`, its GPU memory is the parent's.
struct Owned<T> {
    value: Option<T>,
    process: u32,
}

impl<T> Owned<T> {
    fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    fn get(&self) -> &T {
        self.value.as_ref().expect("only dropping takes it")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        std::mem::forget(self.value.take_if(|_| self.process != std::process::id()));
    }
}

#[derive(FromPyObject)]
enum Source<'py> {
    Text(PyBackedBytes),
    Resident(Bound<'py, Database>),
    Files(Vec<PathBuf>),
}

impl From<Source<'_>> for Input {
    fn from(source: Source) -> Self {
        match source {
            Source::Text(text) => Self::text(&*text),
            Source::Resident(database) => database.get().0.get().into(),
            Source::Files(paths) => Self::files(paths),
        }
    }
}

#[pyclass(frozen, module = "seqsweep._core")]
pub struct Engine(Owned<seqsweep::Engine>);

#[pymethods]
impl Engine {
    #[new]
    fn new(settings: Vec<Setting>) -> PyResult<Self> {
        bindings::engine(settings).map(|engine| Self(Owned::new(engine))).map_err(failure)
    }

    /// Whether it has opened a GPU.
    #[getter]
    fn uses_gpu(&self) -> bool {
        self.0.get().uses_gpu()
    }

    fn load(&self, source: Source) -> PyResult<Task> {
        self.0.get().start_loading(source.into()).map(Task::load).map_err(failure)
    }

    fn start(&self, name: &str, first: Source, second: Option<Source>, settings: Vec<Setting>) -> PyResult<Task> {
        let job = jobs::all().into_iter().find(|job| job.name() == name);
        let job = job.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        job.start(self.0.get(), first.into(), second.map(Into::into), settings).map_err(failure)
    }
}

#[pyclass(frozen, module = "seqsweep._core")]
pub struct Database(Owned<seqsweep::Database>);

#[pymethods]
impl Database {
    /// Takes what a task of [`Engine::load`] has made.
    #[new]
    fn new(task: &Task) -> PyResult<Self> {
        task.database().map(|database| Self(Owned::new(database)))
    }

    #[getter]
    fn records(&self) -> u64 {
        self.0.get().records()
    }

    #[getter]
    fn residues(&self) -> u64 {
        self.0.get().residues()
    }

    #[getter]
    fn sequence_type(&self) -> &str {
        if self.0.get().sequence_type() == SequenceType::Dna { "dna" } else { "protein" }
    }
}
