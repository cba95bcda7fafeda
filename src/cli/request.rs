//! A server's requests. Their keys become flags, so a job sees no difference from a command line.

use super::Command;
use super::config::{in_one_line, is_job, keys, nearest, takes_a_list};
use crate::bio::matrix::{BUILT_IN, Matrix};
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pipeline::Host;
use crate::search::Seat;
use crate::serve::{Request, Requests, Task};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::{Arg, FromArgMatches};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Keys whose files travel in the request.
pub const TEXTS: [&str; 5] = ["query", "pssm", "pattern-file", "a", "b"];
/// The other keys that a client may set. None may lead to a file being opened: `db` and `matrix` take only names.
const SETTINGS: &str = "db outfmt query-type db-type strand matrix gapopen gapextend match mismatch \
    top keep-ties max-hsps evalue min-score id query-cover subject-cover no-self-hits cull comp-based-stats mask \
    translate gencode mode preset word-size word-threshold dbsize sweep \
    pattern syntax mismatches circular pam pam-side fixed-3prime equate flank count filter \
    pairs ends identity kimura";
const LONGEST_NAME: usize = 4096;

pub fn is_allowed(key: &str) -> bool {
    TEXTS.contains(&key) || SETTINGS.split(' ').any(|allowed| allowed == key)
}

fn allowed_keys(job: &clap::Command) -> impl Iterator<Item = (String, &Arg)> {
    keys(job).filter(|(key, _)| is_allowed(key))
}

fn choices(flag: &Arg) -> Vec<String> {
    flag.get_possible_values().iter().map(|value| value.get_name().into()).collect()
}

pub struct Jobs(Vec<clap::Command>);

impl Jobs {
    pub fn new() -> Self {
        Self(super::definition().get_subcommands().filter(|command| is_job(command)).cloned().collect())
    }
}

impl Requests for Jobs {
    fn parse(&self, request: &Request) -> Result<Task> {
        let Some(job) = self.0.iter().find(|job| request.get("command").is_some_and(|name| name == job.get_name()))
        else {
            return Err(Error::Usage("`command` must be search, locate or align".into()));
        };
        if request.contains_key("b") && !request.contains_key("a") {
            return Err(Error::Usage("`b` needs `a` too".into()));
        }
        let known = || allowed_keys(job).map(|(key, _)| key);
        if let Some(key) = request.keys().find(|key| *key != "command" && !known().any(|known| known == **key)) {
            let key: String = key.chars().take(100).collect();
            let nearest = nearest(&key, known()).unwrap_or_default();
            return Err(Error::Usage(format!(
                "a request cannot have the key `{key}`; the nearest valid name is `{nearest}`"
            )));
        }
        let (mut words, mut positionals, mut texts) = (Vec::new(), Vec::new(), HashMap::new());
        for (key, flag) in allowed_keys(job) {
            let Some(value) = request.get(&key) else { continue };
            if !flag.get_action().takes_values() {
                let is_set = value.as_bool().ok_or_else(|| Error::Usage(format!("`{key}` takes true or false")))?;
                words.extend(is_set.then(|| format!("--{key}")));
                continue;
            }
            let values = match value {
                Value::Array(values) if takes_a_list(flag) && key != "db" => &values[..],
                single => std::slice::from_ref(single),
            };
            for (place, value) in values.iter().enumerate() {
                let word = match TEXTS.contains(&key.as_str()) {
                    true => take_text(&key, place, value, &mut texts)?,
                    false => setting(&key, flag, value)?,
                };
                if flag.is_positional() { positionals.push(word) } else { words.push(format!("--{key}={word}")) }
            }
        }
        let pattern_bytes: usize = words.iter().filter_map(|word| word.strip_prefix("--pattern=")).map(str::len).sum();
        let words = [job.get_name().into()].into_iter().chain(words).chain(["--".into()]).chain(positionals);
        let matches = (clap::Command::new("seqsweep").no_binary_name(true).subcommand(job.clone()))
            .try_get_matches_from(words)
            .map_err(|cause| Error::Usage(in_one_line(&cause)))?;
        Ok(Task {
            command: job.get_name().into(),
            database: request.get("db").and_then(Value::as_str).map(Into::into),
            sweep: sweep_of(request),
            query_bytes: pattern_bytes + texts.values().map(Vec::len).sum::<usize>(),
            texts,
            start: Box::new(move |host, seat| start(&matches, host, seat)),
        })
    }

