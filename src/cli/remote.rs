//! `--server`: turns a job's flags into a request.

use super::config::{keys, takes_a_list};
use super::request::{TEXTS, is_allowed};
use crate::error::{Error, Result};
use crate::input::read_text;
use crate::pipeline::{Destination, Progress};
use crate::serve::{Client, Request};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const LARGEST_TEXT: usize = 1 << 30;
const OWN: [&str; 3] = ["server", "out", "quiet"];
/// They change no result, and the server has its own.
const IGNORED: [&str; 8] =
    ["backend", "devices", "threads", "simd", "batch-size", "gpu-memory", "hit-memory", "checkpoint-every"];

pub fn run(job: &Command, matches: &ArgMatches) -> Result<()> {
    let client = Client::new(matches.get_one::<String>("server").expect("the caller has seen it"))?;
    let (out, progress) = (matches.get_one::<PathBuf>("out"), Progress::new(matches.get_flag("quiet")));
    let mut request = Request::from_iter([("command".into(), job.get_name().into())]);
    for (key, flag) in keys(job) {
        let id = flag.get_id().as_str();
        if matches.value_source(id) != Some(ValueSource::CommandLine) || OWN.contains(&key.as_str()) {
            continue;
        }
        if IGNORED.contains(&key.as_str()) {
            progress.note(format_args!("--{key} has no effect with --server"));
            continue;
        }
        if !is_allowed(&key) {
            return Err(Error::Usage(format!("--{key} does not work with --server")));
        }
        let value = |word: &OsStr| match TEXTS.contains(&key.as_str()) {
            true => text(Path::new(word), out),
            false => Ok(word.to_string_lossy().into()),
        };
        let mut values: Vec<_> = matches.get_raw(id).into_iter().flatten().map(value).collect::<Result<_>>()?;
        let value = match values.len() {
            _ if !flag.get_action().takes_values() => true.into(),
            1 => values.remove(0),
            _ if takes_a_list(flag) && key != "db" => values.into(),
            _ => return Err(Error::Usage(format!("with --server, --{key} takes one name"))),
        };
        request.insert(key, value);
    }
    let mut destination = Destination::open(out.map(PathBuf::as_path))?;
    client.run(&request, &progress, &mut destination)?;
    destination.publish()
}

fn text(path: &Path, out: Option<&PathBuf>) -> Result<Value> {
    if out.and_then(|out| out.canonicalize().ok()).is_some_and(|out| path.canonicalize().ok() == Some(out)) {
        return Err(Error::Usage(format!("-o would overwrite the input {}; name another file", path.display())));
    }
    let name = path.to_string_lossy();
    Ok(match String::from_utf8(read_text(path, LARGEST_TEXT)?) {
        Ok(text) => json!({"name": name, "text": text}),
        Err(other) => json!({"name": name, "base64": BASE64_STANDARD.encode(other.as_bytes())}),
    })
}
