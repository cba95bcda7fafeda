//! The command line: words in, settings out.

mod doctor;
mod files;
mod flags;
mod job;
mod job_file;
mod manuals;
mod merge;
mod pasted;
mod remote;
mod run;
mod serve;

use crate::error::Result;
use crate::hmm::Program;
use crate::jobs::{JOBS, JobKind};
use crate::pipeline::{say, signals};
use clap::{FromArgMatches, Subcommand};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

const LONG_VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    "\nGPU code for sm_75, sm_80, sm_89, sm_90, sm_100 and sm_120 (PTX for later ones)"
);

/// The commands whose flags are their own. The others derive theirs from options.
#[derive(Subcommand)]
enum Tool {
    Run(run::Flags),
    Merge(merge::Flags),
    Doctor(doctor::Flags),
    Completions(manuals::Completions),
    Man(manuals::Man),
}

fn program() -> clap::Command {
    let program =
        clap::Command::new("seqsweep").subcommands(JOBS.iter().map(job::command)).subcommand(serve::command());
    Tool::augment_subcommands(program)
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .long_about(None)
        .version(env!("CARGO_PKG_VERSION"))
        .long_version(LONG_VERSION)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

fn start(mut words: Vec<OsString>) -> Result<()> {
    // A link under the name of one of HMMER's programs acts as that command.
    if let Some(linked) = words.first().and_then(|path| Program::named(Path::new(path).file_name()?.to_str()?)) {
        words.splice(..1, ["seqsweep".into(), linked.name().into()]);
    }
    pasted::refuse_foreign_command(words.get(1..).unwrap_or_default())?;
    if let Some(job) = words.get(1).and_then(|name| JobKind::named(name.to_str()?)) {
        let flags = pasted::translate(job, &words.split_off(2))?;
        words.extend(flags);
    }
    let matches = program().get_matches_from(words);
    let (name, flags) = matches.subcommand().expect("a command is required");
    // A server has its own answers to signals.
    if name == "serve" {
        return serve::run(flags);
    }
    signals::install()?;
    if let Some(job) = JobKind::named(name) {
        return job::run(job, flags);
    }
    match Tool::from_arg_matches(&matches).unwrap_or_else(|cause| cause.exit()) {
        Tool::Run(flags) => flags.run(),
        Tool::Merge(flags) => flags.run(),
        Tool::Doctor(flags) => flags.run(),
        Tool::Completions(flags) => flags.run(program()),
        Tool::Man(flags) => flags.run(program()),
    }
}

/// The variables to set before this command runs. The driver takes milliseconds to make and to remove each of its
/// queues, and a search is as quick with these few.
pub fn driver_settings(command: Option<&OsStr>) -> &'static [(&'static str, &'static str)] {
    const QUEUES: &[(&str, &str)] = &[("CUDA_DEVICE_MAX_CONNECTIONS", "3"), ("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1")];
    let are_unset = QUEUES.iter().all(|(name, _)| std::env::var_os(name).is_none());
    if command.is_some_and(|command| command == "search") && are_unset { QUEUES } else { &[] }
}

/// The entry point of the `seqsweep` binary.
pub fn main() -> ExitCode {
    run_command(std::env::args_os().collect()).into()
}

/// Gives the exit code. The first argument is the program's name.
pub fn run_command(arguments: Vec<OsString>) -> u8 {
    let outcome = start(arguments);
    signals::exit_if_received();
    match outcome {
        Err(error) if !error.is_closed_pipe() => {
            say(format_args!("error: {error}"));
            error.exit_code()
        }
        _ => 0,
    }
}
