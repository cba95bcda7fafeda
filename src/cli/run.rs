//! `seqsweep run`.

use super::config::{Invocation, JobFile};
use crate::error::{Error, Result};
use crate::pipeline::say;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

/// Run the jobs of a TOML file, one after another
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep run job.toml
  seqsweep run jobs.toml --job strict --threads 8
  seqsweep run jobs.toml --print-config")]
pub struct Flags {
    /// The job file; its keys are spelled like the flags
    #[arg(value_name = "JOB.toml")]
    file: PathBuf,
    /// Run only this named job; may be given more than once
    #[arg(long, value_name = "NAME")]
    job: Vec<String>,
    /// Flags for every job, such as --print-config; they win over the file, and come after any --job
    #[arg(value_name = "FLAG", trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<OsString>,
}

impl Flags {
    pub fn run(self) -> Result<()> {
        let is_given = |name| self.flags.iter().any(|word| word.to_string_lossy().split('=').next() == Some(name));
        if is_given("--job") {
            return Err(Error::Usage("put --job before the flags of the jobs".into()));
        }
        if is_given("--config") {
            return Err(Error::Usage("`run` takes one job file; leave --config out".into()));
        }
        let (program, file) = (super::definition(), JobFile::read(&self.file)?);
        let commands = file.commands(&program, None)?;
        // A mistake in the last job must not wait until the first has run.
        let invocations: Vec<_> = (file.choose(&self.job)?.into_iter())
            .map(|place| file.invocation(&file.jobs[place], commands[place], &self.flags))
            .collect::<Result<_>>()?;
        refuse_shared_outputs(&invocations)?;
        for invocation in invocations {
            if let Some(name) = &invocation.name
                && !invocation.matches.get_flag("quiet")
                && !invocation.matches.get_flag("print-config")
            {
                say(format_args!("job {name}"));
            }
            super::perform(invocation, false)?;
        }
        Ok(())
    }
}

fn refuse_shared_outputs(invocations: &[Invocation]) -> Result<()> {
    let mut writers = HashMap::new();
    for Invocation { name, matches, .. } in invocations {
        let paths = ["out", "stats", "checkpoint"].into_iter().filter_map(|id| matches.get_one::<PathBuf>(id));
        for path in paths.filter(|path| path.as_os_str() != "-" && (path.is_file() || !path.exists())) {
            let earlier = writers.insert(std::path::absolute(path).unwrap_or_else(|_| path.clone()), name);
            if let (Some(Some(earlier)), Some(name)) = (earlier, name)
                && earlier != name
            {
                let path = path.display();
                return Err(Error::Usage(format!(
                    "jobs {earlier} and {name} both write {path}; give each its own file"
                )));
            }
        }
    }
    Ok(())
}
