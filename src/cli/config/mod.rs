//! Job files. Their keys become flags, so a job sees no difference between the two.
//!
//! The command line wins over a job's table, and that over the shared keys.

mod file;
mod keys;
mod print;

pub use file::{JobFile, Table};

use crate::error::{Error, Result};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use file::Entry;
use keys::{COMMAND, displaces, flag_of, words};
pub use keys::{in_one_line, keys, nearest, takes_a_list};
use std::ffi::OsString;
use std::path::PathBuf;

/// A job's flags, parsed and ready to run or to print.
pub struct Invocation {
    pub command: Command,
    /// Its name in a job file.
    pub name: Option<String>,
    /// The same as a command line, after the command.
    pub flags: Vec<OsString>,
    pub matches: ArgMatches,
}

impl Invocation {
    /// What `--print-config` prints, if it was given.
    pub fn printed(&self) -> Option<String> {
        (self.matches.get_flag("print-config"))
            .then(|| print::as_toml(&self.command, self.name.as_deref(), &self.matches))
    }
}

pub fn is_job(command: &Command) -> bool {
    command.get_arguments().any(|flag| flag.get_id() == "checkpoint")
}

pub fn with_config_flags(job: Command) -> Command {
    let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
    job.next_help_heading("Job files").args([
        (flag("config", "Take settings from this TOML file; flags win over it").value_name("FILE"))
            .value_parser(value_parser!(PathBuf)),
        flag("job", "Which of that file's named jobs to take").value_name("NAME").requires("config"),
        flag("print-config", "Print the settings in force as TOML, and run nothing").action(ArgAction::SetTrue),
    ])
}

/// Parses as much as it can, and asks for nothing that is missing.
fn parse_leniently(job: &Command, flags: &[OsString]) -> ArgMatches {
    job.clone().no_binary_name(true).ignore_errors(true).get_matches_from(flags)
}

/// `flags` is what follows the job's name on the command line.
pub fn of_command_line(program: &Command, job: &Command, flags: &[OsString]) -> Result<Invocation> {
    let given = parse_leniently(job, flags);
    let Some(path) = given.get_one::<PathBuf>("config") else {
        let matches = parse(job, flags).unwrap_or_else(|cause| cause.exit());
        return Ok(Invocation { command: job.clone(), name: None, flags: flags.to_vec(), matches });
    };
    let file = JobFile::read(path)?;
    let commands = file.commands(program, Some(job))?;
    let wanted = Vec::from_iter(given.get_one::<String>("job").cloned());
    let chosen = file.choose(&wanted)?.into_iter().filter(|&place| commands[place].get_name() == job.get_name());
    let (path, command) = (path.display(), job.get_name());
    match chosen.collect::<Vec<_>>()[..] {
        [place] => Ok(Invocation { name: None, ..file.invocation(&file.jobs[place], job, flags)? }),
        [] if wanted.is_empty() => Err(Error::Usage(format!("{path} holds no {command} job; use `seqsweep run`"))),
        [] => Err(Error::Usage(format!("{} in {path} is not a {command} job; use `seqsweep run`", wanted[0]))),
        _ => Err(Error::Usage(format!(
            "{path} holds several {command} jobs; pick one with --job, or run all with `seqsweep run`"
        ))),
    }
}

/// Settings that are only to be printed need not be complete.
fn parse(job: &Command, flags: &[OsString]) -> Result<ArgMatches, clap::Error> {
    job.clone().no_binary_name(true).try_get_matches_from(flags).or_else(|cause| {
        let is_incomplete = cause.kind() == clap::error::ErrorKind::MissingRequiredArgument;
        let matches = is_incomplete.then(|| parse_leniently(job, flags));
        matches.filter(|matches| matches.get_flag("print-config")).ok_or(cause)
    })
}

impl JobFile {
    /// The command of each job, after checking every key. `assumed` is for jobs that name none.
    pub fn commands<'a>(&self, program: &'a Command, assumed: Option<&'a Command>) -> Result<Vec<&'a Command>> {
        let commands: Vec<_> =
            self.jobs.iter().map(|table| self.command(table, program, assumed)).collect::<Result<_>>()?;
        self.check_keys(&self.shared, &commands)?;
        for (table, command) in self.jobs.iter().zip(&commands) {
            self.check_keys(&table.entries, &[command])?;
        }
        Ok(commands)
    }

