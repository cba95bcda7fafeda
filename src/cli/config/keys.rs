//! The keys of a job file are read off the definitions of the flags, so a new flag has its key at once.

use super::file::{Entry, JobFile};
use crate::error::Result;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command};
use std::any::TypeId;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// The key that says which job a table describes.
pub const COMMAND: &str = "command";
const WITHOUT_KEY: [&str; 4] = ["help", "config", "job", "print-config"];

/// Each key of a job, with its flag or positional argument.
pub fn keys(job: &Command) -> impl Iterator<Item = (String, &Arg)> {
    let named = job.get_arguments().map(|flag| match flag.get_long() {
        Some(long) => (long.to_owned(), flag),
        None => (flag.get_id().as_str().replace('_', "-"), flag),
    });
    named.filter(|(key, _)| !WITHOUT_KEY.contains(&key.as_str()))
}

pub fn flag_of<'a>(job: &'a Command, wanted: &str) -> Option<&'a Arg> {
    keys(job).find(|(key, _)| key == wanted).map(|(_, flag)| flag)
}

pub fn nearest(wanted: &str, names: impl Iterator<Item = String>) -> Option<String> {
    let wanted = wanted.to_lowercase().replace('_', "-");
    let likeness =
        |name: &String| strsim::jaro_winkler(&wanted, name) + strsim::normalized_damerau_levenshtein(&wanted, name);
    names.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Whether this value of the flag is a path. `exists` decides for a flag that also takes a name, such as `--matrix`.
pub fn is_path(flag: &Arg, exists: impl FnOnce() -> bool) -> bool {
    let takes_names = flag.get_value_names().is_some_and(|names| names.iter().any(|name| name.contains("NAME|")));
    flag.get_value_parser().type_id() == TypeId::of::<PathBuf>() && (!takes_names || exists())
}

pub fn takes_a_list(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append)
}

/// Whether the two are one flag, or cannot be given together.
pub fn displaces(job: &Command, a: &Arg, b: &Arg) -> bool {
    let rules_out = |a: &Arg, b: &Arg| job.get_arg_conflicts_with(a).contains(&b);
    let mut choices = job.get_groups().filter(|group| !(*group).clone().is_multiple());
    a == b
        || rules_out(a, b)
        || rules_out(b, a)
        || choices.any(|group| [a, b].iter().all(|flag| group.get_args().any(|id| id == flag.get_id())))
}

/// The words of a command line that say what the entry says. A bad value is refused here, where its line is known.
pub fn words(file: &JobFile, job: &Command, flag: &Arg, entry: &Entry) -> Result<Vec<OsString>> {
    let Entry { key, values, .. } = entry;
    if !flag.get_action().takes_values() {
        return match &values[..] {
            [value] if value == "true" => Ok(vec![format!("--{key}").into()]),
            [value] if value == "false" => Ok(Vec::new()),
            _ => Err(file.fault(entry, format_args!("`{key}` takes true or false"))),
        };
    }
    if values.len() != 1 && !takes_a_list(flag) {
        return Err(file.fault(entry, format_args!("`{key}` takes one value, not a list")));
    }
    let word = |text: &String| {
        let path = file.resolve(text);
        let value =
            if is_path(flag, || text.contains('/') || path.is_file()) { path.as_os_str() } else { OsStr::new(text) };
        let mut word = OsString::from(if flag.is_positional() { String::new() } else { format!("--{key}=") });
        word.push(value);
        word
    };
    let words: Vec<_> = values.iter().map(word).collect();
    let alone = std::iter::once(job.get_name().into()).chain(words.iter().cloned());
    match (!flag.is_positional()).then(|| job.clone().try_get_matches_from(alone)) {
        Some(Err(cause)) if matches!(cause.kind(), ErrorKind::InvalidValue | ErrorKind::ValueValidation) => {
            Err(file.fault(entry, in_one_line(&cause)))
        }
        _ => Ok(words),
    }
}

/// clap's complaint without its usage text.
pub fn in_one_line(cause: &clap::Error) -> String {
    let text = cause.render().to_string();
    let lines: Vec<_> =
        text.trim_start_matches("error: ").lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    lines.join(" ")
}
