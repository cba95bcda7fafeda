//! Devices that stay open between jobs.

use super::sinks::RowSink;
use super::{Database, Error, Input, Job, Rows};
use crate::error::Result;
use crate::options::{Keys, Settings};
use crate::pipeline::{self, EngineOptions, ResidentDatabase, Run, RunOptions};
use std::fmt;
use std::sync::Arc;

/// Keeps the GPUs open, with their kernels and buffers, for any number of jobs. Jobs may run at the same time.
///
/// A clone is another handle to the same devices.
#[derive(Clone)]
pub struct Engine(Arc<pipeline::Engine>);

impl Engine {
    /// Checks the options. The devices open when the first job or database needs them.
    pub fn new(options: EngineOptions) -> Result<Self, Error> {
        let checked = Settings::new(Keys::default().and::<EngineOptions>()).set_all(&options);
        checked.and_then(|()| pipeline::Engine::new(options)).map(Self).map_err(Error)
    }

    /// Reads a database into up to half of the host's memory, and into up to half of each GPU's.
    ///
    /// One that does not fit is read from its files by every job.
    pub fn load(&self, database: Input) -> Result<Database, Error> {
        self.start_loading(database)?.last().expect("it gives a database or an error")
    }

    /// As [`Self::load`], on threads of its own, so that it can be cancelled. The database is the one row.
    pub fn start_loading(&self, database: Input) -> Result<Rows<Database>, Error> {
        let engine = self.0.clone();
        let load = move |sink: &RowSink<Database>, supervision| {
            if let Some(loaded) = database.resident() {
                return sink.send(vec![loaded.clone()], 1);
            }
            let (files, run) = (database.list("db")?, Run::new(engine, RunOptions::default(), supervision)?);
            run.backend()?;
            let budget = ResidentDatabase::usual_budget(&run.engine);
            let loaded = ResidentDatabase::load(&files, budget, &std::env::temp_dir(), &run)?;
            sink.send(vec![Database(loaded.into())], 1)
        };
        Rows::start(load).map_err(Error)
    }

    /// Whether it has opened a GPU. A process that is forked from then on cannot use one.
    pub fn uses_gpu(&self) -> bool {
        self.0.backend().is_some_and(|backend| backend.is_gpu())
    }

    /// As [`Job::start`], on these devices. The job cannot set a key of [`EngineOptions`].
    pub fn start<Row>(&self, job: Job<Row>) -> Result<Rows<Row>, Error> {
        job.start_on(Some(self.0.clone())).map_err(Error)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.0.options).finish()
    }
}
