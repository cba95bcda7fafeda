//! `--print-config`: the settings in force, as a job file that does the same from any folder.

use super::keys::{COMMAND, is_path, keys, takes_a_list};
use clap::{Arg, ArgMatches, Command};
use std::ffi::OsStr;
use std::path::Path;
use toml::Value;

pub fn as_toml(job: &Command, name: Option<&str>, matches: &ArgMatches) -> String {
    let mut lines = Vec::from_iter(name.map(|name| format!("[jobs.{}]", Value::from(name))));
    lines.push(format!("{COMMAND} = {}", Value::from(job.get_name())));
    for (key, flag) in keys(job) {
        let given = matches.get_raw(flag.get_id().as_str()).into_iter().flatten();
        let values: Vec<_> = given.map(|text| literal(flag, text)).collect();
        lines.push(match &values[..] {
            [] => format!("# {key}: {}", flag.get_help().map(ToString::to_string).unwrap_or_default()),
            [single] if !takes_a_list(flag) => format!("{key} = {single}"),
            _ => format!("{key} = [{}]", values.join(", ")),
        });
    }
    lines.join("\n") + "\n"
}

fn literal(flag: &Arg, text: &OsStr) -> String {
    if text != "-" && is_path(flag, || Path::new(text).is_file()) {
        let path = std::path::absolute(text).unwrap_or_else(|_| text.into());
        return Value::from(&*path.to_string_lossy()).to_string();
    }
    let text = text.to_string_lossy();
    let is_bare = match text.parse::<Value>() {
        Ok(Value::Integer(number)) => number.to_string() == text,
        Ok(Value::Float(_) | Value::Boolean(_)) => !text.contains('_'),
        _ => false,
    };
    if is_bare { text.into() } else { Value::from(&*text).to_string() }
}
