//! The commands that run one job: `seqsweep search`, `locate`, `pcr` and `align`.

use super::job_file::JobFile;
use super::{files, flags, remote};
use crate::error::{Error, Result};
use crate::hmm::Program;
use crate::jobs::JobKind;
use crate::options::{Keys, Settings};
use crate::pipeline::{Engine, EngineOptions, Protected, Run, RunOptions, Supervision, refuse_overwriting, signals};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use std::io::Write;
use std::path::PathBuf;

pub fn keys(job: &JobKind) -> Keys {
    (job.keys)().and::<RunOptions>().and::<EngineOptions>()
}

pub fn command(job: &JobKind) -> Command {
    let examples: String = job.examples.iter().map(|flags| format!("\n  seqsweep {} {flags}", job.name)).collect();
    let command = Command::new(job.name).about(job.about).after_help(format!("Examples:{examples}"));
    // Pipelines read HMMER's version from the top of the help.
    let command = Program::named(job.name).into_iter().fold(command, |command, own| command.before_help(own.banner()));
    let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help).help_heading("Job files");
    flags::with_flags(command, &keys(job)).args([
        (flag("config", "Take settings from this TOML file; flags win over it").value_name("FILE"))
            .value_parser(value_parser!(PathBuf)),
        flag("job", "Which of that file's named jobs to take").value_name("NAME").requires("config"),
        flag("print-config", "Print the settings in force as TOML, and run nothing").action(ArgAction::SetTrue),
    ])
}

pub fn run(job: &'static JobKind, matches: &ArgMatches) -> Result<()> {
    let (mut settings, mut protected) = (flags::settings(&keys(job), matches)?, Vec::new());
    if let Some(path) = matches.get_one::<PathBuf>("config") {
        let file = JobFile::read(path, Some(job), keys)?;
        settings = file.only_job(job, matches.get_one("job"))?.under(settings);
        protected = file.inputs();
    }
    if matches.get_flag("print-config") {
        return print(job, None, &settings);
    }
    settings.check_complete()?;
    perform(job, &settings, protected)
}

/// Settings that are only to be printed need not be complete.
pub fn print(job: &JobKind, name: Option<&str>, settings: &Settings) -> Result<()> {
    settings.check()?;
    std::io::stdout().write_all(super::job_file::as_toml(job, name, settings).as_bytes()).map_err(Error::writing)
}

/// No output may overwrite the job's own inputs, nor those in `protected`.
pub fn perform(job: &JobKind, settings: &Settings, protected: Vec<Protected>) -> Result<()> {
    let (options, other_inputs): (RunOptions, _) = (settings.get()?, [files::inputs(settings), protected].concat());
    let outcome = if let Some(url) = &options.server {
        refuse_overwriting(&other_inputs, &files::outputs(settings))?;
        remote::run(url, job, settings, &options)
    } else {
        let supervision = Supervision { stop: signals::stop(), ..Supervision::default() };
        let run = Run { other_inputs, ..Run::new(Engine::new(settings.get()?)?, options, supervision)? };
        (job.request)(settings)?.print(None, &run)
    };
    // The jobs that follow in a job file may have files to write.
    outcome.or_else(
        |error| if error.is_closed_pipe() || matches!(error, Error::AlreadyDone) { Ok(()) } else { Err(error) },
    )
}
