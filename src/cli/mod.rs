//! The command line: flags in, a validated job out.

mod align;
mod common;
mod config;
mod doctor;
mod driver;
mod embedded;
mod locate;
mod manuals;
mod merge;
mod remote;
mod request;
mod run;
mod scoring;
mod search;
mod serve;

pub use embedded::{Setting, prepare};

use crate::error::{Error, Result};
use crate::pipeline::{say, signals};
use clap::{CommandFactory, FromArgMatches, Parser};
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

const LONG_VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    "\nGPU code for sm_75, sm_80, sm_89, sm_90, sm_100 and sm_120 (PTX for later ones)"
);

#[derive(Parser)]
#[command(name = "seqsweep", version, long_version = LONG_VERSION, about)]
enum Command {
    Search(Box<search::Flags>),
    Locate(Box<locate::Flags>),
    Align(Box<align::Flags>),
    Run(run::Flags),
    Serve(Box<serve::Flags>),
    Merge(merge::Flags),
    Doctor(doctor::Flags),
    Completions(manuals::Completions),
    Man(manuals::Man),
}

impl Command {
    fn common_flags(&mut self) -> &mut common::CommonFlags {
        match self {
            Self::Search(flags) => &mut flags.common,
            Self::Locate(flags) => &mut flags.common,
            Self::Align(flags) => &mut flags.common,
            _ => unreachable!("only jobs have them"),
        }
    }

    fn run(self) -> Result<()> {
        match self {
            Self::Search(flags) => flags.run(),
            Self::Locate(flags) => flags.run(),
            Self::Align(flags) => flags.run(),
            Self::Run(flags) => flags.run(),
            Self::Serve(flags) => flags.run(),
            Self::Merge(flags) => flags.run(),
            Self::Doctor(flags) => flags.run(),
            Self::Completions(flags) => flags.run(),
            Self::Man(flags) => flags.run(),
        }
    }
}

/// The whole command line, with the flags for job files added to each job.
fn unbuilt_definition() -> clap::Command {
    Command::command()
        .mut_subcommands(|command| if config::is_job(&command) { config::with_config_flags(command) } else { command })
}

/// Only a built one knows its flags' actions and places.
fn definition() -> clap::Command {
    let mut program = unbuilt_definition();
    program.build();
    program
}

fn start(words: Vec<OsString>) -> Result<()> {
    let program = definition();
    match words.first().and_then(|name| program.find_subcommand(name)).filter(|command| config::is_job(command)) {
        Some(job) => perform(config::of_command_line(&program, job, &words[1..])?, true),
        None => command_of(words).run(),
    }
}

fn perform(invocation: config::Invocation, ends_process: bool) -> Result<()> {
    match invocation.printed() {
        Some(text) => std::io::stdout().write_all(text.as_bytes()).map_err(Error::writing),
        None if invocation.matches.contains_id("server") => remote::run(&invocation.command, &invocation.matches),
        None => {
            let mut command = command_of([vec![invocation.command.get_name().into()], invocation.flags].concat());
            if let Command::Search(flags) = &mut command {
                flags.ends_process = ends_process;
            }
            command.run()
        }
    }
}

fn command_of(words: Vec<OsString>) -> Command {
    let matches = definition().get_matches_from([vec!["seqsweep".into()], words].concat());
    Command::from_arg_matches(&matches).unwrap_or_else(|cause| cause.exit())
}

/// The entry point of the `seqsweep` binary.
pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    // A server has its own answers to signals.
    let is_server = words.first().is_some_and(|word| word == "serve");
    let outcome = if is_server { Ok(()) } else { signals::install() }.and_then(|()| start(words));
    signals::exit_if_received();
    let code = match outcome {
        Err(error) if !error.is_closed_pipe() => {
            say(format_args!("error: {error}"));
            error.exit_code().into()
        }
        _ => ExitCode::SUCCESS,
    };
    driver::wait_for_start();
    code
}
