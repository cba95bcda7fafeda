//! The command line: flags in, a validated job out.

mod common;
mod doctor;
mod scoring;

use crate::error::Result;
use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "seqsweep", version, about)]
enum Command {
    Doctor(doctor::Flags),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Doctor(flags) => flags.run(),
        }
    }
}

pub fn main() -> ExitCode {
    match Command::parse().run() {
        Err(error) if !error.is_closed_pipe() => {
            eprintln!("seqsweep: error: {error}");
            error.exit_code().into()
        }
        _ => ExitCode::SUCCESS,
    }
}