    fn command<'a>(&self, table: &Table, program: &'a Command, assumed: Option<&'a Command>) -> Result<&'a Command> {
        let mut jobs = program.get_subcommands().filter(|command| is_job(command));
        let names: Vec<_> =
            program.get_subcommands().filter(|command| is_job(command)).map(Command::get_name).collect();
        let names = names.join("\", \"");
        match (table.entries.iter().chain(&self.shared).find(|entry| entry.key == COMMAND), assumed) {
            (Some(entry), _) => (jobs.find(|job| entry.values == [job.get_name()]))
                .ok_or_else(|| self.fault(entry, format_args!("`{COMMAND}` must be one of \"{names}\""))),
            (None, Some(job)) => Ok(job),
            (None, None) => {
                // It may only be misspelt.
                let jobs: Vec<_> = jobs.collect();
                self.check_keys(&self.shared, &jobs).and_then(|()| self.check_keys(&table.entries, &jobs))?;
                Err(Error::Usage(format!(
                    "{} needs the key `{COMMAND}`, with one of \"{names}\"",
                    self.describe(table)
                )))
            }
        }
    }

    /// Each key must mean something to at least one of the commands.
    fn check_keys(&self, entries: &[Entry], commands: &[&Command]) -> Result<()> {
        let known = || commands.iter().flat_map(|command| keys(command)).map(|(key, _)| key).chain([COMMAND.into()]);
        match entries.iter().find(|entry| !known().any(|key| key == entry.key)) {
            None => Ok(()),
            Some(entry) => {
                let (key, nearest) = (&entry.key, nearest(&entry.key, known()).unwrap_or_default());
                Err(self.fault(entry, format_args!("unknown key `{key}`; the nearest valid name is `{nearest}`")))
            }
        }
    }

    fn describe(&self, table: &Table) -> String {
        let path = self.path.display();
        table.name.as_ref().map_or_else(|| path.to_string(), |name| format!("job {name} of {path}"))
    }

    /// The places of the jobs with these names, or of all if none is given.
    pub fn choose(&self, wanted: &[String]) -> Result<Vec<usize>> {
        let names: Vec<_> = self.jobs.iter().filter_map(|table| table.name.as_deref()).collect();
        let place = |name: &String| {
            names.iter().position(|known| known == name).ok_or_else(|| {
                let known = if names.is_empty() { "none".into() } else { names.join(", ") };
                Error::Usage(format!("{} has no job named {name}; it has {known}", self.path.display()))
            })
        };
        if wanted.is_empty() { Ok((0..self.jobs.len()).collect()) } else { wanted.iter().map(place).collect() }
    }

    pub fn invocation(&self, table: &Table, job: &Command, flags: &[OsString]) -> Result<Invocation> {
        let given = parse_leniently(job, flags);
        let is_given = |flag: &&Arg| given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
        let mut in_force: Vec<_> = keys(job).map(|(_, flag)| flag).filter(is_given).collect();
        let (mut all_words, mut positionals) = (Vec::new(), Vec::new());
        for entries in [&table.entries, &self.shared] {
            let stronger = in_force.clone();
            for (entry, flag) in entries.iter().filter_map(|entry| Some((entry, flag_of(job, &entry.key)?))) {
                if stronger.iter().any(|other| displaces(job, flag, other)) {
                    continue;
                }
                in_force.push(flag);
                match (words(self, job, flag, entry)?, flag.get_index()) {
                    (words, None) => all_words.extend(words),
                    (words, Some(index)) => positionals.push((index, entry, words)),
                }
            }
        }
        all_words.extend_from_slice(flags);
        if !positionals.is_empty() && !flags.contains(&"--".into()) {
            all_words.push("--".into());
        }
        positionals.sort_by_key(|(index, ..)| *index);
        for (index, entry, words) in positionals {
            if let Some((key, _)) =
                keys(job).find(|(_, flag)| flag.get_index() == Some(index - 1) && !in_force.contains(flag))
            {
                return Err(self.fault(entry, format_args!("`{}` needs `{key}` too", entry.key)));
            }
            all_words.extend(words);
        }
        let matches = parse(job, &all_words)
            .map_err(|cause| Error::Usage(format!("{}: {}", self.describe(table), in_one_line(&cause))))?;
        Ok(Invocation { command: job.clone(), name: table.name.clone(), flags: all_words, matches })
    }
}
