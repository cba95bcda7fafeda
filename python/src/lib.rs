//! `seqsweep._core`: the library, for the Python package beside this folder to make Pythonic.

mod engine;
mod jobs;
mod table;
mod task;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use super::engine::{Database, Engine};
    #[pymodule_export]
    use super::table::Table;
    #[pymodule_export]
    use super::task::{Failure, Task, running};
    use pyo3::prelude::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// As JSON: each job with its inputs, options and rows, and the options about hardware.
    #[pyfunction]
    fn describe() -> String {
        super::jobs::describe().to_string()
    }

    /// Runs the `seqsweep` command, which takes over the process's signals, and gives its exit code.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<std::ffi::OsString>) -> PyResult<u8> {
        let settings = seqsweep::driver_settings(arguments.get(1).map(|command| &**command));
        let environment = py.import("os")?.getattr("environ")?;
        settings.iter().try_for_each(|(name, value)| environment.set_item(name, value))?;
        Ok(py.detach(|| seqsweep::run_command(arguments)))
    }
}
