//! For the Python module: what a job takes and gives, as data, and options as words. It is no stable interface.

use super::{Engine, Error, Job};
use crate::options::{Key, Keys, Kind, Settings};
use crate::pipeline::EngineOptions;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};
use std::ffi::OsString;

/// A key, and the words that would follow its flag.
pub type Setting = (String, Vec<OsString>);

/// One field of a row.
#[derive(Serialize)]
pub struct Field {
    /// As in the struct.
    pub name: String,
    /// `bool`, `int`, `float`, `str` or `list[int]`.
    pub kind: String,
    is_optional: bool,
    help: String,
}

fn schema_of<Row: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Row>().into()
}

/// In the order in which a row is serialised.
pub fn fields<Row: JsonSchema>() -> Vec<Field> {
    let field = |(name, schema): (&String, &Value)| {
        let has = |kind: &str| {
            schema["type"] == kind || schema["type"].as_array().is_some_and(|all| all.contains(&kind.into()))
        };
        let kind = [("boolean", "bool"), ("integer", "int"), ("number", "float"), ("array", "list[int]")]
            .into_iter()
            .find(|(json, _)| has(json));
        let help = schema["description"].as_str().unwrap_or_default().into();
        Field { name: name.clone(), kind: kind.map_or("str", |(_, kind)| kind).into(), is_optional: has("null"), help }
    };
    schema_of::<Row>()["properties"].as_object().into_iter().flatten().map(field).collect()
}

/// What the job does, the keys that it takes on an engine, and its row.
pub fn describe<Row: JsonSchema>(job: &Job<Row>) -> Value {
    let row = json!({"name": Row::schema_name(), "help": schema_of::<Row>()["description"], "fields": fields::<Row>()});
    json!({"about": job.kind().about, "keys": Value::from_iter(job.settable_keys().iter().map(describe_key)), "row": row})
}

/// The keys that [`engine`] takes.
pub fn hardware_keys() -> Value {
    Keys::default().and::<EngineOptions>().iter().map(describe_key).collect()
}

fn describe_key(key: &Key) -> Value {
    let (kind, choices) = match &key.kind {
        Kind::Switch => ("bool", &[][..]),
        Kind::Integer => ("int", &[][..]),
        Kind::Number => ("float", &[][..]),
        Kind::Choice(choices) => ("str", &choices[..]),
        Kind::Text => ("text", &[][..]),
        Kind::Input | Kind::Output | Kind::Matrix => ("file", &[][..]),
    };
    json!({
        "name": key.name,
        "kind": kind,
        "is_list": key.is_list,
        "stands_alone": key.note("x-bare").is_some(),
        "choices": Value::from_iter(choices.iter().map(|(name, _)| &**name)),
        "default": key.default,
        "help": key.help(),
    })
}

/// As [`Job::set`] for each.
pub fn with_settings<Row>(job: Job<Row>, settings: Vec<Setting>) -> Job<Row> {
    settings.into_iter().fold(job, |job, (key, words)| job.with(&key, Some(words)))
}

/// As [`Engine::new`].
pub fn engine(given: Vec<Setting>) -> Result<Engine, Error> {
    let mut settings = Settings::new(Keys::default().and::<EngineOptions>());
    given.iter().try_for_each(|(key, words)| settings.set(key, words)).map_err(Error)?;
    Engine::new(settings.get().map_err(Error)?)
}