    fn schemas(&self, databases: &[&str]) -> Map<String, Value> {
        let schema = |job: &clap::Command| {
            let properties: Map<_, _> =
                allowed_keys(job).map(|(key, flag)| (key.clone(), schema(&key, flag, databases))).collect();
            let required = allowed_keys(job).filter(|(_, flag)| flag.is_required_set()).map(|(key, _)| key);
            json!({
                "type": "object",
                "description": job.get_about().map(ToString::to_string),
                "properties": properties,
                "required": required.collect::<Vec<_>>(),
                "additionalProperties": false,
            })
        };
        self.0.iter().map(|job| (job.get_name().into(), schema(job))).collect()
    }
}

/// Only a guess at what can be shared: the searches themselves compare their passes.
fn sweep_of(request: &Request) -> Option<String> {
    let is = |key, value: Value| request.get(key) == Some(&value);
    let has_own = is("mode", "fast".into()) || is("outfmt", "sam".into()) || request.contains_key("pssm");
    let keys = ["db", "matrix", "gapopen", "gapextend", "match", "mismatch", "sweep", "translate"];
    (is("command", "search".into()) && !has_own).then(|| json!(keys.map(|key| request.get(key))).to_string())
}

fn start(matches: &clap::ArgMatches, host: Host, seat: Option<Seat>) -> Result<()> {
    let mut command = Command::from_arg_matches(matches).map_err(|cause| Error::Usage(in_one_line(&cause)))?;
    command.common_flags().host = Some(host);
    if let Command::Search(flags) = &mut command {
        flags.seat = seat;
    }
    command.run()
}

fn setting(key: &str, flag: &Arg, value: &Value) -> Result<String> {
    let is_name = ["db", "matrix"].contains(&key) || !choices(flag).is_empty();
    match value {
        Value::String(name) if key == "matrix" && Matrix::built_in(name).is_none() => {
            let names = BUILT_IN.map(|(name, ..)| name).join(", ");
            Err(Error::Usage(format!("a server reads no matrix file; `matrix` must be one of {names}")))
        }
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) if !is_name => Ok(number.to_string()),
        _ if is_name => Err(Error::Usage(format!("`{key}` takes one name, as a string"))),
        _ => Err(Error::Usage(format!("`{key}` takes a string or a number"))),
    }
}

/// Gives the name that results and messages call the text by.
fn take_text(key: &str, place: usize, value: &Value, texts: &mut HashMap<PathBuf, Vec<u8>>) -> Result<String> {
    let field = |name| value.get(name).and_then(Value::as_str);
    let read = || match value {
        Value::String(text) if place == 0 => Some((key.to_owned(), text.clone().into_bytes())),
        Value::String(text) => Some((format!("{key}-{}", place + 1), text.clone().into_bytes())),
        Value::Object(fields) if fields.len() == 2 => {
            let name = field("name").filter(|name| (1..=LONGEST_NAME).contains(&name.chars().count()))?;
            let content = field("text").map(Vec::from).or_else(|| BASE64_STANDARD.decode(field("base64")?).ok())?;
            Some((name.into(), content))
        }
        _ => None,
    };
    let (name, content) = read().ok_or_else(|| {
        Error::Usage(format!("`{key}` takes a file's text, or an object with `name` and either `text` or `base64`"))
    })?;
    // An archive could hold any amount, past the limit on requests.
    if Files::of_text(Path::new(&name), content[..content.len().min(64)].into()).most_residues().is_none() {
        return Err(Error::Usage(format!("{name} is compressed or in UTF-16; send it as plain text")));
    }
    if *texts.entry(name.clone().into()).or_insert_with(|| content.clone()) != content {
        return Err(Error::Usage(format!("two different texts are named {name}")));
    }
    Ok(name)
}

fn schema(key: &str, flag: &Arg, databases: &[&str]) -> Value {
    let one = match key {
        _ if !flag.get_action().takes_values() => json!({"type": "boolean"}),
        _ if TEXTS.contains(&key) => json!({"$ref": "#/components/schemas/Text"}),
        "db" => return json!({"type": "string", "enum": databases, "description": "One of this server's databases"}),
        "matrix" => return json!({"type": "string", "description": "A built-in matrix", "examples": ["BLOSUM62"]}),
        _ if choices(flag).is_empty() => json!({"type": ["string", "number"]}),
        _ => json!({"type": "string", "enum": choices(flag)}),
    };
    let mut schema = if takes_a_list(flag) { json!({"anyOf": [one, {"type": "array", "items": one}]}) } else { one };
    schema["description"] = flag.get_help().map(ToString::to_string).unwrap_or_default().into();
    schema
}
