//! A client's request. No key of it may lead to a file being opened: inputs travel in it, and the rest are names.

use super::pasted;
use crate::bio::matrix::{BUILT_IN, Matrix};
use crate::error::{Error, Result};
use crate::input::{Files, InputFile, foreign_kind};
use crate::jobs::{self, JobKind};
use crate::options::{Key, Keys, Kind, Settings, words_of};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

const LONGEST_NAME: usize = 4096;
/// The keys that hold sequences.
const SEQUENCES: [&str; 4] = ["query", "sequences", "a", "b"];
/// The format of `align` that stands for `--plot`, since a client cannot name a file.
const PLOT: &str = "svg";

/// A job as a client states it: `command`, and keys that are spelled like that command's flags.
pub type Request = Map<String, Value>;

/// A request whose keys and values are valid.
pub struct Checked {
    pub command: &'static str,
    pub database: Option<String>,
    pub job: jobs::Request,
    /// The job's result is its plot.
    pub is_plot: bool,
}

/// The keys that a client may set.
pub fn request_keys(job: &JobKind) -> Keys {
    (job.keys)().only(|key| key.kind != Kind::Output && key.note("x-local").is_none())
}

pub fn check(request: &Request) -> Result<Checked> {
    let unknown = || Error::Usage(format!("`command` must be one of {}", JobKind::names()));
    let kind = request.get("command").and_then(Value::as_str).and_then(JobKind::named).ok_or_else(unknown)?;
    let (keys, mut settings) = (request_keys(kind), Settings::new(request_keys(kind)));
    let is_plot = kind.name == "align" && request.get("outfmt").is_some_and(|format| format == PLOT);
    // The least that can be printed beside it.
    let rows = json!("6 qindex");
    for (name, value) in request.iter().filter(|(name, _)| *name != "command") {
        let value = if is_plot && name == "outfmt" { &rows } else { value };
        let unknown = || Error::Usage(format!("a request cannot have the {}", keys.suggest(name, &[])));
        let key = keys.find(name).ok_or_else(unknown)?;
        let values = match value {
            Value::Array(values) if key.is_list && name != "db" => &values[..],
            single => std::slice::from_ref(single),
        };
        if key.kind == Kind::Input && name != "db" {
            let mut texts: Vec<_> =
                (values.iter().enumerate()).map(|(place, value)| text(name, place, value)).collect::<Result<_>>()?;
            settings.insert(name, if key.is_list { json!(texts) } else { json!(texts.pop()) });
        } else {
            values.iter().try_for_each(|value| check_type(key, value))?;
            settings.set(name, &words_of(value).unwrap_or_default())?;
        }
    }
    settings.check_complete()?;
    let database = settings.remove("db").and(request.get("db")).and_then(Value::as_str).map(Into::into);
    Ok(Checked { command: kind.name, database, job: (kind.request)(&settings)?, is_plot })
}

pub fn format_of(request: &Request) -> Option<String> {
    Some(words_of(request.get("outfmt")?)?.first()?.to_string_lossy().into())
}

/// The same job in another format. `None` if that is the request's own.
pub fn with_format(mut request: Request, format: &str) -> Option<Request> {
    let (own, is_align) = (format_of(&request), request["command"] == "align");
    let usual = if is_align || request["command"] == "search" { "6" } else { "tsv" };
    if own.as_deref().unwrap_or(usual) == format {
        return None;
    }
    if is_align {
        // Their default depends on the format, and the alignments must stay the same.
        request
            .entry("ends")
            .or_insert(if matches!(own.as_deref(), Some("phylip" | "identity")) { "global" } else { "local" }.into());
    }
    request.insert("outfmt".into(), format.into());
    Some(request)
}

fn check_type(key: &Key, value: &Value) -> Result<()> {
    let (name, is_name) = (&key.name, key.is_file() || matches!(key.kind, Kind::Choice(_)));
    Err(Error::Usage(match value {
        Value::Bool(_) if key.kind == Kind::Switch || key.note("x-bare").is_some() => return Ok(()),
        _ if key.kind == Kind::Switch => format!("`{name}` takes true or false"),
        Value::String(matrix)
            if key.kind == Kind::Matrix
                && Matrix::built_in(matrix).is_none()
                && Matrix::of_emboss(matrix).is_none() =>
        {
            format!(
                "a server reads no matrix file; `{name}` must be one of {}",
                BUILT_IN.map(|(name, ..)| name).join(", ")
            )
        }
        Value::String(_) => return Ok(()),
        _ if is_name => format!("`{name}` takes one name, as a string"),
        Value::Number(_) => return Ok(()),
        _ => format!("`{name}` takes a string or a number"),
    }))
}

