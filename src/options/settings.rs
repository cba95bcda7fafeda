//! The keys that a caller has set. Flags, job files, requests and the library's `set` all pass through here.

use super::keys::{Key, Keys, changed_keys, words_of};
use crate::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::ffi::OsString;

#[derive(Clone)]
pub struct Settings {
    pub keys: Keys,
    /// Each has been checked against its key.
    values: Map<String, Value>,
}

impl Settings {
    pub fn new(keys: Keys) -> Self {
        Self { keys, values: Map::new() }
    }

    /// Takes the words that would follow the flag, in place of any earlier ones.
    pub fn set(&mut self, name: &str, words: &[OsString]) -> Result<()> {
        let unknown = || format!("there is no {}", self.keys.suggest(name, &[]));
        let value = self.keys.find(name).ok_or_else(unknown).and_then(|key| key.parse(words));
        self.insert(name, value.map_err(Error::Usage)?);
        Ok(())
    }

    /// Sets each of these options that is off its default, so that typed options get the same checks as words.
    pub fn set_all<Options: Serialize + Default>(&mut self, options: &Options) -> Result<()> {
        changed_keys(options).iter().try_for_each(|(name, value)| self.set(name, &words_of(value).unwrap_or_default()))
    }

    /// For a value that words cannot give, such as a file's content.
    pub fn insert(&mut self, name: &str, value: Value) {
        self.values.insert(name.into(), value);
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        self.values.remove(name)
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Value)> {
        self.keys.iter().filter_map(|key| Some((key, self.value(&key.name)?)))
    }

    /// The keys that are set to something other than their default.
    fn in_use(&self) -> impl Iterator<Item = &Key> {
        let is_changed = |key: &Key, value: &Value| {
            key.default.as_ref() != Some(value) && value.as_array().is_none_or(|list| !list.is_empty())
        };
        self.iter().filter(move |(key, value)| is_changed(key, value)).map(|(key, _)| key)
    }

    fn uses(&self, name: &str) -> bool {
        self.in_use().any(|key| key.name == name)
    }

    /// Adds those of the weaker settings that these neither repeat nor rule out.
    pub fn or(mut self, weaker: &Self) -> Self {
        let stands = |key: &Key| self.value(&key.name).is_none() && !self.in_use().any(|own| own.conflicts_with(key));
        let added: Vec<_> = weaker.iter().filter(|(key, _)| stands(key)).collect();
        self.values.extend(added.into_iter().map(|(key, value)| (key.name.clone(), value.clone())));
        self
    }

    /// Refuses keys that cannot go together, or that lack the key they depend on.
    pub fn check(&self) -> Result<()> {
        for key in self.in_use() {
            if let Some(other) = self.in_use().find(|other| key.conflicts_with(other)) {
                return Err(Error::Usage(format!("{} cannot be used with {}", key.flag(), other.flag())));
            }
            if let Some(needed) = key.text("x-requires").filter(|needed| !self.uses(needed)) {
                return Err(Error::Usage(format!("{} needs {} too", key.flag(), self.flag_of(needed))));
            }
        }
        Ok(())
    }

    /// As [`Self::check`], and refuses settings that lack a required key.
    pub fn check_complete(&self) -> Result<()> {
        self.check()?;
        for key in self.keys.iter().filter(|key| key.note("x-required").is_some() && !self.uses(&key.name)) {
            match key.text("x-required") {
                None => return Err(Error::Usage(format!("{} is required", key.flag()))),
                Some(other) if self.uses(other) => {}
                Some(other) => {
                    return Err(Error::Usage(format!("{} or {} is required", key.flag(), self.flag_of(other))));
                }
            }
        }
        Ok(())
    }

    fn flag_of(&self, name: &str) -> String {
        self.keys.find(name).map(Key::flag).unwrap_or_default()
    }

    /// One of the structs that the keys came from.
    pub fn get<Options: DeserializeOwned>(&self) -> Result<Options> {
        Options::deserialize(&self.values).map_err(|cause| Error::Usage(cause.to_string()))
    }
}
