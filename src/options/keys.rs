//! The keys of an options struct, read off its schema.

use super::files::AnyPath;
use super::foreign::{Tool, our_spelling};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::any::TypeId;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Integer,
    Number,
    /// Each name with its help.
    Choice(Vec<(String, String)>),
    Text,
    Input,
    Output,
    /// A built-in matrix, or a file.
    Matrix,
}

#[derive(Clone)]
pub struct Key {
    pub name: String,
    pub kind: Kind,
    pub is_list: bool,
    /// `None` for an option that is absent or empty by default.
    pub default: Option<Value>,
    schema: Arc<Value>,
    /// Deserialises the key's struct, to see whether the field's type takes a value.
    deserialize: fn(Value) -> serde_json::Result<()>,
}

/// In the order of their fields.
#[derive(Clone, Default)]
pub struct Keys(Vec<Key>);

/// For `#[schemars(transform)]`: puts a struct's flags under a heading in the help.
pub struct Heading(pub &'static str);

impl schemars::transform::Transform for Heading {
    fn transform(&mut self, schema: &mut Schema) {
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        properties.into_iter().flat_map(Map::values_mut).for_each(|property| property["x-heading"] = self.0.into());
    }
}

impl Keys {
    /// Adds the keys of a struct whose every field has a default.
    pub fn and<T: JsonSchema + Serialize + DeserializeOwned + Default + 'static>(mut self) -> Self {
        /// Making a schema takes longer than a small job.
        static KNOWN: Mutex<BTreeMap<TypeId, Keys>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().expect("no panic under this lock");
        self.0.extend_from_slice(&known.entry(TypeId::of::<T>()).or_insert_with(Self::of::<T>).0);
        self
    }

    fn of<T: JsonSchema + Serialize + DeserializeOwned + Default>() -> Self {
        let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let (mut schema, defaults) = (generator.into_generator().into_root_schema_for::<T>(), json!(T::default()));
        let Some(Value::Object(properties)) = schema.remove("properties") else { return Self::default() };
        Self::from_iter(properties.into_iter().map(|(name, schema)| Key {
            kind: kind_of(&schema),
            is_list: has_type(&schema, "array"),
            default: Some(defaults[&name].clone()).filter(|value| !value.is_null() && *value != json!([])),
            deserialize: |value| serde_json::from_value::<T>(value).map(drop),
            name,
            schema: schema.into(),
        }))
    }

    /// Keeps the keys that `wanted` is true of.
    pub fn only(mut self, wanted: impl Fn(&Key) -> bool) -> Self {
        self.0.retain(wanted);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = &Key> {
        self.0.iter()
    }

    pub fn find(&self, name: &str) -> Option<&Key> {
        self.iter().find(|key| key.name == name)
    }

    /// Says that `name` is none of these, nor of `others`, and suggests one.
    pub fn suggest<'a>(&'a self, name: &str, others: &[&'a str]) -> String {
        let name: String = name.chars().take(100).collect();
        let foreign =
            [Tool::Blast, Tool::Diamond].into_iter().find_map(|tool| Some((tool, our_spelling(tool, &name)?)));
        if let Some((tool, advice)) = foreign.filter(|_| self.find("evalue").is_some()) {
            return format!("key `{name}`, which is {tool}'s; {advice} (a key is a long flag without its dashes)");
        }
        let wanted = name.to_lowercase().replace('_', "-");
        let likeness =
            |name| strsim::jaro_winkler(&wanted, name) + strsim::normalized_damerau_levenshtein(&wanted, name);
        let names = self.iter().map(|key| &*key.name).chain(others.iter().copied());
        let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
        format!("key `{name}`; the nearest valid name is `{nearest}`")
    }
}

impl FromIterator<Key> for Keys {
    fn from_iter<Iter: IntoIterator<Item = Key>>(keys: Iter) -> Self {
        Self(keys.into_iter().collect())
    }
}

/// A schema and those inside it: the alternatives of an `Option` or an enum, and the items of a list.
fn parts(schema: &Value) -> Vec<&Value> {
    let alternatives = ["anyOf", "oneOf"].into_iter().filter_map(|name| schema.get(name)?.as_array()).flatten();
    [schema].into_iter().chain(alternatives.chain(schema.get("items")).flat_map(parts)).collect()
}

fn has_type(schema: &Value, name: &str) -> bool {
    let is_named = |types: &Value| types == name || types.as_array().is_some_and(|types| types.contains(&name.into()));
    parts(schema).into_iter().any(|part| is_named(&part["type"]))
}

fn kind_of(schema: &Value) -> Kind {
    let choice = |part: &Value| Some((part["const"].as_str()?.into(), part["description"].as_str()?.into()));
    let choices: Vec<_> = parts(schema).into_iter().filter_map(choice).collect();
    match parts(schema).into_iter().find_map(|part| part["x-file"].as_str()) {
        Some("input") => Kind::Input,
        Some("matrix") => Kind::Matrix,
        Some(_) => Kind::Output,
        None if !choices.is_empty() => Kind::Choice(choices),
        None if has_type(schema, "boolean") => Kind::Switch,
        None if has_type(schema, "integer") => Kind::Integer,
        None if has_type(schema, "number") => Kind::Number,
        None => Kind::Text,
    }
}

impl Key {
    /// A keyword of the schema, or one of the notes that the module's page lists.
    pub fn note(&self, name: &str) -> Option<&Value> {
        parts(&self.schema).into_iter().find_map(|part| part.get(name))
    }

    pub fn text(&self, note: &str) -> Option<&str> {
        self.note(note)?.as_str()
    }

    pub fn help(&self) -> String {
        self.text("description").unwrap_or_default().replace('\n', " ")
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, Kind::Input | Kind::Output | Kind::Matrix)
    }

    /// What messages call it.
    pub fn flag(&self) -> String {
        if self.note("x-position").is_some() { self.name.to_uppercase() } else { format!("--{}", self.name) }
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        let lists = |a: &Self, b: &Self| {
            a.note("x-conflicts").and_then(Value::as_array).is_some_and(|names| names.contains(&b.name.as_str().into()))
        };
        lists(self, other) || lists(other, self)
    }

    /// The value that these words stand for, as they would be typed after the flag. A switch takes `true` or `false`.
    pub fn parse(&self, words: &[OsString]) -> Result<Value, String> {
        let split = |word: &OsString| match word.to_str().filter(|_| self.note("x-commas").is_some()) {
            Some(text) => text.split(',').map(Into::into).collect(),
            None => vec![word.clone()],
        };
        let words: Vec<OsString> = words.iter().flat_map(split).collect();
        match &words[..] {
            words if self.is_list => words.iter().map(|word| self.parse_word(word)).collect(),
            [word] => self.parse_word(word),
            _ => Err(format!("`{}` takes one value, not a list", self.name)),
        }
    }

    fn parse_word(&self, word: &OsStr) -> Result<Value, String> {
        let text = &*word.to_string_lossy();
        let invalid = |cause: String| format!("invalid value '{text:.100}' for {}: {cause}", self.flag());
        let value = match &self.kind {
            Kind::Switch => {
                let is_on = text.parse::<bool>();
                is_on.map_err(|_| format!("`{}` takes true or false, and {} no value", self.name, self.flag()))?.into()
            }
            Kind::Integer | Kind::Number => self.parse_number(text).ok_or_else(|| invalid(self.expected()))?,
            Kind::Choice(choices) => match (text.parse::<bool>(), self.note("x-bare")) {
                (Ok(true), Some(bare)) => bare.clone(),
                (Ok(false), Some(_)) => self.default.clone().unwrap_or_default(),
                _ if choices.iter().any(|(name, _)| name == text) => text.into(),
                _ => return Err(invalid(self.expected())),
            },
            Kind::Text => text.into(),
            _ if text.is_empty() => return Err(invalid("expected the name of a file".into())),
            _ => json!(AnyPath::from(Path::new(word))),
        };
        let field = if self.is_list { json!([value]) } else { value.clone() };
        (self.deserialize)(json!({&self.name: field})).map_err(|cause| invalid(cause.to_string()))?;
        Ok(value)
    }

    fn parse_number(&self, text: &str) -> Option<Value> {
        let [least, most] = self.range();
        let number = text.parse().ok().filter(|number| (least..=most).contains(number))?;
        match self.kind {
            Kind::Integer => text.parse::<i64>().map(Value::from).or(text.parse::<u64>().map(Value::from)).ok(),
            _ if f64::is_finite(number) => Some(number.into()),
            _ => Some(number.to_string().into()),
        }
    }

    fn range(&self) -> [f64; 2] {
        let limit = |name, otherwise| self.note(name).and_then(Value::as_f64).unwrap_or(otherwise);
        [limit("minimum", f64::NEG_INFINITY), limit("maximum", f64::INFINITY)]
    }

    fn expected(&self) -> String {
        let number = if self.kind == Kind::Integer { "a whole number" } else { "a number" };
        match (self.text("x-expected"), &self.kind, self.range()) {
            (Some(words), ..) => format!("expected {words}"),
            (_, Kind::Choice(choices), _) => {
                format!("expected one of {}", choices.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", "))
            }
            (.., [f64::NEG_INFINITY, _]) => format!("expected {number}"),
            (.., [least, f64::INFINITY]) => format!("expected {number} from {least} up"),
            (.., [least, most]) => format!("expected {number} from {least} to {most}"),
        }
    }
}

/// The words that [`Key::parse`] makes this value of. `None` for one that no words give.
pub fn words_of(value: &Value) -> Option<Vec<OsString>> {
    let word = |value: &Value| match value {
        Value::Bool(_) | Value::Number(_) => Some(value.to_string().into()),
        _ => serde_json::from_value::<AnyPath>(value.clone()).ok().map(|path| PathBuf::from(path).into()),
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(word).collect()
}

/// The keys of these options that are off their defaults.
pub fn changed_keys<Options: Serialize + Default>(options: &Options) -> Map<String, Value> {
    let (Value::Object(mut keys), defaults) = (json!(options), json!(Options::default())) else { return Map::new() };
    keys.retain(|key, value| defaults[key] != *value);
    keys
}