/// A string of sequences may have been pasted. An object stands for a file, and is read as the command line would.
fn text(key: &str, place: usize, value: &Value) -> Result<InputFile> {
    let name = if place == 0 { key.into() } else { format!("{key}-{}", place + 1) };
    if let Some(pasted) = value.as_str().filter(|_| SEQUENCES.contains(&key)) {
        let fasta = pasted::as_fasta(pasted).map_err(|fault| Error::Input(format!("{name}, {fault}")))?;
        return plain(InputFile::Text { name: name.into(), content: fasta.as_bytes().into() });
    }
    plain(sent_file(&format!("`{key}`"), name, value)?)
}

/// The text of a file that is sent by itself.
pub fn unpacked(file: Request, most: usize) -> Result<Vec<u8>> {
    let file = sent_file("this route", String::new(), &file.into())?;
    let text = file.read_text(most)?;
    if text.contains(&0) {
        let (name, kind) = (file.name().display(), foreign_kind(&text).unwrap_or("binary data"));
        return Err(Error::Input(format!("{name} looks like {kind}; save it as plain text")));
    }
    Ok(text)
}

/// `taker` is for the message, and `name` for a string, which has none.
fn sent_file(taker: &str, name: String, value: &Value) -> Result<InputFile> {
    let read = match value {
        Value::String(text) => Some(InputFile::Text { name: name.into(), content: text.as_bytes().into() }),
        _ => value.as_object().and_then(|_| InputFile::deserialize(value).ok()),
    };
    let is_named = |name: &Path| (1..=LONGEST_NAME).contains(&name.to_string_lossy().chars().count());
    read.filter(|file| file.path().is_none() && is_named(file.name())).ok_or_else(|| {
        Error::Usage(format!("{taker} takes a file's text, or an object with `name` and either `text` or `base64`"))
    })
}

/// An archive could hold any amount, past the limit on requests.
fn plain(file: InputFile) -> Result<InputFile> {
    if let InputFile::Text { name, content } = &file
        && Files::of_text(name, content[..content.len().min(64)].into()).most_residues().is_none()
    {
        return Err(Error::Usage(format!("{} is compressed or in UTF-16; send it as plain text", name.display())));
    }
    Ok(file)
}

/// The JSON schema of the requests that [`check`] can accept.
pub fn schema(job: &JobKind, databases: &[&str]) -> Value {
    let keys = request_keys(job);
    let properties: Map<_, _> = keys.iter().map(|key| (key.name.clone(), property(key, databases))).collect();
    let required = keys.iter().filter(|key| key.note("x-required") == Some(&true.into())).map(|key| &key.name);
    json!({
        "type": "object",
        "description": job.about,
        "properties": properties,
        "required": required.collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

fn property(key: &Key, databases: &[&str]) -> Value {
    let one = match &key.kind {
        _ if key.name == "db" => {
            return json!({"type": "string", "enum": databases, "description": "One of this server's databases"});
        }
        Kind::Matrix => return json!({"type": "string", "description": "A built-in matrix", "examples": ["BLOSUM62"]}),
        Kind::Switch => json!({"type": "boolean"}),
        Kind::Input => json!({"$ref": "#/components/schemas/Text"}),
        Kind::Choice(choices) => {
            let switch = key.note("x-bare").into_iter().flat_map(|_| [json!(true), json!(false)]);
            json!({"enum": Vec::from_iter(choices.iter().map(|(name, _)| json!(name)).chain(switch))})
        }
        _ => json!({"type": ["string", "number"]}),
    };
    let mut schema = if key.is_list { json!({"anyOf": [one, {"type": "array", "items": one}]}) } else { one };
    schema["description"] = key.help().into();
    key.default.iter().for_each(|default| schema["default"] = default.clone());
    schema
}
