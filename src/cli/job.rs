//! The commands that run one job: `seqsweep search`, `locate` and `align`.

use super::job_file::JobFile;
use super::{flags, remote};
use crate::error::{Error, Result};
use crate::jobs::JobKind;
use crate::options::{Keys, Settings};
use crate::pipeline::{Engine, EngineOptions, Run, RunOptions, Supervision, signals};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use std::io::Write;
use std::path::PathBuf;

pub fn keys(job: &JobKind) -> Keys {
    (job.keys)().and::<RunOptions>().and::<EngineOptions>()
}

pub fn command(job: &JobKind) -> Command {
    let examples: String = job.examples.iter().map(|flags| format!("\n  seqsweep {} {flags}", job.name)).collect();
    let command = Command::new(job.name).about(job.about).after_help(format!("Examples:{examples}"));
    let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help).help_heading("Job files");
    flags::with_flags(command, &keys(job)).args([
        (flag("config", "Take settings from this TOML file; flags win over it").value_name("FILE"))
            .value_parser(value_parser!(PathBuf)),
        flag("job", "Which of that file's named jobs to take").value_name("NAME").requires("config"),
        flag("print-config", "Print the settings in force as TOML, and run nothing").action(ArgAction::SetTrue),
    ])
}

pub fn run(job: &'static JobKind, matches: &ArgMatches) -> Result<()> {
    let mut settings = flags::settings(&keys(job), matches)?;
    if let Some(path) = matches.get_one::<PathBuf>("config") {
        let file = JobFile::read(path, Some(job), keys)?;
        settings = settings.or(&file.only_job(job, matches.get_one("job"))?.settings);
    }
    if matches.get_flag("print-config") {
        return print(job, None, &settings);
    }
    settings.check_complete()?;
    perform(job, &settings)
}

/// Settings that are only to be printed need not be complete.
pub fn print(job: &JobKind, name: Option<&str>, settings: &Settings) -> Result<()> {
    settings.check()?;
    std::io::stdout().write_all(super::job_file::as_toml(job, name, settings).as_bytes()).map_err(Error::writing)
}

pub fn perform(job: &JobKind, settings: &Settings) -> Result<()> {
    let options: RunOptions = settings.get()?;
    if let Some(url) = &options.server {
        return remote::run(url, job, settings, &options);
    }
    let supervision = Supervision { stop: signals::stop(), ..Supervision::default() };
    (job.request)(settings)?.print(None, &Run::new(Engine::new(settings.get()?)?, options, supervision)?)
}
