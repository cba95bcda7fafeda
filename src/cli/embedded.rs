//! The library's jobs. Their keys become flags, so a job sees no difference from a command line.

use super::config::{in_one_line, keys, nearest, takes_a_list};
use super::{Command, definition};
use crate::error::{Error, Result};
use crate::pipeline::Caller;
use clap::FromArgMatches;
use std::ffi::OsString;

/// A key with its values: none for a switch.
pub type Setting = (String, Vec<OsString>);

/// Checks the settings, and gives the job for any thread to run.
pub fn prepare(name: &str, settings: &[Setting], caller: Caller) -> Result<impl FnOnce() -> Result<()> + Send + use<>> {
    let program = definition();
    let job = program.find_subcommand(name).expect("the library names only jobs");
    let (mut words, mut positionals) = (vec![OsString::from("seqsweep"), name.into()], Vec::new());
    for (key, values) in settings {
        let Some((_, flag)) = keys(job).find(|(known, _)| known == key) else {
            let nearest = nearest(key, keys(job).map(|(key, _)| key)).unwrap_or_default();
            return Err(Error::Usage(format!("{name} has no key `{key}`; the nearest valid name is `{nearest}`")));
        };
        if values.len() > 1 && !takes_a_list(flag) {
            return Err(Error::Usage(format!("`{key}` of {name} takes one value, not a list")));
        }
        if flag.is_positional() {
            positionals.extend(values.iter().cloned());
        } else if values.is_empty() {
            words.push(format!("--{key}").into());
        } else {
            words.extend(values.iter().map(|value| OsString::from_iter([format!("--{key}=").into(), value.clone()])));
        }
    }
    let refuse = |cause| Error::Usage(in_one_line(&cause));
    let matches = program.clone().try_get_matches_from([words, vec!["--".into()], positionals].concat());
    let mut command = matches.and_then(|matches| Command::from_arg_matches(&matches)).map_err(refuse)?;
    command.common_flags().caller = Some(caller);
    Ok(move || command.run())
}
