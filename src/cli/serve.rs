//! `seqsweep serve`.

use super::flags;
use crate::error::Result;
use crate::options::{Keys, Settings, TomlFile};
use crate::pipeline::EngineOptions;
use crate::serve::{ISOLATED_FLAG, NamedDatabase, ServeOptions, run_isolated_job, serve};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use std::path::{Path, PathBuf};

const DATABASES: &str = "databases";
const EXAMPLES: &str = "Examples:
  seqsweep serve --config config/daemon.toml
  seqsweep serve --db uniref50=uniref50.fasta --state-dir state
  seqsweep search --server http://127.0.0.1:7878 -q queries.fa -d uniref50";

fn keys() -> Keys {
    Keys::default().and::<ServeOptions>().and::<EngineOptions>()
}

pub fn command() -> Command {
    let config = Arg::new("config").long("config").value_name("FILE").value_parser(value_parser!(PathBuf));
    let command = Command::new("serve")
        .about("Keep databases in memory, and take jobs over HTTP and from a web page")
        .after_help(EXAMPLES)
        .args_override_self(true)
        .arg(Arg::new(ISOLATED_FLAG).long(ISOLATED_FLAG).action(ArgAction::SetTrue).hide(true))
        .arg(config.help("Take settings from this TOML file; flags win over it"));
    flags::with_flags(command, &keys())
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    if matches.get_flag(ISOLATED_FLAG) {
        return run_isolated_job();
    }
    let (mut settings, mut databases) = (flags::settings(&keys(), matches)?, Vec::new());
    if let Some(path) = matches.get_one::<PathBuf>("config") {
        settings = settings.or(&read_file(path, &mut databases)?);
    }
    let mut options: ServeOptions = settings.get()?;
    options.db.splice(..0, databases);
    serve(options, settings.get()?)
}

fn read_file(path: &Path, databases: &mut Vec<NamedDatabase>) -> Result<Settings> {
    let (file, keys) = (TomlFile::read(path, DATABASES)?, keys().only(|key| key.name != "db"));
    file.require_known(&file.top, &keys, &[DATABASES])?;
    for table in &file.tables {
        let database = match &table.entries[..] {
            [entry] if entry.key == "path" && entry.values.len() == 1 => {
                NamedDatabase::new(&table.name, file.resolve(&entry.values[0]))
            }
            _ => Err("it takes one key, `path`, with one file"),
        };
        databases.push(
            database.map_err(|cause| file.fault_in(table, format_args!("[{DATABASES}.{}]: {cause}", table.name)))?,
        );
    }
    file.settings(&file.top, &keys)
}
