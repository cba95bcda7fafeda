//! The command line: flags in, a validated job out.

mod common;
mod doctor;
mod scoring;
mod search;

use crate::error::Result;
use crate::pipeline::{say, signals};
use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "seqsweep", version, about)]
enum Command {
    Search(Box<search::Flags>),
    Doctor(doctor::Flags),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Search(flags) => flags.run(),
            Self::Doctor(flags) => flags.run(),
        }
    }
}

pub fn main() -> ExitCode {
    let outcome = signals::install().and_then(|()| Command::parse().run());
    signals::exit_if_received();
    match outcome {
        Err(error) if !error.is_closed_pipe() => {
            say(format_args!("error: {error}"));
            error.exit_code().into()
        }
        _ => ExitCode::SUCCESS,
    }
}
