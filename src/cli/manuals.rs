//! `seqsweep completions` and `seqsweep man`, both made from the definitions of the flags.

use crate::error::{Error, Result};
use std::io::Write;
use std::path::PathBuf;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep completions bash > ~/.local/share/bash-completion/completions/seqsweep
  seqsweep completions fish > ~/.config/fish/completions/seqsweep.fish")]
pub struct Completions {
    #[arg(value_enum)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut program: clap::Command) -> Result<()> {
        // Its own writes panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "seqsweep", &mut script);
        std::io::stdout().write_all(&script).map_err(Error::writing)
    }
}

/// Write the man pages into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:
  seqsweep man ~/.local/share/man/man1")]
pub struct Man {
    /// It is made if need be
    folder: PathBuf,
}

impl Man {
    pub fn run(self, program: clap::Command) -> Result<()> {
        let write = |()| clap_mangen::generate_to(program, &self.folder);
        std::fs::create_dir_all(&self.folder).and_then(write).map_err(Error::io("write", &self.folder))
    }
}
