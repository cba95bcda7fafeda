//! `seqsweep run`.

use super::job_file::{JobFile, describe};
use super::{files, flags, job, pasted};
use crate::error::{Error, Result};
use crate::jobs::JobKind;
use crate::options::Settings;
use crate::pipeline::{refuse_overwriting, say};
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

/// A job's name, its kind, and its settings with the flags.
type Planned<'a> = (&'a Option<String>, &'static JobKind, Settings);

impl Flags {
    pub fn run(self) -> Result<()> {
        let is_given = |name| self.flags.iter().any(|word| word.to_string_lossy().split('=').next() == Some(name));
        if is_given("--job") {
            return Err(Error::Usage("put --job before the flags of the jobs".into()));
        }
        if is_given("--config") {
            return Err(Error::Usage("`run` takes one job file; leave --config out".into()));
        }
        let file = JobFile::read(&self.file, None, job::keys)?;
        // A mistake in the last job must not wait until the first has run.
        let (mut jobs, mut only_prints) = (Vec::new(), false);
        for chosen in file.choose(&self.job)? {
            let (name, kind) = (&chosen.name, chosen.kind);
            let in_job = |cause: String| Error::Usage(format!("{}: {cause}", describe(&file.path, name.as_deref())));
            let matches =
                job::command(kind).no_binary_name(true).try_get_matches_from(pasted::translate(kind, &self.flags)?);
            let matches = matches.map_err(|cause| in_job(in_one_line(&cause)))?;
            only_prints = matches.get_flag("print-config");
            let settings = chosen.under(flags::settings(&job::keys(kind), &matches)?);
            if !only_prints {
                settings.check_complete().map_err(|cause| in_job(cause.to_string()))?;
            }
            jobs.push((name, kind, settings));
        }
        refuse_shared_outputs(&jobs)?;
        if !only_prints {
            let inputs = jobs.iter().flat_map(|(.., settings)| files::inputs(settings));
            let inputs: Vec<_> = file.inputs().into_iter().chain(inputs).collect();
            jobs.iter().try_for_each(|(.., settings)| refuse_overwriting(&inputs, &files::outputs(settings)))?;
        }
        for (name, kind, settings) in &jobs {
            if only_prints {
                job::print(kind, name.as_deref(), settings)?;
                continue;
            }
            if let Some(name) = name.as_ref().filter(|_| settings.value("quiet") != Some(&true.into())) {
                say(format_args!("job {name}"));
            }
            job::perform(kind, settings, vec![file.itself()])?;
        }
        Ok(())
    }
}

/// clap's complaint without its usage text.
fn in_one_line(cause: &clap::Error) -> String {
    let text = cause.render().to_string();
    let lines: Vec<_> =
        text.trim_start_matches("error: ").lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    lines.join(" ")
}

fn refuse_shared_outputs(jobs: &[Planned]) -> Result<()> {
    let mut writers = HashMap::new();
    for (name, _, settings) in jobs {
        let paths = files::outputs(settings).into_iter().map(|(_, path)| path);
        for path in paths.filter(|path| path.as_os_str() != "-" && (path.is_file() || !path.exists())) {
            let earlier = writers.insert(std::path::absolute(&path).unwrap_or_else(|_| path.clone()), name);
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
